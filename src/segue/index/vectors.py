"""Vectors kept in SQLite under a digest of their text, so that no text is embedded twice."""

import hashlib
import os
import sqlite3
from collections.abc import Iterable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np
import platformdirs

from segue.errors import SegueError
from segue.index.encoder import DIMENSIONS, NAME, Encoder, Floats

SCHEMA = "CREATE TABLE IF NOT EXISTS vectors (digest BLOB PRIMARY KEY, vector BLOB NOT NULL)"
STORED_AS = np.dtype("<f4")


class VectorTable:
    def __init__(self, db: sqlite3.Connection, encoder: Encoder) -> None:
        self._db = db
        self._encoder = encoder

    def add(self, texts: Iterable[str]) -> int:
        """Embeds and stores the texts that the table lacks, and counts them."""
        missing = [text for text in dict.fromkeys(texts) if self._stored(text) is None]
        vectors = self._encoder.embed(missing).astype(STORED_AS, copy=False)
        self._db.executemany(
            "INSERT OR IGNORE INTO vectors VALUES (?, ?)",
            zip(map(digest, missing), map(np.ndarray.tobytes, vectors), strict=True),
        )
        return len(missing)

    def embed(self, texts: Sequence[str]) -> Floats:
        """The stored vector of each text, or the encoder's where none is stored."""
        vectors = np.empty((len(texts), DIMENSIONS), np.float32)
        for row, text in enumerate(texts):
            stored = self._stored(text)
            vectors[row] = (
                np.frombuffer(stored, STORED_AS) if stored else self._encoder.embed_one(text)
            )
        return vectors

    def keep_only(self, texts: Iterable[str]) -> None:
        wanted = set(map(digest, texts))
        stale = [
            row for row in self._db.execute("SELECT digest FROM vectors") if row[0] not in wanted
        ]
        self._db.executemany("DELETE FROM vectors WHERE digest = ?", stale)

    def _stored(self, text: str) -> bytes | None:
        query = "SELECT vector FROM vectors WHERE digest = ?"
        row = self._db.execute(query, (digest(text),)).fetchone()
        return row[0] if row else None


class CachedEncoder(Encoder):
    """Remembers vectors in $SEGUE_CACHE, for training and evaluation, which see texts again."""

    def __init__(self, encoder: Encoder) -> None:
        self._path = cache_file(NAME)
        self._encoder = encoder
        self._seen: dict[str, Floats] = {}

    def embed(self, texts: Sequence[str]) -> Floats:
        if unseen := [text for text in texts if text not in self._seen]:
            with (
                using_cache(self._path),
                closing(sqlite3.connect(self._path, timeout=60)) as db,
                db,
            ):
                db.execute(SCHEMA)
                table = VectorTable(db, self._encoder)
                table.add(unseen)
                self._seen.update(zip(unseen, table.embed(unseen), strict=True))
        return np.array([self._seen[text] for text in texts], np.float32).reshape(-1, DIMENSIONS)

    def embed_one(self, text: str) -> Floats:
        vector: Floats = self.embed([text])[0]
        return vector


def cache_file(name: str) -> Path:
    folder = Path(os.environ.get("SEGUE_CACHE") or platformdirs.user_cache_dir("segue"))
    folder.mkdir(parents=True, exist_ok=True)
    return folder / f"{name}.sqlite"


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
