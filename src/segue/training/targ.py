"""`segue train targ`: the knowledge selector and the response generator, under one loss."""

import math
import random
from collections import defaultdict
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from random import Random
from typing import Any

import torch
from torch import Tensor, nn

from segue.batching import chunks
from segue.datasets import Dataset
from segue.errors import InputError
from segue.index.encoder import Encoder
from segue.models.targ.model import Targ
from segue.models.targ.settings import Settings
from segue.models.targ.spans import Span
from segue.training.run import Run, identity_of
from segue.training.splits import dialogues_of, hold_out, shortened
from segue.training.targ_lessons import Lesson, lessons_of
from segue.training.trainer import Schedule, Task, Trainer, start_accelerator, warn_if_slow


class JointTask(Task[Lesson]):
    def __init__(self, targ: Targ) -> None:
        super().__init__()
        self.targ, self._settings = targ, targ.settings

    def forward(self, items: Sequence[Lesson], done: float) -> Tensor:
        lessons = list(map(self._varied, items))
        output = self.targ([lesson.reader.question(lesson.example) for lesson in lessons])
        spans = [lesson.places for lesson in lessons]
        # Place 0 is the non-relevant factoid.
        ends = [(span.start + 1, span.stop) if span else (0, 0) for span in spans]
        start, end = torch.tensor(ends, device=output.start.device).split(1, 1)
        selection = -(output.start.gather(1, start) + output.end.gather(1, end)).mean() / 2

        generation = torch.zeros_like(selection)
        told = [row for row, lesson in enumerate(lessons) if lesson.reply]
        if (generator := self.targ.generator) and told:  # it learns from the gold span
            fused = generator.fuse(output.pairs[told], [spans[row] for row in told])
            prompts = [reader.prompt(e, span) for reader, e, span, _ in (lessons[r] for r in told)]
            replies = [lessons[row].reply for row in told]
            generation = generator(fused, prompts, replies).sum() / len(lessons)
        return torch.lerp(generation, selection, self._settings.selection_weight)  # eq. 11

    def scores(self, items: Sequence[Lesson]) -> list[float]:
        """Whether the very span is chosen, or none where there is none."""
        choices = self.targ.choose([lesson.reader.question(lesson.example) for lesson in items])
        return [_is_right(choice.span, one) for choice, one in zip(choices, items, strict=True)]

    def learning_rates(self) -> dict[nn.Module, float]:
        settings = self._settings
        own = nn.ParameterList(w for w in self.targ.own_weights().values() if w.requires_grad)
        rates = settings.encoder_learning_rate, settings.decoder_learning_rate
        pretrained = zip(self.targ.backbones().values(), rates, strict=False)
        return dict([*pretrained, (own, settings.learning_rate)])

    def batches(self, items: Sequence[Lesson], size: int, rng: Random) -> list[list[Lesson]]:
        """A dialogue's turns stay together where they can share their factoids' encodings."""
        groups = defaultdict(list)
        for number, lesson in enumerate(items):
            can_share = not (self._settings.in_context or lesson.candidates)
            groups[lesson.example.dialogue if can_share else number].append(lesson)
        shuffled = rng.sample(list(groups.values()), len(groups))
        return list(chunks([lesson for group in shuffled for lesson in group], size))

    def _varied(self, lesson: Lesson) -> Lesson:
        """With fresh negatives, and some earlier topics wrong, as the model's own will be."""
        reader, example, span, candidates = lesson
        if candidates:
            count = self._settings.negatives
            # Cached encodings will meet the whole corpus, and not only what is near.
            far = 0 if self._settings.in_context else min(count // 2, len(reader.passages))
            negatives = random.sample(candidates, min(count - far, len(candidates)))
            negatives += [passage.id for passage in random.sample(reader.passages, far)]
            wrong = (id_ for id_ in negatives if id_ not in example.gold)
            example = replace(example, pool=(*span, *wrong))
        turns = tuple(
            turn._replace(passage=random.choice([None, random.choice(example.pool)]))
            if turn.passage and random.random() < self._settings.topic_noise
            else turn
            for turn in example.turns
        )
        return lesson._replace(example=replace(example, turns=turns))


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
    parts = [_split(dataset, most_turns, seed) for dataset in datasets]
    if not any(example.gold for fitted, _ in parts for example in fitted.examples):
        raise InputError("Training needs two dialogues at least: one is held out.")
    run = Run(out, "model", identity_of((settings, max_steps, seed), parts))
    with accelerator.main_process_first():  # it fills the encoder's cache for the others
        training, development = lessons_of(parts, encoder, settings, Random(seed))
    targ.longest_span.fill_(max(len(lesson.span) for lesson in training))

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
        targ.save(out, summary)
        run.finish()
    return summary


def _is_right(span: Span, lesson: Lesson) -> float:
    if not math.isfinite(span.answerable):
        return math.nan
    return span.places == lesson.places if span.answerable >= 0.5 else not lesson.span


def _split(dataset: Dataset, most_turns: int | None, seed: int) -> tuple[Dataset, Dataset]:
    fitted, held_out = hold_out(replace(dataset, examples=dataset.examples + dataset.ungrounded))
    per_turn = len(dialogues_of(fitted.examples)) / max(len(fitted.examples), 1)
    # Twice as many, since the dialogues that are drawn may be short ones.
    return shortened(fitted, held_out, most_turns and math.ceil(2 * most_turns * per_turn), seed)
