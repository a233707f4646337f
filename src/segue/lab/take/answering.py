"""TAKE as a Selector and a Responder, which answer over any documents."""

from collections.abc import Sequence
from pathlib import Path
from typing import Self

import numpy as np

from segue.conversation import Message
from segue.index.outline import Rows
from segue.index.search import top
from segue.lab.take.cues import Placed
from segue.lab.take.decoder import Prompt, passage_count
from segue.lab.take.inputs import question_of
from segue.lab.take.model import Take
from segue.replying.responder import QuoteResponder
from segue.selection.context import Context
from segue.selection.fast import SHIPPED, FastSelector
from segue.selection.selector import Decision, Ranking, Selector
from segue.types import Source


class TakeAnswerer:
    def __init__(self, take: Take, judge: Selector) -> None:
        """TAKE always chooses, so `judge` says whether the documents bear on the turn at all."""
        self._model, self._decoder = take.selector, take.decoder
        self._judge = judge

    @classmethod
    def load(cls, folder: Path) -> Self:
        return cls(Take.load(folder), judge=FastSelector.load(SHIPPED))

    def rank(self, context: Context, candidates: Rows) -> Ranking:
        def placed(row: int, rank: int | None = None) -> Placed:
            return Placed(context.index.passages[row], context.index.outline.position[row], rank)

        rows = candidates[: self._model.settings.pool_size]
        pool = [placed(row, rank) for rank, row in enumerate(rows)]
        used = [placed(match.likeliest_source) for match in context.matches]
        [choice] = self._model.choose([question_of(context.messages, used, pool)])
        count = passage_count(choice.shift) if self._model.settings.decoder_epochs else 1
        return Decision(
            np.pad(choice.probabilities, (0, len(candidates) - len(pool))),
            choice.shift,
            self._judge.rank(context, candidates).confidence,
            chosen=top(choice.probabilities, count).tolist(),
        )

    def respond(
        self, messages: Sequence[Message], sources: Sequence[Source], ranking: Ranking
    ) -> str:
        quote = QuoteResponder().respond(messages, sources, ranking)
        if not self._decoder:
            return quote
        knowledge = tuple(source.quote or source.title for source in sources)
        [reply] = self._decoder.generate([Prompt(knowledge, tuple(messages))])
        return reply or quote
