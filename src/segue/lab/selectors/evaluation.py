"""A selector over a data set's examples, called through `Assistant` as a user's program would."""

from collections.abc import Sequence
from functools import lru_cache

from segue.assistant import Assistant
from segue.index.corpus import LoadedCorpus
from segue.index.encoder import Encoder
from segue.lab.datasets import Example, Turn
from segue.lab.metrics.pools import embed_messages
from segue.lab.metrics.predictions import DEPTH, Prediction
from segue.loading import Model
from segue.types import Passage

CACHED_POOLS = 512


class AssistantPredictor:
    def __init__(self, model: Model, passages: Sequence[Passage], encoder: Encoder) -> None:
        self._passages = {passage.id: passage for passage in passages}

        @lru_cache(CACHED_POOLS)
        def assistant(pool: tuple[str, ...]) -> Assistant:
            corpus = [self._passages[id_] for id_ in pool] or passages
            return Assistant(LoadedCorpus.of(corpus, encoder), model._replace(encoder=encoder))

        self._assistant = assistant

    def prepare(self, examples: Sequence[Example], encoder: Encoder) -> list[Example]:
        embed_messages(examples, encoder)
        return list(examples)

    def predict(self, examples: Sequence[Example]) -> list[Prediction]:
        predictions = []
        for example in examples:
            assistant = self._assistant(example.pool)
            ranking = [source.id for source in assistant.select(example.messages, DEPTH)]
            reply = assistant.reply(example.messages)
            predictions.append(
                Prediction(ranking, reply.shift, answerable=reply.action in ("answer", "clarify"))
            )
        return predictions

    def reply(self, examples: Sequence[Example], made: Sequence[Prediction]) -> list[str]:
        return [self._quote(prediction.ranking[0]) for prediction in made]

    def with_own_choice(self, turn: Turn, made: Prediction) -> Turn:
        """Returns the chosen passage as the reply, since an assistant reads only the text."""
        return Turn(turn.role, self._quote(made.ranking[0]), made.ranking[0])

    def _quote(self, id_: str) -> str:
        return self._passages[id_].text or self._passages[id_].title
