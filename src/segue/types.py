"""The values that pass between segue's parts, and between segue and its users."""

from dataclasses import KW_ONLY, dataclass, field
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
    """A passage that bears on a turn. A higher `score` is a better match.

    `quote` is a verbatim part of `passage`: in a reply the part that answers, and else all of it.
    """

    id: str
    quote: str
    title: str
    topic: tuple[str, ...]
    file: str | None
    page: int | None
    row: int | None
    score: float
    passage: str


@dataclass(frozen=True, slots=True)
class Reply:
    """What to say next. `shift` is the probability that this turn changed the topic."""

    text: str
    action: Action
    sources: list[Source]
    shift: float
    confidence: float = 1.0  # that the documents answer it or, in small talk, that it asks nothing
    choices: list[str] = field(default_factory=list)  # the answers to a clarifying question


class Columns(NamedTuple):
    """A table's columns by their headers, where the usual names would not find them."""

    question: str | None = None
    answer: str | None = None
    topic: tuple[str, ...] = ()


class Document(NamedTuple):
    """What was read from one file."""

    fingerprint: str  # equal for as long as reading the file again would give the same
    passages: list[Passage]
    gaps: list[str]  # what was left out of it


class Message(NamedTuple):
    role: Role
    text: str
