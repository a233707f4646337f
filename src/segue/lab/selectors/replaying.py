"""Labelled conversations as segue would meet them, with its own replies as history."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import replace
from itertools import cycle
from random import Random

from segue.conversation import Message
from segue.index.search import Index, top
from segue.lab.datasets import Example, LabelledDataset, Turn
from segue.lab.datasets.example import Labels
from segue.lab.selectors.augmentation import UNKNOWN, Conversation
from segue.language.analysis import ENGLISH

# What an earlier reply was, about as often as on hard documents.
REPLIES = {"passage": 0.54, "sentences": 0.1, "wrong": 0.24, "refusal": 0.12}
REPLIES_TO_OPEN_QUESTIONS = {"refusal": 0.6, "wrong": 0.4}
# How a turn is asked, and how often.
VARIATIONS = {
    "as held": 0.65,
    "alone": 0.06,  # made complete, with no history
    "after others": 0.13,  # made complete, after another conversation
    "later": 0.07,  # its whole conversation after another
    "detour": 0.03,  # after a question that was off topic
    "off topic": 0.03,  # replaced by a question about other documents
    "doubled": 0.03,  # in one message with another question
}
TYPO_SHARE = 0.07
OFF_TOPIC_ONE_IN = 25  # of the turns to measure on
WRONG_AMONG = 4

_LONG_WORD = re.compile(r"[a-z]{4,}")


class Replayer:
    """Draws conversations over `index`, which holds some of the set's passages in some form."""

    def __init__(
        self, dataset: LabelledDataset, index: Index, off_topic: Sequence[str], rng: Random
    ) -> None:
        self._index, self._off_topic, self._rng = index, off_topic, rng
        self._texts = {passage.id: passage.text for passage in dataset.passages}
        self._held = {passage.id for passage in index.passages}
        self._examples = list(filter(self._is_in_reach, [*dataset.examples, *dataset.near_misses]))
        self._next = cycle(rng.sample(self._examples, len(self._examples)))

    def as_held(self) -> Iterator[Conversation]:
        """Each turn once, in its own conversation, and then a few questions that are off topic."""
        yield from (self._conversation(example, example.turns) for example in self._examples)
        if self._off_topic:
            yield from map(self._strayed, self._examples[::OFF_TOPIC_ONE_IN])

    def draw(self) -> Conversation | None:
        """The next turn, in a shuffled order, with its history varied."""
        if not (example := next(self._next, None)):
            return None
        assert example.labels
        turns, whole = example.turns, (Turn("user", example.labels.complete),)
        other = self._rng.choice(self._examples)
        variation = self._one_of(VARIATIONS)
        # A question is only ambiguous while nothing earlier tells what is meant.
        stands_alone = example.labels.complete != turns[-1].text or example.kind != "inherited"
        if variation == "off topic" and self._off_topic:
            return self._strayed(example)
        if variation == "alone" and stands_alone:
            turns = whole
        elif example.labels.is_ambiguous or other.dialogue == example.dialogue:
            pass
        elif variation == "doubled" and (doubled := self._doubled(example, other)):
            return doubled
        elif variation == "after others" and stands_alone:
            made = self._conversation(example, (*other.turns, other.answer, *whole))
            return made._replace(shift=1, is_elliptical=False)
        elif variation == "later" and len(turns) > 1:
            turns = (*other.turns, other.answer, *turns)
        elif variation == "detour" and self._off_topic and len(turns) > 1:
            turns = (*turns[:-1], Turn("user", self._rng.choice(self._off_topic)), turns[-1])
        if self._rng.random() < TYPO_SHARE:
            turns = (*turns[:-1], Turn("user", with_typo(turns[-1].text, self._rng)))
        return self._conversation(example, turns)

    def _strayed(self, example: Example) -> Conversation:
        asked = (*example.turns[:-1], Turn("user", self._rng.choice(self._off_topic)))
        return Conversation(self._messages(asked), frozenset(), 1, answerable=False)

    def _doubled(self, first: Example, second: Example) -> Conversation | None:
        assert first.labels
        assert second.labels
        parts = first.labels.parts, second.labels.parts
        if any(len(each) != 1 for each in parts) or second.labels.is_ambiguous:
            return None
        one, other = first.labels.complete, second.labels.complete
        other = other[:1].lower() + other[1:]
        joined = [f"{one} And {other}", f"{one} Also, {other}", f"{one.rstrip('?')}, and {other}"]
        is_english = self._index.analyzer == ENGLISH
        text = self._rng.choice(joined) if is_english else f"{one} {second.labels.complete}"
        both = replace(
            first, gold=first.gold | second.gold, labels=Labels(text, parts[0] + parts[1])
        )
        return self._conversation(both, (*first.turns[:-1], Turn("user", text)))

    def _conversation(self, example: Example, turns: Sequence[Turn]) -> Conversation:
        is_shift = len(turns) == 1 or example.kind != "inherited"
        return Conversation(
            self._messages(turns),
            example.gold & self._held,
            float(is_shift) if example.gold else UNKNOWN,
            answerable=bool(example.gold),
            is_elliptical=example.is_elliptical and len(turns) > 1,
            labels=example.labels,
        )

    def _messages(self, turns: Sequence[Turn]) -> list[Message]:
        """As `clean_history` leaves them, so without refusals."""
        messages: list[Message] = []
        for role, text, passage in turns:
            if role == "assistant":
                reply = self._one_of(REPLIES if passage else REPLIES_TO_OPEN_QUESTIONS)
                if reply == "refusal":
                    continue
                if reply == "wrong":
                    text = self._tempting(messages[-1].text)
                elif reply == "passage" and passage:
                    text = self._texts.get(passage, text)  # a shortened set may lack it
            messages.append(Message(role, text))
        return messages

    def _tempting(self, question: str) -> str:
        scores = self._index.tables.terms.find(self._index.analyzer.terms(question)).bm25()
        return self._index.passages[int(self._rng.choice(top(scores, WRONG_AMONG)))].text

    def _is_in_reach(self, example: Example) -> bool:
        """Whether the index holds each part's answer or, if there is none, the talk before it."""
        assert example.labels
        if parts := example.labels.parts:
            return all(any(place.passage in self._held for place in part) for part in parts)
        if invention := example.labels.invention:
            return invention.after.passage in self._held
        return all(turn.passage in self._held for turn in example.turns if turn.passage)

    def _one_of(self, shares: dict[str, float]) -> str:
        return self._rng.choices(list(shares), list(shares.values()))[0]


def with_typo(text: str, rng: Random) -> str:
    """With one letter of a word dropped, doubled or swapped with the next."""
    if not (words := list(_LONG_WORD.finditer(text))):
        return text
    word = rng.choice(words)
    at = rng.randrange(word.start() + 1, word.end() - 1)
    first, second = text[at], text[at + 1]
    return text[:at] + rng.choice([second, first + first + second, second + first]) + text[at + 2 :]
