"""Words, phrases and letter groups of a text, and inverted indexes that score them."""

import re
import threading
import unicodedata
from collections.abc import Hashable, Iterable, Sequence
from itertools import pairwise

import numpy as np
import Stemmer

from segue.index.encoder import Floats

K1, B = 1.2, 0.75  # BM25's usual settings

_WORD = re.compile(r"[^\W_]+")
_ACCENT = re.compile(r"[\u0300-\u036f]")
_per_thread = threading.local()  # a stemmer must not be shared between threads

# fmt: off
STOP_WORDS = frozenset([
    "a", "about", "also", "am", "an", "and", "any", "are", "as", "at", "be", "been", "but", "by",
    "can", "could", "d", "did", "do", "does", "for", "from", "had", "has", "have", "he", "her",
    "him", "his", "how", "i", "if", "in", "is", "it", "its", "just", "know", "ll", "m", "me", "my",
    "no", "of", "ok", "okay", "on", "or", "our", "please", "re", "s", "she", "should", "so", "t",
    "tell", "thank", "thanks", "that", "the", "their", "them", "then", "there", "these", "they",
    "this", "those", "to", "ve", "was", "we", "were", "what", "when", "where", "which", "who",
    "why", "will", "with", "would", "yes", "you", "your",
])
# fmt: on


def words(text: str) -> list[str]:
    """Lower case and without accents, so that "Café" meets "cafe"."""
    return _WORD.findall(_ACCENT.sub("", unicodedata.normalize("NFKD", text).lower()))


def terms(text_words: Iterable[str]) -> list[str]:
    """The stems of the words that carry content."""
    if not hasattr(_per_thread, "stemmer"):
        _per_thread.stemmer = Stemmer.Stemmer("english")
    stems: list[str] = _per_thread.stemmer.stemWords([w for w in text_words if w not in STOP_WORDS])
    return stems


def phrases(text_terms: Sequence[str]) -> list[tuple[str, str]]:
    """Neighbouring terms, which tell a quote of a passage from talk of its subject."""
    return list(pairwise(text_terms))


def trigrams(text_words: Iterable[str]) -> list[str]:
    """Runs of three letters across words, which find a name that is misspelt or split."""
    letters = "".join(text_words)
    return [letters[start : start + 3] for start in range(len(letters) - 2)]


class Postings:
    """An inverted index: for each term, the texts that hold it."""

    def __init__(self, texts: Iterable[Sequence[Hashable]]) -> None:
        self._ids: dict[Hashable, int] = {}
        encoded = [[self._ids.setdefault(term, len(self._ids)) for term in text] for text in texts]
        self.size = len(encoded)
        self.lengths = np.array([len(text) for text in encoded], np.int64)
        term = np.fromiter((term for text in encoded for term in text), np.int64)
        row = np.repeat(np.arange(self.size), self.lengths)

        # One posting for each distinct (term, row), sorted by term.
        _, first, count = np.unique(term * self.size + row, return_index=True, return_counts=True)
        term, self._rows = term[first], row[first]
        texts_holding = np.bincount(term, minlength=len(self._ids))
        self._starts = np.concatenate([[0], texts_holding.cumsum()])
        self._idf = np.log1p((self.size - texts_holding + 0.5) / (texts_holding + 0.5))
        self._unseen_idf = float(np.log1p((self.size + 0.5) / 0.5))

        idf, length = self._idf[term], self.lengths[self._rows]
        relative_length = length / max(self.lengths.mean(), 1e-9)
        offset = first - (self.lengths.cumsum() - self.lengths)[self._rows]
        self._weights = {
            "idf": idf.astype(np.float32),
            "bm25": (idf * count / (count + K1 * (1 - B + B * relative_length))).astype(np.float32),
            "late": (idf * (offset + 0.5) / length).astype(np.float32),
        }
        self._row_idf = np.bincount(self._rows, idf, self.size).astype(np.float32) + 1e-6

    def find(self, query: Iterable[Hashable]) -> "Hits":
        distinct = dict.fromkeys(query)
        known = [self._ids[term] for term in distinct if term in self._ids]
        spans = [np.arange(self._starts[term], self._starts[term + 1]) for term in known]
        postings = np.concatenate(spans) if spans else np.empty(0, np.int64)
        unseen_idf = (len(distinct) - len(known)) * self._unseen_idf
        return Hits(self, postings, float(self._idf[known].sum()), unseen_idf)


class Hits:
    """What one query found. Each score has one value for each text."""

    def __init__(
        self, index: Postings, postings: np.ndarray, known_idf: float, unseen_idf: float
    ) -> None:
        self._index = index
        self._postings = postings
        self._rows = index._rows[postings]
        self.query_idf = known_idf + unseen_idf + 1e-6
        self.unseen_share = unseen_idf / self.query_idf

    def bm25(self) -> Floats:
        return self._sum("bm25")

    def share_of_query(self) -> Floats:
        """How much of the query each text holds, weighted by IDF."""
        return self._sum("idf") / np.float32(self.query_idf)

    def share_of_text(self) -> Floats:
        """How much of each text the query holds, weighted by IDF."""
        return self._sum("idf") / self._index._row_idf

    def position(self) -> Floats:
        """Where in each text the hits lie: from -0.5 at its start to 0.5 at its end."""
        idf = self._sum("idf")
        return (self._sum("late") - idf / 2) / (idf + np.float32(1e-6))

    def _sum(self, weight: str) -> Floats:
        weights = self._index._weights[weight][self._postings]
        return np.bincount(self._rows, weights, self._index.size).astype(np.float32)
