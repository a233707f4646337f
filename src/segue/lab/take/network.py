"""TAKE above its encoder (eqs. 3 to 12): two selectors, and the discriminators that pick one.

Shapes: B turns, D candidates, T earlier turns, W the encoder's width.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn

from segue.errors import InputError
from segue.lab.take.layers import (
    ABSENT,
    AdditiveAttention,
    AttentionPooling,
    HistoryEncoder,
    Perceptron,
    Priors,
    Whitening,
)
from segue.lab.take.settings import Settings


class Output(NamedTuple):
    shifted: Tensor  # (B, D): log P(K | S)
    inherited: Tensor  # (B, D): log P(K | I)
    student: Tensor  # (B,): the logit of a shift
    evidence: Tensor  # (B, 4W): v_S, for the teacher
    knowledge: Tensor  # (B, D, W): each h^K


class Network(nn.Module):
    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()
        if width % settings.history_heads:
            raise InputError(f"The setting history_heads must divide the encoder's width, {width}.")
        self.whitening = Whitening(width)
        self.dropout = nn.Dropout(settings.dropout)
        self.utterance = AttentionPooling(width)
        self.association = nn.Linear(width, width)
        self.pool = AttentionPooling(width)
        self.difference = nn.Linear(width, width)

        self.shifted_query = Perceptron(width, inputs=2)
        self.shifted_key = Perceptron(width, inputs=2)
        self.shifted = AdditiveAttention(width)

        self.history = HistoryEncoder(width, settings)
        self.inherited_query = Perceptron(width, inputs=2)
        self._key_inputs = 1 + settings.inherited_association
        self.inherited_key = Perceptron(width, self._key_inputs)
        self.inherited = AdditiveAttention(width)
        self.priors = Priors(width, settings)

        self.topic = Perceptron(width)
        self.student = nn.Linear(4 * width, 1)
        self.teacher = nn.Linear(5 * width, 1) if settings.has_teacher else None
        own = 0 if settings.shares_history else 1 + settings.has_teacher
        self.histories = nn.ModuleList(HistoryEncoder(width, settings) for _ in range(own))

    def forward(
        self, pool: Tensor, present: Tensor, history: Tensor, turns: Tensor, cues: Tensor
    ) -> Output:
        """`pool` is (B, D, 3, W) and `history` (B, T, 3, W); `present` and `turns` mark padding."""
        cls, utterances, knowledge = self.dropout(self.whitening(pool)).unbind(2)  # (B, D, W)
        earlier = self.dropout(self.whitening(history))[:, :, -1]  # (B, T, W)

        priors = self.priors(pool[:, :, 0], cues).float().masked_fill(~present[..., None], ABSENT)

        utterance = self.utterance(utterances, present)  # eq. 3
        association = self.association(cls).relu()  # eq. 4
        difference = self.difference(self.pool(knowledge, present)).relu()  # eq. 5

        query = self.shifted_query(utterance, difference)  # eq. 6
        shifted = self.shifted(
            query, self.shifted_key(knowledge, association), priors[..., 0]
        )  # eq. 7

        topic = self.history(earlier, turns)  # eq. 8
        query = self.inherited_query(topic, difference)  # eq. 9
        keys = self.inherited_key(*(knowledge, association)[: self._key_inputs])
        inherited = self.inherited(query, keys, priors[..., 1])  # eq. 10

        said = self.topic(utterance)
        topics = [own(earlier, turns) for own in self.histories] or [topic]  # student's, teacher's
        evidence = [torch.cat([said, each, said - each, said * each], -1) for each in topics]
        student = self.student(evidence[0])[:, 0]  # eq. 12
        return Output(shifted, inherited, student, evidence[-1], knowledge)

    def teach(self, output: Output, gold: Tensor) -> Tensor:
        """Eq. 11: the logit of a shift, by the teacher, who knows the gold. `gold` is (B, D)."""
        assert self.teacher is not None
        share = gold / gold.sum(-1, keepdim=True)
        posterior = (share[..., None] * output.knowledge).sum(1)
        logits: Tensor = self.teacher(torch.cat([posterior, output.evidence], -1))
        return logits[:, 0]
