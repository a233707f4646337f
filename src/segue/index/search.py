"""The index in memory, and everything that one text scores against it."""

from collections import Counter
from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from segue.errors import InputError
from segue.index import lexical
from segue.index.encoder import Embed, Floats
from segue.index.lexical import Postings
from segue.index.outline import DEPTH, Outline, Rows
from segue.types import Passage

LEXICAL_WEIGHT = 0.3  # of BM25, relative to its best, beside the cosine


@dataclass(frozen=True, slots=True)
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
    terms_held: Floats  # the share of this text's terms that the passage holds
    phrases_held: Floats
    phrase_position: Floats
    title_held: Floats  # the share of the passage's title that this text holds
    held_by_title: Floats

    # (nodes of the outline,)
    name_held: Floats
    name_letters_held: Floats
    subject_best: Floats  # the hybrid score of the subject's best passage
    subject_mean: Floats  # the mean cosine of its passages

    @property
    def likeliest_source(self) -> int:
        """The row that this text most likely rested on, if it is a reply."""
        return int((self.hybrid + self.phrases_held).argmax())


class Index:
    def __init__(self, passages: Sequence[Passage], embed: Embed) -> None:
        check(passages)
        self.passages = list(passages)
        self.outline = Outline(passages)

        texts = [indexed_text(passage) for passage in passages]
        self.vectors = embed(texts)
        self.is_only_heading = np.array([p.text.split() == p.title.split() for p in passages])
        self.is_titled_by_question = np.array([p.title.rstrip().endswith("?") for p in passages])
        self.titles = Labels([passage.title for passage in passages], embed)
        self.names = Labels(self.outline.names, embed)

        terms = [lexical.terms(lexical.words(text)) for text in texts]
        self.terms = Postings(terms)
        self._phrases = Postings(map(lexical.phrases, terms))
        self._title_terms = Postings(lexical.terms(lexical.words(p.title)) for p in passages)
        names = [lexical.words(name) for name in self.outline.names]
        self._name_terms = Postings(map(lexical.terms, names))
        self._name_letters = Postings(map(lexical.trigrams, names))

    def __len__(self) -> int:
        return len(self.passages)

    def match(self, text: str, vector: Floats) -> Match:
        words = lexical.words(text)
        terms = lexical.terms(words)
        in_text, in_title = self.terms.find(terms), self._title_terms.find(terms)
        in_phrases = self._phrases.find(lexical.phrases(terms))
        dense, bm25 = self.vectors @ vector, in_text.bm25()
        hybrid = dense + LEXICAL_WEIGHT * bm25 / (bm25.max() + 1)
        return Match(
            vector=vector,
            words=words,
            terms=terms,
            unseen_share=in_text.unseen_share,
            best=int(hybrid.argmax()),
            dense=dense,
            bm25=bm25,
            hybrid=hybrid,
            terms_held=in_text.share_of_query(),
            phrases_held=in_phrases.share_of_query(),
            phrase_position=in_phrases.position(),
            title_held=in_title.share_of_text(),
            held_by_title=in_title.share_of_query(),
            name_held=self._name_terms.find(terms).share_of_text(),
            name_letters_held=self._name_letters.find(lexical.trigrams(words)).share_of_text(),
            subject_best=self.outline.best(hybrid),
            subject_mean=self.outline.mean(dense),
        )


class Labels:
    """The vectors of short texts that often repeat. An empty text has the zero vector."""

    def __init__(self, texts: Sequence[str], embed: Embed) -> None:
        distinct = {"": 0}
        self._ids = np.array([distinct.setdefault(text, len(distinct)) for text in texts])
        self._vectors = np.pad(embed(list(distinct)[1:]), [(1, 0), (0, 0)])

    def ids(self, rows: Rows) -> Rows:
        """Equal for equal texts, and 0 for an empty one."""
        ids: Rows = self._ids[rows]
        return ids

    def vectors(self, rows: Rows) -> Floats:
        vectors: Floats = self._vectors[self._ids[rows]]
        return vectors


def indexed_text(passage: Passage) -> str:
    return "\n".join(filter(None, [*passage.topic[-DEPTH:], passage.title, passage.text]))


def embedded_texts(passages: Sequence[Passage]) -> list[str]:
    """Every text whose vector an index of these passages asks for."""
    texts = [*map(indexed_text, passages), *(p.title for p in passages), *Outline(passages).names]
    return list(dict.fromkeys(filter(None, texts)))


def top(scores: np.ndarray, count: int) -> Rows:
    """The positions of the highest scores, best first. Of equal scores the earlier wins."""
    count = min(count, len(scores))
    contenders = np.flatnonzero(scores >= np.partition(scores, -count)[-count])
    return contenders[np.argsort(-scores[contenders], kind="stable")[:count]]


def check(passages: Sequence[Passage]) -> None:
    if not passages:
        raise InputError("There are no passages to answer from.")
    for passage in passages:
        if not isinstance(passage, Passage):
            raise InputError(f"Passages must be Passage objects, not {type(passage).__name__}.")
        if not (passage.text.strip() or passage.title.strip()):
            raise InputError(f"Passage {passage.id!r} has no text.")
    [(passage_id, count)] = Counter(passage.id for passage in passages).most_common(1)
    if count > 1:
        raise InputError(f"Passage ids must be unique, but {count} passages are {passage_id!r}.")
