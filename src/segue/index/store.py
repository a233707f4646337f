"""The seam between an index and the place where it is kept."""

import os
from collections.abc import Sequence
from pathlib import Path
from typing import Protocol

from segue.errors import InputError, MissingPathError
from segue.index.encoder import Encoder
from segue.index.search import Index
from segue.index.sqlite import SQLiteStore, is_index
from segue.types import Passage


class Store(Protocol):
    def write(self, passages: Sequence[Passage], encoder: Encoder) -> int:
        """Replaces the stored passages, all or nothing. Returns how many texts were embedded."""
        ...

    def load(self, encoder: Encoder) -> Index: ...


def names_an_index(location: str) -> bool:
    path = Path(location).expanduser()
    return "://" in location or (path.suffix == ".segue" and not path.is_dir()) or is_index(path)


def open_store(location: str | os.PathLike[str], *, create: bool = False) -> Store:
    if "://" in os.fspath(location):  # not repeated in the message: it may hold a password
        raise InputError("segue reads files on this machine, not URLs.")
    path = Path(location).expanduser()
    if not create and not path.exists():
        raise MissingPathError(path)
    return SQLiteStore(path)
