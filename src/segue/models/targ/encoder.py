"""The utterance and factoid encoder (section 3.1): each text, and each topic, read alone."""

import threading
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from segue.batching import chunks
from segue.models.pretrained import gathered, in_length_order, padded
from segue.models.targ.backbones import Backbone
from segue.models.targ.inputs import NON_RELEVANT, Factoid, Utterance
from segue.models.targ.settings import Settings
from segue.progress import progress

# Tokens of TARG's own have negative ids, so the pretrained vocabulary stays as it is.
MODES = {"user": -1, "assistant": -2, "knowledge": -3}
PSEUDO_TEXT, HEADING, POSITION_ZERO = -4, -5, -6
CACHED_VECTORS = 500_000
ENCODED_AT_ONCE = 2048

Factoids = tuple[Factoid, ...]


class Text(NamedTuple):
    text: str | None
    mode: str
    position: int | None = None  # only a topic has one


class Knowledge(NamedTuple):
    semantics: Tensor | None  # (B, K, W): each s_k, unless it is to be taken in context
    topics: Tensor  # (T, W): each distinct t_k
    topic_of: Tensor  # (B, K): a factoid's row in `topics`, or -1 for padding


class Encoder(nn.Module):
    def __init__(self, backbone: Backbone, settings: Settings) -> None:
        super().__init__()
        self.backbone, self.settings = backbone, settings
        self.markers = nn.Embedding(settings.utterances - POSITION_ZERO, backbone.width)
        words = backbone.embed(torch.arange(len(backbone.tokenizer)))
        nn.init.normal_(self.markers.weight, std=words.std().item())
        self._lock = threading.Lock()
        self._vectors: dict[Text, Tensor] = {}
        self._last_knowledge = lru_cache(1)(self._knowledge)  # often the whole corpus, every turn

    def train(self, mode: bool = True) -> Self:
        self._vectors.clear()  # the weights may have changed
        self._last_knowledge.cache_clear()
        return super().train(mode)

    def utterances(self, histories: Sequence[Sequence[Utterance]]) -> tuple[Tensor, Tensor, Tensor]:
        """s_u and t_u, each (B, U, W) and newest first, and where they are not padding."""
        rows: dict[Text, int] = {}
        semantics = [[_row(rows, Text(u.text, u.role)) for u in h[::-1]] for h in histories]
        topics = [
            [_row(rows, Text(u.topic, u.role, back)) for back, u in enumerate(history[::-1], 1)]
            for history in histories
        ]
        vectors = self._encode(list(rows))
        said, about = (padded(part, -1).to(vectors.device) for part in (semantics, topics))
        return gathered(vectors, said), gathered(vectors, about), said >= 0

    def knowledge(self, documents: tuple[Factoids, ...]) -> Knowledge:
        """These do not depend on the dialogue, so outside training each is encoded once."""
        if self.training or torch.is_grad_enabled():
            return self._knowledge(documents, is_cached=False)
        with self._lock:
            return self._last_knowledge(documents, is_cached=True)

    def embed(self, ids: Tensor) -> Tensor:
        words = self.backbone.embed(ids.clamp(min=0))
        return torch.where(ids[..., None] < 0, self.markers((-1 - ids).clamp(min=0)), words)

    def tokens(self, text: str | None, most: int) -> list[int]:
        return [PSEUDO_TEXT] if text is NON_RELEVANT else self.backbone.tokens(text, most)

    def _knowledge(self, documents: tuple[Factoids, ...], *, is_cached: bool) -> Knowledge:
        rows: dict[Text, int] = {}
        topics = [[_row(rows, Text(f.topic, "knowledge", 0)) for f in d] for d in documents]
        distinct_topics = len(rows)
        alone = () if self.settings.in_context else documents
        semantics = [[_row(rows, Text(f.text, "knowledge")) for f in d] for d in alone]
        vectors = self._remembered(list(rows)) if is_cached else self._encode(list(rows))
        return Knowledge(
            gathered(vectors, padded(semantics).to(vectors.device)) if alone else None,
            vectors[:distinct_topics],
            padded(topics, -1).to(vectors.device),
        )

    def _remembered(self, texts: list[Text]) -> Tensor:
        if len(self._vectors) > CACHED_VECTORS:
            self._vectors.clear()
        missing = [text for text in texts if text not in self._vectors]
        with progress("Encoding", len(missing), "texts") as bar:
            for new in chunks(missing, ENCODED_AT_ONCE):
                self._vectors.update(zip(new, self._encode(new), strict=True))
                bar.update(len(new))
        return torch.stack([self._vectors[text] for text in texts])

    def _encode(self, texts: Sequence[Text]) -> Tensor:
        """The state of each text's final [CLS]: (texts, W)."""
        sequences = list(map(self._sequence, texts))

        def final_states(rows: list[int]) -> Tensor:
            device = self.backbone.device
            ids = padded([sequences[row] for row in rows]).to(device)
            last = torch.tensor([len(sequences[row]) - 1 for row in rows], device=device)
            present = torch.arange(ids.shape[1], device=device) <= last[:, None]
            states = self.backbone.read(self.embed(ids), present)
            return states.take_along_dim(last[:, None, None], 1)[:, 0]

        return in_length_order(sequences, self.backbone.device, final_states)

    def _sequence(self, text: Text) -> list[int]:
        """[CLS] x [SEP] [MODE] [CLS], with [POSIT] before the last if it is a topic."""
        cls, sep = self.backbone.opening, self.backbone.end
        position = [] if text.position is None else [POSITION_ZERO - text.position]
        words = self.tokens(text.text, self.settings.sentence_tokens)
        return [*cls, *words, sep, MODES[text.mode], *position, *cls]


def _row(rows: dict[Text, int], text: Text) -> int:
    return rows.setdefault(text, len(rows))
