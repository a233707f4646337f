"""`segue train default` on a user's own conversations: the shipped reader, tuned."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from tempfile import TemporaryDirectory
from typing import Any

import torch

from segue.index.encoder import Encoder
from segue.lab.datasets import Dataset
from segue.lab.run import Run, identity_of
from segue.lab.saving import saving
from segue.lab.selectors.comparing import compare, split_own, summary_of
from segue.lab.selectors.reader.export import restore
from segue.lab.selectors.reader.training import (
    Settings,
    first_stage_files,
    first_stage_for,
    fit,
    sample_examples,
    write_model,
)
from segue.lab.selectors.tuning import outcomes
from segue.lab.trainer import start_accelerator
from segue.loading import folder_of
from segue.replying import intents
from segue.selection.default import FIRST_STAGE, DefaultSelector
from segue.selection.fast import FastSelector
from segue.selection.pairs import PairWriter
from segue.selection.reader import READER, vocabulary_in

_OWN = Settings(
    cross_encoder="",
    share=1.5,
    wrong_passages=4,
    teacher_share=0,
    frozen_layers=6,
    batch_size=8,
    dropout=0,
    learning_rate=4e-5,
)
PRESETS = {
    "cpu": replace(_OWN, most_examples=1000),
    "gpu": replace(_OWN, share=2, wrong_passages=6, dropout=0.1),
    "small": replace(_OWN, most_examples=40, share=0.7, wrong_passages=2),
}


def tune_default(
    files: Sequence[Dataset],
    out: Path,
    encoder: Encoder,
    settings: Settings,
    first_stage: Path | None,
    start: Path | None = None,
) -> dict[str, Any]:
    """Writes the better of the tuned reader and the start to `out`, and returns the summary.

    The calibration stays as it is: a few held-out turns would fit it worse than thousands did.
    """
    parts, accelerator = split_own(files, settings.most_examples), start_accelerator()
    torch.manual_seed(settings.seed)
    start = start or folder_of(None, encoder.name)
    first_stage = first_stage_for(encoder, first_stage or start / FIRST_STAGE)
    selector = FastSelector.load(first_stage)
    before = replace(DefaultSelector.load(start), first_stage=selector)
    calibration = before.calibration
    copied = first_stage_files(first_stage) | {
        intents.WEIGHTS: (start / intents.WEIGHTS).read_bytes()
    }
    tokenizer = vocabulary_in(start)[1]
    writer, run = PairWriter(tokenizer), Run(out, "reader", identity_of((settings, copied), parts))
    with accelerator.main_process_first():  # it fills the encoder's cache for the others
        fitted, rng = [part.fitted for part in parts], Random(settings.seed)
        training = list(sample_examples(fitted, selector, writer, encoder, settings, rng))

    network = restore(start / READER).to(accelerator.device)
    for weight in (network.roles, network.marks, network.positions, *network.norm.parameters()):
        weight.requires_grad_(False)  # so that no gradient has to pass through the frozen layers
    result = fit(network, training, settings, run)

    with TemporaryDirectory() as folder:  # so that it is compared as it will run, in int8
        write_model(Path(folder), network, tokenizer, encoder, copied, calibration, {})
        after = DefaultSelector.load(Path(folder))
    held_out = compare(parts, *outcomes([before, after], [p.held_out for p in parts], encoder))
    summary = summary_of(files, settings, parts, len(training), result.steps, held_out)
    if accelerator.is_main_process:
        kept = network if summary["tuned"] else restore(start / READER)
        with saving(out, run):
            write_model(out, kept, tokenizer, encoder, copied, calibration, summary)
    return summary
