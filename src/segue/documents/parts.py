"""What every reader yields."""

from typing import Literal, NamedTuple


class Heading(NamedTuple):
    level: int
    text: str


class Block(NamedTuple):
    """Source text with the white space that follows it, so that joined blocks stay verbatim."""

    text: str
    kind: Literal["prose", "lines", "code"] = "prose"  # "lines" is a list or a table


class Entry(NamedTuple):
    """A row of questions and answers."""

    question: str
    answer: str
    topic: tuple[str, ...]
    row: int


Part = Heading | Block | Entry
