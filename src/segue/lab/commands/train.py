"""`segue train`."""

import logging
import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from segue.cli import options
from segue.cli.output import inert, print_json
from segue.extras import require
from segue.lab.settings import changed
from segue.lab.take import settings as take
from segue.lab.targ import settings as targ
from segue.selection.registry import KINDS

if TYPE_CHECKING:
    from _typeshed import DataclassInstance

Settings = TypeVar("Settings", bound="DataclassInstance")

logger = logging.getLogger(__name__)


@click.command()
@click.argument("model", metavar="MODEL", type=click.Choice(list(KINDS)))
@click.option(
    "--dataset",
    "names",
    metavar="NAME|FILE",
    multiple=True,
    help=f"{options.DATASETS} Repeat it for several.",
)
@options.data
@click.option(
    "--out",
    metavar="DIR",
    type=options.FOLDER,
    required=True,
    help="The folder to write the model to. A run that was stopped there resumes.",
)
@click.option(
    "--preset",
    metavar="NAME",
    help="take: 'paper' or 'small'. targ: those or 'small-in-context'. fast: 'full' or 'small'. "
    "default: 'cpu', 'gpu' or 'small'. The first is used if none is given.",
)
@click.option(
    "--ablation",
    type=click.Choice(list(take.ABLATIONS | targ.ABLATIONS)),
    help="For take and targ: one of the paper's ablations, or an extension left out.",
)
@click.option(
    "--set",
    "changes",
    metavar="NAME=VALUE",
    multiple=True,
    help="For take and targ: change a setting of the preset.",
)
@click.option(
    "--first-stage",
    metavar="DIR",
    type=options.ANY_PATH,
    help="For default: your own fast model, in place of the shipped one.",
)
@click.option("--max-steps", metavar="N", type=click.IntRange(min=1), help="Stop after N steps.")
@click.option("--seed", metavar="N", type=click.IntRange(0, 2**32), default=0, help="0 by default.")
@options.encoder
@options.as_json
def train(
    model: str,
    names: tuple[str, ...],
    data: Path | None,
    out: Path,
    preset: str | None,
    ablation: str | None,
    changes: tuple[str, ...],
    first_stage: Path | None,
    max_steps: int | None,
    seed: int,
    encoder: str | None,
    as_json: bool,
) -> None:
    """Train a model. MODEL is 'take', 'targ', 'fast' or 'default'.

    Given only files of your own conversations, 'default' and 'fast' tune the shipped weights, and
    print their accuracy before and after on a fifth of the conversations, which they hold out. A
    file for `segue test` will do, and so will plain transcripts. If any documents are not in
    English, the model is a multilingual one.
    """
    require("Training", "torch", "accelerate", "transformers")
    from segue.index.choice import EncoderChoice
    from segue.index.multilingual import languages_in
    from segue.index.vectors import CachedEncoder
    from segue.lab import datasets
    from segue.selection.folder import CONFIG

    def inputs(names: tuple[str, ...]) -> tuple[list[datasets.Dataset], Path, CachedEncoder]:
        corpora = [c for name in dict.fromkeys(names) for c in datasets.for_training(name, data)]
        if (out / CONFIG).exists():
            logger.warning("This run will replace the model in %s when it ends.", out)
        out.mkdir(parents=True, exist_ok=True)  # fails now rather than after the training
        # The papers' models are English. The others are multilingual if any set is.
        foreign = (c.passages for c in corpora if languages_in(c.passages) != ("en",))
        passages = [] if model in ("take", "targ") else next(foreign, [])
        return corpora, out, CachedEncoder(EncoderChoice(None, encoder).for_passages(passages))

    def chosen(presets: dict[str, Settings], ablations: dict[str, dict[str, Any]]) -> Settings:
        if not names:
            raise click.UsageError(f"Say what to train {model} on, with --dataset.")
        if ablation not in (None, *ablations):
            raise click.UsageError(f"The ablations of {model} are {', '.join(ablations)}.")
        ablated = replace(_preset(presets, preset), **ablations.get(ablation or "", {}))
        return changed(ablated, changes)

    def recipe(presets: dict[str, Settings]) -> Settings:
        return replace(_preset(presets, preset), max_steps=max_steps, seed=seed)

    if (ablation or changes) and model not in ("take", "targ"):
        raise click.UsageError("--ablation and --set are for take and targ.")
    if first_stage and model != "default":
        raise click.UsageError("--first-stage is for default.")

    is_tuning = bool(names) and all(map(datasets.is_file, names))

    # The imports are slow, so they come after the checks.
    if model == "take":
        take_settings, given = chosen(take.PRESETS, take.ABLATIONS), inputs(names)
        from segue.lab.take.training import train_take

        summary = train_take(*given, take_settings, max_steps, seed)
    elif model == "targ":
        targ_settings, given = chosen(targ.PRESETS, targ.ABLATIONS), inputs(names)
        from segue.lab.targ.training import train_targ

        summary = train_targ(*given, targ_settings, max_steps, seed)
    elif model == "default":
        require("Exporting the reader", "onnx")
        from segue.lab.selectors.reader import training as reader
        from segue.lab.selectors.reader.tuning import PRESETS, tune_default

        default_settings = recipe(PRESETS if is_tuning else reader.PRESETS)
        given = inputs(names or tuple(reader.CONVERSATIONS_PER_EXAMPLE))
        fit = tune_default if is_tuning else reader.train_default
        summary = fit(*given, default_settings, first_stage)
    else:
        from segue.lab.selectors import fast, tuning

        if is_tuning:
            tuning_settings = recipe(tuning.PRESETS)
            summary = tuning.tune_fast(*inputs(names), tuning_settings)
        else:
            settings = recipe(fast.PRESETS)
            summary = fast.train_fast(
                *inputs(names or tuple(fast.CONVERSATIONS_PER_EXAMPLE)), settings
            )

    if os.environ.get("RANK", "0") != "0":  # of several processes, only the first speaks
        return
    if summary.get("tuned") is False:
        logger.warning(
            "Tuning did worse on the held-out turns, so %s has the shipped weights.", out
        )
    if as_json:
        print_json({"model": model, "out": str(out), **summary})
    elif "held_out" in summary:
        click.echo(f"Wrote {inert(str(out))}. {_before_and_after(**summary['held_out'])}")
    else:
        accuracy = summary["held_out_accuracy"]
        click.echo(f"Wrote {inert(str(out))}. R@1 on held-out conversations is {accuracy:.3f}.")


def _before_and_after(
    turns: int, dialogues: int, before: float, after: float, margin: float | None
) -> str:
    told = (
        f"R@1 on held-out turns was {before:.3f} before tuning, and {after:.3f} after.\n"
        f"Turns held out: {turns:,}. Dialogues held out: {dialogues:,}."
    )
    if margin is None:
        return f"{told} That is too few to tell a gain from chance."
    chance = ", so it may be chance" if abs(after - before) <= margin else ""
    return f"{told} The change is {after - before:+.3f} ± {margin:.3f}{chance}."


def _preset(presets: dict[str, Settings], name: str | None) -> Settings:
    """The first is the default."""
    if name not in (None, *presets):
        raise click.UsageError(f"There is no preset {name!r}: choose from {', '.join(presets)}.")
    return presets[name or next(iter(presets))]
