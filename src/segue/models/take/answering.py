"""TAKE as a Selector and a Responder, which answer over any documents."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from segue.index.outline import Rows
from segue.index.search import top
from segue.models.take.decoder import Decoder, Prompt, breadth
from segue.models.take.inputs import question_of
from segue.models.take.model import Take
from segue.models.take.selector import KnowledgeSelector
from segue.replying.responder import QuoteResponder, Responder
from segue.selection.context import Context
from segue.selection.selector import Ranking, Selector
from segue.types import Message, Source


def load_take(folder: Path, judge: Selector) -> tuple[Selector, Responder]:
    take = Take.load(folder)
    responder = TakeResponder(take.decoder) if take.decoder else QuoteResponder()
    return TakeSelector(take.selector, judge), responder


class TakeSelector:
    def __init__(self, model: KnowledgeSelector, judge: Selector) -> None:
        """TAKE always chooses, so `judge` says whether the documents bear on the turn at all."""
        self._model = model
        self._judge = judge

    def rank(self, context: Context, candidates: Rows) -> Ranking:
        passages = context.index.passages
        pool = [passages[row] for row in candidates[: self._model.settings.pool_size]]
        used = [passages[match.likeliest_source] for match in context.matches]
        [choice] = self._model.choose([question_of(context.messages, used, pool)])
        count = breadth(choice.shift) if self._model.settings.decoder_epochs else 1
        return Ranking(
            np.pad(choice.probabilities, (0, len(candidates) - len(pool))),
            choice.shift,
            self._judge.rank(context, candidates).answerable,
            top(choice.probabilities, count).tolist(),
        )


class TakeResponder:
    def __init__(self, decoder: Decoder) -> None:
        self._decoder = decoder

    def respond(
        self, messages: Sequence[Message], sources: Sequence[Source], ranking: Ranking
    ) -> str:
        knowledge = tuple(source.quote or source.title for source in sources)
        [reply] = self._decoder.generate([Prompt(knowledge, tuple(m.text for m in messages))])
        return reply or QuoteResponder().respond(messages, sources, ranking)
