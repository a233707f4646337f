"""TARG above its encoder (eqs. 1 to 7): topic-aware attention, and the two ends of a span.

Shapes: B turns, U utterances, K factoids, T distinct topics, A attentions, W the encoder's width.
"""

from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn import functional

from segue.lab.targ.names import MATCHES
from segue.lab.targ.settings import Settings

SHARPNESS = 20  # logits for each unit of cosine, before any training
TOPIC_SHARPNESS = 2  # the same, between an utterance's topic and a factoid's
HEAD_START, FADING = 2.0, 0.15  # logits at first: for the current turn, and for each one back
GAIN = 10  # a few weights must move far, at a learning rate that suits many
NEIGHBOUR_WIDTH, REACH = 96, 2  # the second in factoids, for each of two layers
FACTOIDS_IN_A_BLOCK = 256  # whose interactions fit a processor's cache


class Dialogue(NamedTuple):
    semantics: Tensor  # (B, U, W): s_u
    topics: Tensor  # (B, U, W): t_u
    is_said: Tensor  # (B, U)


class Knowledge(NamedTuple):
    semantics: Tensor  # (B, K, W): s_k
    projected: Tensor  # (B, K, W): the factoid's side of eq. 4
    topics: Tensor  # (T, W): t_k
    topic_of: Tensor  # (B, K): a factoid's row in `topics`, or -1 for padding


class Output(NamedTuple):
    start: Tensor  # (B, K): log p_s
    end: Tensor  # (B, K): log p_e
    pairs: Tensor  # (B, K, features): each k_i
    attention: Tensor  # (B, K, A, U)


class DotAttention(nn.Module):
    """Eq. 1 with a tanh, without which the factoid's term would cancel in the softmax."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.utterance, self.factoid = nn.Linear(width, width), nn.Linear(width, width, bias=False)
        self.score = nn.Linear(width, 1, bias=False)

    def forward(self, utterances: Tensor, topics: Tensor) -> Tensor:
        hidden = self.utterance(utterances)[:, None] + self.factoid(topics)[:, None]
        scores: Tensor = self.score(hidden.tanh())
        return scores[..., 0]  # (B, T, U)


class BilinearAttention(nn.Module):
    """Eq. 2, and eq. 3 as well: to project an outer product is to take a bilinear form."""

    def __init__(self, width: int) -> None:
        super().__init__()
        self.form = nn.Linear(width, width, bias=False)
        with torch.no_grad():  # so that a topic starts out attending to its own utterances
            self.form.weight += TOPIC_SHARPNESS / width**0.5 * torch.eye(width)

    def forward(self, utterances: Tensor, topics: Tensor) -> Tensor:
        scores: Tensor = topics @ self.form(utterances).mT / topics.shape[-1] ** 0.5
        return scores


class NoAttention(nn.Module):
    def __init__(self, width: int) -> None:
        super().__init__()

    def forward(self, utterances: Tensor, topics: Tensor) -> Tensor:
        return utterances.new_zeros(len(utterances), len(topics), utterances.shape[1])


ATTENTIONS = {
    "dot": DotAttention,
    "bilinear": BilinearAttention,
    "outer": BilinearAttention,
    "none": NoAttention,
}


class Neighbours(nn.Module):
    """An extension: what the factoids on either side add to one's start and end scores."""

    def __init__(self, features: int) -> None:
        super().__init__()
        self.narrow = nn.Linear(features, NEIGHBOUR_WIDTH)
        self.layers = nn.ModuleList(
            nn.Conv1d(NEIGHBOUR_WIDTH, NEIGHBOUR_WIDTH, 2 * REACH + 1, padding=REACH)
            for _ in range(2)
        )
        self.ends = nn.Linear(NEIGHBOUR_WIDTH, 2, bias=False)
        nn.init.zeros_(self.ends.weight)

    def forward(self, factoids: Tensor, topic_of: Tensor) -> Tensor:
        is_text = topic_of[:, None] >= 0  # (B, 1, K)
        is_text[..., 0] = False  # the non-relevant factoid
        states = self.narrow(factoids).mT * is_text
        for layer in self.layers:
            states = states + functional.gelu(layer(states)) * is_text
        logits: Tensor = self.ends(states.mT)
        return logits


class Network(nn.Module):
    def __init__(self, width: int, settings: Settings) -> None:
        super().__init__()
        self._in_context = settings.in_context
        self.dropout = nn.Dropout(settings.dropout)
        self.attentions = nn.ModuleDict({n: ATTENTIONS[n](width) for n in settings.attentions})
        self.utterance, self.factoid = nn.Linear(width, width), nn.Linear(width, width)
        self.interaction_bias = nn.Parameter(torch.zeros(width))
        self.features = width * (len(self.attentions) + settings.in_context)
        self.ends = nn.Linear(self.features, 2, bias=False)  # a bias would cancel in the softmax

        self.neighbours = Neighbours(self.features + width) if settings.neighbours else None
        self.recency = self.names = None
        if settings.recency and settings.attention != "none":
            # (A, U): a bias for each utterance's age
            ages = torch.arange(settings.utterances).expand(len(self.attentions), -1)
            self.recency = nn.Parameter((HEAD_START * (ages == 0) - FADING * ages) / GAIN)
        if settings.name_match:
            self.names = nn.Parameter(torch.zeros(MATCHES))

        # A score starts as the cosine of s_u and s_k, so that what the encoder knows is not lost.
        for projection in (self.utterance, self.factoid):
            nn.init.eye_(projection.weight)
            nn.init.zeros_(projection.bias)
        if not settings.in_context:
            nn.init.constant_(self.ends.weight, SHARPNESS / self.features)

    def knowledge(self, semantics: Tensor, topics: Tensor, topic_of: Tensor) -> Knowledge:
        """Returns the factoids' side of the network, which does not depend on the dialogue."""
        s_k = self._normalized(semantics)
        return Knowledge(s_k, self.factoid(s_k), self._normalized(topics), topic_of)

    def forward(
        self, dialogue: Dialogue, knowledge: Knowledge, names: Tensor | None = None
    ) -> Output:
        """`names` is (B, K, MATCHES), for a model with `name_match`."""
        s_u, t_u, is_said = (
            self._normalized(dialogue.semantics),
            self._normalized(dialogue.topics),
            dialogue.is_said,
        )
        s_k, projected, t_k, topic_of = knowledge
        scores = torch.stack([attend(t_u, t_k) for attend in self.attentions.values()], 2)
        if self.recency is not None:
            scores = scores + GAIN * self.recency[:, : scores.shape[-1]]
        by_topic = scores.float().masked_fill(~is_said[:, None, None], -torch.inf).softmax(-1)
        attention = by_topic.take_along_dim(topic_of.clamp(min=0)[..., None, None], 1)  # eqs. 1-3

        said = self.utterance(s_u)[:, None]
        bias, parts = self.interaction_bias.to(said), []
        blocks = (x.split(FACTOIDS_IN_A_BLOCK, 1) for x in (projected, attention))
        for known, weights in zip(*blocks, strict=True):
            # Eq. 4 as a vector, each of whose W numbers is a bilinear form of rank one.
            interaction = torch.addcmul(bias, said, known[:, :, None]).tanh()
            parts.append((weights @ interaction).flatten(2))  # eq. 5, over (B, K, U, W)
        pairs = torch.cat(parts, 1)
        if self._in_context:  # s_k has read the dialogue, and speaks for itself too
            pairs = torch.cat([pairs, s_k], -1)

        with torch.autocast(pairs.device.type, enabled=False):  # half precision would tie scores
            logits = self.ends(pairs.float())
            if self.names is not None and names is not None:
                logits = logits + GAIN * names.to(logits) @ self.names[:, None]
            if self.neighbours:
                known = s_k.expand(len(pairs), -1, -1)
                logits = logits + self.neighbours(torch.cat([pairs, known], -1).float(), topic_of)
            logits = logits.masked_fill(topic_of[..., None] < 0, -torch.inf)
        start, end = logits.log_softmax(1).unbind(-1)  # eqs. 6, 7
        return Output(start, end, pairs, attention)

    def _normalized(self, vectors: Tensor) -> Tensor:
        normalized: Tensor = self.dropout(functional.layer_norm(vectors, vectors.shape[-1:]))
        return normalized
