"""Vectors kept in SQLite under a digest of their text, so that no text is embedded twice."""

import hashlib
import os
import sqlite3
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import platformdirs
from numpy.typing import DTypeLike

from segue.errors import SegueError
from segue.index.encoder import DIMENSIONS, Encoder, Floats
from segue.language.analysis import Analyzer
from segue.types import Passage

STORED_AS = np.dtype("<f4")
BATCHES_IN_A_COMMIT = 32

# Yields the places of some of the texts, and their vectors.
EmbedInBatches = Callable[[Sequence[str]], Iterator[tuple[list[int], Floats]]]


class VectorCache:
    """The vectors of one model. A path of "" is a file that goes when the cache is closed."""

    def __init__(self, path: Path | str, stored_as: DTypeLike = STORED_AS) -> None:
        self._stored_as = stored_as
        self.db = sqlite3.connect(path, timeout=60)
        try:
            self.db.execute(
                "CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL)"
            )
        except sqlite3.Error:
            self.close()
            raise

    def add(self, texts: Iterable[str], embed: EmbedInBatches) -> int:
        """Embeds and stores the texts that it lacks, and returns their number."""
        missing = [text for text in dict.fromkeys(texts) if self.get(text) is None]
        # A run that is killed loses little, and no lock is held while the model works.
        batches = embed(missing)
        while some := list(islice(batches, BATCHES_IN_A_COMMIT)):
            with self.db:
                for places, vectors in some:
                    digests = (digest(missing[place]) for place in places)
                    stored = map(np.ndarray.tobytes, vectors.astype(self._stored_as))
                    pairs = zip(digests, stored, strict=True)
                    self.db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", pairs)
        return len(missing)

    def get(self, text: str) -> Floats | None:
        query = "SELECT vector FROM vectors WHERE digest = ?"
        found = self.db.execute(query, (digest(text),)).fetchone()
        return np.frombuffer(found[0], self._stored_as).astype(np.float32) if found else None

    def close(self) -> None:
        self.db.close()


class CachedEncoder(Encoder):
    """Remembers vectors in $SEGUE_CACHE, for training and evaluation, which see texts again."""

    def __init__(self, encoder: Encoder) -> None:
        self.name, self._path = encoder.name, cache_file(encoder.name)
        self._encoder = encoder
        self._seen: dict[str, Floats | None] = {}

    def embed(self, texts: Sequence[str]) -> Floats:
        if unseen := [text for text in texts if text not in self._seen]:
            with using_cache(self._path), closing(VectorCache(self._path)) as cache:
                cache.add(unseen, self._encoder.embed_in_batches)
                self._seen.update((text, cache.get(text)) for text in unseen)
        return np.array([self._seen[text] for text in texts], np.float32).reshape(-1, DIMENSIONS)

    def embed_in_batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Floats]]:
        yield list(range(len(texts))), self.embed(texts)

    def embed_one(self, text: str) -> Floats:
        vector: Floats = self.embed([text])[0]
        return vector

    def knows(self, word: str) -> bool:
        return self._encoder.knows(word)

    def analyzer_for(self, passages: Sequence[Passage]) -> Analyzer:
        return self._encoder.analyzer_for(passages)


def cache_folder() -> Path:
    folder = Path(os.environ.get("SEGUE_CACHE") or platformdirs.user_cache_dir("segue"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder


def cache_file(name: str) -> Path:
    return cache_folder() / f"{name}.sqlite"


@contextmanager
def using_cache(path: Path | str) -> Iterator[None]:
    try:
        yield
    except sqlite3.Error as error:
        raise SegueError(
            f"The cache {path} cannot be used ({error}): delete it, or set SEGUE_CACHE."
        ) from error


def digest(text: str) -> bytes:
    return hashlib.blake2b(text.encode(errors="replace"), digest_size=16).digest()
