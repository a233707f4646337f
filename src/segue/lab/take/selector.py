"""TAKE's knowledge selector: the mixed encoder and the network, over batches of turns."""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import nn
from torch.nn.utils.rnn import pad_sequence
from transformers import AutoModelForSequenceClassification

from segue.errors import InputError
from segue.index.encoder import Floats
from segue.lab.pretrained import gathered, load_pretrained, padded
from segue.lab.take.encoder import MixedEncoder
from segue.lab.take.inputs import Pair, Question
from segue.lab.take.layers import MOST_TURNS
from segue.lab.take.network import Network, Output
from segue.lab.take.settings import Settings


class Choice(NamedTuple):
    probabilities: Floats  # in the pool's order
    shift: float


class KnowledgeSelector(nn.Module):
    def __init__(self, settings: Settings, encoder: str | None = None) -> None:
        """`encoder` is a folder to load in place of the pretrained one."""
        super().__init__()
        self.settings = settings
        self.encoder = MixedEncoder(settings, encoder)
        self.network = Network(self.encoder.width, settings)
        if (reranker := self.network.priors.reranker) and not encoder:
            _copy_head(settings.encoder, reranker)

    def forward(self, questions: Sequence[Question]) -> Output:
        # A turn's gold pair is in the history of every later turn, and is encoded only once.
        rows: dict[Pair, int] = {}
        pools = [[rows.setdefault(pair, len(rows)) for pair in q.pool] for q in questions]
        histories = [
            [rows.setdefault(pair, len(rows)) for pair in q.history[-MOST_TURNS:]]
            for q in questions
        ]
        vectors = self.encoder(list(rows))
        pool, history = (padded(part, -1).to(vectors.device) for part in (pools, histories))
        cues = pad_sequence([torch.tensor(q.cues).float() for q in questions], batch_first=True)
        output: Output = self.network(
            gathered(vectors, pool),
            pool >= 0,
            gathered(vectors, history),
            (history >= 0).sum(1),
            cues.to(vectors.device),
        )
        return output

    @torch.no_grad()
    def choose(
        self, questions: Sequence[Question], shifts: Sequence[bool] | None = None
    ) -> list[Choice]:
        """Returns each turn's choice. `shifts` overrules the student's routing, as in Table 7."""
        output = self(questions)
        shift = output.student.float().sigmoid() if shifts is None else torch.tensor(shifts)
        shift = shift.to(output.shifted)
        switch = shift if self.settings.supervision == "soft" else (shift > 0.5).to(shift)
        mixed = torch.lerp(output.inherited.exp(), output.shifted.exp(), switch[:, None])
        return [
            Choice(row[: len(question.pool)], chance)
            for question, row, chance in zip(
                questions, mixed.cpu().numpy(), shift.tolist(), strict=True
            )
        ]


def _copy_head(name: str, head: nn.Sequential) -> None:
    model, _ = load_pretrained(name, AutoModelForSequenceClassification)
    if (
        model.config.architectures != ["BertForSequenceClassification"]
        or model.config.num_labels != 1
    ):
        raise InputError(f"The encoder {name} is no BERT reranker: set reranker_prior=false.")
    for layer, source in ((head[0], "bert.pooler.dense"), (head[2], "classifier")):
        layer.load_state_dict(model.get_submodule(source).state_dict())
