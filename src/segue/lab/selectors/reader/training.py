"""`segue train default`: train a reader on the shortlists of the `fast` selector."""

from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, replace
from pathlib import Path
from random import Random
from typing import Any

import torch
from tokenizers import Tokenizer

from segue.errors import InputError
from segue.index.encoder import Encoder
from segue.index.multilingual import GRANITE
from segue.lab.datasets import Dataset
from segue.lab.datasets.splits import fitted_and_held_out
from segue.lab.run import Run, identity_of
from segue.lab.saving import saving
from segue.lab.selectors.intents import train_intents
from segue.lab.selectors.reader.calibrating import calibrate, read_by, trials_of
from segue.lab.selectors.reader.examples import ExampleWriter, TrainingExample
from segue.lab.selectors.reader.export import export
from segue.lab.selectors.reader.network import DEBERTA, ReaderNetwork
from segue.lab.selectors.reader.pretrained import from_cross_encoder
from segue.lab.selectors.reader.task import ReadingTask
from segue.lab.selectors.sampling import as_held, off_topic_for, sample_conversations
from segue.lab.trainer import Result, Schedule, Trainer, start_accelerator
from segue.loading import folder_of
from segue.selection.default import FIRST_STAGE, FORMAT
from segue.selection.fast import FastSelector
from segue.selection.folder import CONFIG, WEIGHTS, encoder_of, write_config
from segue.selection.judging import Calibration
from segue.selection.pairs import PairWriter
from segue.selection.reader import MMARCO, READER, TOKENIZER

# Each draw of a turn has another history, and other wrong passages.
CONVERSATIONS_PER_EXAMPLE = {
    "conversations": 3.6,
    "questions": 1.5,
    "written": 2,
    "dstc9": 2.5,
    "multidoc2dial": 1.5,
    "doqa": 0.6,
}


@dataclass(frozen=True)
class Settings:
    cross_encoder: str = "mixedbread-ai/mxbai-rerank-xsmall-v1"
    most_examples: int | None = None  # of each data set, with only the topics that they ask about
    most_varied: int | None = None  # passages of each set that are seen in other forms too
    share: float = 1  # of CONVERSATIONS_PER_EXAMPLE
    wrong_passages: int = 6  # in an example
    teacher_share: float = 0.3  # of the turns with a complete question, which is then read too
    window: int | None = None  # tokens of a passage's text in a step, which saves a CPU time
    frozen_layers: int = 0  # from the bottom
    batch_size: int = 32  # conversations
    dropout: float = 0.1
    learning_rate: float = 1e-4
    max_steps: int | None = None
    seed: int = 0


PRESETS = {
    "cpu": Settings(
        most_varied=500,
        share=0.2,
        wrong_passages=3,
        teacher_share=0,
        window=88,
        batch_size=16,
        dropout=0,
        learning_rate=8e-5,
    ),
    "gpu": Settings(),
    "small": Settings(
        most_examples=40, most_varied=20, share=0.3, wrong_passages=2, batch_size=4, dropout=0
    ),
}


def train_default(
    datasets: Sequence[Dataset],
    out: Path,
    encoder: Encoder,
    settings: Settings,
    first_stage: Path | None,
) -> dict[str, Any]:
    """Writes the model to `out`, and returns the summary that is stored with it."""
    rng, accelerator = Random(settings.seed), start_accelerator()
    torch.manual_seed(settings.seed)
    if encoder.name == GRANITE.name:
        settings = replace(settings, cross_encoder=MMARCO.repository)
    first_stage = first_stage_for(encoder, first_stage)
    selector = FastSelector.load(first_stage)
    # Read now, since it may be the very model that this one replaces.
    files = first_stage_files(first_stage)
    network, tokenizer = from_cross_encoder(settings.cross_encoder)
    writer = PairWriter(tokenizer)
    fitted, held_out = fitted_and_held_out(datasets, settings.most_examples)
    run = Run(out, "reader", identity_of((settings, files), [fitted, held_out]))
    with accelerator.main_process_first():  # it fills the encoder's cache for the others
        training = list(sample_examples(fitted, selector, writer, encoder, settings, rng))
        turns = (
            turn
            for dataset in held_out
            for turn in as_held(dataset, encoder, off_topic_for(dataset, fitted))
        )
        trials = trials_of(turns, selector, writer)
    if not training or not any(trial.conversation.answerable for trial in trials):
        raise InputError("There are too few dialogues to train on and to hold some out.")

    result = fit(network, training, settings, run)
    trials = read_by(network, trials)
    calibration = calibrate(trials)
    right = [t.is_gold(t.turn(calibration).likeliest(1)[0]) for t in trials if t.conversation.gold]
    summary = {
        "datasets": list(dict.fromkeys(dataset.name for dataset in datasets)),
        "settings": asdict(settings),
        "examples": len(training),
        "steps": result.steps,
        "held_out_accuracy": round(sum(right) / len(right), 4),
    }
    if accelerator.is_main_process:
        with saving(out, run):
            train_intents(fitted, out, encoder, Random(settings.seed))
            write_model(out, network, tokenizer, encoder, files, calibration, summary)
    return summary


def sample_examples(
    datasets: Sequence[Dataset],
    first_stage: FastSelector,
    writer: PairWriter,
    encoder: Encoder,
    settings: Settings,
    rng: Random,
) -> Iterator[TrainingExample]:
    counts = {d.name: settings.share * CONVERSATIONS_PER_EXAMPLE.get(d.name, 3) for d in datasets}
    drawn = sample_conversations(datasets, counts, encoder, rng, settings.most_varied)
    last = None
    for dataset, conversation, context in drawn:
        if dataset is not last:
            last, examples = dataset, ExampleWriter(dataset, first_stage, writer, rng)
        if example := examples.example(
            conversation, context, settings.wrong_passages, settings.teacher_share
        ):
            yield example


def fit(
    network: ReaderNetwork, training: Sequence[TrainingExample], settings: Settings, run: Run
) -> Result:
    """One pass over the examples, since each turn is among them several times."""
    network.set_dropout(settings.dropout)
    network.layers[: settings.frozen_layers].requires_grad_(False)
    schedule = Schedule(1, settings.batch_size, max_steps=settings.max_steps, seed=settings.seed)
    return Trainer(
        ReadingTask(network, settings.learning_rate, settings.window), schedule, run
    ).fit(training, [])


def first_stage_for(encoder: Encoder, own: Path | None) -> Path:
    if own and encoder_of(own) != encoder.name:
        raise InputError(f"The first stage in {own} was trained on documents in another language.")
    return own or folder_of("fast", encoder.name)


def first_stage_files(folder: Path) -> dict[str, bytes]:
    """By their names within a default model."""
    return {f"{FIRST_STAGE}/{name}": (folder / name).read_bytes() for name in (CONFIG, WEIGHTS)}


def write_model(
    out: Path,
    network: ReaderNetwork,
    tokenizer: Tokenizer,
    encoder: Encoder,
    files: dict[str, bytes],
    calibration: Calibration,
    summary: dict[str, Any],
) -> None:
    export(network, out / READER)
    if network.shape.architecture == DEBERTA:  # the other is its publisher's
        tokenizer.save(str(out / TOKENIZER), pretty=False)
    (out / FIRST_STAGE).mkdir(exist_ok=True)
    for name, content in files.items():
        (out / name).write_bytes(content)
    write_config(
        out,
        "default",
        FORMAT,
        encoder=encoder.name,
        calibration=asdict(calibration),
        training=summary,
    )
