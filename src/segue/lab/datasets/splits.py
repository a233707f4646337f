"""Splits a data set into training and development dialogues."""

import math
import zlib
from collections import defaultdict
from collections.abc import Iterable
from dataclasses import replace
from itertools import chain
from random import Random

from segue.lab.datasets import Dataset, Example, LabelledDataset

HELD_OUT_ONE_IN = 10  # dialogues


def hold_out(dataset: Dataset) -> tuple[Dataset, Dataset]:
    """Returns the training and the development set: the official one, or a tenth of dialogues."""
    examples, held_out = dataset.examples, dataset.development
    if not held_out:
        digests = {e.dialogue: zlib.crc32(e.dialogue.encode()) for e in examples}
        chosen = {name for name, digest in digests.items() if digest % HELD_OUT_ONE_IN == 0}
        if len(chosen) in (0, len(digests)):  # as chance can have it with a few dialogues
            chosen = set(list(digests)[-1:])
        held_out = [example for example in examples if example.dialogue in chosen]
        examples = [example for example in examples if example.dialogue not in chosen]
    return (
        replace(dataset, examples=examples, development=[]),
        replace(dataset, examples=held_out, development=[]),
    )


def as_tested(dataset: Dataset) -> Dataset:
    """The set with no more of each history than its test will show."""
    if not dataset.hides_history:
        return dataset
    examples, development, ungrounded = (
        [example.without_sources() for example in part]
        for part in (dataset.examples, dataset.development, dataset.ungrounded)
    )
    return replace(dataset, examples=examples, development=development, ungrounded=ungrounded)


def set_aside(dataset: Dataset, one_in: int) -> tuple[list[list[Example]], list[list[Example]]]:
    """Returns training and test dialogues, split by an exact share, in a repeatable random order.

    Dialogues with the same questions stay together, or a log's repeats would be on both sides.
    """
    alike = defaultdict(list)
    for dialogue in dialogues_of(dataset.examples):
        asked = [turn.text.casefold() for turn in dialogue[-1].turns if turn.role == "user"]
        alike[zlib.crc32(ascii(asked).encode())].append(dialogue)
    groups = [alike[digest] for digest in sorted(alike)]
    count = math.ceil(len(groups) / one_in)
    return list(chain(*groups[count:])), list(chain(*groups[:count]))


def dialogues_of(examples: Iterable[Example]) -> list[list[Example]]:
    dialogues = defaultdict(list)
    for example in examples:
        dialogues[example.dialogue].append(example)
    return list(dialogues.values())


def shortened(
    fitted: Dataset, held_out: Dataset, most_dialogues: int | None, seed: int
) -> tuple[Dataset, Dataset]:
    """Returns samples of both sets, for a run that sees only `most_dialogues` of the first."""
    dialogues, others = dialogues_of(fitted.examples), dialogues_of(held_out.examples)
    if most_dialogues is None or most_dialogues >= len(dialogues):
        return fitted, held_out
    rng = Random(seed)
    seen = [e for dialogue in rng.sample(dialogues, most_dialogues) for e in dialogue]
    scored = rng.sample(others, 1 + (len(others) - 1) * most_dialogues // len(dialogues))
    kept = [example for dialogue in scored for example in dialogue]
    corpus = _narrowed(fitted, seen + kept)
    return replace(corpus, examples=seen), replace(corpus, examples=kept)


def first_of(dataset: Dataset, most_examples: int | None) -> Dataset:
    return (
        dataset if most_examples is None else _narrowed(dataset, dataset.examples[:most_examples])
    )


def _narrowed(dataset: Dataset, examples: list[Example]) -> Dataset:
    """Returns the set with these examples, and only the passages and topics that they use."""
    used = {turn.passage for e in examples for turn in (*e.turns, e.answer)}
    topics = {passage.topic for passage in dataset.passages if passage.id in used} - {()}
    used.update(id_ for example in examples for id_ in (*example.pool, *example.gold))
    passages = [p for p in dataset.passages if p.id in used or p.topic in topics]
    return replace(dataset, passages=passages, examples=examples, development=[])


def with_examples(dataset: Dataset, examples: list[Example]) -> Dataset:
    """The set with only these examples, and only the open questions of their dialogues."""
    if not isinstance(dataset, LabelledDataset):
        return replace(dataset, examples=examples)
    dialogues = {example.dialogue for example in examples}
    near_misses = [example for example in dataset.near_misses if example.dialogue in dialogues]
    return replace(dataset, examples=examples, near_misses=near_misses)


def fitted_and_held_out(
    datasets: Iterable[Dataset], most_examples: int | None
) -> tuple[list[Dataset], list[Dataset]]:
    """Whole development sets are held out if there are any, and else a part of every set."""
    used = [first_of(dataset, most_examples) for dataset in datasets]
    if development := [d for d in used if isinstance(d, LabelledDataset) and d.is_development]:
        return [d for d in used if not any(d is other for other in development)], list(development)
    sides = [[with_examples(d, side.examples) for side in hold_out(d)] for d in used]
    return [fitted for fitted, _ in sides], [held_out for _, held_out in sides]
