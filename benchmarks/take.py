"""The tables of the TAKE paper, one command each.

    python benchmarks/take.py 2 --data DIR --work DIR [--dataset NAME] [--preset small]

Trains what the work folder lacks, and prints Markdown. docs/lab/take-results.md has the figures.
"""

import argparse
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path
from statistics import mean

import torch
from tables import Row, evaluated, parser_for, print_table
from transformers import AutoConfig, AutoModelForSequenceClassification

from segue.index.encoder import Encoder, load_encoder
from segue.index.search import Index, top
from segue.index.vectors import CachedEncoder
from segue.lab.datasets import Dataset, Example, for_training, wow
from segue.lab.metrics.baselines import evaluate_baselines
from segue.lab.metrics.predictions import Prediction, predict, with_replies
from segue.lab.metrics.report import Figures, Report, report
from segue.lab.settings import changed
from segue.lab.take.encoder import MixedEncoder
from segue.lab.take.evaluation import TakePredictor, prepare
from segue.lab.take.model import Take
from segue.lab.take.rule import first_unused_sentence
from segue.lab.take.settings import ABLATIONS, PRESETS, ROUTINGS, TABLE_4, WITHOUT_EXTENSIONS
from segue.lab.take.training import train_take
from segue.selection.folder import CONFIG

TEXT_METRICS = ("bleu-1", "bleu-4", "rouge-1", "rouge-l", "meteor")
TOP_TWO = {"TAKE": "none", "TAKE R@2": "all", "TAKE Inh R@2": "inherited"}


@dataclass
class Experiment:
    """The rows of each table, on one split."""

    arguments: argparse.Namespace
    dataset: Dataset
    encoder: Encoder

    def table_2(self) -> Iterator[Row]:
        return self._rows({"TAKE": self.full[0]})

    def table_baselines(self) -> Iterator[Row]:
        predictor, examples = self.full
        reports = {
            f"TAKE, {history} history": report(self._predicted(predictor, history), examples)
            for history in ("gold", "own")
        }
        reports["untrained encoder"] = self._untrained(predictor, examples)
        if not self.dataset.examples[0].pool:
            reports["the index's order"] = report([Prediction(e.found) for e in examples], examples)
        if examples[0].chosen_topic:
            made = [first_unused_sentence(example, predictor.reader) for example in examples]
            reports["the first unused sentence"] = report(made, examples)
        index = Index.of(self.dataset.passages, self.encoder.embed)
        reports |= evaluate_baselines(index, self.encoder, examples)
        kinds = reports["untrained encoder"]
        yield ["Accuracy", *(f"{kind} ({f['turns']:,})" for kind, f in kinds.items()), "R@5", "MRR"]
        for name, scores in reports.items():
            overall, *by_kind = scores.values()
            accuracies = [_with_interval(overall), *(_percent(f["accuracy"]) for f in by_kind)]
            yield [name, *accuracies, _percent(overall["r@5"]), _percent(overall["mrr"])]

    def table_4(self) -> Iterator[Row]:
        return self._ablated(TABLE_4)

    def table_extensions(self) -> Iterator[Row]:
        return self._ablated(WITHOUT_EXTENSIONS)

    def table_6(self) -> Iterator[Row]:
        predictor, _ = self.full
        return self._rows({name: replace(predictor, top_two=t) for name, t in TOP_TWO.items()})

    def table_7(self) -> Iterator[Row]:
        return self._rows({name: self.full[0].routed(share) for name, share in ROUTINGS.items()})

    @cached_property
    def full(self) -> tuple[TakePredictor, list[Example]]:
        return self._trained(None)

    def _ablated(self, names: Iterable[str]) -> Iterator[Row]:
        """With several seeds, each row gives the mean accuracies, and then those of each seed."""
        written, examples = self.full[0].written, self.full[1]
        if self.arguments.seeds == 1:
            ablated = {name: replace(self._trained(name)[0], written=written) for name in names}
            yield from self._rows({"TAKE": self.full[0], **ablated})
            return
        yield ["", "Gold history", "Own history"]
        for name in (None, *names):
            models = [self._trained(name, seed)[0] for seed in range(self.arguments.seeds)]
            cells = []
            for history in ("gold", "own"):
                reports = (report(self._predicted(each, history), examples) for each in models)
                scores = [each["all"]["accuracy"] for each in reports]
                cells.append(f"{_percent(mean(scores))} ({', '.join(map(_percent, scores))})")
            yield [name or "TAKE", *cells]

    def _predicted(self, predictor: TakePredictor, history: str) -> list[Prediction]:
        return predict(predictor, self.full[1], history, self.encoder)

    def _trained(self, ablation: str | None, seed: int = 0) -> tuple[TakePredictor, list[Example]]:
        arguments, is_variant = self.arguments, bool(ablation or seed)
        name = f"{Path(arguments.dataset).stem}-{arguments.preset}"
        folder = arguments.work / name / f"{ablation or 'take'}{f'-{seed}' if seed else ''}"
        settings = changed(PRESETS[arguments.preset], arguments.set)
        if is_variant:  # the decoder trains on gold knowledge, so the full model's serves them all
            settings = self.full[0].take.selector.settings
            settings = replace(settings, **ABLATIONS.get(ablation, {}), decoder_epochs=0)
        if not (folder / CONFIG).exists():
            training = for_training(arguments.dataset, arguments.data)
            train_take(training, folder, self.encoder, settings, arguments.max_steps, seed)
        take = Take.load(folder)
        if is_variant:
            take = replace(take, decoder=self.full[0].take.decoder)
        predictor, examples = prepare(take, self.dataset, self.encoder)
        return replace(predictor, top_two="none"), examples  # as outside the paper's Table 6

    def _rows(self, predictors: dict[str, TakePredictor]) -> Iterator[Row]:
        _, examples = self.full
        yield ["", "Gold history", "Own history", "Routed right", *map(str.upper, TEXT_METRICS)]
        for name, predictor in predictors.items():
            made = self._predicted(predictor, "gold")
            gold = report(with_replies(predictor, examples, made, self.arguments.replies), examples)
            own = report(self._predicted(predictor, "own"), examples)
            others = [_percent(gold["all"].get("shift_accuracy"))]
            others += [_with_margin(gold["all"], metric) for metric in TEXT_METRICS]
            yield [name, _with_interval(gold["all"]), _with_interval(own["all"]), *others]

    @torch.no_grad()
    def _untrained(self, predictor: TakePredictor, examples: list[Example]) -> Report:
        """On TAKE's own pairs: a reranker's score, or for another encoder a cosine."""
        settings = predictor.take.selector.settings
        encoder = MixedEncoder(settings)
        encoder.to(predictor.take.selector.encoder.bert.device).freeze(on_disk=settings.is_frozen)
        reranker = None
        if "SequenceClassification" in str(
            AutoConfig.from_pretrained(settings.encoder).architectures
        ):
            reranker = AutoModelForSequenceClassification.from_pretrained(settings.encoder)
        made = []
        for example in examples:
            pairs = encoder(predictor.reader.question(example).pool).cpu()
            if reranker:
                scores = reranker.classifier(reranker.base_model.pooler(pairs))[:, 0]
            else:
                scores = torch.cosine_similarity(pairs[:, 1], pairs[:, 2])
            made.append(Prediction([example.pool[at] for at in top(scores.numpy(), len(scores))]))
        return report(made, examples)


def _percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def _with_interval(figures: Figures) -> str:
    low, high = map(_percent, figures["intervals"]["accuracy"])
    return f"{_percent(figures['accuracy'])} ({low} to {high})"


def _with_margin(figures: Figures, metric: str) -> str:
    if metric not in figures:
        return ""
    low, high = figures["intervals"][metric]
    return f"{_percent(figures[metric])} ±{_percent((high - low) / 2)}"


def main() -> None:
    tables = ["2", "4", "6", "7", "baselines", "extensions"]
    parser = parser_for(__doc__.splitlines()[0], tables, PRESETS)
    parser.add_argument("--dataset", default="wow")
    parser.add_argument("--split", help="by default, both of wow's")
    parser.add_argument("--seeds", type=int, default=1, metavar="N", help="for the ablations")
    arguments = parser.parse_args()

    encoder = CachedEncoder(load_encoder())
    is_every_split = arguments.dataset == "wow" and not arguments.split
    for split in wow.SPLITS if is_every_split else [arguments.split]:
        dataset = evaluated(arguments.dataset, split, arguments)
        experiment = Experiment(arguments, dataset, encoder)
        for table in arguments.tables:
            rows = getattr(experiment, f"table_{table}")()
            print_table(f"Table {table}: {dataset.name} {split or ''}", rows)


if __name__ == "__main__":
    main()
