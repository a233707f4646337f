"""`segue train` and `segue evaluate`."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

import click

from segue.cli import options
from segue.cli.output import inert, print_json
from segue.errors import SegueError

DATASETS = "dstc9, multidoc2dial, doqa, wow-articles or written"


@click.command()
@click.argument("model", metavar="MODEL", type=click.Choice(["fast"]))
@click.option(
    "--dataset",
    "names",
    metavar="NAME",
    multiple=True,
    help=f"{DATASETS}. Repeat it for several; all by default.",
)
@options.data
@click.option(
    "--out",
    metavar="DIR",
    type=click.Path(path_type=Path, file_okay=False),
    required=True,
    help="The folder to write the model to.",
)
@click.option(
    "--preset",
    type=click.Choice(["full", "small"]),
    default="full",
    help="'full' rebuilds the shipped weights; 'small' is a quick trial.",
)
@click.option("--max-steps", metavar="N", type=click.IntRange(min=1), help="Stop after N steps.")
@click.option("--seed", metavar="N", type=click.IntRange(0, 2**32), default=0, help="0 by default.")
@options.encoder
@options.as_json
def train(
    model: str,
    names: tuple[str, ...],
    data: Path,
    out: Path,
    preset: str,
    max_steps: int | None,
    seed: int,
    encoder: str | None,
    as_json: bool,
) -> None:
    """Train a selector. MODEL is 'fast'."""
    if not find_spec("torch"):
        raise SegueError("Training needs PyTorch: install segue with its [all] extra.")
    from segue import datasets
    from segue.index.encoder import load_encoder
    from segue.index.vectors import CachedEncoder
    from segue.training.fast import PRESETS, train_fast

    loaded = [
        corpus
        for name in dict.fromkeys(names or datasets.NAMES)
        for corpus in datasets.for_training(name, data)
    ]
    settings = replace(PRESETS[preset], max_steps=max_steps, seed=seed)
    out.mkdir(parents=True, exist_ok=True)  # fails now rather than after the training
    summary = train_fast(loaded, out, CachedEncoder(load_encoder(encoder)), settings)
    if as_json:
        print_json({"model": model, "out": str(out), **summary})
    else:
        accuracy = summary["held_out_accuracy"]
        click.echo(f"Wrote {inert(str(out))}. R@1 on held-out conversations is {accuracy:.3f}.")


@click.command()
@click.option("--dataset", "name", metavar="NAME", required=True, help=f"{DATASETS}.")
@options.data
@options.model
@click.option("--limit", metavar="N", type=click.IntRange(min=1), help="Only the first N turns.")
@options.encoder
@options.as_json
def evaluate(
    name: str, data: Path, model: str | None, limit: int | None, encoder: str | None, as_json: bool
) -> None:
    """Measure how well a model finds the passage, on a data set's evaluation split."""
    from segue import datasets
    from segue.assistant import load_selector
    from segue.evaluation.metrics import evaluate_selector
    from segue.index.encoder import load_encoder
    from segue.index.search import Index
    from segue.index.vectors import CachedEncoder

    dataset, selector = datasets.for_evaluation(name, data), load_selector(model)
    cached = CachedEncoder(load_encoder(encoder))
    index = Index(dataset.passages, cached.embed)
    report = evaluate_selector(selector, index, cached, dataset.examples[:limit])
    if as_json:
        print_json({"dataset": name, "model": model or "fast", "passages": len(index), **report})
        return
    click.echo(f"{'':<10}{'turns':>7}{'R@1':>7}{'R@5':>7}{'MRR':>7}")
    for kind, figures in report.items():
        turns, *scores = figures.values()
        click.echo(f"{kind:<10}{turns:>7}" + "".join(f"{score:7.3f}" for score in scores))
