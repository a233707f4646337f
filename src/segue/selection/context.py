"""The recent messages of a conversation, each scored against the index."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from segue.index.encoder import Encoder
from segue.index.search import Index, Match
from segue.types import Message

WINDOW = 12  # messages
GIST_WORDS = 96
CACHED_MESSAGES = 4096
CACHED_SCORES = 1_000_000  # (message, passage) pairs: about 40 MB


@dataclass(frozen=True, slots=True)
class Context:
    """Oldest first. The last message is the one to answer."""

    index: Index
    messages: Sequence[Message]
    matches: Sequence[Match]


class ContextReader:
    """Scores each message once: a turn costs only its new messages."""

    def __init__(self, index: Index, encoder: Encoder, cached_scores: int = CACHED_SCORES) -> None:
        self.index = index
        vector = lru_cache(CACHED_MESSAGES)(encoder.embed_one)

        @lru_cache(min(max(cached_scores // len(index), 2 * WINDOW), CACHED_MESSAGES))
        def match(text: str) -> Match:
            return index.match(text, vector(gist(text)))

        self._match = match

    def read(self, messages: Sequence[Message]) -> Context:
        recent = messages[-WINDOW:]
        return Context(self.index, recent, [self._match(message.text) for message in recent])


def gist(text: str) -> str:
    """What the encoder reads: both ends of a long message, where its question usually is."""
    words = text.split()
    if len(words) <= GIST_WORDS:
        return text
    return " ".join(words[: GIST_WORDS // 2] + words[-GIST_WORDS // 2 :])
