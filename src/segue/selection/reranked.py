"""The default selector: `fast`, and then a cross-encoder over its best few."""

from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache
from pathlib import Path
from typing import Any, Self

import numpy as np
from tokenizers import Tokenizer

from segue.index.encoder import Floats
from segue.index.outline import Rows
from segue.index.runtime import start_session
from segue.index.search import top
from segue.selection.context import Context
from segue.selection.fast import FastSelector
from segue.selection.folder import damaged, read_config
from segue.selection.network import sigmoid, softmax
from segue.selection.pairs import Pair, PairReader, sentences_of
from segue.selection.selector import Ranking
from segue.selection.swaps import swapped_in

FORMAT = 1  # covers what the reranker reads and how it is mixed in, as well as the files
RERANKER, TOKENIZER, FIRST_STAGE = "reranker.onnx", "tokenizer.json", "fast"

SHORTLIST = 8
LEAST_CHANCE = 0.01  # of the first stage's best: a candidate below it is not worth reading
# Of the reranker's logit and the first stage's, as chosen on held-out training dialogues.
SCORE_WEIGHT, PRIOR_WEIGHT = 0.5, 0.6
ANSWERABLE_WEIGHTS = 0.5, 0.4
SWAP_BONUS = 3  # logits
HOPEFUL_SCORE = 4  # a candidate that would lose even with this from the reranker is not read
SUREST = 1e-4  # how near to 0 or 1 the first stage is believed
CACHED_PAIRS = 512


class RerankedSelector:
    def __init__(self, first_stage: FastSelector, session: Any, tokenizer: Tokenizer) -> None:
        self._first_stage, self._session = first_stage, session
        self._reader = PairReader(tokenizer)
        self._logits = lru_cache(CACHED_PAIRS)(self._run)  # `select` and `reply` often see one turn

    def rank(self, context: Context, candidates: Rows) -> Ranking:
        first = self._first_stage.rank(context, candidates)
        places = top(first.probabilities, SHORTLIST)
        places = places[first.probabilities[places] >= LEAST_CHANCE * first.probabilities.max()]
        passages = [context.index.passages[row] for row in candidates[places]]
        pairs, priors = self._reader.read(context.messages, passages), first.probabilities[places]
        head_starts = PRIOR_WEIGHT * np.log(priors)
        head_starts += SWAP_BONUS * np.array(swapped_in(context, passages))

        logits = self._read_contenders(pairs, head_starts)
        scores = np.array([each[0] for each in logits])
        # The unread take the lowest score, so that a look-alike stays close enough to ask about.
        unread = np.full(len(pairs) - len(scores), min(scores.min(), HOPEFUL_SCORE))
        chances = softmax(SCORE_WEIGHT * np.concatenate([scores, unread]) + head_starts)
        probabilities = first.probabilities.copy()
        probabilities[places] = chances * priors.sum()
        best = int(chances.argmax())
        return replace(
            first,
            probabilities=probabilities,
            answerable=_answerable(scores, first.answerable),
            focus=_focus(passages[best].text, pairs[best].sentences, logits[best]),
        )

    @classmethod
    def load(cls, folder: Path) -> Self:
        read_config(folder, "default", FORMAT)
        first_stage = FastSelector.load(folder / FIRST_STAGE)
        try:
            session = start_session(folder / RERANKER, may_use_gpu=False)  # int8 is for a CPU
            return cls(first_stage, session, Tokenizer.from_file(str(folder / TOKENIZER)))
        except Exception as error:  # neither library has a narrower base class
            raise damaged(folder) from error

    def _read_contenders(self, pairs: Sequence[Pair], head_starts: Floats) -> list[Floats]:
        """The logits of the first pairs, as far as any of the rest might yet win."""
        logits, lead = [], -np.inf
        for place, pair in enumerate(pairs):
            if SCORE_WEIGHT * HOPEFUL_SCORE + head_starts[place:].max() < lead:
                break
            logits.append(self._logits(tuple(pair.ids), tuple(pair.types)))
            lead = max(lead, SCORE_WEIGHT * logits[-1][0] + head_starts[place])
        return logits

    def _run(self, ids: tuple[int, ...], types: tuple[int, ...]) -> Floats:
        """Alone, because int8 scales are set by the whole batch, and would make scores vary."""
        inputs = {"ids": np.array([ids]), "types": np.array([types])}
        logits: Floats = self._session.run(None, inputs)[0][0]
        return logits


def _answerable(scores: Floats, prior: float) -> float:
    if not prior:
        return 0.0
    prior = min(max(prior, SUREST), 1 - SUREST)
    logits = np.logaddexp.reduce(scores), np.log(prior / (1 - prior))
    return sigmoid(np.dot(ANSWERABLE_WEIGHTS, logits))


def _focus(text: str, sentences: Sequence[range], logits: Floats) -> Floats:
    """0, which says nothing, past the last sentence that the reranker had room for."""
    focus, start = np.zeros(len(text), np.float32), 0
    for sentence, tokens in zip(sentences_of(text), sentences, strict=False):
        if tokens:
            focus[start : start + len(sentence)] = logits[tokens.start : tokens.stop].mean()
        start += len(sentence)
    return focus
