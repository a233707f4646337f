"""The one shape that every data set is read into."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

from segue.types import Passage, Role

Kind = Literal["first", "inherited", "shifted"]


class Turn(NamedTuple):
    role: Role
    text: str
    passage: str | None = None  # the id of what an assistant's turn rested on, where it is known


@dataclass(frozen=True, slots=True)
class Example:
    """A conversation that ends with the user, and the passages that answer it."""

    dialogue: str
    turns: tuple[Turn, ...]
    answer: Turn
    gold: frozenset[str]
    kind: Kind
    is_elliptical: bool = False  # it needs the history, though it shifts: "And the large one?"
    pool: tuple[str, ...] = ()  # the candidates' ids, where the set gives them; else the corpus
    id: str = ""  # what the set's official scorer calls this turn

    @property
    def messages(self) -> list[dict[str, str]]:
        return [{"role": turn.role, "content": turn.text} for turn in self.turns]


@dataclass(frozen=True, slots=True)
class Dataset:
    name: str
    passages: list[Passage]
    examples: list[Example]
    unanswerable: list[str] = field(default_factory=list)  # questions that it has nothing on
    development: list[Example] = field(default_factory=list)  # the official split, to tune on


class Exchange(NamedTuple):
    """A user's message and its reply. `gold` is empty where the reply rests on no passage."""

    question: str
    answer: str
    gold: tuple[str, ...] = ()
    topic: str = ""
    pool: tuple[str, ...] = ()


def examples_of(dialogue: str, exchanges: Iterable[Exchange]) -> Iterator[Example]:
    """An example for each grounded reply: shifted if its topic is not the last grounded one's."""
    turns: tuple[Turn, ...] = ()
    topic = None
    for exchange in exchanges:
        turns += (Turn("user", exchange.question),)
        answer = Turn("assistant", exchange.answer, next(iter(exchange.gold), None))
        if exchange.gold:
            shifted = topic not in (None, exchange.topic)
            kind: Kind = "first" if len(turns) == 1 else "shifted" if shifted else "inherited"
            yield Example(
                dialogue, turns, answer, frozenset(exchange.gold), kind, pool=exchange.pool
            )
            topic = exchange.topic
        turns += (answer,)
