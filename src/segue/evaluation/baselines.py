"""Plain searches on segue's own index and encoder, with recent messages joined as the query."""

from collections.abc import Sequence

import numpy as np

from segue.datasets import Example
from segue.evaluation.metrics import Report, report
from segue.evaluation.predictions import DEPTH, Prediction
from segue.index import lexical
from segue.index.encoder import Encoder
from segue.index.search import Index, top

HISTORIES = {"last message": 1, "last three": 3, "whole history": None}
FUSED_DEPTH = 100
RANK_SMOOTHING = 60  # reciprocal rank fusion's usual constant


def evaluate_baselines(
    index: Index, encoder: Encoder, examples: Sequence[Example]
) -> dict[str, Report]:
    """Each searches the turn's pool, or the whole index where it has none."""
    row_of = {passage.id: row for row, passage in enumerate(index.passages)}
    everything = np.arange(len(index))
    reports: dict[str, Report] = {}
    for history, length in HISTORIES.items():
        # Newest first, so that it is the oldest messages that the encoder cuts off.
        queries = [" ".join(turn.text for turn in e.turns[::-1][:length]) for e in examples]
        made: dict[str, list[Prediction]] = {"BM25": [], "dense": [], "hybrid": []}
        for example, query, vector in zip(examples, queries, encoder.embed(queries), strict=True):
            pool = np.array([row_of[id_] for id_ in example.pool]) if example.pool else everything
            lexical_scores = index.terms.find(lexical.terms(lexical.words(query))).bm25()
            bm25 = top(lexical_scores[pool], FUSED_DEPTH)
            dense = top((index.vectors @ vector)[pool], FUSED_DEPTH)
            fused = np.zeros(len(pool))
            for places in (bm25, dense):
                fused[places] += 1 / (RANK_SMOOTHING + 1 + np.arange(len(places)))
            for name, places in zip(made, (bm25, dense, top(fused, DEPTH)), strict=True):
                made[name].append(
                    Prediction([index.passages[row].id for row in pool[places[:DEPTH]]])
                )
        reports |= {f"{name}, {history}": report(p, examples) for name, p in made.items()}
    return reports
