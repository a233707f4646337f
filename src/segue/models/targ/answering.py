"""TARG as a Selector and a Responder, which answer over any documents."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
import torch

from segue.index.outline import Rows
from segue.models.targ.generator import Generator, Prompt
from segue.models.targ.inputs import Question, document_of, history_of
from segue.models.targ.model import Targ
from segue.replying.responder import QuoteResponder, Responder
from segue.selection.context import Context
from segue.selection.selector import Ranking, Selector
from segue.types import Message, Source


def load_targ(folder: Path) -> tuple[Selector, Responder]:
    targ = Targ.load(folder)
    return TargSelector(targ), TargResponder(targ.generator) if targ.generator else QuoteResponder()


class TargSelector:
    def __init__(self, model: Targ) -> None:
        self._model = model

    def rank(self, context: Context, candidates: Rows) -> Ranking:
        passages = context.index.passages
        order = candidates[: self._model.settings.candidates].argsort()  # as in their documents
        used = [passages[match.likeliest_source] for match in context.matches]
        document = document_of(passages, candidates[order].tolist())
        [(span, shift, fused)] = self._model.choose(
            [Question(history_of(context.messages, used), document)]
        )
        probabilities = np.zeros(len(candidates), np.float32)
        probabilities[order] = span.probabilities
        return Ranking(
            probabilities, shift, span.answerable, order[span.places].tolist(), fused=fused
        )


class TargResponder:
    def __init__(self, generator: Generator) -> None:
        self._generator = generator

    def respond(
        self, messages: Sequence[Message], sources: Sequence[Source], ranking: Ranking
    ) -> str:
        quote = QuoteResponder().respond(messages, sources, ranking)
        fused = torch.tensor(ranking.fused)[None]
        prompt = Prompt(quote.replace("\n\n", " "), messages)  # as spans are joined in training
        return self._generator.generate(fused, [prompt])[0] or quote
