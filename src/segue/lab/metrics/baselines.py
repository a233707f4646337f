"""Plain searches on segue's own index and encoder, with recent messages joined as the query."""

from collections.abc import Sequence

import numpy as np

from segue.index.encoder import Encoder
from segue.index.search import Index, top
from segue.lab.datasets import Example
from segue.lab.metrics.predictions import DEPTH, Prediction
from segue.lab.metrics.report import Report, report
from segue.language.analysis import ENGLISH

HISTORIES = {"last message": 1, "last three": 3, "whole history": None}
FUSED_DEPTH = 100
RANK_SMOOTHING = 60  # reciprocal rank fusion's usual constant


def evaluate_baselines(
    index: Index, encoder: Encoder, examples: Sequence[Example]
) -> dict[str, Report]:
    found = search(index, encoder, examples)
    return {name: report(made, examples) for name, made in found.items()}


def query_of(example: Example, history: str) -> str:
    """Returns recent messages joined newest first, so that an encoder cuts off the oldest."""
    return " ".join(turn.text for turn in example.turns[::-1][: HISTORIES[history]])


def search(
    index: Index, encoder: Encoder, examples: Sequence[Example]
) -> dict[str, list[Prediction]]:
    """Returns each baseline's predictions, over the turn's pool or else the whole index."""
    row_of = {passage.id: row for row, passage in enumerate(index.passages)}
    everything = np.arange(len(index))
    found: dict[str, list[Prediction]] = {}
    for history in HISTORIES:
        queries = [query_of(example, history) for example in examples]
        made: dict[str, list[Prediction]] = {"BM25": [], "dense": [], "hybrid": []}
        for example, query, vector in zip(examples, queries, encoder.embed(queries), strict=True):
            pool = np.array([row_of[id_] for id_ in example.pool]) if example.pool else everything
            lexical_scores = index.tables.terms.find(ENGLISH.terms(query)).bm25()
            bm25 = top(lexical_scores[pool], FUSED_DEPTH)
            dense = top((index.vectors @ vector)[pool], FUSED_DEPTH)
            fused = np.zeros(len(pool))
            for places in (bm25, dense):
                fused[places] += 1 / (RANK_SMOOTHING + 1 + np.arange(len(places)))
            for name, places in zip(made, (bm25, dense, top(fused, DEPTH)), strict=True):
                made[name].append(
                    Prediction([index.passages[row].id for row in pool[places[:DEPTH]]])
                )
        found |= {f"{name}, {history}": predictions for name, predictions in made.items()}
    return found
