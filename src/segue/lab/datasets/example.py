"""The one shape that every data set is read into."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from segue.conversation import Message, Role
from segue.types import Passage

Kind = Literal["first", "inherited", "shifted"]


class Turn(NamedTuple):
    role: Role
    text: str
    passage: str | None = None  # the id of what an assistant's turn rested on, where it is known


class Evidence(NamedTuple):
    """The words of a passage that answer."""

    passage: str
    text: str


class Invention(NamedTuple):
    """A sentence that would answer an open question, and the words that it would follow."""

    after: Evidence
    sentence: str


class Labels(NamedTuple):
    """What is known of a turn beyond its right passages."""

    complete: str  # the message made whole, so that it needs no history
    parts: tuple[tuple[Evidence, ...], ...]  # for each thing asked, the places that answer it
    is_ambiguous: bool = False  # if so, each place answers another of the message's meanings
    invention: Invention | None = None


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
    found: tuple[str, ...] = ()  # where the index gave the pool: its candidates, the best first
    chosen_topic: str = ""  # what the speakers were told to talk about
    id: str = ""  # what the set's official scorer calls this turn
    has_gold_history: bool = True  # if not, earlier turns' passages are guessed, or unknown
    has_recorded_reply: bool = True  # if not, its passage stands in for the answer
    labels: Labels | None = None

    @property
    def source(self) -> str:
        """Of the right passages, the one that the recorded reply rested on."""
        return self.answer.passage or min(self.gold)

    def without_sources(self) -> "Example":
        """With no word of what its earlier turns rested on."""
        turns = tuple(Turn(turn.role, turn.text) for turn in self.turns)
        return replace(self, turns=turns, has_gold_history=False)

    @property
    def said(self) -> list[Message]:
        return [Message(turn.role, turn.text) for turn in self.turns]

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
    ungrounded: list[Example] = field(default_factory=list)  # turns that need no passage: no gold
    # Where the logs' lengths would betray which turns need one: the turns that may be read to tell.
    detection_turns: int | None = None
    hides_history: bool = False  # its test does not tell what earlier turns rested on


@dataclass(frozen=True, slots=True)
class LabelledDataset(Dataset):
    """A set whose examples all have `labels`, and which has turns to refuse as well."""

    near_misses: list[Example] = field(default_factory=list)  # questions that it leaves open
    small_talk: list[str] = field(default_factory=list)
    is_development: bool = False  # settings are chosen on it, and no weights are fitted


class Exchange(NamedTuple):
    """A user's message and its reply. `gold` is empty where the reply rests on no passage."""

    question: str
    answer: str
    gold: tuple[str, ...] = ()
    topic: str = ""
    pool: tuple[str, ...] = ()


class Utterance(NamedTuple):
    """Half an `Exchange`, for dialogues in which a speaker may go on for several turns."""

    role: Role
    text: str
    gold: tuple[str, ...] = ()
    topic: str = ""
    pool: tuple[str, ...] = ()
    id: str = ""  # a user's turn gives its id to the example that ends with it


def examples_of(dialogue: str, exchanges: Iterable[Exchange]) -> Iterator[Example]:
    utterances: list[Utterance] = []
    for exchange in exchanges:
        utterances += [
            Utterance("user", exchange.question),
            Utterance("assistant", exchange.answer, exchange.gold, exchange.topic, exchange.pool),
        ]
    return examples_in(dialogue, utterances)


def examples_in(dialogue: str, utterances: Iterable[Utterance]) -> Iterator[Example]:
    """Yields an example for each grounded reply. It is a shift if the topic has changed."""
    turns: tuple[Turn, ...] = ()
    topic = question = None
    for said in utterances:
        turn = Turn(said.role, said.text, next(iter(said.gold), None))
        if said.gold and question:
            shifted = topic not in (None, said.topic)
            kind: Kind = "first" if len(turns) == 1 else "shifted" if shifted else "inherited"
            gold = frozenset(said.gold)
            yield Example(dialogue, turns, turn, gold, kind, pool=said.pool, id=question.id)
        topic = said.topic if said.gold else topic
        question = said if said.role == "user" else None
        turns += (turn,)
