"""`segue train take`: the knowledge selector in its two stages, and then the decoder."""

import math
import random
from collections.abc import Sequence
from dataclasses import asdict, replace
from itertools import accumulate, chain
from pathlib import Path
from random import Random
from typing import Any, NamedTuple

import torch
from torch import Tensor, nn

from segue.errors import InputError
from segue.index.encoder import Encoder
from segue.lab.datasets import Dataset, Example
from segue.lab.datasets.splits import as_tested, dialogues_of, hold_out, shortened
from segue.lab.metrics.pools import cut_around_gold, shuffled, with_pools
from segue.lab.pretrained import padded
from segue.lab.run import Run, identity_of
from segue.lab.saving import saving
from segue.lab.take.decoder import Decoder, Prompt
from segue.lab.take.evaluation import Reader, with_distant_labels
from segue.lab.take.inputs import Question
from segue.lab.take.loss import STAGE_TWO, loss_of
from segue.lab.take.model import Take
from segue.lab.take.selector import KnowledgeSelector
from segue.lab.take.settings import Settings
from segue.lab.trainer import Result, Schedule, Task, Trainer, start_accelerator, warn_if_slow

WHITENED_PAIRS = 20_000
DECODER_DEVELOPMENT_SHARE = 0.05  # of the turns that it trains on, at most


class TrainingExample(NamedTuple):
    reader: Reader
    example: Example
    question: Question

    @property
    def gold(self) -> list[int]:
        """1 for each right candidate, 0 for the others."""
        return [int(id_ in self.example.gold) for id_ in self.example.pool]


Dialogue = list[TrainingExample]
Exchanges = list[tuple[Prompt, str]]  # a dialogue's, or one alone


class SelectionTask(Task[Dialogue]):
    def __init__(self, selector: KnowledgeSelector) -> None:
        super().__init__()
        self.selector = selector

    def forward(self, items: Sequence[Dialogue], done: float) -> Tensor:
        network, settings = self.selector.network, self.selector.settings
        instances = [instance for dialogue in items for instance in dialogue]
        if settings.own_history:
            instances = self._with_own_choices(instances, settings.own_history)
        output = self.selector([instance.question for instance in instances])
        gold = padded([instance.gold for instance in instances]).bool().to(output.student.device)
        is_shift = gold.new_tensor([each.example.kind != "inherited" for each in instances])
        losses = loss_of(network, output, gold, is_shift, int(10 * done), settings)
        return torch.stack([part.mean() for part in losses.split(list(map(len, items)))]).mean()

    def scores(self, items: Sequence[Dialogue]) -> list[float]:
        """Accuracy, with the student's routing, and its own choices if it is trained for those."""
        instances = [instance for dialogue in items for instance in dialogue]
        if self.selector.settings.own_history:
            instances = self._with_own_choices(instances, 1)
        choices = self.selector.choose([instance.question for instance in instances])
        return [
            instance.gold[choice.probabilities.argmax()]
            if math.isfinite(choice.probabilities.sum())
            else math.nan
            for instance, choice in zip(instances, choices, strict=True)
        ]

    def _with_own_choices(self, instances: Dialogue, share: float) -> Dialogue:
        """In this share of the histories, each reply rests on what the model would choose there."""
        choices = self.selector.choose([instance.question for instance in instances])
        chosen = {
            example.turns: example.pool[choice.probabilities.argmax()]
            for (_, example, _), choice in zip(instances, choices, strict=True)
        }

        def mixed(reader: Reader, example: Example, _: Question) -> TrainingExample:
            turns = tuple(
                turn._replace(passage=turn.passage and chosen.get(example.turns[:at], turn.passage))
                for at, turn in enumerate(example.turns)
            )
            return TrainingExample(reader, example, reader.question(replace(example, turns=turns)))

        return [mixed(*each) if random.random() < share else each for each in instances]

    def learning_rates(self) -> dict[nn.Module, float]:
        settings = self.selector.settings
        return {
            self.selector.encoder: settings.encoder_learning_rate,
            self.selector.network: settings.learning_rate,
        }


class GenerationTask(Task[Exchanges]):
    def __init__(self, decoder: Decoder) -> None:
        super().__init__()
        self.decoder = decoder

    def forward(self, items: Sequence[Exchanges], done: float) -> Tensor:
        losses: Tensor = self.decoder(*zip(*chain(*items), strict=True))
        return losses.mean()

    def scores(self, items: Sequence[Exchanges]) -> list[float]:
        """Log-likelihood for each token."""
        return [-loss for loss in self.decoder(*zip(*chain(*items), strict=True)).tolist()]

    def learning_rates(self) -> dict[nn.Module, float]:
        return {self.decoder: self.decoder.settings.decoder_learning_rate}


def train_take(
    datasets: Sequence[Dataset],
    out: Path,
    encoder: Encoder,
    settings: Settings,
    max_steps: int | None = None,
    seed: int = 0,
) -> dict[str, Any]:
    """Writes the model to `out`, and returns the summary that is stored with it."""
    accelerator = start_accelerator()
    torch.manual_seed(seed)
    # Before the long work, so that a wrong name or a lost network is told at once.
    take = Take(KnowledgeSelector(settings), Decoder(settings) if settings.decoder_epochs else None)
    warn_if_slow(take.selector.encoder.width)

    step_size = settings.batch_size * settings.accumulation
    most = min(filter(None, [settings.dialogues, (max_steps or 0) * step_size]), default=None)
    parts = [shortened(*hold_out(with_distant_labels(as_tested(d))), most, 0) for d in datasets]
    if not any(fitted.examples for fitted, _ in parts):
        raise InputError("Training needs two dialogues at least: one is held out.")
    runs = []
    for part in ("selector", "decoder")[: 2 if take.decoder else 1]:
        # Each part goes by its own settings: mending the decoder's must not cost the selector.
        own = {
            n: v
            for n, v in asdict(settings).items()
            if n.startswith("decoder") == (part == "decoder")
        }
        runs.append(
            Run(out, part, identity_of((own, settings.max_gradient_norm, max_steps, seed), parts))
        )

    schedule = Schedule(
        settings.epochs,
        settings.batch_size,
        settings.accumulation,
        max_steps,
        settings.max_gradient_norm,
        warm_up=settings.warm_up,
        best_from=STAGE_TWO / 10 + 1e-9,  # until then the student, who routes, has learnt nothing
        seed=seed,
    )
    with accelerator.main_process_first():  # it fills the caches for the others
        training, development = _training_examples(parts, encoder, settings)
        if settings.is_frozen:
            _encode_once(take.selector.to(accelerator.device), training, development)
    result = Trainer(SelectionTask(take.selector), schedule, runs[0]).fit(training, development)
    summary: dict[str, Any] = {
        "datasets": list(dict.fromkeys(dataset.name for dataset in datasets)),
        "seed": seed,
        "turns": sum(map(len, training)),
        "steps": result.steps,
        "best_step": result.best_step,
        "held_out_accuracy": round(result.best_score, 4),
    }
    if take.decoder:
        result = _fit_decoder(take.decoder, parts, schedule, runs[1])
        summary |= {"decoder_steps": result.steps, "held_out_loss": round(-result.best_score, 4)}
    if accelerator.is_main_process:
        with saving(out, *runs):
            take.save(out, summary)
    return summary


def _training_examples(
    parts: Sequence[tuple[Dataset, Dataset]], encoder: Encoder, settings: Settings
) -> tuple[list[Dialogue], list[Dialogue]]:
    """Returns training and development dialogues. Only the first get their gold added to a pool."""
    training: list[Dialogue] = []
    development: list[Dialogue] = []
    size = settings.pool_size
    for fitted, held_out in parts:
        reader, count = Reader(fitted.passages), len(fitted.examples)
        examples = with_pools(fitted.examples + held_out.examples, fitted.passages, encoder, size)
        fitted_examples = examples[:count]
        if settings.cues:  # a gold that was added has no rank, which would give it away
            fitted_examples = [e for e in fitted_examples if not e.found or e.gold & set(e.found)]
        training += _dialogues([cut_around_gold(e, size) for e in fitted_examples], reader)
        development += _dialogues([shuffled(example) for example in examples[count:]], reader)
    return training, development


def _dialogues(examples: list[Example], reader: Reader) -> list[Dialogue]:
    return [
        [TrainingExample(reader, example, reader.question(example)) for example in dialogue]
        for dialogue in dialogues_of(examples)
    ]


def _encode_once(
    selector: KnowledgeSelector, training: list[Dialogue], development: list[Dialogue]
) -> None:
    fitted, held_out = (
        [pair for dialogue in part for instance in dialogue for pair in instance.question.pool]
        for part in (training, development)
    )
    selector.encoder.freeze(on_disk=True)
    selector.encoder.prepare(fitted + held_out)
    sample = Random(0).sample(fitted, min(len(fitted), WHITENED_PAIRS))
    selector.network.whitening.fit(selector.encoder(sample))


def _fit_decoder(
    decoder: Decoder, parts: Sequence[tuple[Dataset, Dataset]], schedule: Schedule, run: Run
) -> Result:
    settings, rng = decoder.settings, Random(schedule.seed)
    schedule = replace(
        schedule,
        epochs=settings.decoder_epochs,
        batch_size=settings.decoder_batch_size,
        accumulation=settings.decoder_accumulation,
        is_linear=False,
        best_from=0,
    )
    training, development = (_exchanges(side, settings) for side in zip(*parts, strict=True))
    rng.shuffle(training)
    if settings.decoder_turns:
        totals = accumulate(map(len, training[:-1]), initial=0)
        training = training[: sum(total < settings.decoder_turns for total in totals)]
    scored = max(round(DECODER_DEVELOPMENT_SHARE * len(training)), settings.decoder_batch_size)
    development = rng.sample(development, min(len(development), scored))
    return Trainer(GenerationTask(decoder), schedule, run).fit(training, development)


def _exchanges(datasets: Sequence[Dataset], settings: Settings) -> list[Exchanges]:
    """Returns each turn's prompt, made from the gold knowledge, with its recorded reply."""
    dialogues = [
        [(reader.prompt(example, [example.source]), example.answer.text) for example in dialogue]
        for dataset in datasets
        for reader in [Reader(dataset.passages)]
        for dialogue in dialogues_of(dataset.examples)
    ]
    return dialogues if settings.decoder_by_dialogue else [[one] for one in chain(*dialogues)]
