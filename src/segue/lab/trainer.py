"""The one training loop, on Hugging Face Accelerate: a CPU, a GPU, or several processes.

Each step's batch, random numbers and learning rate follow from the seed and the step's number. So
a checkpoint needs only the weights and the optimizer's moments for a run to resume exactly.
"""

import logging
import math
import os
import random
import time
from abc import ABC, abstractmethod
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, nullcontext
from dataclasses import dataclass
from datetime import timedelta
from typing import Any, Generic, NamedTuple, TypeVar

import torch
from accelerate import Accelerator, DistributedDataParallelKwargs, InitProcessGroupKwargs
from torch import Tensor, nn

from segue.batching import chunks
from segue.errors import SegueError
from segue.lab.run import Run, State
from segue.progress import progress

Item = TypeVar("Item")

CHECKPOINT_SECONDS = 180
WIDEST_FOR_A_CPU = 384

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Schedule:
    epochs: int
    batch_size: int  # items in one forward pass
    accumulation: int = 1  # forward passes in one step, shared out among the processes
    max_steps: int | None = None
    max_gradient_norm: float = 1.0
    weight_decay: float = 0.0
    is_linear: bool = True  # whether the learning rate warms up and then falls to 0
    warm_up: float = 0.05  # the share of the steps in which it rises
    best_from: float = 0.0  # the share of the run before which no epoch counts as the best
    seed: int = 0


class Task(nn.Module, ABC, Generic[Item]):
    """A model together with its loss."""

    @abstractmethod
    def forward(self, items: Sequence[Item], done: float) -> Tensor:
        """The items' mean loss. `done` is the share of the run's steps that have been taken."""

    @abstractmethod
    def scores(self, items: Sequence[Item]) -> list[float]:
        """Returns scores whose mean on the development set chooses the epoch. Higher is better."""

    @abstractmethod
    def learning_rates(self) -> dict[nn.Module, float]: ...

    def batches(self, items: Sequence[Item], size: int, rng: random.Random) -> list[list[Item]]:
        """Returns the shuffled batches of one epoch."""
        return list(chunks(rng.sample(items, len(items)), size))


class Result(NamedTuple):
    steps: int
    best_step: int
    best_score: float


def start_accelerator() -> Accelerator:
    """Returns an accelerator, in mixed precision on a GPU unless `accelerate launch` chose."""
    precision = None
    if torch.cuda.is_available() and "ACCELERATE_MIXED_PRECISION" not in os.environ:
        precision = "bf16" if torch.cuda.is_bf16_supported(including_emulation=False) else "fp16"
    # cuDNN's attention plans anew for each shape, and every batch of text has another.
    torch.backends.cuda.enable_cudnn_sdp(False)
    # A stage, or a route that no turn of a batch takes, leaves some parameters unused.
    unused = DistributedDataParallelKwargs(find_unused_parameters=True, broadcast_buffers=False)
    # The others wait while the first process encodes a data set, which can take hours.
    patient = InitProcessGroupKwargs(timeout=timedelta(days=1))
    is_cpu = not torch.cuda.is_available()
    return Accelerator(cpu=is_cpu, mixed_precision=precision, kwargs_handlers=[unused, patient])


def warn_if_slow(encoder_width: int) -> None:
    if encoder_width > WIDEST_FOR_A_CPU and not torch.cuda.is_available():
        logger.warning("There is no GPU, and this encoder is slow without one: try --preset small.")


@contextmanager
def _explaining_out_of_memory() -> Iterator[None]:
    try:
        yield
    except torch.OutOfMemoryError as error:
        raise SegueError(
            "The GPU is out of memory: lower the batch size, and raise the accumulation to match."
        ) from error


class Trainer(Generic[Item]):
    def __init__(self, task: Task[Item], schedule: Schedule, run: Run) -> None:
        self._task, self._schedule, self._run = task, schedule, run
        self._accelerator = start_accelerator()
        task.to(self._accelerator.device)
        if self._accelerator.device.type == "cpu" and self._accelerator.mixed_precision == "bf16":
            for module in task.modules():  # the fused kernel's bfloat16 gradient is slow on a CPU
                if choose := getattr(module, "set_attn_implementation", None):
                    choose("eager")
        groups: list[dict[str, Any]] = [
            {"params": list(module.parameters()), "lr": rate}
            for module, rate in task.learning_rates().items()
            if rate
        ]
        self._rates = [group["lr"] for group in groups]
        optimizer = torch.optim.AdamW(groups, weight_decay=schedule.weight_decay, fused=True)
        self._model, self._optimizer = self._accelerator.prepare(task, optimizer)

    def fit(self, training: Sequence[Item], development: Sequence[Item]) -> Result:
        """Resumes from the checkpoint, if any. Leaves the best epoch's weights in the task."""
        run, is_main = self._run, self._accelerator.is_main_process
        plan = list(self._plan(training))[: self._schedule.max_steps]
        state = run.resume(self._task, self._optimizer, is_main=is_main)
        self._accelerator.wait_for_everyone()
        saved_at = time.monotonic()
        with progress(f"Training the {run.part}", len(plan), "steps", state.step, is_main) as bar:
            for epoch, items, ends_epoch in plan[state.step :]:
                figures = {"epoch": epoch, "loss": self._step(items, state.step, len(plan))}
                state.step += 1
                if is_scored := ends_epoch or state.step == len(plan):
                    figures["development"] = self._score(development)
                    self._keep_if_best(state, figures["development"], len(plan))
                if not all(map(math.isfinite, figures.values())):
                    raise SegueError(
                        f"The {run.part} diverged at step {state.step}: lower its learning rate."
                    )
                if is_main:
                    run.log(state.step, figures)
                    if is_scored or time.monotonic() - saved_at > CHECKPOINT_SECONDS:
                        run.checkpoint(self._task, self._optimizer, state)
                        saved_at = time.monotonic()
                bar.set_postfix(figures, refresh=False)
                bar.update()
        self._accelerator.wait_for_everyone()
        run.restore_best(self._task)
        self._task.eval()
        self._accelerator.wait_for_everyone()
        return Result(state.step, state.best_step, state.best_score)

    def _plan(self, training: Sequence[Item]) -> Iterator[tuple[int, list[Item], bool]]:
        """Each step's epoch, its items, and whether it is the epoch's last."""
        schedule = self._schedule
        rng = random.Random(schedule.seed)
        for epoch in range(schedule.epochs):
            steps = self._task.batches(training, schedule.batch_size * schedule.accumulation, rng)
            for number, items in enumerate(steps, 1):
                yield epoch, items, number == len(steps)

    @_explaining_out_of_memory()
    def _step(self, items: list[Item], step: int, steps: int) -> float:
        accelerator, schedule = self._accelerator, self._schedule
        rank, processes = accelerator.process_index, accelerator.num_processes
        random.seed(f"{schedule.seed} {step} {rank}")
        torch.manual_seed(random.getrandbits(63))
        rising = math.ceil(schedule.warm_up * steps)
        share = min((step + 1) / rising, (steps - step) / max(steps - rising + 1, 1))
        for group, rate in zip(self._optimizer.param_groups, self._rates, strict=True):
            group["lr"] = rate * share if schedule.is_linear else rate

        self._model.train()
        mine = list(chunks(items[rank::processes], schedule.batch_size))
        total = torch.zeros((), device=accelerator.device)
        # A process that is left without items must still take part in the exchange of gradients.
        for number, batch in enumerate(mine or [items[:1]], 1):
            with accelerator.no_sync(self._model) if number < len(mine) else nullcontext():
                loss = self._model(batch, step / steps) * len(batch) * bool(mine)
                # Every item weighs the same, also in a step that is not full.
                accelerator.backward(loss * processes / schedule.batch_size / schedule.accumulation)
            total += loss.detach()
        accelerator.clip_grad_norm_(self._task.parameters(), schedule.max_gradient_norm)
        self._optimizer.step()
        self._optimizer.zero_grad()
        return float(accelerator.reduce(total, "sum")) / len(items)

    @torch.no_grad()
    def _score(self, development: Sequence[Item]) -> float:
        accelerator = self._accelerator
        self._task.eval()
        batches = self._task.batches(development, self._schedule.batch_size, random.Random(0))
        with accelerator.autocast():
            mine = batches[accelerator.process_index :: accelerator.num_processes]
            scores = [score for batch in mine for score in self._task.scores(batch)]
        sums = torch.tensor([float(sum(scores)), len(scores)], device=accelerator.device)
        total, count = accelerator.reduce(sums, "sum").tolist()
        return float(total / max(count, 1))

    def _keep_if_best(self, state: State, score: float, steps: int) -> None:
        if state.step > self._schedule.best_from * steps and score >= state.best_score:
            state.best_step, state.best_score = state.step, score
            if self._accelerator.is_main_process:
                self._run.keep_as_best(self._task)
