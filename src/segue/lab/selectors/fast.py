"""`segue train fast`: draw samples, fit the network, and keep the best epoch."""

import random
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from random import Random
from typing import Any

import torch
from accelerate.utils import send_to_device
from torch import Tensor, nn

from segue.errors import InputError
from segue.index.encoder import MINILM, Encoder
from segue.lab.datasets import Dataset
from segue.lab.datasets.splits import fitted_and_held_out
from segue.lab.run import Run, identity_of
from segue.lab.saving import saving
from segue.lab.selectors.fast_model import Batch, FastModel
from segue.lab.selectors.samples import Sample, batches, collate, sample_of, thin
from segue.lab.selectors.sampling import sample_conversations
from segue.lab.trainer import Result, Schedule, Task, Trainer, start_accelerator
from segue.selection.fast import SHIPPED

# MultiDoc2Dial is held back: its habits, such as moving on to the next passage, carry over to
# other corpora worst.
CONVERSATIONS_PER_EXAMPLE = {
    "conversations": 1.2,
    "questions": 0.4,
    "dstc9": 2,
    "multidoc2dial": 0.8,
    "doqa": 0.6,
    "wow-articles": 1,
    "written": 1,
}
REFUSED_SHARE = 0.02  # of the held-out turns that have an answer


@dataclass(frozen=True)
class Settings:
    most_examples: int | None = None  # of each data set, with only the topics that they ask about
    epochs: int = 3
    batch_size: int = 32
    learning_rate: float = 2.5e-3
    weight_decay: float = 0.05
    max_steps: int | None = None
    seed: int = 0


PRESETS = {"full": Settings(), "small": Settings(most_examples=150, epochs=16, batch_size=16)}


class FastTask(Task[Sample]):
    def __init__(self, model: FastModel, learning_rate: float) -> None:
        super().__init__()
        self.model = model
        self._learning_rate = learning_rate

    def forward(self, items: Sequence[Sample], done: float) -> Tensor:
        rng = Random(random.random())
        return self.loss(self._batch([thin(sample, rng) for sample in items]))

    def loss(self, batch: Batch) -> Tensor:
        return self.model.loss(batch)

    def scores(self, items: Sequence[Sample]) -> list[float]:
        """Accuracy, on the conversations that have an answer."""
        batch = self._batch(items)
        output = self.model(batch)
        route = output.route.float().sigmoid()[:, None]
        inherited, shifted = (
            logits.float().softmax(-1) for logits in (output.inherited, output.shifted)
        )
        chosen = torch.lerp(inherited, shifted, route).argmax(-1, keepdim=True)
        return batch.gold.gather(1, chosen)[batch.answerable == 1, 0].tolist()

    def learning_rates(self) -> dict[nn.Module, float]:
        return {self.model: self._learning_rate}

    def batches(self, items: Sequence[Sample], size: int, rng: Random) -> list[list[Sample]]:
        return batches(items, size, rng)

    def _batch(self, samples: Sequence[Sample]) -> Batch:
        batch: Batch = send_to_device(collate(samples), next(self.parameters()).device)
        return batch


def train_fast(
    datasets: Sequence[Dataset], out: Path, encoder: Encoder, settings: Settings
) -> dict[str, Any]:
    """Writes the model to `out`, and returns the summary that is stored with it."""
    rng = Random(settings.seed)
    torch.manual_seed(settings.seed)
    fitted, held_out = fitted_and_held_out(datasets, settings.most_examples)
    run = Run(out, "selector", identity_of(settings, [fitted, held_out]))
    accelerator = start_accelerator()
    with accelerator.main_process_first():  # it fills the encoder's cache for the others
        training = draw(fitted, encoder, rng)
        development = draw(held_out, encoder, rng)
    if not training or not development:
        raise InputError("There are too few dialogues to train on and to hold some out.")

    # The features mean the same with either encoder, so other languages need not start afresh.
    model = FastModel() if encoder.name == MINILM.name else FastModel.load(SHIPPED)
    result = fit(model, training, development, settings, run)
    set_threshold(model.cpu(), development)
    summary = {
        "datasets": list(dict.fromkeys(dataset.name for dataset in datasets)),
        "settings": asdict(settings),
        "samples": len(training),
        "steps": result.steps,
        "held_out_accuracy": round(result.best_score, 4),
    }
    if accelerator.is_main_process:
        with saving(out, run):
            model.selector().save(out, encoder.name, summary)
    return summary


def draw(datasets: Sequence[Dataset], encoder: Encoder, rng: Random) -> list[Sample]:
    conversations = sample_conversations(datasets, CONVERSATIONS_PER_EXAMPLE, encoder, rng)
    return [sample_of(each, context) for _, each, context in conversations if not each.is_near_miss]


def fit(
    model: FastModel,
    training: Sequence[Sample],
    development: Sequence[Sample],
    settings: Settings,
    run: Run,
) -> Result:
    """Leaves the best epoch's weights in `model`."""
    schedule = Schedule(
        settings.epochs,
        settings.batch_size,
        max_steps=settings.max_steps,
        weight_decay=settings.weight_decay,
        seed=settings.seed,
    )
    return Trainer(FastTask(model, settings.learning_rate), schedule, run).fit(
        training, development
    )


@torch.no_grad()
def set_threshold(model: FastModel, development: Sequence[Sample]) -> None:
    """Moves the point at which it abstains. Few samples are off topic, so it would seldom do so."""
    answerable = batches([each for each in development if each.answerable == 1], 64, Random(0))
    logits = torch.cat([model(collate(batch)).answerable for batch in answerable])
    model.weights()["turn.out.bias"][-1] -= logits.quantile(REFUSED_SHARE)
