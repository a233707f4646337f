"""The seam between an index and the place where it is kept."""

import os
import shutil
import time
from hashlib import sha256
from pathlib import Path
from typing import Protocol

from segue.documents.collection import Collection
from segue.errors import InputError
from segue.extras import require
from segue.index.choice import ChooseEncoder
from segue.index.corpus import Corpus
from segue.index.encoder import Encoder
from segue.index.file import FORMAT, is_index
from segue.index.sqlite import SQLiteStore
from segue.index.stored import Read
from segue.index.vectors import cache_folder
from segue.inputs import is_web_address, path_of

DAYS_CACHED = 30


class Store(Protocol):
    def update(self, read: Read, choose: ChooseEncoder) -> tuple[Collection, int]:
        """Stores what `read` makes of what is stored: all or nothing, and one at a time.

        Returns that, and how many texts it had to embed. What is damaged counts as not stored.
        """
        ...

    def collection(self) -> Collection: ...

    def encoder_name(self) -> str:
        """That of the encoder which it must be searched with."""
        ...

    def open(self, encoder: Encoder) -> Corpus:
        """A corpus that follows every later update."""
        ...


def names_an_index(location: str) -> bool:
    if is_web_address(location):
        return False
    path = path_of(location)
    return "://" in location or (path.suffix == ".segue" and not path.is_dir()) or is_index(path)


def store_at(location: str | os.PathLike[str]) -> Store:
    if (url := os.fspath(location)).startswith(("postgresql://", "postgres://")):
        require("An index in PostgreSQL", "psycopg", extra="postgresql")
        from segue.index.postgresql.store import PostgreSQLStore

        return PostgreSQLStore(url)
    if "://" in url:  # not repeated in the message: it may hold a password
        raise InputError("An index is a file on this machine, or at a postgresql:// URL.")
    return SQLiteStore(path_of(location))


def cached_index(key: object) -> Path:
    """Where to keep an index that the user did not ask for. Those long unused are deleted."""
    folder = cache_folder() / "indexes"
    folder.mkdir(mode=0o700, exist_ok=True)  # they hold the text of the user's documents
    own = folder / sha256(ascii((FORMAT, key)).encode()).hexdigest()[:24]
    own.mkdir(exist_ok=True)
    os.utime(own)
    for other in folder.iterdir():
        if time.time() - other.stat().st_mtime > DAYS_CACHED * 86400:
            shutil.rmtree(other, ignore_errors=True)
    return own / "index.segue"
