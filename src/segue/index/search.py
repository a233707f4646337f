"""The index in memory, and everything that one text scores against it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np
from numpy.typing import NDArray

from segue.batching import chunks
from segue.documents.links import is_only_links, without_addresses
from segue.errors import InputError, NoPassagesError
from segue.index import lexical
from segue.index.encoder import Embed, Encoder, Floats
from segue.index.lexical import Postings
from segue.index.outline import DEPTH, Outline, Rows, outline_of
from segue.language.analysis import ENGLISH, STEMMER_VERSION, Analyzer
from segue.language.text import is_question, words
from segue.progress import progress
from segue.types import Passage

TABLES_VERSION = f"3, stems of {STEMMER_VERSION}"
LEXICAL_WEIGHT = 0.3  # of BM25, relative to its best, beside the cosine
LEADERS = 100
GROUPS_PER_PLACE = 16
PEAKED = (
    "dense",
    "bm25",
    "hybrid",
    "query_coverage",
    "phrase_coverage",
    "name_coverage",
    "name_letter_coverage",
)


@dataclass(frozen=True)
class Match:
    """One text against the whole index."""

    vector: Floats
    words: list[str]
    terms: list[str]
    unseen_share: float  # of its terms, by IDF, that no passage holds
    best: int  # the row with the highest hybrid score

    # (passages,)
    dense: Floats
    bm25: Floats
    hybrid: Floats
    query_coverage: Floats  # the share of this text's terms that the passage holds
    phrase_coverage: Floats
    phrase_position: Floats
    title_held: Floats  # the share of the passage's title that this text holds
    held_by_title: Floats

    # (nodes of the outline,)
    name_coverage: Floats
    name_letter_coverage: Floats
    subject_best: Floats  # the hybrid score of the subject's best passage
    subject_mean: Floats  # the mean cosine of its passages

    # These pass over the whole index, so they are kept for the turns that look back at this text.
    @cached_property
    def likeliest_source(self) -> int:
        """The row that this text most likely rested on, if it is a reply."""
        return int((self.hybrid + self.phrase_coverage).argmax())

    @cached_property
    def leaders(self) -> Rows:
        """The rows with the highest hybrid scores."""
        return top(self.hybrid, LEADERS)

    @cached_property
    def peaks(self) -> dict[str, float]:
        return {name: float(getattr(self, name).max()) for name in PEAKED}

    @cached_property
    def mean_dense(self) -> float:
        return float(self.dense.mean())


@dataclass(frozen=True, slots=True)
class Tables:
    """All that is worked out from a corpus's text. A change to it needs a new TABLES_VERSION."""

    outline: Outline
    terms: Postings
    phrases: Postings
    title_terms: Postings
    name_terms: Postings
    name_letters: Postings
    is_only_heading: NDArray[np.bool_]
    is_titled_by_question: NDArray[np.bool_]
    # Titles and names often repeat. Equal ones share a label, and label 0 is the empty text.
    title_labels: Rows
    name_labels: Rows


class Index:
    def __init__(
        self, passages: Sequence[Passage], tables: Tables, vectors: Floats, analyzer: Analyzer
    ) -> None:
        """`vectors` are those of the passages, and then those of the labels."""
        self.passages, self.tables, self.outline = passages, tables, tables.outline
        self.analyzer = analyzer
        self.vectors, self.label_vectors = np.split(vectors, [len(passages)])
        self.titles = Labels(tables.title_labels, self.label_vectors)
        self.names = Labels(tables.name_labels, self.label_vectors)

    @classmethod
    def of(cls, passages: Sequence[Passage], embed: Embed, analyzer: Analyzer = ENGLISH) -> Self:
        tables, texts = tabulate(passages, analyzer)
        vectors = embed(texts)
        vectors[len(passages)] = 0  # the empty label
        return cls(list(passages), tables, vectors, analyzer)

    @classmethod
    def encoded(cls, passages: Sequence[Passage], encoder: Encoder) -> Self:
        check(passages)
        return cls.of(passages, encoder.embed, encoder.analyzer_for(passages))

    def __len__(self) -> int:
        return len(self.passages)

    def match(self, text: str, vector: Floats) -> Match:
        said, tables = words(text), self.tables
        terms = self.analyzer.stems(said)
        in_text, in_title = tables.terms.find(terms), tables.title_terms.find(terms)
        in_phrases = tables.phrases.find(lexical.phrases(terms))
        dense, bm25 = self.vectors @ vector, in_text.bm25()
        hybrid = dense + LEXICAL_WEIGHT * bm25 / (bm25.max() + 1)
        return Match(
            vector=vector,
            words=said,
            terms=terms,
            unseen_share=in_text.unseen_share,
            best=int(hybrid.argmax()),
            dense=dense,
            bm25=bm25,
            hybrid=hybrid,
            query_coverage=in_text.share_of_query(),
            phrase_coverage=in_phrases.share_of_query(),
            phrase_position=in_phrases.position(),
            title_held=in_title.share_of_text(),
            held_by_title=in_title.share_of_query(),
            name_coverage=tables.name_terms.find(terms).share_of_text(),
            name_letter_coverage=tables.name_letters.find(lexical.trigrams(said)).share_of_text(),
            subject_best=self.outline.best(hybrid),
            subject_mean=self.outline.mean(dense),
        )


class Labels:
    def __init__(self, labels: Rows, vectors: Floats) -> None:
        self._labels, self._vectors = labels, vectors

    def ids(self, rows: Rows) -> Rows:
        """Equal for equal texts, and 0 for an empty one."""
        ids: Rows = self._labels[rows]
        return ids

    def vectors(self, rows: Rows) -> Floats:
        vectors: Floats = self._vectors[self._labels[rows]]
        return vectors


def tabulate(passages: Sequence[Passage], analyzer: Analyzer) -> tuple[Tables, list[str]]:
    """With the texts whose vectors an index needs."""
    check(passages)
    outline, names = outline_of(passages)
    texts, titles = list(map(indexed_text, passages)), [passage.title for passage in passages]
    labels = {"": 0}
    title_labels = np.array([labels.setdefault(title, len(labels)) for title in titles])
    name_labels = np.array([labels.setdefault(name, len(labels)) for name in names])
    with progress("Indexing", len(texts), "passages") as bar:
        terms: list[list[str]] = []
        for some in chunks(texts, 1000):
            terms += map(analyzer.terms, some)
            bar.update(len(some))
        tables = Tables(
            outline=outline,
            terms=Postings.of(terms),
            phrases=Postings.of(map(lexical.phrases, terms)),
            title_terms=Postings.of(map(analyzer.terms, titles)),
            name_terms=Postings.of(map(analyzer.terms, names)),
            name_letters=Postings.of(lexical.trigrams(words(name)) for name in names),
            is_only_heading=np.array([_says_nothing(passage) for passage in passages]),
            is_titled_by_question=np.array([is_question(title) for title in titles]),
            title_labels=title_labels,
            name_labels=name_labels,
        )
    return tables, [*texts, *labels]


def _says_nothing(passage: Passage) -> bool:
    """Whether its text only repeats its heading, or only links to other pages."""
    return passage.text.split() == passage.title.split() or is_only_links(passage.text)


def indexed_text(passage: Passage) -> str:
    text = without_addresses(passage.text)
    return "\n".join(filter(None, [*passage.topic[-DEPTH:], passage.title, text]))


def top(scores: np.ndarray, count: int) -> Rows:
    """The positions of the highest scores, best first. Of equal scores the earlier wins."""
    count = min(count, len(scores))
    # `count` groups each hold a score this high, and their maxima are quicker to partition.
    size = len(scores) // (GROUPS_PER_PLACE * count)
    peaks = scores[: len(scores) // size * size].reshape(size, -1).max(0) if size > 1 else scores
    contenders = np.flatnonzero(scores >= np.partition(peaks, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def check(passages: Sequence[Passage]) -> None:
    if not passages:
        raise NoPassagesError
    for passage in passages:
        if not isinstance(passage, Passage):
            raise InputError(f"Passages must be Passage objects, not {type(passage).__name__}.")
        if not (passage.text.strip() or passage.title.strip()):
            raise InputError(f"Passage {passage.id!r} has no text.")
    [(passage_id, count)] = Counter(passage.id for passage in passages).most_common(1)
    if count > 1:
        raise InputError(f"Passage ids must be unique, but {count} passages are {passage_id!r}.")
