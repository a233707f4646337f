"""`segue train targ`: the knowledge selector and the response generator, under one loss."""

import logging
import math
import random
from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

from segue.batching import chunks
from segue.errors import InputError
from segue.index.encoder import Encoder
from segue.lab.datasets import Dataset
from segue.lab.datasets.splits import as_tested, dialogues_of, hold_out, shortened
from segue.lab.run import Run, identity_of
from segue.lab.saving import saving
from segue.lab.targ.evaluation import Reader
from segue.lab.targ.examples import TrainingExample, training_examples
from segue.lab.targ.inputs import topic_of
from segue.lab.targ.model import Targ
from segue.lab.targ.settings import Settings
from segue.lab.targ.spans import Span
from segue.lab.trainer import Schedule, Task, Trainer, start_accelerator, warn_if_slow
from segue.language.analysis import ENGLISH
from segue.selection.selector import MIN_CONFIDENCE

HARDEST = 12  # candidates of a kind, from which negatives are drawn

logger = logging.getLogger(__name__)


class JointTask(Task[TrainingExample]):
    def __init__(self, targ: Targ) -> None:
        super().__init__()
        self.targ, self._settings = targ, targ.settings

    def forward(self, items: Sequence[TrainingExample], done: float) -> Tensor:
        instances = list(self._augmented(items))
        output = self.targ([instance.reader.question(instance.example) for instance in instances])
        spans = [instance.places for instance in instances]
        # Place 0 is the non-relevant factoid.
        ends = [(span.start + 1, span.stop) if span else (0, 0) for span in spans]
        start, end = torch.tensor(ends, device=output.start.device).split(1, 1)
        selection = -(output.start.gather(1, start) + output.end.gather(1, end)).mean() / 2

        generation = torch.zeros_like(selection)
        with_reply = [row for row, instance in enumerate(instances) if instance.reply]
        if (generator := self.targ.generator) and with_reply:  # it learns from the gold span
            fused = generator.fuse(output.pairs[with_reply], [spans[row] for row in with_reply])
            prompts = [
                reader.prompt(e, span) for reader, e, span, _ in (instances[r] for r in with_reply)
            ]
            replies = [instances[row].reply for row in with_reply]
            generation = generator(fused, prompts, replies).sum() / len(instances)
        return torch.lerp(generation, selection, self._settings.selection_weight)  # eq. 11

    def scores(self, items: Sequence[TrainingExample]) -> list[float]:
        """Returns 1 for each turn that gets exactly its span, or rightly none, and else 0."""
        choices = self.targ.choose(
            [instance.reader.question(instance.example) for instance in items]
        )
        return [_is_right(choice.span, one) for choice, one in zip(choices, items, strict=True)]

    def learning_rates(self) -> dict[nn.Module, float]:
        settings = self._settings
        own = nn.ParameterList(w for w in self.targ.own_weights().values() if w.requires_grad)
        rates = settings.encoder_learning_rate, settings.decoder_learning_rate
        pretrained = zip(self.targ.backbones().values(), rates, strict=False)
        return dict([*pretrained, (own, settings.learning_rate)])

    def batches(
        self, items: Sequence[TrainingExample], size: int, rng: Random
    ) -> list[list[TrainingExample]]:
        """Returns batches in which turns that share a pool meet, since a step encodes it once."""
        if self._settings.in_context:
            return super().batches(items, size, rng)
        groups = defaultdict(list)
        for instance in rng.sample(items, len(items)):
            groups[frozenset(instance.example.pool) or instance.example.dialogue].append(instance)
        runs = [run for group in groups.values() for run in chunks(group, size)]
        return list(chunks([one for run in rng.sample(runs, len(runs)) for one in run], size))

    def _augmented(self, instances: Sequence[TrainingExample]) -> Iterator[TrainingExample]:
        """Yields the examples with fresh negatives, and with noise in their earlier topics."""
        pools = []
        shared: dict[Reader, list[str]] = defaultdict(list)
        for instance in instances:
            # Negatives that are read alone cost the batch's other turns nothing.
            is_shared = instance.candidates and not self._settings.in_context
            pools.append(shared[instance.reader] if is_shared else [])
            pools[-1] += self._pool(instance)
        for instance, offered in zip(instances, pools, strict=True):
            example = instance.example
            pool = (*instance.span, *(id_ for id_ in offered if id_ not in example.gold))
            turns = tuple(
                turn._replace(passage=random.choice([None, random.choice(pool)]))
                if turn.passage and random.random() < self._settings.topic_noise
                else turn
                for turn in example.turns
            )
            yield instance._replace(example=replace(example, turns=turns, pool=pool))

    def _pool(self, instance: TrainingExample) -> Sequence[str]:
        settings, (reader, example, span, candidates) = self._settings, instance
        if not candidates:
            is_cut = 0 < settings.excerpt < len(example.pool)
            return _excerpt(instance, settings.excerpt) if is_cut else example.pool
        # Cached encodings will meet the whole corpus, and not only what is near.
        far = 0 if settings.in_context else min(settings.negatives // 4, len(reader.passages))
        near = _near(instance, settings.negatives - far)
        return *span, *near, *(passage.id for passage in random.sample(reader.passages, far))


def train_targ(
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
    targ = Targ(settings)  # before the long work, so that a wrong name is told at once
    warn_if_slow(targ.encoder.backbone.width)

    most_turns = max_steps and max_steps * settings.batch_size * settings.accumulation
    parts = [_split(as_tested(dataset), settings, most_turns, seed) for dataset in datasets]
    if not any(example.gold for fitted, _ in parts for example in fitted.examples):
        raise InputError("Training needs two dialogues at least: one is held out.")
    run = Run(out, "model", identity_of((settings, max_steps, seed), parts))
    with accelerator.main_process_first():  # it fills the encoder's cache for the others
        training, development = training_examples(parts, encoder, settings, Random(seed))
    if all(instance.span for instance in training):
        logger.warning("No training turn is without an answer, so this model will not abstain.")
    targ.longest_span.fill_(max(len(instance.span) for instance in training))

    schedule = Schedule(
        settings.epochs, settings.batch_size, settings.accumulation, max_steps, seed=seed
    )
    result = Trainer(JointTask(targ), schedule, run).fit(training, development)
    summary = {
        "datasets": list(dict.fromkeys(dataset.name for dataset in datasets)),
        "seed": seed,
        "turns": len(training),
        "steps": result.steps,
        "best_step": result.best_step,
        "held_out_accuracy": round(result.best_score, 4),
    }
    if accelerator.is_main_process:
        with saving(out, run):
            targ.save(out, summary)
    return summary


def _near(instance: TrainingExample, count: int) -> list[str]:
    """Some of the likeliest candidates: half on the span's own topic, and half on others."""
    reader, _, span, candidates = instance
    topics = {topic_of(reader.passage(id_)) for id_ in span}
    wrong = [id_ for id_ in candidates if id_ not in span]
    same = [id_ for id_ in wrong if topic_of(reader.passage(id_)) in topics][:HARDEST]
    near = random.sample(same, min(count // 2, len(same)))
    others = [id_ for id_ in wrong if id_ not in same][: max(HARDEST, count)]
    return near + random.sample(others, min(count - len(near), len(others)))


def _excerpt(instance: TrainingExample, size: int) -> tuple[str, ...]:
    """Two runs of the pool: one that holds the span, and one that has words of the dialogue."""
    reader, half = instance.reader, (size + 1) // 2
    pool = [reader.passages[row] for row in reader.rows(instance.example.pool)]
    near = max(instance.places.start - random.randrange(half), 0)
    said = set(ENGLISH.terms(" ".join(turn.text for turn in instance.example.turns[-2:])))
    weights = [
        (at < near or at >= near + half) * len(said.intersection(ENGLISH.terms(p.text))) ** 2 + 0.3
        for at, p in enumerate(pool)
    ]
    [tempting] = random.choices(range(len(pool)), weights)
    far = max(tempting - random.randrange(half), 0)
    return tuple(passage.id for passage in (*pool[near : near + half], *pool[far : far + half]))


def _is_right(span: Span, instance: TrainingExample) -> float:
    if not math.isfinite(span.answerable):
        return math.nan
    return (
        span.places == instance.places if span.answerable >= MIN_CONFIDENCE else not instance.span
    )


def _split(
    dataset: Dataset, settings: Settings, most_turns: int | None, seed: int
) -> tuple[Dataset, Dataset]:
    rng = Random(seed)
    ungrounded = [e for e in dataset.ungrounded if rng.random() < settings.ungrounded_share]
    fitted, held_out = hold_out(replace(dataset, examples=dataset.examples + ungrounded))
    if most_turns is None or most_turns >= len(fitted.examples):
        return fitted, held_out
    count = most_turns * len(dialogues_of(fitted.examples)) / len(fitted.examples)
    while True:  # the dialogues that are drawn may be short ones
        count *= 2
        parts = shortened(fitted, held_out, math.ceil(count), seed)
        if len(parts[0].examples) >= most_turns:
            return parts
