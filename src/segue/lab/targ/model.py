"""A whole TARG model, and the folder that holds it."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import asdict
from functools import lru_cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import torch
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from segue.errors import InputError
from segue.generation.pytorch import best_device
from segue.index.encoder import Floats
from segue.lab.folder import DECODER, ENCODER, part_of, reading, save_model
from segue.lab.targ.backbones import Backbone, BiLstm, Transformer
from segue.lab.targ.context import ContextEncoder
from segue.lab.targ.encoder import Encoder, Factoids
from segue.lab.targ.generator import Generator
from segue.lab.targ.inputs import Question
from segue.lab.targ.names import name_matches
from segue.lab.targ.network import Knowledge, Network, Output
from segue.lab.targ.settings import Settings
from segue.lab.targ.spans import Span, best_span
from segue.selection.folder import WEIGHTS, read_config

FORMAT = 2  # covers the network and what it reads as well as the files
FORMAT_1 = {"names_topic": False}  # what a setting that it lacks must be
FACTOIDS_AT_ONCE = 4096  # each meets every utterance, and that takes the memory


class Choice(NamedTuple):
    span: Span
    shift: float  # the probability that the topic is not the last grounded utterance's
    fused: Floats | None  # f, for the decoder


class Targ(nn.Module):
    longest_span: Tensor  # in the training data; on DSTC9 it is 1, so that start = end

    def __init__(self, settings: Settings, folder: Path | None = None) -> None:
        """Takes its backbones from `folder`, or else the pretrained ones."""
        super().__init__()
        self.settings = settings
        shares = settings.has_decoder and settings.has_one_backbone
        reader = _backbone(settings, ENCODER, folder, writes=shares)
        if not reader.opening:
            raise InputError(f"The encoder {settings.encoder} has no [CLS], as BART and BERT do.")
        self.encoder = Encoder(reader, settings)
        self.context = ContextEncoder(reader.width, settings) if settings.in_context else None
        self.network = Network(reader.width, settings)
        self.generator = None
        if settings.has_decoder:
            writer = reader if shares else _backbone(settings, DECODER, folder, writes=True)
            self.generator = Generator(writer, self.network.features, settings)
        self.register_buffer("longest_span", torch.tensor(1))
        self._last_knowledge = lru_cache(1)(self._knowledge)  # often the whole corpus, every turn

    def train(self, mode: bool = True) -> Self:
        self._last_knowledge.cache_clear()  # the weights may have changed
        return super().train(mode)

    def forward(self, questions: Sequence[Question]) -> Output:
        histories = [question.history[-self.settings.utterances :] for question in questions]
        documents = tuple(question.document.factoids for question in questions)
        if self.context:
            semantics = self.context(self.encoder, histories, documents)
            knowledge = self.network.knowledge(semantics, *self.encoder.topics(documents))
        elif self.training or torch.is_grad_enabled():
            knowledge = self._knowledge(documents)
        else:
            knowledge = self._last_knowledge(documents)
        names = None
        if self.settings.name_match:
            names = pad_sequence(list(map(name_matches, questions)), batch_first=True)
        output: Output = self.network(self.encoder.utterances(histories), knowledge, names)
        return output

    @torch.no_grad()
    def choose(self, questions: Sequence[Question]) -> list[Choice]:
        return [choice for batch in _batches(questions) for choice in self._choose(batch)]

    def backbones(self) -> dict[str, Backbone]:
        reader = self.encoder.backbone
        writer = self.generator.backbone if self.generator else reader
        return {ENCODER: reader} if writer is reader else {ENCODER: reader, DECODER: writer}

    def own_weights(self) -> dict[str, Tensor]:
        weights = self.state_dict(keep_vars=True)
        return {name: weight for name, weight in weights.items() if ".backbone." not in name}

    @classmethod
    def load(cls, folder: Path) -> Self:
        """Returns the model in the folder, ready to predict, on a GPU if there is one."""
        config = read_config(folder, "targ", FORMAT)
        with reading(folder):
            settings = Settings(**FORMAT_1 | config["settings"])
            targ, stored = cls(settings, folder), load_file(folder / WEIGHTS)
            targ.load_state_dict({name: stored[name] for name in targ.own_weights()}, strict=False)
        return targ.to(best_device()).eval()

    def save(self, folder: Path, training: Mapping[str, Any]) -> None:
        config = {"settings": asdict(self.settings), "training": training}
        save_model(folder, "targ", FORMAT, self.own_weights(), self.backbones(), config)

    def _knowledge(self, documents: tuple[Factoids, ...]) -> Knowledge:
        semantics = self.encoder.factoids(documents)
        return self.network.knowledge(semantics, *self.encoder.topics(documents))

    def _choose(self, questions: Sequence[Question]) -> Iterator[Choice]:
        output, longest = self(questions), int(self.longest_span)
        ends = torch.stack([output.start, output.end], 1).cpu().numpy()
        spans = [
            best_span(start[: len(continues)], end[: len(continues)], continues, longest)
            for (start, end), (_, (_, continues)) in zip(ends, questions, strict=True)
        ]
        fused: Any = [None] * len(spans)
        if self.generator:
            fused = self.generator.fuse(output.pairs, [span.places for span in spans])
            fused = fused.float().cpu().numpy()
        return map(Choice, spans, map(_shift, questions, spans), fused)


def _backbone(settings: Settings, part: str, folder: Path | None, *, writes: bool) -> Backbone:
    name = part_of(folder, part) if folder else getattr(settings, part)
    if settings.backbone == "bilstm":
        return (BiLstm.load if folder else BiLstm.from_pretrained)(name, writes=writes)
    return Transformer(name, settings.dropout, writes=writes)


def _batches(questions: Sequence[Question]) -> Iterator[list[Question]]:
    batch: list[Question] = []
    for question in questions:
        longest = max(len(q.document.factoids) for q in (*batch, question))
        if batch and longest * (len(batch) + 1) > FACTOIDS_AT_ONCE:
            yield batch
            batch = []
        batch.append(question)
    if batch:
        yield batch


def _shift(question: Question, span: Span) -> float:
    last = next((u.topic for u in reversed(question.history) if u.topic is not None), None)
    is_new = [factoid.topic != last for factoid in question.document.factoids[1:]]
    return min(float(span.probabilities[is_new].sum() / span.probabilities.sum()), 1.0)
