"""The tables of the TARG paper, one command each, under the official scorers.

    python benchmarks/targ.py 4 --data DIR --work DIR [--preset small]

Trains what the work folder lacks, and prints Markdown. docs/lab/targ-results.md has the figures.
"""

import argparse
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from tempfile import TemporaryDirectory

import numpy as np
from sacrebleu import corpus_bleu
from tables import evaluated, parser_for, print_table

from segue.index import lexical
from segue.index.encoder import load_encoder
from segue.index.search import indexed_text, top
from segue.index.vectors import CachedEncoder
from segue.lab.datasets import Dataset, for_training
from segue.lab.metrics.baselines import HISTORIES, query_of
from segue.lab.metrics.official import dstc9
from segue.lab.metrics.official.doc2dial import exact_and_f1, read_gold
from segue.lab.metrics.predictions import DEPTH, Prediction, predict, with_replies
from segue.lab.metrics.report import RESAMPLES, rank_of_gold
from segue.lab.metrics.submissions import write_submission
from segue.lab.settings import changed
from segue.lab.targ.evaluation import Reader, TargPredictor
from segue.lab.targ.model import Targ
from segue.lab.targ.settings import ABLATIONS, ATTENTIONS, PRESETS
from segue.lab.targ.training import train_targ
from segue.language.analysis import ENGLISH
from segue.selection.folder import CONFIG

Figures = dict[str, str]

# Each table's sets, and its rows: an ablation, or "TARG" for the whole model.
TABLES = {
    "3": (["dstc9"], ["TARG"]),
    "4": (["doc2dial"], ["TARG"]),
    "5": (["doc2dial"], [*ATTENTIONS, "TARG"]),
    "figures": (["doc2dial", "dstc9"], ["bilstm", "no-attention", "TARG"]),  # 3 and 4
    "extensions": (["doc2dial", "dstc9"], ["no-extensions", "TARG"]),
    "bm25": (["doc2dial", "dstc9"], []),
}


def bm25(dataset: Dataset, history: str) -> Iterator[Prediction]:
    """The best single passage, quoted."""
    terms = ENGLISH.terms
    postings = lexical.Postings.of(terms(indexed_text(passage)) for passage in dataset.passages)
    reader = Reader(dataset.passages)
    for example in dataset.examples:
        rows = np.array(reader.rows(example.pool))
        scores = postings.find(terms(query_of(example, history))).bm25()[rows]
        best = [dataset.passages[row] for row in rows[top(scores, DEPTH)]]
        yield Prediction([p.id for p in best], reply=best[0].text, span=[best[0].id])


def with_margin(scores: Sequence[float], dataset: Dataset) -> str:
    """A percentage, and half its 95 % interval from resampling whole dialogues."""
    _, dialogue = np.unique([e.dialogue for e in dataset.examples], return_inverse=True)
    sums, turns = np.bincount(dialogue, scores), np.bincount(dialogue)
    draws = np.random.default_rng(0).integers(len(turns), size=(RESAMPLES, len(turns)))
    low, high = np.percentile(sums[draws].sum(1) / turns[draws].sum(1), [2.5, 97.5])
    return f"{100 * np.mean(scores):.1f} ±{50 * (high - low):.1f}"


def selection(dataset: Dataset, made: Sequence[Prediction], data: Path) -> Figures:
    if dataset.name == "dstc9":  # on the knowledge-seeking turns, as if detection were perfect
        ranks = np.array(list(map(rank_of_gold, made, dataset.examples)))
        scores = {"MRR@5": (ranks <= 5) / ranks, "R@1": ranks <= 1, "R@5": ranks <= 5}
    else:
        gold, reader = read_gold(data, None), Reader(dataset.passages)
        turns = zip(dataset.examples, made, strict=True)
        pairs = [exact_and_f1(reader.prompt(e, p.span).span, gold[e.id].span) for e, p in turns]
        scores = dict(zip(("EM", "F1"), zip(*pairs, strict=True), strict=True))
    return {name: with_margin(column, dataset) for name, column in scores.items()}


def bleu(dataset: Dataset, made: Sequence[Prediction]) -> Figures:
    turns = zip(dataset.examples, made, strict=True)
    said, recorded = zip(
        *((p.reply, e.answer.text) for e, p in turns if p.reply is not None), strict=True
    )
    return {"BLEU": f"{corpus_bleu(said, [recorded], force=True).score:.1f}"}


def measure(model: Path, dataset: Dataset, arguments: argparse.Namespace) -> Figures:
    encoder = CachedEncoder(load_encoder())
    predictor = TargPredictor(Targ.load(model), dataset.passages)
    examples = predictor.prepare(dataset.examples, encoder)
    made = predict(predictor, examples, "own", encoder)
    row = selection(dataset, made, arguments.data)
    if arguments.gold:
        scores = selection(dataset, predict(predictor, examples, "gold"), arguments.data)
        row |= {f"{name}, gold topics": score for name, score in scores.items()}
    is_whole = arguments.one_in == 1 and not arguments.limit and arguments.replies is None
    if dataset.name == "doc2dial" or not is_whole:  # DSTC9's official figures need every turn
        return row | bleu(dataset, with_replies(predictor, examples, made, arguments.replies))
    with TemporaryDirectory() as folder:
        [file] = write_submission(predictor, dataset, made, encoder, Path(folder))
        groups = dstc9.score(file, arguments.data).values()
    return row | {name: f"{100 * score:.1f}" for group in groups for name, score in group.items()}


def trained(name: str, ablation: str, arguments: argparse.Namespace) -> Path:
    folder = arguments.work / f"{name}-{arguments.preset}" / ablation.lower()
    if not (folder / CONFIG).exists():
        settings = changed(PRESETS[arguments.preset], arguments.set)
        settings = replace(settings, **ABLATIONS.get(ablation, {}))
        training, encoder = for_training(name, arguments.data), CachedEncoder(load_encoder())
        train_targ(training, folder, encoder, settings, arguments.max_steps)
    return folder


def figures_of(dataset: Dataset, ablations: list, arguments: argparse.Namespace) -> dict:
    if ablations:
        models = {name: trained(dataset.name, name, arguments) for name in ablations}
        return {name: measure(model, dataset, arguments) for name, model in models.items()}
    found = {history: list(bm25(dataset, history)) for history in HISTORIES}
    return {
        f"BM25, {history}": selection(dataset, made, arguments.data) | bleu(dataset, made)
        for history, made in found.items()
    }


def main() -> None:
    parser = parser_for(__doc__.splitlines()[0], TABLES, PRESETS)
    parser.add_argument("--dataset", choices=["doc2dial", "dstc9"], help="only this of its sets")
    parser.add_argument("--rows", nargs="+", choices=["TARG", *ABLATIONS], help="these instead")
    parser.add_argument("--gold", action="store_true", help="with gold earlier topics as well")
    arguments = parser.parse_args()

    for table in arguments.tables:
        names, ablations = TABLES[table]
        for name in [arguments.dataset] if arguments.dataset else names:
            dataset = evaluated(name, None, arguments)
            rows = figures_of(dataset, arguments.rows or ablations, arguments)
            head = [f"{len(dataset.examples):,} turns", *next(iter(rows.values()))]
            print_table(f"{table}: {name}", [head, *([n, *f.values()] for n, f in rows.items())])


if __name__ == "__main__":
    main()
