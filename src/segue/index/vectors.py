"""Vectors kept in SQLite under a digest of their text, so that no text is embedded twice."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from itertools import islice
from pathlib import Path

import numpy as np
import platformdirs

from segue.errors import SegueError
from segue.index.encoder import DIMENSIONS, NAME, Encoder, Floats

SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL)"
STORED_AS = np.dtype("<f4")
BATCHES_IN_A_COMMIT = 32


class VectorTable:
    def __init__(self, db: sqlite3.Connection, encoder: Encoder) -> None:
        self._db, self._encoder = db, encoder
        db.execute(SCHEMA)

    def add(self, texts: Iterable[str]) -> int:
        """Embeds and stores the texts that the table lacks, and counts them."""
        missing = [text for text in dict.fromkeys(texts) if self.get(text) is None]
        # A run that is killed loses little, and no lock is held while the encoder works.
        batches = self._encoder.embed_in_batches(missing)
        while some := list(islice(batches, BATCHES_IN_A_COMMIT)):
            with self._db:
                for rows, vectors in some:
                    digests = (digest(missing[row]) for row in rows)
                    pairs = zip(digests, map(bytes, vectors.astype(STORED_AS)), strict=True)
                    self._db.executemany("INSERT OR IGNORE INTO vectors VALUES (?, ?)", pairs)
        return len(missing)

    def get(self, text: str) -> Floats | None:
        query = "SELECT vector FROM vectors WHERE digest = ?"
        row = self._db.execute(query, (digest(text),)).fetchone()
        return np.frombuffer(row[0], STORED_AS) if row else None


class CachedEncoder(Encoder):
    """Remembers vectors in $SEGUE_CACHE, for training and evaluation, which see texts again."""

    def __init__(self, encoder: Encoder) -> None:
        self._path = cache_file(NAME)
        self._encoder = encoder
        self._seen: dict[str, Floats | None] = {}

    def embed(self, texts: Sequence[str]) -> Floats:
        if unseen := [text for text in texts if text not in self._seen]:
            with using_cache(self._path), closing(sqlite3.connect(self._path, timeout=60)) as db:
                table = VectorTable(db, self._encoder)
                table.add(unseen)
                self._seen.update((text, table.get(text)) for text in unseen)
        return np.array([self._seen[text] for text in texts], np.float32).reshape(-1, DIMENSIONS)

    def embed_in_batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Floats]]:
        yield list(range(len(texts))), self.embed(texts)

    def embed_one(self, text: str) -> Floats:
        vector: Floats = self.embed([text])[0]
        return vector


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
