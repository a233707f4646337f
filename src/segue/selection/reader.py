"""The reader: a cross-encoder that judges one passage at a time against the conversation."""

from collections.abc import Callable
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Protocol

import numpy as np
from tokenizers import Tokenizer

from segue.index.encoder import Floats
from segue.index.hub import Published, Weights
from segue.index.multilingual import GRANITE, OFFLINE
from segue.index.runtime import start_session
from segue.selection.context import Context
from segue.selection.folder import encoder_of
from segue.selection.pairs import Pair, PairWriter

READER, TOKENIZER = "reader.onnx", "tokenizer.json"
# The multilingual reader's table of words is frozen and large, so it comes from its publisher.
MMARCO = Published(
    "cross-encoder/mmarco-mMiniLMv2-L12-H384-v1", "1427fd652930e4ba29e8149678df786c240d8825"
)
WORDS = "roberta.embeddings.word_embeddings.weight"
CACHED_PAIRS = 512
UNREAD = -20.0  # the logit of a sentence that there was no room for


class Reading(NamedTuple):
    """What the reader makes of one passage. All are logits."""

    score: float  # that it answers, and not that no passage does
    parts: Floats  # that it answers the whole message, only its first part, or only its second
    ambiguity: float  # that it is one of several things that the message may mean
    sentences: Floats  # that each belongs to the answer


Read = Callable[[int], Reading]  # from a passage's row


class Reader(Protocol):
    def reading(self, context: Context) -> Read:
        """A function that reads any passage against this conversation."""
        ...


class OnnxReader:
    def __init__(self, folder: Path) -> None:
        self._session = start_session(folder / READER, may_use_gpu=False)  # int8 is for a CPU
        self._words, tokenizer = vocabulary_in(folder)
        self._writer = PairWriter(tokenizer)
        # `select` and `reply` often see the same turn.
        self._outputs = lru_cache(CACHED_PAIRS)(self._run)

    def reading(self, context: Context) -> Read:
        question = self._writer.question(context)

        def read(row: int) -> Reading:
            pair = self._writer.pair(question, context.index.passages[row])
            return reading_of(pair, *self._outputs(pair.tokens.tobytes()))

        return read

    def _run(self, tokens: bytes) -> list[Floats]:
        """One pair alone, because int8 scales are set by the whole batch, and would sway scores."""
        ids, roles, marks = np.frombuffer(tokens, np.int32).reshape(3, -1).astype(np.int64)
        words = {"words": self._words.rows(WORDS, ids)} if self._words else {"ids": ids}
        feed = {**words, "role_ids": roles, "mark_ids": marks}
        outputs: list[Floats] = self._session.run(None, feed)
        return outputs


def vocabulary_in(folder: Path) -> tuple[Weights | None, Tokenizer]:
    """The model's tokenizer, and its table of words unless its graph holds that."""
    if encoder_of(folder) == GRANITE.name:
        return published_vocabulary()
    return None, Tokenizer.from_file(str(folder / TOKENIZER))


def published_vocabulary() -> tuple[Weights, Tokenizer]:
    weights, tokenizer = (
        MMARCO.fetch(file, "the multilingual reader's vocabulary", OFFLINE)
        for file in ("model.safetensors", TOKENIZER)
    )
    return Weights(weights), Tokenizer.from_file(str(tokenizer))


def reading_of(pair: Pair, verdicts: Floats, answering: Floats) -> Reading:
    """The network's outputs by name."""
    sentences = sentence_logits(answering, pair.sentences)
    return Reading(float(verdicts[0]), verdicts[1:4], float(verdicts[4]), sentences)


def sentence_logits(of_tokens: Floats, bounds: np.ndarray) -> Floats:
    """The mean between each bound and the next."""
    sums, lengths = np.diff(of_tokens.cumsum()[bounds - 1]), np.diff(bounds)
    return np.where(lengths > 0, sums / lengths.clip(min=1), UNREAD).astype(np.float32)
