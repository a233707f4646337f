"""`segue train fast`: draw samples, fit the network, and keep the best epoch."""

import math
import sys
import zlib
from collections.abc import Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import torch

from segue.datasets import Dataset, Example
from segue.errors import InputError
from segue.index.encoder import Encoder
from segue.models.fast import FastModel
from segue.progress import progress
from segue.training.corpora import as_faq
from segue.training.samples import Sample, batches, collate, draw_samples, thin

HELD_OUT_ONE_IN = 10  # dialogues

# Scenes drawn for each example. MultiDoc2Dial is held back: its habits, such as moving on to the
# next passage, carry over to other corpora worst.
SCENES_PER_EXAMPLE = {"dstc9": 6, "multidoc2dial": 2, "doqa": 3, "wow-articles": 9, "written": 6}


@dataclass(frozen=True)
class Settings:
    most_examples: int | None = None  # of each data set, with only the topics that they ask about
    epochs: int = 6
    batch_size: int = 32
    learning_rate: float = 4e-3
    weight_decay: float = 0.05
    max_steps: int | None = None
    seed: int = 0


PRESETS = {"full": Settings(), "small": Settings(most_examples=150, epochs=8, batch_size=16)}


def train_fast(
    datasets: Sequence[Dataset], out: Path, encoder: Encoder, settings: Settings
) -> dict[str, Any]:
    """Writes the model to `out`, and returns the summary that is stored with it."""
    rng = Random(settings.seed)
    torch.manual_seed(settings.seed)
    splits = [hold_out(_cut(dataset, settings.most_examples)) for dataset in datasets]
    training = draw([fitted for fitted, _ in splits], encoder, rng)
    development = draw([held_out for _, held_out in splits], encoder, rng)
    if not training or not development:
        raise InputError("There are too few dialogues to train on and to hold some out.")

    model = FastModel()
    steps, accuracy = fit(model, training, development, settings, rng)
    summary = {
        "datasets": list(dict.fromkeys(dataset.name for dataset in datasets)),
        "settings": asdict(settings),
        "samples": len(training),
        "steps": steps,
        "held_out_accuracy": round(accuracy, 4),
    }
    model.selector().save(out, summary)
    return summary


def hold_out(dataset: Dataset) -> tuple[Dataset, Dataset]:
    """Whole dialogues to fit on, and others to choose the epoch by."""
    parts: tuple[list[Example], list[Example]] = ([], [])
    for example in dataset.examples:
        parts[zlib.crc32(example.dialogue.encode()) % HELD_OUT_ONE_IN == 0].append(example)
    return replace(dataset, examples=parts[0]), replace(dataset, examples=parts[1])


def draw(datasets: Sequence[Dataset], encoder: Encoder, rng: Random) -> list[Sample]:
    datasets = [*datasets, *filter(None, map(as_faq, datasets))]
    counts = [SCENES_PER_EXAMPLE[dataset.name] * len(dataset.examples) for dataset in datasets]
    samples = []
    with progress("Drawing conversations", sum(counts), "conversations") as bar:
        for dataset, count in zip(datasets, counts, strict=True):
            strangers = [
                example.turns[-1].text
                for other in datasets
                if other.name != dataset.name
                for example in other.examples
                if example.kind == "first"
            ]
            for sample in draw_samples(dataset, count, strangers, encoder, rng):
                samples.append(sample)
                bar.update()
    return samples


def fit(
    model: FastModel,
    training: Sequence[Sample],
    development: Sequence[Sample],
    settings: Settings,
    rng: Random,
) -> tuple[int, float]:
    """Leaves the best epoch's weights in `model`. Returns the steps taken, and its accuracy."""
    epochs = [batches(training, settings.batch_size, rng) for _ in range(settings.epochs)]
    total = min(sum(map(len, epochs)), settings.max_steps or sys.maxsize)
    optimizer = torch.optim.AdamW(
        model.parameters(), settings.learning_rate, weight_decay=settings.weight_decay, fused=True
    )
    warm_up = math.ceil(total / 20)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimizer, lambda step: min((step + 1) / warm_up, 1) * (1 - step / total)
    )
    steps, best, best_weights = 0, -1.0, {}
    with progress("Training", total, "steps") as bar:
        for epoch in epochs:
            for samples in epoch[: total - steps]:
                optimizer.zero_grad()
                # Batches of a rare length are small, and must not count as much as full ones.
                loss = (
                    model.loss(collate([thin(sample, rng) for sample in samples]))
                    * len(samples)
                    / settings.batch_size
                )
                torch.autograd.backward(loss)
                torch.nn.utils.clip_grad_norm_(model.parameters(), 1.0)
                optimizer.step()
                schedule.step()
                steps += 1
                bar.update()
            if (accuracy := held_out_accuracy(model, development)) > best:
                best = accuracy
                best_weights = {name: value.clone() for name, value in model.state_dict().items()}
            bar.set_postfix(held_out_accuracy=f"{accuracy:.3f}", refresh=False)
            if steps == total:
                break
    model.load_state_dict(best_weights)
    return steps, best


@torch.no_grad()
def held_out_accuracy(model: FastModel, samples: Sequence[Sample]) -> float:
    answerable = [sample for sample in samples if sample.answerable]
    right = 0
    for group in batches(answerable, 64, Random(0)):
        batch = collate(group)
        output = model(batch)
        route = output.route.sigmoid()[:, None]
        chosen = torch.lerp(output.inherited.softmax(-1), output.shifted.softmax(-1), route)
        right += int(batch.gold.gather(1, chosen.argmax(-1, keepdim=True)).sum())
    return right / max(len(answerable), 1)


def _cut(dataset: Dataset, most_examples: int | None) -> Dataset:
    if most_examples is None:
        return dataset
    examples = dataset.examples[:most_examples]
    gold = {example.answer.passage for example in examples}
    topics = {passage.topic for passage in dataset.passages if passage.id in gold} - {()}
    passages = [p for p in dataset.passages if p.id in gold or p.topic in topics]
    return replace(dataset, passages=passages, examples=examples)
