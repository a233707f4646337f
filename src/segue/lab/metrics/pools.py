"""The candidates of each turn, for models that choose from a pool and do not search."""

from collections.abc import Sequence
from dataclasses import replace
from random import Random

from segue.conversation import read_messages
from segue.index.corpus import LoadedCorpus, gist
from segue.index.encoder import Encoder
from segue.lab.datasets import Example
from segue.progress import progress
from segue.selection.candidates import find_candidates
from segue.selection.context import WINDOW, read_context
from segue.types import Passage


def with_pools(
    examples: Sequence[Example], passages: Sequence[Passage], encoder: Encoder, size: int
) -> list[Example]:
    """Returns the examples, giving each that has no pool the index's best `size` candidates."""
    if all(example.pool for example in examples):
        return list(examples)
    corpus = LoadedCorpus.of(passages, encoder)
    embed_messages(examples, encoder)
    pooled = []
    with progress("Finding candidates", len(examples), "turns") as bar:
        for example in examples:
            if not example.pool:
                context = read_context(corpus, read_messages(example.messages))
                rows = find_candidates(context)[:size]
                found = tuple(passages[row].id for row in rows)
                example = replace(example, pool=found, found=found)
            pooled.append(example)
            bar.update()
    return pooled


def embed_messages(examples: Sequence[Example], encoder: Encoder) -> None:
    """Embeds the examples' messages in batches, to fill a caching encoder."""
    encoder.embed([gist(turn.text.strip()) for e in examples for turn in e.turns[-WINDOW:]])


def shuffled(example: Example) -> Example:
    """Returns the example with its pool shuffled, so that the order cannot decide a tie."""
    return replace(example, pool=tuple(seeded_rng(example).sample(example.pool, len(example.pool))))


def cut_around_gold(example: Example, size: int) -> Example:
    """Returns the example with at most `size` candidates, at least one of them right."""
    pool = list(example.pool)
    if len(pool) > size:
        pool = seeded_rng(example).sample(pool, size)
    if example.gold.isdisjoint(pool):
        pool = [*pool[: size - 1], example.source]
    return shuffled(replace(example, pool=tuple(pool)))


def seeded_rng(example: Example) -> Random:
    """Returns a random generator seeded by the example's text, so it is the same in every run."""
    return Random(ascii([turn.text for turn in example.turns]))
