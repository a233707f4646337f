"""The mixed encoder (section 2.3): the utterance and one candidate, read together."""

import hashlib
import json
from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from pathlib import Path
from typing import Self

import numpy as np
import torch
from torch import Tensor, nn
from transformers import AutoModel

from segue.batching import chunks
from segue.errors import InputError
from segue.index.encoder import Floats
from segue.index.vectors import VectorCache, cache_file, using_cache
from segue.lab.pretrained import (
    CHARACTERS_PER_TOKEN,
    in_length_order,
    load_pretrained,
    padded,
    token_ids,
)
from segue.lab.take.inputs import Pair
from segue.lab.take.settings import Settings
from segue.progress import progress

CLS, UTTERANCE, KNOWLEDGE = PARTS = range(3)  # a pair's three vectors
FIRST_SEP, LAST_SEP, PADDING = 3, 4, 5  # tokens that belong to none of them
ENCODED_AT_ONCE = 512  # pairs
CACHED_TEXTS = 2**18


class MixedEncoder(nn.Module):
    def __init__(self, settings: Settings, folder: str | None = None) -> None:
        """`folder` is an encoder to load in place of the pretrained one."""
        super().__init__()
        name = folder or settings.encoder
        self.bert, self.tokenizer = load_pretrained(name, AutoModel)
        if None in (self.tokenizer.cls_token_id, self.tokenizer.sep_token_id):
            raise InputError(f"The encoder {name} is not like BERT: it has no [CLS] or no [SEP].")
        self._tokens = lru_cache(CACHED_TEXTS)(partial(token_ids, self.tokenizer))
        self.bert.pooler = None  # type: ignore[assignment]  # eq. 4 takes its place
        self.width: int = self.bert.config.hidden_size
        self._lengths = settings.utterance_tokens, settings.knowledge_tokens
        self._keeps_end = settings.keeps_utterance_end
        self._cache: VectorCache | None = None

    def freeze(self, *, on_disk: bool) -> None:
        """Stops training the encoder, and caches each pair's vectors: on disk, or for this run."""
        self.requires_grad_(False).eval()
        digest = hashlib.blake2b(repr((self._lengths, self._keeps_end)).encode(), digest_size=8)
        for weight in self.parameters():
            digest.update(weight.detach().cpu().numpy().tobytes())
        self._cache_path = cache_file(f"take-{digest.hexdigest()}") if on_disk else ""
        with using_cache(self._cache_path):
            self._cache = VectorCache(self._cache_path, "<f2")

    def train(self, mode: bool = True) -> Self:
        return super().train(mode and self._cache is None)

    def forward(self, pairs: Sequence[Pair]) -> Tensor:
        """H^CLS, h^X and h^K of each pair: (pairs, 3, width)."""
        if self._cache is None:
            return self._encode(pairs)
        self.prepare(pairs)
        kept = torch.from_numpy(np.array([self._cache.get(json.dumps(pair)) for pair in pairs]))
        return kept.to(self.bert.device).view(len(pairs), len(PARTS), -1)

    def prepare(self, pairs: Sequence[Pair]) -> None:
        """Encodes the pairs that the cache lacks. The encoder must be frozen."""
        assert self._cache is not None
        with using_cache(self._cache_path):
            self._cache.add(map(json.dumps, pairs), self._encode_in_batches)

    def save(self, folder: Path) -> None:
        self.bert.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def _encode_in_batches(self, pairs: Sequence[str]) -> Iterator[tuple[list[int], Floats]]:
        """Takes each pair as JSON, which is its key in the cache."""
        with progress("Encoding", len(pairs), "texts") as bar:
            for places in chunks(range(len(pairs)), ENCODED_AT_ONCE):
                yield places, self._encode_frozen([Pair(*json.loads(pairs[n])) for n in places])
                bar.update(len(places))

    @torch.no_grad()
    def _encode_frozen(self, pairs: Sequence[Pair]) -> Floats:
        with torch.autocast(self.bert.device.type, enabled=False):
            return self._encode(pairs).cpu().numpy()

    def _encode(self, pairs: Sequence[Pair]) -> Tensor:
        mixed = [self._mix(pair) for pair in pairs]
        return in_length_order(
            [ids for ids, _ in mixed],
            self.bert.device,
            lambda rows: self._pool([mixed[row] for row in rows]),
        )

    def _mix(self, pair: Pair) -> tuple[list[int], list[int]]:
        """Eq. 1: the tokens, and the part that each belongs to."""
        said, known = map(self._tokens, pair, self._lengths)
        if self._keeps_end:
            end = pair.utterance[-self._lengths[0] * CHARACTERS_PER_TOKEN :]
            said = self._tokens(end, len(end))[-self._lengths[0] :]
        cls, sep = self.tokenizer.cls_token_id, self.tokenizer.sep_token_id
        parts = [CLS, *[UTTERANCE] * len(said), FIRST_SEP, *[KNOWLEDGE] * len(known), LAST_SEP]
        return [cls, *said, sep, *known, sep], parts

    def _pool(self, mixed: list[tuple[list[int], list[int]]]) -> Tensor:
        """Eq. 2: the mean over each part's tokens."""
        device = self.bert.device
        ids = padded([ids for ids, _ in mixed]).to(device)  # (pairs, tokens)
        parts = padded([parts for _, parts in mixed], PADDING).to(device)
        inputs = {"input_ids": ids, "attention_mask": parts != PADDING}
        if getattr(self.bert.config, "type_vocab_size", 0) > 1:
            inputs["token_type_ids"] = ((parts == KNOWLEDGE) | (parts == LAST_SEP)).long()
        states: Tensor = self.bert(**inputs).last_hidden_state  # (pairs, tokens, width)
        belongs = torch.stack([parts == part for part in PARTS], 1).to(states.dtype)
        return belongs @ states / belongs.sum(-1, keepdim=True).clamp(min=1)
