"""TARG over a data set's examples."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np
import torch

from segue.batching import chunks
from segue.index.encoder import Encoder, Floats
from segue.index.search import top
from segue.lab.datasets import Example, Turn
from segue.lab.metrics.pools import with_pools
from segue.lab.metrics.predictions import DEPTH, Prediction
from segue.lab.targ.generator import Prompt
from segue.lab.targ.inputs import Question, document_of, history_of
from segue.lab.targ.model import Targ
from segue.progress import progress
from segue.selection.selector import MIN_CONFIDENCE
from segue.types import Passage

CACHED_DOCUMENTS = 1024
REPLIES_AT_ONCE = {"cpu": 16, "cuda": 256}


class Reader:
    """Turns examples into what the model reads."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.passages = passages
        self.row_of = {passage.id: row for row, passage in enumerate(passages)}
        self._document = lru_cache(CACHED_DOCUMENTS)(
            lambda pool: document_of(passages, self.rows(pool))
        )

    def rows(self, pool: Sequence[str]) -> Sequence[int]:
        """Returns the pool's positions in the corpus, sorted. An empty pool means all of them."""
        return sorted({self.row_of[id_] for id_ in pool}) or range(len(self.passages))

    def question(self, example: Example) -> Question:
        used = [self.passage(turn.passage) if turn.passage else None for turn in example.turns]
        return Question(history_of(example.said, used), self._document(example.pool))

    def prompt(self, example: Example, span: Sequence[str]) -> Prompt:
        texts = (passage.text or passage.title for passage in map(self.passage, span))
        return Prompt(" ".join(texts), example.said)

    def passage(self, id_: str) -> Passage:
        return self.passages[self.row_of[id_]]


class TargPredictor:
    def __init__(self, targ: Targ, passages: Sequence[Passage]) -> None:
        self.targ, self.reader = targ, Reader(passages)

    def prepare(self, examples: Sequence[Example], encoder: Encoder) -> list[Example]:
        """Returns the examples, with pools if the model reads in context and so cannot rank all."""
        settings = self.targ.settings
        if not settings.in_context:
            return list(examples)
        return with_pools(examples, self.reader.passages, encoder, settings.candidates)

    def predict(self, examples: Sequence[Example]) -> list[Prediction]:
        made, choices = [], self.targ.choose(list(map(self.reader.question, examples)))
        for example, (span, shift, fused) in zip(examples, choices, strict=True):
            ranking = self._ids(example, top(span.probabilities, DEPTH).tolist())
            chosen = self._ids(example, span.places)
            made.append(Prediction(ranking, shift, None, span.answerable, chosen, fused))
        return made

    def reply(self, examples: Sequence[Example], made: Sequence[Prediction]) -> list[str]:
        prompts = [self.reader.prompt(e, p.span) for e, p in zip(examples, made, strict=True)]
        replies = [prompt.span for prompt in prompts]
        if generator := self.targ.generator:
            order = sorted(range(len(prompts)), key=lambda row: len(replies[row]))
            with progress("Writing replies", len(order), "replies") as bar:
                for rows in chunks(order, REPLIES_AT_ONCE[generator.backbone.device.type]):
                    fused = torch.from_numpy(np.array([made[row].fused for row in rows]))
                    written = generator.generate(fused, [prompts[row] for row in rows])
                    for row, reply in zip(rows, written, strict=True):
                        replies[row] = reply
                    bar.update(len(rows))
        return replies

    def with_own_choice(self, turn: Turn, made: Prediction) -> Turn:
        return turn._replace(passage=made.ranking[0] if made.answerable >= MIN_CONFIDENCE else None)

    @torch.no_grad()
    def attention(self, example: Example, most: int) -> tuple[list[str], dict[str, Floats]]:
        """The topics of the likeliest factoids, and each attention's (topics, utterances) weights.

        Factoids of one topic attend alike. Utterances are oldest first.
        """
        question = self.reader.question(example)
        [choice], factoids = self.targ.choose([question]), question.document.factoids
        places: dict[str, int] = {}
        for place in 1 + top(choice.span.probabilities, len(factoids) - 1):
            places.setdefault(factoids[place].topic or "", place)
        weights = self.targ([question]).attention[0, list(places.values())[:most]].flip(-1)
        by_attention = weights.transpose(0, 1).cpu().numpy()
        return [*places][:most], dict(zip(self.targ.settings.attentions, by_attention, strict=True))

    def _ids(self, example: Example, places: Sequence[int]) -> list[str]:
        rows = self.reader.rows(example.pool)
        return [self.reader.passages[rows[place]].id for place in places]
