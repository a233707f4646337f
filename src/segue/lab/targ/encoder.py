"""The utterance and factoid encoder (section 3.1): each text, and each topic, read alone."""

import threading
from collections.abc import Sequence
from typing import NamedTuple, Self

import torch
from torch import Tensor, nn

from segue.batching import chunks
from segue.lab.pretrained import gathered, in_length_order, padded
from segue.lab.targ.backbones import Backbone
from segue.lab.targ.inputs import NON_RELEVANT, Factoid, Utterance
from segue.lab.targ.network import Dialogue
from segue.lab.targ.settings import Settings
from segue.progress import progress

# Tokens of TARG's own have negative ids, so the pretrained vocabulary stays as it is.
MODES = {"user": -1, "assistant": -2, "knowledge": -3}
PSEUDO_TEXT, HEADING, POSITION_ZERO = -4, -5, -6
CACHED_VECTORS = 250_000
ENCODED_AT_ONCE = 2048

Factoids = tuple[Factoid, ...]


class Text(NamedTuple):
    text: str | None
    mode: str
    position: int | None = None  # only a topic has one


class Encoder(nn.Module):
    def __init__(self, backbone: Backbone, settings: Settings) -> None:
        super().__init__()
        self.backbone, self.settings = backbone, settings
        self.markers = nn.Embedding(settings.utterances - POSITION_ZERO, backbone.width)
        words = backbone.embed(torch.arange(len(backbone.tokenizer)))
        nn.init.normal_(self.markers.weight, std=words.std().item())
        self._lock = threading.Lock()
        self._vectors: dict[Text, Tensor] = {}
        self.requires_grad_(not settings.is_frozen)

    def train(self, mode: bool = True) -> Self:
        if self.settings.is_frozen:
            return super().train(False)
        self._vectors.clear()  # the weights may have changed
        return super().train(mode)

    def utterances(self, histories: Sequence[Sequence[Utterance]]) -> Dialogue:
        """Returns the semantic and topic vectors of each history's utterances, newest first."""
        rows: dict[Text, int] = {}
        semantics = [[_row(rows, Text(u.text, u.role)) for u in h[::-1]] for h in histories]
        topics = [
            [_row(rows, Text(u.topic, u.role, back)) for back, u in enumerate(history[::-1], 1)]
            for history in histories
        ]
        vectors = self._vectors_of(list(rows))
        said, about = (padded(part, -1).to(vectors.device) for part in (semantics, topics))
        return Dialogue(gathered(vectors, said), gathered(vectors, about), said >= 0)

    def factoids(self, documents: Sequence[Factoids]) -> Tensor:
        """s_k: (B, K, W)."""
        rows: dict[Text, int] = {}
        places = [[_row(rows, Text(self._text_of(f), "knowledge")) for f in d] for d in documents]
        vectors = self._vectors_of(list(rows))
        return gathered(vectors, padded(places).to(vectors.device))

    def topics(self, documents: Sequence[Factoids]) -> tuple[Tensor, Tensor]:
        """Each distinct t_k, (T, W), and each factoid's row among them, (B, K)."""
        rows: dict[Text, int] = {}
        places = [[_row(rows, Text(f.topic, "knowledge", 0)) for f in d] for d in documents]
        vectors = self._vectors_of(list(rows))
        return vectors, padded(places, -1).to(vectors.device)

    @property
    def may_change(self) -> bool:
        """Whether the weights may be changing. If they are not, encodings are cached."""
        return not self.settings.is_frozen and (self.training or torch.is_grad_enabled())

    def embed(self, ids: Tensor) -> Tensor:
        words = self.backbone.embed(ids.clamp(min=0))
        return torch.where(ids[..., None] < 0, self.markers((-1 - ids).clamp(min=0)), words)

    def tokens(self, text: str | None, most: int) -> list[int]:
        return [PSEUDO_TEXT] if text is NON_RELEVANT else self.backbone.tokens(text, most)

    def _text_of(self, factoid: Factoid) -> str | None:
        is_named = self.settings.names_topic and factoid.entity
        return f"{factoid.entity}: {factoid.text}" if is_named else factoid.text

    def _vectors_of(self, texts: list[Text]) -> Tensor:
        if self.may_change:
            return self._encode(texts)
        with self._lock:
            return self._cached(texts)

    def _cached(self, texts: list[Text]) -> Tensor:
        if len(self._vectors) > CACHED_VECTORS:
            self._vectors.clear()
        missing = [text for text in texts if text not in self._vectors]
        with progress("Encoding", len(missing), "texts") as bar:
            for new in chunks(missing, ENCODED_AT_ONCE):
                self._vectors.update(zip(new, self._encode(new), strict=True))
                bar.update(len(new))
        return torch.stack([self._vectors[text] for text in texts])

    def _encode(self, texts: Sequence[Text]) -> Tensor:
        """The state of each text's final [CLS], or the mean of all: (texts, W)."""
        sequences = list(map(self._sequence, texts))

        def final_states(rows: list[int]) -> Tensor:
            device = self.backbone.device
            ids = padded([sequences[row] for row in rows]).to(device)
            last = torch.tensor([len(sequences[row]) - 1 for row in rows], device=device)
            present = torch.arange(ids.shape[1], device=device) <= last[:, None]
            states = self.backbone.read(self.embed(ids), present)
            if self.settings.pooling == "mean":
                return (states * present[..., None]).sum(1) / (last[:, None] + 1)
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
