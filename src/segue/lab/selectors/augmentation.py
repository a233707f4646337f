"""Training conversations, made from a data set's dialogues.

The sets are nearly all follow-ups, answered in a person's words. Trained on them as they are, a
selector clings to the old topic and has never seen its own quotes. Augmentation adds what they
lack.
"""

import math
from collections import defaultdict
from collections.abc import Callable, Hashable, Iterable, Sequence
from random import Random
from typing import NamedTuple

from segue.conversation import ABSTENTION, Message
from segue.index.search import Index, top
from segue.lab.datasets import Dataset, Example, Turn
from segue.lab.datasets.example import Labels
from segue.lab.selectors.corpora import subject
from segue.language.analysis import ENGLISH
from segue.language.text import words
from segue.types import Passage

UNKNOWN = math.nan
# fmt: off
FRAGMENTS = (
    "what about {}?", "What about for {}?", "and {}?", "And for {}?", "{}?", "{}", "how about {}",
    "which {}?", "any {}?", "and with {}?", "tell me about {}",
)
PARALLELS = (
    "What about {}?", "And {}?", "and the {} one?", "how about the {}", "And for {}?",
    "same for {}?", "what about at {}", "Is it the same with {}?", "{}?",
)
# fmt: on


class Conversation(NamedTuple):
    messages: list[Message]
    gold: frozenset[str]
    shift: float  # 1, 0 or UNKNOWN
    answerable: bool = True
    is_elliptical: bool = False  # it needs the history, even if it shifts
    labels: Labels | None = None

    @classmethod
    def recorded(cls, example: Example) -> "Conversation":
        said = [each for each in example.said if each.text.strip() and each.text != ABSTENTION]
        return cls(said, example.gold, UNKNOWN)

    @property
    def is_near_miss(self) -> bool:
        """Whether it is on the documents' subject, so that only reading shows it open."""
        return not self.answerable and self.labels is not None

    @property
    def route(self) -> float:
        """Whether the last message alone should choose the passage: 1, 0 or UNKNOWN."""
        if not self.answerable:  # or every vague follow-up would look like a shift
            return UNKNOWN
        return 0 if self.is_elliptical else self.shift


class Augmenter:
    """Samples augmented conversations over one corpus from a data set's dialogues."""

    def __init__(
        self, dataset: Dataset, index: Index, off_topic: Sequence[str], rng: Random
    ) -> None:
        """`off_topic` are questions that the data set has nothing on."""
        self._index, self._rng = index, rng
        self._off_topic = [pool for pool in (off_topic, dataset.unanswerable) if pool]
        self._rows = {passage.id: row for row, passage in enumerate(index.passages)}
        self._passages = {p.id: p for p in dataset.passages if p.id in self._rows}  # as published
        self._members: dict[Hashable, list[Passage]] = defaultdict(list)
        for passage in self._passages.values():
            self._members[subject(passage)].append(passage)
        self._shows_topics = len(set(index.outline.lineage[:, 1])) > 1 or (
            len(set(index.outline.subject)) == len(self._members) > 1
        )
        # Whether this is an FAQ about many entities, where any question may be asked of each.
        entries = sum(bool(p.topic) and p.title.endswith("?") for p in dataset.passages)
        self._is_faq = entries > len(dataset.passages) / 2

        self._examples = [e for e in dataset.examples if e.answer.passage in self._passages]
        self._examples_on = self._by_subject(self._examples)
        self._openers = [_alone(e) for e in self._examples if self._stands_alone(e)]
        self._openers_on = self._by_subject(self._openers)
        self._headings = list(self._heading_questions())
        self._headings_on = self._by_subject(self._headings)

    def draw(self) -> Conversation | None:
        """Returns a conversation of a random kind, or None if this corpus cannot give that kind."""
        several = len(self._members) > 1
        kinds: dict[Callable[[], Conversation | None], float] = {
            self._recorded: 50 if several or not self._is_faq else 0,
            self._new_question: 28,
            self._fragment: 6,
            self._off_topic_question: 5,
            self._same_entity: 10 if self._is_faq and self._shows_topics else 0,
            self._other_entity: 10 if self._is_faq and self._shows_topics else 0,
        }
        [kind] = self._rng.choices(list(kinds), list(kinds.values()))
        return kind() if self._examples else None

    def _recorded(self) -> Conversation:
        """A dialogue as it was held: sometimes cut short, sometimes after an unrelated one."""
        example = self._rng.choice(self._examples)
        turns, shift = example.turns, float(example.kind != "inherited")
        earlier = next((turn.passage for turn in reversed(turns) if turn.passage), None)
        if not shift and not self._shows_topics and earlier in self._passages:
            shift = 0 if _same_section(self._passages[earlier], self._source(example)) else UNKNOWN
        if self._chance(0.1):
            turns = turns[-self._rng.randint(2, 5) :]
        elif len(turns) > 1 and self._chance(0.2):
            turns = self._lead_up(self._another(self._source(example))) + turns
        return self._conversation(turns, example.gold, shift)._replace(
            is_elliptical=example.is_elliptical
        )

    def _new_question(self) -> Conversation | None:
        """A complete question after talk of something else, often something much like it."""
        if not (question := self._opener()):
            return None
        source = self._source(question)
        lead_up = self._lead_up(self._another(source))
        before = self._passages[lead_up[-1].passage or ""]
        shift = self._shift(before, source, alone=True)
        return self._conversation(lead_up + question.turns, question.gold, shift)

    def _fragment(self) -> Conversation | None:
        """A word or two, which the nearest passage that holds them answers."""
        if not (opener := self._opener()):
            return None
        before = self._source(opener)
        members = self._members[subject(before)]
        target = self._rng.choice([before, self._rng.choice(members), self._any_passage()])
        text = target.text if target is before else target.title
        known = _terms(opener.turns[0].text) | _terms(" ".join(before.topic + target.topic))
        telling = [w for w in words(text) if len(w) > 3 and _terms(w) - known]
        if not telling:
            return None
        start = self._rng.randrange(len(telling))
        fragment = " ".join(telling[start : start + self._rng.randint(1, 2)])

        holding = self._index.tables.terms.find(_terms(fragment)).share_of_query() > 0.99
        section = [p for p in members if _same_section(p, before)]
        for circle in (section, members, self._passages.values()):
            if gold := [p for p in circle if holding[self._rows[p.id]]]:
                break
        if len(gold) > 3 or (target is not before and target not in gold):
            return None
        question = Turn("user", self._rng.choice(FRAGMENTS).format(fragment))
        turns = (*self._lead_up(opener), question)
        shift = self._shift(before, target, alone=False)
        return self._conversation(turns, frozenset(p.id for p in gold), shift, quotes=0.9)

    def _same_entity(self) -> Conversation | None:
        """An FAQ's questions about one entity, of which only the first names it."""
        if not (opener := self._opener()):
            return None
        if not (asked := self._examples_on.get(subject(self._source(opener)))):
            return None
        *between, question = map(_alone, self._rng.choices(asked, k=self._rng.randint(1, 3)))
        turns = self._lead_up(opener) + _as_history(between) + question.turns
        return self._conversation(turns, question.gold, 0, quotes=0.7)

    def _other_entity(self) -> Conversation | None:
        """The last question again, of another entity: "And the Acorn?"."""
        if not (opener := self._opener()):
            return None
        before = self._source(opener)
        twins = [
            passage
            for row in top(self._index.vectors @ self._index.vectors[self._rows[before.id]], 400)
            if subject(passage := self._passages[self._index.passages[row].id]) != subject(before)
            and _overlap(_question_terms(passage), _question_terms(before)) > 0.6
        ]
        if not twins:
            return None
        twin = self._rng.choice(twins)
        name = twin.topic[-1].lower().removeprefix("the ").split()[: self._rng.randint(1, 4)]
        question = Turn("user", self._rng.choice(PARALLELS).format(" ".join(name)))
        gold = frozenset(passage.id for passage in twins if passage.topic == twin.topic)
        conversation = self._conversation((*self._lead_up(opener), question), gold, 1, quotes=0.7)
        return conversation._replace(is_elliptical=True)

    def _off_topic_question(self) -> Conversation | None:
        """A message that the corpus has nothing on."""
        text = str(self._rng.randrange(10**4, 10**6))
        if self._off_topic and self._chance(0.9):
            text = self._rng.choice(self._rng.choice(self._off_topic))
        lead_up = self._lead_up(self._rng.choice(self._examples)) if self._chance(0.7) else ()
        conversation = self._conversation((*lead_up, Turn("user", text)), frozenset(), 1)
        return conversation._replace(answerable=False)

    def _conversation(
        self, turns: Sequence[Turn], gold: frozenset[str], shift: float, quotes: float = 0.35
    ) -> Conversation:
        """Returns the turns as a conversation. With probability `quotes`, replies are quotes."""
        if self._chance(quotes):
            turns = [
                turn._replace(text=self._passages[turn.passage].text)
                if turn.passage in self._passages
                else turn
                for turn in turns
            ]
        elif self._chance(0.04):
            turns = [turn for turn in turns if turn.role == "user"]
        return Conversation([Message(t.role, t.text) for t in turns if t.text.strip()], gold, shift)

    def _lead_up(self, example: Example) -> tuple[Turn, ...]:
        """An example with its answer, after a few unrelated questions."""
        others = [self._opener() for _ in range(self._rng.choice([0, 0, 1, 2, 4]))]
        return _as_history([*filter(None, others), example])

    def _another(self, passage: Passage) -> Example:
        """An example on the passage's own topic, on one like it, or on any."""
        likeness = self._index.vectors @ self._index.vectors[self._rows[passage.id]]
        alike = self._passages[self._index.passages[self._rng.choice(top(likeness, 20))].id]
        topic = subject(self._rng.choice([passage, alike, alike, self._any_passage()]))
        pools = [
            [example for example in pool.get(topic, []) if passage.id not in example.gold]
            for pool in (self._openers_on, self._headings_on, self._examples_on)
        ]
        return self._rng.choice(self._rng.choice([*filter(None, pools)] or [self._examples]))

    def _opener(self) -> Example | None:
        pool = self._headings if self._chance(0.2) else self._openers
        pool = pool or self._openers or self._headings
        return self._rng.choice(pool) if pool else None

    def _shift(self, before: Passage, after: Passage, *, alone: bool) -> float:
        if subject(before) != subject(after):
            return 1
        if self._shows_topics or _same_section(before, after):
            return 0
        # Where the corpus shows no topics, a new section is a shift if the question is complete.
        return 1 if alone else UNKNOWN

    def _stands_alone(self, example: Example) -> bool:
        if not self._is_faq:
            return example.kind != "inherited" and not example.is_elliptical
        name = _terms(self._source(example).topic[-1])
        return len(self._members) == 1 or name <= _terms(example.turns[-1].text)

    def _heading_questions(self) -> Iterable[Example]:
        sections = defaultdict(list)
        for passage in self._passages.values():
            if 0 < len(passage.title.split()) < 15:
                sections[passage.title].append(passage)
        for title, (first, *rest) in sections.items():
            answer = Turn("assistant", first.text, first.id)
            example = Example("", (Turn("user", title),), answer, frozenset([first.id]), "first")
            if all(p.topic == first.topic for p in rest) and self._stands_alone(example):
                yield example

    def _by_subject(self, examples: Iterable[Example]) -> dict[Hashable, list[Example]]:
        groups = defaultdict(list)
        for example in examples:
            groups[subject(self._source(example))].append(example)
        return groups

    def _source(self, example: Example) -> Passage:
        return self._passages[example.answer.passage or ""]

    def _any_passage(self) -> Passage:
        return self._passages[self._rng.choice(self._index.passages).id]

    def _chance(self, probability: float) -> bool:
        return self._rng.random() < probability


def _same_section(first: Passage, second: Passage) -> bool:
    return first is second or (first.topic, first.title or None) == (second.topic, second.title)


def _alone(example: Example) -> Example:
    return Example(example.dialogue, example.turns[-1:], example.answer, example.gold, "first")


def _as_history(examples: Iterable[Example]) -> tuple[Turn, ...]:
    return tuple(turn for example in examples for turn in (*example.turns, example.answer))


def _terms(text: str) -> set[str]:
    return set(ENGLISH.terms(text))


def _question_terms(passage: Passage) -> set[str]:
    return _terms(passage.title) - _terms(" ".join(passage.topic))


def _overlap(first: set[str], second: set[str]) -> float:
    return len(first & second) / max(len(first | second), 1)
