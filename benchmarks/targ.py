"""TARG on the two challenges, under their official scorers.

    python benchmarks/targ.py doc2dial --data DIR --work DIR [--only ROW ...]

Trains and measures what the work folder lacks, and prints Markdown. docs/targ-results.md has the
figures.
"""

import argparse
import json
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path

import numpy as np

from segue.datasets import Dataset, for_evaluation, for_training
from segue.evaluation.baselines import HISTORIES, query_of
from segue.evaluation.metrics import RESAMPLES, rank_of_gold
from segue.evaluation.official import doc2dial, dstc9
from segue.evaluation.predictions import DEPTH, Prediction, predict
from segue.evaluation.submissions import write_submission
from segue.evaluation.targ import Reader, TargPredictor
from segue.index import lexical
from segue.index.encoder import load_encoder
from segue.index.search import indexed_text, top
from segue.index.vectors import CachedEncoder
from segue.models.targ.model import Targ
from segue.models.targ.settings import ABLATIONS, PRESETS
from segue.selection.folder import CONFIG
from segue.training.targ import train_targ

SMALL = PRESETS["small"]
QUOTING = replace(SMALL, selection_weight=1)  # for what concerns selection alone: half the cost
MODELS = {
    "small": SMALL,
    "small-in-context": replace(SMALL, in_context=True),
    "paper": PRESETS["paper"],
    "paper-in-context": replace(PRESETS["paper"], in_context=True),
    "quoting": QUOTING,
    **{n: replace(QUOTING, **ABLATIONS[n]) for n in ("dot", "bilinear", "outer", "no-attention")},
    **{n: replace(SMALL, **ABLATIONS[n]) for n in ("bilstm", "fused-only")},
}
BM25 = {f"bm25-{history.replace(' ', '-')}": history for history in HISTORIES}

Row = dict[str, str]


class Quoter:
    """Of a predictor, as much as a search needs for a Doc2Dial submission."""

    def __init__(self, dataset: Dataset) -> None:
        self._reader = Reader(dataset.passages)

    def reply(self, examples, made):
        return [self._reader.passage(prediction.ranking[0]).text for prediction in made]


def bm25(dataset: Dataset, history: str) -> Iterator[Prediction]:
    def terms(text: str) -> list[str]:
        return lexical.terms(lexical.words(text))

    postings = lexical.Postings(terms(indexed_text(passage)) for passage in dataset.passages)
    reader = Reader(dataset.passages)
    for example in dataset.examples:
        rows = np.array(reader.rows(example.pool))
        scores = postings.find(terms(query_of(example, history))).bm25()[rows]
        yield Prediction([dataset.passages[row].id for row in rows[top(scores, DEPTH)]])


def with_margin(scores: list[float], dataset: Dataset) -> str:
    """A percentage, and half its 95 % interval from resampling whole dialogues."""
    _, dialogue = np.unique([e.dialogue for e in dataset.examples], return_inverse=True)
    sums, turns = np.bincount(dialogue, scores), np.bincount(dialogue)
    draws = np.random.default_rng(0).integers(len(turns), size=(RESAMPLES, len(turns)))
    low, high = np.percentile(sums[draws].sum(1) / turns[draws].sum(1), [2.5, 97.5])
    return f"{100 * np.mean(scores):.1f} ±{50 * (high - low):.1f}"


def doc2dial_row(predictor, dataset: Dataset, made: dict, data: Path, folder: Path) -> Row:
    row = {}
    for history, predictions in made.items():
        if history == "gold":  # only its spans are scored, so no reply is written
            predictions = [prediction._replace(reply="") for prediction in predictions]
        spans, replies = write_submission(predictor, dataset, predictions, None, folder)
        scores = doc2dial.span_scores(spans, data, None)
        exact, f1 = zip(*(scores[example.id] for example in dataset.examples), strict=True)
        row |= {f"EM, {history}": with_margin(exact, dataset)}
        row |= {f"F1, {history}": with_margin(f1, dataset)}
    return row | {"BLEU": f"{doc2dial.score(replies, data)['sacrebleu']:.1f}"}


def ranking_row(dataset: Dataset, made: list[Prediction]) -> Row:
    """On the knowledge-seeking turns, as if detection were perfect."""
    ranks = np.array(list(map(rank_of_gold, made, dataset.examples)))
    scores = {"MRR@5": (ranks <= 5) / ranks, "R@1": ranks <= 1, "R@5": ranks <= 5}
    return {f"{name}, given detection": with_margin(s, dataset) for name, s in scores.items()}


def measure(name: str, dataset: Dataset, data: Path, folder: Path) -> Row:
    if name in BM25:
        made = list(bm25(dataset, BM25[name]))
        if dataset.name == "dstc9":
            return ranking_row(dataset, made)
        return doc2dial_row(Quoter(dataset), dataset, {"own": made}, data, folder)

    encoder = CachedEncoder(load_encoder())
    if not (folder / CONFIG).exists():
        train_targ(for_training(dataset.name, data), folder, encoder, MODELS[name])
    predictor = TargPredictor(Targ.load(folder), dataset.passages)
    dataset = replace(dataset, examples=predictor.prepare(dataset.examples, encoder))
    own = predict(predictor, dataset.examples, "own")
    if dataset.name == "doc2dial":
        made = {"gold": predict(predictor, dataset.examples, "gold"), "own": own}
        return doc2dial_row(predictor, dataset, made, data, folder)
    [file] = write_submission(predictor, dataset, own, encoder, folder)
    official = {n: v for group in dstc9.score(file, data).values() for n, v in group.items()}
    return ranking_row(dataset, own) | {n: f"{100 * v:.1f}" for n, v in official.items()}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("dataset", choices=["doc2dial", "dstc9"])
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the sets")
    parser.add_argument("--work", type=Path, required=True, help="where the models are kept")
    parser.add_argument("--only", nargs="+", choices=[*BM25, *MODELS], metavar="ROW")
    arguments = parser.parse_args()

    dataset, rows = for_evaluation(arguments.dataset, arguments.data), {}
    for name in arguments.only or [*BM25, *MODELS]:
        folder = arguments.work / f"{dataset.name}-{name}"
        folder.mkdir(parents=True, exist_ok=True)
        if not (kept := folder / "figures.json").exists():
            kept.write_text(json.dumps(measure(name, dataset, arguments.data, folder)))
        rows[name] = json.loads(kept.read_text())
    columns = list(dict.fromkeys(column for row in rows.values() for column in row))
    cells = [[name, *(row.get(column, "") for column in columns)] for name, row in rows.items()]
    for line in (["", *columns], ["---"] * (1 + len(columns)), *cells):
        print(f"| {' | '.join(line)} |")


if __name__ == "__main__":
    main()
