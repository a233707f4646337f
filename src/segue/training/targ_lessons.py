"""A data set's turns as TARG learns from them: each with its span, or with none."""

from collections.abc import Iterator, Sequence
from dataclasses import replace
from random import Random
from typing import NamedTuple

from segue.datasets import Dataset, Example, Turn
from segue.evaluation.pools import with_pools
from segue.evaluation.targ import Reader
from segue.index.encoder import Encoder
from segue.models.targ.inputs import origin_of, topic_of
from segue.models.targ.settings import Settings
from segue.types import Passage

WIDEST_GAP = 2  # passages; a right one beyond that is another answer, and not more of this one
STRANGER_SHARE = 0.05
CUT_SHARE = 0.3


class Lesson(NamedTuple):
    reader: Reader
    example: Example
    span: tuple[str, ...]  # empty where the non-relevant factoid is right
    candidates: Sequence[str] = ()  # to draw negatives from, where the set gives no pool

    @property
    def places(self) -> range:
        """Of the span's factoids in the lesson's document. Empty if that lacks one of them."""
        rows, span = (self.reader.rows(ids) for ids in (self.example.pool, self.span))
        if not self.span or not all(row in rows for row in span):
            return range(0)
        return range(rows.index(span[0]), rows.index(span[-1]) + 1)

    @property
    def reply(self) -> str:
        """Empty where there is none to learn from."""
        is_known = self.span and self.example.has_recorded_reply
        return self.example.answer.text.strip() if is_known else ""


def lessons_of(
    parts: Sequence[tuple[Dataset, Dataset]], encoder: Encoder, settings: Settings, rng: Random
) -> tuple[list[Lesson], list[Lesson]]:
    """For training, and for development, whose pools are as evaluation has them."""
    training: list[Lesson] = []
    development: list[Lesson] = []
    for fitted, held_out in parts:
        reader, examples = Reader(fitted.passages), [*fitted.examples, *_cut(fitted, rng)]
        pooled = with_pools(
            examples + held_out.examples, fitted.passages, encoder, settings.candidates
        )
        lessons = []
        for example, found in zip(examples, pooled, strict=False):
            span = _span(example, reader)
            if example.pool:
                lessons.append(Lesson(reader, replace(example, pool=(*example.pool, *span)), span))
            else:
                lessons.append(Lesson(reader, example, span, found.pool))
        is_all_grounded = all(lesson.span for lesson in lessons)
        training += [*lessons, *_strangers(lessons, rng)] if is_all_grounded else lessons
        scored = pooled[len(examples) :] if settings.in_context else held_out.examples
        development += [Lesson(reader, example, _span(example, reader)) for example in scored]
    return training, development


def _span(example: Example, reader: Reader) -> tuple[str, ...]:
    """From the first to the last right passage around the one that the reply rested on."""
    if not example.gold:
        return ()
    first = last = reader.row_of[example.source]
    origin = origin_of(reader.passages[first])
    right = [reader.row_of[id_] for id_ in example.gold if origin_of(reader.passage(id_)) == origin]
    for row in sorted(right, key=lambda row: abs(row - first)):
        if first - WIDEST_GAP - 1 <= row <= last + WIDEST_GAP + 1:
            first, last = min(first, row), max(last, row)
    return tuple(passage.id for passage in reader.passages[first : last + 1])


def _cut(dataset: Dataset, rng: Random) -> Iterator[Example]:
    """Short logs of both kinds, or their length would tell whether a turn needs knowledge."""
    if count := dataset.detection_turns:
        for example in dataset.examples:
            if len(example.turns) > count and rng.random() < CUT_SHARE:
                yield replace(example, turns=example.turns[-count:])


def _strangers(lessons: Sequence[Lesson], rng: Random) -> Iterator[Lesson]:
    """Where every turn is grounded: another page's opening question teaches what is not."""
    openers = [lesson.example for lesson in lessons if lesson.example.kind == "first"]
    has_pages = len({origin_of(one.reader.passage(one.example.source)) for one in lessons}) > 1

    def is_near(passage: Passage, source: Passage) -> bool:
        if has_pages:
            return origin_of(passage) == origin_of(source)
        return passage is source or topic_of(passage) == topic_of(source) != ""

    for reader, example, _, candidates in lessons:
        if openers and rng.random() < STRANGER_SHARE:
            stranger = rng.choice(openers)
            source = reader.passage(stranger.source)
            pool = example.pool or candidates
            if pool := tuple(i for i in pool if not is_near(reader.passage(i), source)):
                turns = (*example.turns[:-1], stranger.turns[-1])
                asked = Example(
                    example.dialogue, turns, Turn("assistant", ""), frozenset(), example.kind
                )
                yield Lesson(reader, replace(asked, pool=pool), ())
