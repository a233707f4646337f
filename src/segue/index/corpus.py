"""What a conversation searches, wherever the passages are kept."""

from collections.abc import Callable, Sequence
from functools import lru_cache
from typing import Protocol, Self

from segue.index.encoder import Encoder, Floats
from segue.index.search import Index, Match
from segue.types import Passage

GIST_WORDS = 96
CACHED_MESSAGES = 4096
FEWEST_CACHED_MATCHES = 24  # two conversations' recent messages
CACHED_SCORES = 1_000_000  # (message, passage) pairs: about 40 MB


class Corpus(Protocol):
    def match(self, texts: Sequence[str], least: int = 0) -> tuple[Index, list[Match]]:
        """An index with every passage that these messages may lead to, and each one against it.

        It holds `least` passages or more, if the corpus does.
        """
        ...


class LoadedCorpus:
    """A whole index in memory. It scores each message once: a turn costs only its new ones."""

    def __init__(self, index: Index, encoder: Encoder, cached_scores: int = CACHED_SCORES) -> None:
        self._index, vector = index, message_vectors(encoder)
        cached = min(max(cached_scores // len(index), FEWEST_CACHED_MATCHES), CACHED_MESSAGES)
        self._match = lru_cache(cached)(lambda text: index.match(text, vector(text)))

    @classmethod
    def of(cls, passages: Sequence[Passage], encoder: Encoder) -> Self:
        return cls(Index.of(passages, encoder.embed), encoder)

    def match(self, texts: Sequence[str], least: int = 0) -> tuple[Index, list[Match]]:
        return self._index, list(map(self._match, texts))


def message_vectors(encoder: Encoder) -> Callable[[str], Floats]:
    embed = lru_cache(CACHED_MESSAGES)(encoder.embed_one)
    return lambda text: embed(gist(text))


def gist(text: str) -> str:
    """What the encoder reads: both ends of a long message, where its question usually is."""
    words = text.split()
    if len(words) <= GIST_WORDS:
        return text
    return " ".join(words[: GIST_WORDS // 2] + words[-GIST_WORDS // 2 :])
