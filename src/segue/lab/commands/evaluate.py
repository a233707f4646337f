"""`segue evaluate`."""

import logging
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from segue.cli import options
from segue.cli.output import print_json
from segue.extras import has, require
from segue.lab.commands.score import official_scores, score_lines
from segue.lab.take.settings import ROUTINGS

if TYPE_CHECKING:
    from segue.index.encoder import Encoder
    from segue.lab.datasets import Dataset, Example
    from segue.lab.metrics.predictions import Predictor
    from segue.lab.metrics.report import Report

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
    type=options.FOLDER,
    help="Draw recall.png there and, for take, routing.png or, for targ, attention.png.",
)
@click.option(
    "--turn",
    metavar="N",
    type=click.IntRange(min=1),
    help="For targ: the turn that attention.png shows. By default, the one with most history.",
)
@click.option(
    "--predictions",
    metavar="DIR",
    type=options.FOLDER,
    help="For dstc9 and doc2dial: write the challenge's submission there, and score it.",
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
    turn: int | None,
    predictions: Path | None,
    encoder: str | None,
    as_json: bool,
) -> None:
    """Measure a model's selection, shifts and replies on a data set's evaluation split."""
    from segue.index.vectors import CachedEncoder
    from segue.lab import datasets
    from segue.lab.metrics.predictions import predict, with_replies
    from segue.lab.metrics.report import report
    from segue.lab.metrics.submissions import CHALLENGES, write_submission
    from segue.loading import encoder_choice

    if turn and not figures:
        raise click.UsageError("--turn needs --figures, the folder to draw in.")
    if predictions and (name not in CHALLENGES or limit or history == "gold"):
        raise click.UsageError(
            "--predictions is for dstc9 and doc2dial, with own history and without --limit."
        )
    if figures:
        require("Drawing", "matplotlib")
        figures.mkdir(parents=True, exist_ok=True)
    if predictions:
        require("Scoring", "nltk", "rouge", "sacrebleu")
        predictions.mkdir(parents=True, exist_ok=True)
    dataset = datasets.for_evaluation(name, data, split)
    dataset = replace(dataset, examples=dataset.examples[:limit])
    if (turn or 0) > len(dataset.examples):
        raise click.UsageError(f"There is no turn {turn}: there are {len(dataset.examples):,}.")
    cached = CachedEncoder(encoder_choice(model, encoder).for_passages(dataset.passages))
    predictor, examples = _prepare(model, dataset, cached, routing, top_two, turn)
    if replies != 0 and not has("nltk", "rouge"):
        logger.warning("BLEU, ROUGE and METEOR are left out: they need segue's [all] extra.")
        replies = 0

    reports: dict[str, Report] = {}
    for kind in ("gold", "own") if history == "both" else (history,):
        made = with_replies(
            predictor, examples, predict(predictor, examples, kind, cached), replies
        )
        if figures and not reports:
            from segue.lab.metrics.plots import plot_recall

            plot_recall(made, examples, figures / "recall.png")
            shown = examples[turn - 1] if turn else max(examples, key=lambda e: len(e.turns))
            _draw_paper_figure(model, predictor, examples, kind, shown, figures)
        reports[kind] = report(made, examples)
    official: dict[str, Any] = {}
    if predictions and data:
        for file in write_submission(predictor, dataset, made, cached, predictions):
            official |= official_scores(name, file, data, split)

    if as_json:
        first, *others = reports
        about = {"dataset": name, "model": model or "default", "passages": len(dataset.passages)}
        more = {"own_history": reports["own"] if others else {}, "official": official}
        print_json(
            {**about, "history": first, **reports[first], **{k: v for k, v in more.items() if v}}
        )
    else:
        tables = [_table(f"{kind} history", reports[kind]) for kind in reports]
        tables += ["\n".join(score_lines({"official": official}))] if official else []
        click.echo("\n\n".join(tables))


def _prepare(
    model: str | None,
    dataset: "Dataset",
    encoder: "Encoder",
    routing: str | None,
    top_two: str | None,
    turn: int | None,
) -> tuple["Predictor", list["Example"]]:
    from segue.loading import available_kind, folder_of, load_model

    kind = available_kind(folder := folder_of(model))
    if (routing or top_two) and kind != "take":
        raise click.UsageError("--routing and --top-two are for a take model.")
    if turn and kind != "targ":
        raise click.UsageError("--turn is for a targ model.")
    predictor: Predictor
    match kind:
        case "take":
            from segue.lab.take.evaluation import prepare
            from segue.lab.take.model import Take

            take, examples = prepare(Take.load(folder), dataset, encoder)
            take = take.routed(ROUTINGS[routing or "learned"])
            return replace(take, top_two=top_two or take.top_two), examples
        case "targ":
            from segue.lab.targ.evaluation import TargPredictor
            from segue.lab.targ.model import Targ

            predictor = TargPredictor(Targ.load(folder), dataset.passages)
        case _:
            from segue.lab.selectors.evaluation import AssistantPredictor

            predictor = AssistantPredictor(
                load_model(model, encoder.name), dataset.passages, encoder
            )
    return predictor, predictor.prepare(dataset.examples, encoder)


def _draw_paper_figure(
    model: str | None,
    predictor: Any,
    examples: list["Example"],
    history: str,
    shown: "Example",
    folder: Path,
) -> None:
    """Draws the figure that only this kind of model has, if there is one."""
    from segue.loading import available_kind, folder_of

    match available_kind(folder_of(model)):
        case "take":
            from segue.lab.take.figures import plot_routing

            plot_routing(predictor, examples, history, folder / "routing.png")
        case "targ":
            from segue.lab.targ.figures import plot_attention

            plot_attention(predictor, shown, folder / "attention.png")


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
