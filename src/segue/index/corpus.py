"""What a conversation searches, wherever the passages are kept."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import cached_property, lru_cache
from typing import NamedTuple, Protocol, Self

import numpy as np

from segue.errors import NoPassagesError
from segue.index.encoder import Encoder, Floats
from segue.index.filters import EVERYTHING, Filter, permits
from segue.index.search import Index, Match
from segue.index.subset import MetadataIndex, subset_of
from segue.language.text import word_count
from segue.types import Passage

GIST_WORDS = 96
CACHED_MESSAGES = 4096
FEWEST_CACHED_MATCHES = 24  # two conversations' recent messages
CACHED_SCORES = 1_000_000  # (message, passage) pairs: about 40 MB
CACHED_FILTERS = 32
FILTERED_COPIES = 4  # the indexes of filters together hold at most this many times the passages


class Corpus(Protocol):
    def match(
        self, texts: Sequence[str], least: int = 0, where: Filter = EVERYTHING
    ) -> tuple[Index, list[Match]]:
        """Returns an index of all that these messages may lead to, and each one against it.

        The index holds only passages that `where` permits, and no word or neighbour of any other.
        It holds `least` of them or more, if the corpus does. With none, it is a `NoPassagesError`.
        """
        ...

    def sample(self, count: int, where: Filter = EVERYTHING) -> list[Passage]:
        """Returns up to `count` permitted passages from all over the corpus, in its order."""
        ...

    def around(
        self, file: str, passage_id: str | None, reach: int, where: Filter = EVERYTHING
    ) -> list[Passage]:
        """Returns a file's passage, or else its first, with up to `reach` more on either side.

        Only permitted passages count. If there is no such passage, the list is empty.
        """
        ...


class FilteredCorpus(NamedTuple):
    """The part of a corpus that a filter permits. A further filter can only narrow it."""

    corpus: Corpus
    where: Filter

    def match(
        self, texts: Sequence[str], least: int = 0, where: Filter = EVERYTHING
    ) -> tuple[Index, list[Match]]:
        return self.corpus.match(texts, least, self.where | where)

    def sample(self, count: int, where: Filter = EVERYTHING) -> list[Passage]:
        return self.corpus.sample(count, self.where | where)

    def around(
        self, file: str, passage_id: str | None, reach: int, where: Filter = EVERYTHING
    ) -> list[Passage]:
        return self.corpus.around(file, passage_id, reach, self.where | where)

    @property
    def whole_filter(self) -> Filter:
        """Its own conditions, and those of the filtered corpora that it is part of."""
        inner = self.corpus
        return self.where | (
            inner.whole_filter if isinstance(inner, FilteredCorpus) else EVERYTHING
        )


class _Scored:
    """An index that scores each message once, so that a turn costs only its new ones."""

    def __init__(self, index: Index, vector: Callable[[str], Floats], cached_scores: int) -> None:
        cached = min(max(cached_scores // len(index), FEWEST_CACHED_MATCHES), CACHED_MESSAGES)
        self.index = index
        self.match = lru_cache(cached)(lambda text: index.match(text, vector(text)))


class LoadedCorpus:
    """A whole index in memory, and an index of its own for each filter that was used lately."""

    def __init__(self, index: Index, encoder: Encoder, cached_scores: int = CACHED_SCORES) -> None:
        self._vector, self._cached_scores = message_vectors(encoder), cached_scores
        self._whole = _Scored(index, self._vector, cached_scores)
        self._parts: OrderedDict[Filter, _Scored] = OrderedDict()
        self._lock = threading.Lock()

    @classmethod
    def of(cls, passages: Sequence[Passage], encoder: Encoder) -> Self:
        return cls(Index.encoded(passages, encoder), encoder)

    def match(
        self, texts: Sequence[str], least: int = 0, where: Filter = EVERYTHING
    ) -> tuple[Index, list[Match]]:
        scored = self._part(where) if where else self._whole
        return scored.index, list(map(scored.match, texts))

    def sample(self, count: int, where: Filter = EVERYTHING) -> list[Passage]:
        passages, rows = self._whole.index.passages, self._metadata.permitted(where)
        spread = np.linspace(0, len(rows) - 1, min(count, len(rows))).round().astype(int)
        return [passages[row] for row in rows[spread].tolist()]

    def around(
        self, file: str, passage_id: str | None, reach: int, where: Filter = EVERYTHING
    ) -> list[Passage]:
        own = [p for p in self._files.get(file, ()) if permits(where, p.metadata)]
        at = next((at for at, p in enumerate(own) if passage_id in (None, p.id)), None)
        return [] if at is None else own[max(at - reach, 0) : at + reach + 1]

    def _part(self, where: Filter) -> _Scored:
        whole = self._whole.index
        if not (part := self._parts.get(where)):
            if not len(permitted := self._metadata.permitted(where)):
                raise NoPassagesError
            if len(permitted) == len(whole):
                return self._whole
            part = _Scored(subset_of(whole, permitted), self._vector, self._cached_scores // 8)
        with self._lock:
            self._parts[where] = part
            self._parts.move_to_end(where)
            while len(self._parts) > CACHED_FILTERS or (
                sum(len(part.index) for part in self._parts.values()) > FILTERED_COPIES * len(whole)
            ):
                self._parts.popitem(last=False)
        return part

    @cached_property
    def _metadata(self) -> MetadataIndex:
        return MetadataIndex(self._whole.index.passages)

    @cached_property
    def _files(self) -> dict[str | None, list[Passage]]:
        files: dict[str | None, list[Passage]] = {}
        for passage in self._whole.index.passages:
            files.setdefault(passage.file, []).append(passage)
        return files


def message_vectors(encoder: Encoder) -> Callable[[str], Floats]:
    embed = lru_cache(CACHED_MESSAGES)(encoder.embed_one)
    return lambda text: embed(gist(text))


def gist(text: str) -> str:
    """What the encoder reads: both ends of a long message, where its question usually is."""
    if (size := word_count(text)) <= GIST_WORDS:
        return text
    if size > len(words := text.split()):  # its script does not part words
        half = len(text) * GIST_WORDS // size // 2
        return f"{text[:half]} {text[-half:]}"
    return " ".join(words[: GIST_WORDS // 2] + words[-GIST_WORDS // 2 :])
