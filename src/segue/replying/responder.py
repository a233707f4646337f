"""The seam between choosing passages and wording an answer."""

from collections.abc import Sequence
from typing import Protocol

from segue.types import Message, Source


class Responder(Protocol):
    def respond(self, messages: Sequence[Message], sources: Sequence[Source]) -> str: ...


class QuoteResponder:
    """Says what the best passage says, word for word."""

    def respond(self, messages: Sequence[Message], sources: Sequence[Source]) -> str:
        return sources[0].quote or sources[0].title
