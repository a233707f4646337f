"""Recall and mean reciprocal rank, over all turns and by kind of turn."""

from collections.abc import Sequence
from statistics import fmean
from typing import get_args

from segue.assistant import Assistant
from segue.datasets import Example, Kind
from segue.index.encoder import Encoder
from segue.index.search import Index
from segue.progress import progress
from segue.selection.context import WINDOW, gist
from segue.selection.selector import Selector

DEPTH = 20  # MRR counts a gold passage below this rank as not found

Report = dict[str, dict[str, float]]


def evaluate_selector(
    selector: Selector, index: Index, encoder: Encoder, examples: Sequence[Example]
) -> Report:
    """Through `Assistant.select`, as a user's program would call it."""
    # In batches now, for a caching encoder to hand back one by one.
    encoder.embed([gist(turn.text.strip()) for e in examples for turn in e.turns[-WINDOW:]])
    assistant = Assistant(index, encoder, selector)
    rankings = []
    with progress("Evaluating", len(examples), "turns") as bar:
        for example in examples:
            rankings.append([source.id for source in assistant.select(example.messages, DEPTH)])
            bar.update()
    return report(rankings, examples)


def report(rankings: Sequence[Sequence[str]], examples: Sequence[Example]) -> Report:
    """Figures for "all" turns, and for each kind of turn that occurs."""
    ranks: dict[str, list[float]] = {kind: [] for kind in ("all", *get_args(Kind))}
    for ranking, example in zip(rankings, examples, strict=True):
        found = (rank for rank, id_ in enumerate(ranking[:DEPTH], 1) if id_ in example.gold)
        rank = next(found, float("inf"))
        ranks["all"].append(rank)
        ranks[example.kind].append(rank)
    return {
        kind: {
            "turns": len(group),
            "r@1": fmean(rank <= 1 for rank in group),
            "r@5": fmean(rank <= 5 for rank in group),
            "mrr": fmean(1 / rank for rank in group),
        }
        for kind, group in ranks.items()
        if group
    }
