"""The values that pass between segue's parts, and between segue and its users."""

from dataclasses import KW_ONLY, dataclass
from typing import Literal, NamedTuple

from segue.errors import InputError

Action = Literal["answer", "clarify", "abstain", "smalltalk"]
Role = Literal["user", "assistant"]


@dataclass(frozen=True, slots=True)
class Passage:
    """A piece of a document that can answer a question.

    `title` is its heading, or an FAQ's question. `topic` runs from general to specific. Passages
    of one topic, in the order given, are neighbours. `file`, `page` and `row` are only cited.
    """

    id: str
    text: str
    title: str = ""
    topic: tuple[str, ...] = ()
    _: KW_ONLY
    file: str | None = None
    page: int | None = None
    row: int | None = None

    def __post_init__(self) -> None:
        # A list comes from JSON, and a bare string from ("hotel") without its comma.
        levels = tuple(self.topic) if isinstance(self.topic, list | tuple) else (self.topic,)
        if not all(isinstance(part, str) for part in (self.id, self.text, self.title, *levels)):
            raise InputError(f"The id, text, title and topic of passage {self.id!r} must be text.")
        object.__setattr__(self, "topic", tuple(filter(None, levels)))


@dataclass(frozen=True, slots=True)
class Source:
    """A passage that bears on a turn. `quote` is verbatim; a higher `score` is a better match."""

    id: str
    quote: str
    title: str
    topic: tuple[str, ...]
    file: str | None
    page: int | None
    row: int | None
    score: float


@dataclass(frozen=True, slots=True)
class Reply:
    """What to say next. `shift` is the probability that this turn changed the topic."""

    text: str
    action: Action
    sources: list[Source]
    shift: float


class Message(NamedTuple):
    role: Role
    text: str
