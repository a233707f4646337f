"""Plain searches on segue's own index and encoder, with recent messages joined as the query."""

from collections.abc import Sequence

import numpy as np

from segue.datasets import Example
from segue.evaluation.metrics import DEPTH, Report, report
from segue.index import lexical
from segue.index.encoder import Encoder
from segue.index.search import Index, top

HISTORIES = {"last message": 1, "last three": 3, "whole history": None}
FUSED_DEPTH = 100
RANK_SMOOTHING = 60  # reciprocal rank fusion's usual constant


def evaluate_baselines(
    index: Index, encoder: Encoder, examples: Sequence[Example]
) -> dict[str, Report]:
    reports: dict[str, Report] = {}
    for history, length in HISTORIES.items():
        # Newest first, so that it is the oldest messages that the encoder cuts off.
        queries = [" ".join(turn.text for turn in e.turns[::-1][:length]) for e in examples]
        rankings: dict[str, list[list[str]]] = {"BM25": [], "dense": [], "hybrid": []}
        for query, vector in zip(queries, encoder.embed(queries), strict=True):
            bm25 = top(index.terms.find(lexical.terms(lexical.words(query))).bm25(), FUSED_DEPTH)
            dense = top(index.vectors @ vector, FUSED_DEPTH)
            fused = np.zeros(len(index))
            for rows in (bm25, dense):
                fused[rows] += 1 / (RANK_SMOOTHING + 1 + np.arange(len(rows)))
            for ranking, rows in zip(
                rankings.values(), (bm25, dense, top(fused, DEPTH)), strict=True
            ):
                ranking.append([index.passages[row].id for row in rows[:DEPTH]])
        reports |= {f"{name}, {history}": report(r, examples) for name, r in rankings.items()}
    return reports
