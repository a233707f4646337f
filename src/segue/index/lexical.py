"""Phrases and letter groups of a text, and inverted indexes that score them."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, replace
from hashlib import blake2b
from itertools import compress, count, pairwise
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segue.index.encoder import Floats

K1, B = 1.2, 0.75  # BM25's usual settings


def phrases(text_terms: Sequence[str]) -> list[str]:
    """Neighbouring terms, which tell a quote of a passage from talk of its subject."""
    return list(map(" ".join, pairwise(text_terms)))


def trigrams(text_words: Iterable[str]) -> list[str]:
    """Runs of three letters across words, which find a name that is misspelt or split."""
    letters = "".join(text_words)
    return [letters[start : start + 3] for start in range(len(letters) - 2)]


@dataclass(frozen=True, slots=True)
class Postings:
    """An inverted index: for each term, the texts that hold it. All arrays, so it can be stored."""

    # (terms,)
    keys: NDArray[np.uint64]  # their hashes, ascending
    idf: NDArray[np.float64]
    starts: NDArray[np.int64]  # of their postings, and then the end of the last
    # (postings,)
    rows: NDArray[np.int32]
    counts: NDArray[np.int32]  # of the term in the text
    saturation: Floats  # BM25's, of the term's count in the text
    lateness: Floats  # of its first place in the text, from 0 to 1
    # (texts,)
    lengths: NDArray[np.int64]
    total_idf: Floats

    @classmethod
    def of(cls, texts: Iterable[Sequence[str]]) -> Self:
        ids: defaultdict[str, int] = defaultdict(count().__next__)
        encoded, counted = array("i"), []
        for text in texts:
            encoded.extend(map(ids.__getitem__, text))
            counted.append(len(text))
        keys, key_of = np.unique(_hashes(ids), return_inverse=True)
        size, lengths = len(counted), np.array(counted, np.int64)
        term, row = key_of[np.array(encoded, np.intp)], np.repeat(np.arange(size), lengths)

        # One posting for each distinct (term, row), sorted by term.
        _, first, times = np.unique(term * size + row, return_index=True, return_counts=True)
        term, row = term[first], row[first]
        lateness = (first - (lengths.cumsum() - lengths)[row] + 0.5) / lengths[row]
        holding = np.bincount(term, minlength=len(keys))
        return cls._weighted(keys, holding, row, times, lateness, lengths)

    def subset(self, texts: NDArray[np.intp]) -> Self:
        """Returns the index of only these texts, in this order."""
        renumbered = np.full(len(self.lengths), -1, np.int32)
        renumbered[texts] = np.arange(len(texts))
        rows = renumbered[self.rows]
        kept = np.flatnonzero(rows >= 0)
        holding = np.diff(kept.searchsorted(self.starts))
        postings = rows[kept], self.counts[kept], self.lateness[kept]
        is_held = holding > 0
        return self._weighted(self.keys[is_held], holding[is_held], *postings, self.lengths[texts])

    @classmethod
    def _weighted(
        cls,
        keys: np.ndarray,
        holding: np.ndarray,
        rows: np.ndarray,
        counts: np.ndarray,
        lateness: np.ndarray,
        lengths: np.ndarray,
    ) -> Self:
        idf = _idf(holding, len(lengths))
        damping = K1 * (1 - B + B * lengths / max(lengths.mean(), 1e-9))
        return cls(
            keys,
            idf,
            np.concatenate([[0], holding.cumsum()]),
            rows.astype(np.int32),
            counts.astype(np.int32),
            (counts / (counts + damping[rows])).astype(np.float32),
            lateness.astype(np.float32),
            lengths,
            np.bincount(rows, idf.repeat(holding), len(lengths)).astype(np.float32) + 1e-6,
        )

    def reweighted(self, holding: Mapping[str, int], texts: int) -> Self:
        """With the IDF that these terms have among more texts, for scoring a query of them."""
        wanted = _hashes(holding)
        _, own, given = np.intersect1d(self.keys, wanted, return_indices=True)
        idf = self.idf.copy()
        idf[own] = _idf(np.array(list(holding.values()))[given], texts)
        return replace(self, idf=idf)

    def unseen(self, query: Iterable[str]) -> set[str]:
        """The terms that no text holds."""
        asked = list(query)
        wanted = _hashes(asked)
        is_unseen = self.keys.searchsorted(wanted, "right") == self.keys.searchsorted(wanted)
        return set(compress(asked, is_unseen))

    def find(self, query: Iterable[str]) -> "Hits":
        wanted = _hashes(dict.fromkeys(query))
        places = self.keys.searchsorted(wanted)
        known = places[self.keys.searchsorted(wanted, "right") > places]
        return Hits(self, known, unseen=len(wanted) - len(known))


class Hits:
    """What one query found. Each score has one value for each text."""

    def __init__(self, index: Postings, known: NDArray[np.intp], unseen: int) -> None:
        starts, ends = index.starts[known], index.starts[known + 1]
        counts = ends - starts
        self._index = index
        self._postings = np.arange(counts.sum()) + (ends - counts.cumsum()).repeat(counts)
        self._rows, self._idf = index.rows[self._postings], index.idf[known].repeat(counts)
        self._held = self._sum(self._idf)
        unseen_idf = unseen * float(_idf(np.array(0), len(index.total_idf)))
        self.query_idf = float(index.idf[known].sum()) + unseen_idf + 1e-6
        self.unseen_share = unseen_idf / self.query_idf

    def bm25(self) -> Floats:
        return self._sum(self._idf * self._index.saturation[self._postings])

    def share_of_query(self) -> Floats:
        """How much of the query each text holds, weighted by IDF."""
        return self._held / np.float32(self.query_idf)

    def share_of_text(self) -> Floats:
        """How much of each text the query holds, weighted by IDF."""
        return self._held / self._index.total_idf

    def position(self) -> Floats:
        """Where in each text the hits lie: from -0.5 at its start to 0.5 at its end."""
        offsets = self._sum(self._idf * (self._index.lateness[self._postings] - 0.5))
        return offsets / (self._held + np.float32(1e-6))

    def _sum(self, weights: np.ndarray) -> Floats:
        return np.bincount(self._rows, weights, len(self._index.total_idf)).astype(np.float32)


def _idf(holding: np.ndarray, texts: int) -> NDArray[np.float64]:
    idf: NDArray[np.float64] = np.log1p((texts - holding + 0.5) / (holding + 0.5))
    return idf


def _hashes(distinct_terms: Iterable[str]) -> NDArray[np.uint64]:
    digests = (blake2b(term.encode(), digest_size=8).digest() for term in distinct_terms)
    return np.frombuffer(b"".join(digests), "<u8")
