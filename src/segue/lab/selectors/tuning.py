"""`segue train fast` on a user's own dialogues: the shipped weights, tuned."""

from collections.abc import Iterator, Sequence
from copy import deepcopy
from dataclasses import dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor

from segue.index.encoder import Encoder
from segue.index.search import Index
from segue.lab.datasets import Dataset, written
from segue.lab.run import Run, identity_of
from segue.lab.saving import saving
from segue.lab.selectors.augmentation import UNKNOWN, Conversation
from segue.lab.selectors.comparing import compare, split_own, summary_of
from segue.lab.selectors.fast import FastTask
from segue.lab.selectors.fast_model import Batch, FastModel
from segue.lab.selectors.samples import Sample, sample_of
from segue.lab.selectors.sampling import as_held, contexts_of, source_for
from segue.lab.trainer import Schedule, Trainer, start_accelerator
from segue.loading import folder_of
from segue.progress import progress
from segue.selection.candidates import find_candidates
from segue.selection.fast import FastSelector
from segue.selection.selector import Selector


@dataclass(frozen=True)
class Settings:
    most_turns: int = 4000  # to fit on, over each corpus
    augmented_per_turn: int = 2  # beside the turn as it was recorded
    epochs: int = 4
    batch_size: int = 16
    learning_rate: float = 5e-4
    max_steps: int | None = None
    seed: int = 0


PRESETS = {"full": Settings(), "small": Settings(most_turns=400)}


class TuningTask(FastTask):
    """Learns which passage to choose. On shifts and on when to abstain, it copies its start.

    Transcripts label only the turns that were answered, and would teach it never to abstain.
    """

    def __init__(self, model: FastModel, learning_rate: float) -> None:
        super().__init__(model, learning_rate)
        self.start = deepcopy(model).requires_grad_(False)

    def loss(self, batch: Batch) -> Tensor:
        start = self.start(batch)
        copying = batch._replace(
            route=torch.full_like(batch.route, UNKNOWN),  # "And the large one?" is not marked
            shift=start.shift.float().sigmoid(),
            answerable=start.answerable.float().sigmoid(),
        )
        return self.model.loss(copying)


def tune_fast(
    files: Sequence[Dataset],
    out: Path,
    encoder: Encoder,
    settings: Settings,
    start: Path | None = None,
) -> dict[str, Any]:
    """Writes the better of the tuned weights and the start to `out`, and returns the summary."""
    start = start or folder_of("fast", encoder.name)
    parts = split_own(files, settings.most_turns)
    run, accelerator = Run(out, "selector", identity_of(settings, parts)), start_accelerator()
    before, rng = FastSelector.load(start), Random(settings.seed)
    with accelerator.main_process_first():  # it fills the encoder's cache for the others
        samples = [s for part in parts for s in _samples(part.fitted, encoder, settings, rng)]

    model = FastModel.load(start)
    schedule = Schedule(
        settings.epochs, settings.batch_size, max_steps=settings.max_steps, seed=settings.seed
    )
    # With no development items the last epoch is kept, so the held-out turns choose nothing.
    result = Trainer(TuningTask(model, settings.learning_rate), schedule, run).fit(samples, [])
    after = model.cpu().selector()
    held_out = compare(parts, *outcomes([before, after], [p.held_out for p in parts], encoder))
    summary = summary_of(files, settings, parts, len(samples), result.steps, held_out)
    if accelerator.is_main_process:
        with saving(out, run):
            (after if summary["tuned"] else before).save(out, encoder.name, summary)
    return summary


def outcomes(
    selectors: Sequence[Selector], datasets: Sequence[Dataset], encoder: Encoder
) -> list[list[bool]]:
    """For each selector, whether it puts a right passage first on each example."""
    right: list[list[bool]] = [[] for _ in selectors]
    with progress("Comparing", sum(len(d.examples) for d in datasets), "turns") as bar:
        turns = (turn for d in datasets for turn in as_held(d, encoder) if turn[0].answerable)
        for conversation, context in turns:
            rows = find_candidates(context)
            for own, selector in zip(right, selectors, strict=True):
                best = rows[selector.rank(context, rows).probabilities.argmax()]
                own.append(context.index.passages[best].id in conversation.gold)
            bar.update()
    return right


def _samples(
    dataset: Dataset, encoder: Encoder, settings: Settings, rng: Random
) -> Iterator[Sample]:
    """The recorded turns, and augmented ones with what they lack: quotes as history, and shifts."""
    index = Index.encoded(dataset.passages, encoder)
    off_topic = [e.turns[0].text for e in written.training()[-1].examples if e.kind == "first"]
    source = source_for(dataset, index, off_topic, rng)
    drawn = (source.draw() for _ in range(settings.augmented_per_turn * len(dataset.examples)))
    conversations = [*map(Conversation.recorded, dataset.examples), *filter(None, drawn)]
    with progress("Drawing conversations", len(conversations), "conversations") as bar:
        for conversation, context in zip(
            conversations, contexts_of(conversations, index, encoder), strict=True
        ):
            yield sample_of(conversation, context)
            bar.update()
