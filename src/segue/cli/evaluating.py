"""`segue evaluate`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

import click

from segue.cli import options
from segue.cli.output import print_json
from segue.extras import has, require
from segue.models.take.settings import ROUTINGS

if TYPE_CHECKING:
    from segue.datasets import Dataset, Example
    from segue.evaluation.metrics import Report
    from segue.evaluation.predictions import Predictor
    from segue.index.encoder import Encoder

logger = logging.getLogger(__name__)


@click.command()
@click.option("--dataset", "name", metavar="NAME|FILE", required=True, help=options.DATASETS)
@options.data
@click.option("--split", metavar="NAME", help="Where the set has several, such as wow's 'seen'.")
@options.model
@click.option(
    "--history",
    type=click.Choice(["both", "gold", "own"]),
    default="both",
    help="Whether earlier turns rest on their gold passage or on the model's choice.",
)
@click.option("--limit", metavar="N", type=click.IntRange(min=1), help="Only the first N turns.")
@click.option(
    "--replies", metavar="N", type=click.IntRange(min=0), help="Score replies for only N turns."
)
@click.option(
    "--routing",
    type=click.Choice(list(ROUTINGS)),
    help="For take: route by the discriminator, a coin, or labels that are so many % right.",
)
@click.option(
    "--top-two",
    type=click.Choice(["inherited", "all", "none"]),
    help="For take: the turns on which the decoder gets the best two passages.",
)
@click.option(
    "--figures",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    help="Draw recall.png there and, for take, routing.png.",
)
@options.encoder
@options.as_json
def evaluate(
    name: str,
    data: Path | None,
    split: str | None,
    model: str | None,
    history: str,
    limit: int | None,
    replies: int | None,
    routing: str | None,
    top_two: str | None,
    figures: Path | None,
    encoder: str | None,
    as_json: bool,
) -> None:
    """Measure a model's selection, shifts and replies on a data set's evaluation split."""
    from segue import datasets
    from segue.evaluation.metrics import report
    from segue.evaluation.predictions import predict, with_replies
    from segue.index.encoder import load_encoder
    from segue.index.vectors import CachedEncoder

    if figures:
        require("Drawing", "matplotlib")
        figures.mkdir(parents=True, exist_ok=True)
    dataset = datasets.for_evaluation(name, data, split)
    dataset = replace(dataset, examples=dataset.examples[:limit])
    cached = CachedEncoder(load_encoder(encoder))
    predictor, examples = _prepare(model, dataset, cached, routing, top_two)
    if replies != 0 and not has("nltk", "rouge"):
        logger.warning("BLEU, ROUGE and METEOR are left out: they need segue's [all] extra.")
        replies = 0

    reports: dict[str, Report] = {}
    for kind in ("gold", "own") if history == "both" else (history,):
        made = predict(predictor, examples, kind)
        if figures and not reports:
            from segue.evaluation.plots import draw_figures

            draw_figures(predictor, examples, made, kind, figures)
        reports[kind] = report(with_replies(predictor, examples, made, replies), examples)

    if as_json:
        first, *others = reports
        about = {"dataset": name, "model": model or "fast", "passages": len(dataset.passages)}
        own = {"own_history": reports["own"]} if others else {}
        print_json({**about, "history": first, **reports[first], **own})
    else:
        click.echo("\n\n".join(_table(f"{kind} history", reports[kind]) for kind in reports))


def _prepare(
    model: str | None,
    dataset: "Dataset",
    encoder: "Encoder",
    routing: str | None,
    top_two: str | None,
) -> tuple["Predictor", list["Example"]]:
    from segue.assistant import folder_of, load_model
    from segue.selection.folder import kind_of

    if kind_of(folder := folder_of(model)) == "take":
        require("A take model", "torch", "transformers")
        from segue.evaluation.take import prepare
        from segue.models.take.model import Take

        predictor, examples = prepare(Take.load(folder), dataset, encoder)
        right_routes = ROUTINGS[routing or "learned"]
        return replace(
            predictor, right_routes=right_routes, top_two=top_two or "inherited"
        ), examples
    if routing or top_two:
        raise click.UsageError("--routing and --top-two are for a take model.")
    from segue.evaluation.assistant import AssistantPredictor
    from segue.evaluation.pools import embed_messages

    loaded = load_model(model)
    embed_messages(dataset.examples, encoder)
    return AssistantPredictor(loaded, dataset.passages, encoder), dataset.examples


def _table(title: str, report: "Report") -> str:
    """A row for each metric, and a column for each kind of turn."""
    rows = [[title, *report]]
    for name in ["turns", "replies", *report["all"]["intervals"]]:
        cells = [
            "{:.3f} ({:.3f}-{:.3f})".format(figures[name], *figures["intervals"][name])
            if name in figures["intervals"]
            else str(figures.get(name, ""))
            for figures in report.values()
        ]
        rows += [[name, *cells]] if any(cells) else []
    return "\n".join(
        f"{name:<17}{''.join(f'{c:<21}' for c in cells)}".rstrip() for name, *cells in rows
    )
