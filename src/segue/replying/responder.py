"""The seam between choosing passages and wording an answer."""

from collections.abc import Sequence
from typing import Protocol

from segue.selection.selector import Ranking
from segue.types import Message, Source


class Responder(Protocol):
    def respond(
        self, messages: Sequence[Message], sources: Sequence[Source], ranking: Ranking
    ) -> str: ...


class QuoteResponder:
    """Says what the sources say, word for word."""

    def respond(
        self, messages: Sequence[Message], sources: Sequence[Source], ranking: Ranking
    ) -> str:
        return "\n\n".join(source.quote or source.title for source in sources)
