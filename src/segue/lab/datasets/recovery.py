"""Finds the passage that each reply of a plain transcript rested on.

It goes by words, not by the encoder or a selector, whose own mistakes would then pass for right.
"""

from collections.abc import Iterator, Sequence
from functools import cache, lru_cache

import numpy as np

from segue.index import lexical
from segue.index.encoder import Floats
from segue.index.lexical import Postings
from segue.index.search import indexed_text
from segue.lab.datasets.example import Utterance
from segue.language.analysis import ENGLISH
from segue.selection.network import softmax
from segue.types import Passage

# Logits, from a softmax regression on the training turns of DSTC9, MultiDoc2Dial, DoQA and written.
BM25, TERM_COVERAGE, PHRASE_COVERAGE = 3, 7, 5  # of the reply
NEARBY_TOPIC, NEARBY_BM25 = 8, 15  # of the messages around it, which tell like passages apart
NO_PASSAGE = 12.5
LEAST_PROBABILITY = 0.5
MIN_COVERAGE = 0.25  # of the reply's terms, by IDF: the talk around it is not evidence enough
REACH, DECAY = 8, 0.7  # in messages, before the reply and after it


class Recovery:
    def __init__(self, passages: Sequence[Passage]) -> None:
        self._passages = passages
        self._rows = {passage.id: row for row, passage in enumerate(passages)}
        self._terms = Postings.of(ENGLISH.terms(indexed_text(p)) for p in passages)
        self._phrases = Postings.of(lexical.phrases(ENGLISH.terms(p.text)) for p in passages)
        numbers: dict[object, int] = {}
        self._topics = np.array(
            [numbers.setdefault(p.topic or p.id, len(numbers)) for p in passages]
        )

    def sources(self, dialogue: Sequence[Utterance]) -> Iterator[Passage | None]:
        """Yields each utterance's passage: None for the user's, and where none stands out."""
        terms = cache(lambda at: ENGLISH.terms(dialogue[at].text))
        logits_of = lru_cache(2 * REACH + 1)(lambda at: self._context_logits(terms(at)))
        for at, said in enumerate(dialogue):
            if said.role == "user":
                yield None
                continue
            near = range(max(at - REACH, 0), min(at + REACH + 1, len(dialogue)))
            weights = {other: DECAY ** abs(other - at) for other in near if other != at}
            total = sum(weights.values())
            context = sum(weight / total * logits_of(other) for other, weight in weights.items())
            yield self._source(terms(at), context, said.pool)

    def _context_logits(self, terms: list[str]) -> Floats:
        """Returns what a message adds to each passage's logit for the replies near it."""
        scores = _relative(self._terms.find(terms).bm25())
        best_of_topic = np.zeros_like(scores)
        np.maximum.at(best_of_topic, self._topics, scores)
        logits: Floats = NEARBY_BM25 * scores + NEARBY_TOPIC * best_of_topic[self._topics]
        return logits

    def _source(
        self, terms: list[str], context: Floats | int, pool: Sequence[str]
    ) -> Passage | None:
        hits = self._terms.find(terms)
        coverage = hits.share_of_query()
        phrase_coverage = self._phrases.find(lexical.phrases(terms)).share_of_query()
        logits = (
            BM25 * _relative(hits.bm25())
            + TERM_COVERAGE * coverage
            + PHRASE_COVERAGE * phrase_coverage
        )
        rows = np.array([self._rows[id_] for id_ in pool]) if pool else np.arange(len(coverage))
        probabilities = softmax(np.append((logits + context)[rows], NO_PASSAGE))[:-1]
        best = int(rows[probabilities.argmax()])
        if probabilities.max() < LEAST_PROBABILITY or coverage[best] < MIN_COVERAGE:
            return None
        # One word in common, as "You're welcome" may have, is chance unless it is a number.
        shared = set(terms).intersection(ENGLISH.terms(indexed_text(self._passages[best])))
        return self._passages[best] if len(shared) > 1 or any(map(str.isdigit, shared)) else None


def _relative(bm25: Floats) -> Floats:
    """Returns BM25 scores scaled so that the best is near 1, unless it too is a weak match."""
    relative: Floats = bm25 / (bm25.max() + 2)
    return relative
