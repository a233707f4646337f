"""An index as one SQLite file. docs/documents.md describes the format."""

import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

import numpy as np

from segue.errors import InputError, SegueError
from segue.index import vectors
from segue.index.encoder import NAME, Encoder
from segue.index.search import Index, check, embedded_texts
from segue.index.vectors import STORED_AS, VectorTable
from segue.types import Passage

FORMAT = 1
APPLICATION_ID = b"SEGU"  # in the file's header, at bytes 68 to 71
LOCK_WAIT_SECONDS = 60

# Embedded and stored, so that an encoder is known by what it computes rather than by its folder.
PROBE = "Which encoder wrote this index?"

SCHEMA = (
    f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}",
    f"PRAGMA user_version = {FORMAT}",
    "CREATE TABLE encoder (name TEXT NOT NULL, probe BLOB NOT NULL)",
    """CREATE TABLE passages (
        position INTEGER PRIMARY KEY, id TEXT NOT NULL, text TEXT NOT NULL, title TEXT NOT NULL,
        topic TEXT NOT NULL, file TEXT, page INTEGER, row INTEGER
    )""",
    vectors.SCHEMA,
)


def is_index(path: Path) -> bool:
    if not path.is_file():
        return False
    with path.open("rb") as file:
        header = file.read(72)
    return header.startswith(b"SQLite format 3\0") and header[68:] == APPLICATION_ID


class SQLiteStore:
    def __init__(self, path: Path) -> None:
        self._path = path

    def write(self, passages: Sequence[Passage], encoder: Encoder) -> int:
        check(passages)
        texts = embedded_texts(passages)
        self._path.parent.mkdir(parents=True, exist_ok=True)
        with self._transaction("IMMEDIATE") as db:
            if not db.execute("SELECT 1 FROM sqlite_master").fetchone():
                for statement in SCHEMA:
                    db.execute(statement)
                probe = encoder.embed_one(PROBE).astype(STORED_AS).tobytes()
                db.execute("INSERT INTO encoder VALUES (?, ?)", (NAME, probe))
            self._check(db, encoder)
            table = VectorTable(db, encoder)
            embedded = table.add(texts)
            table.keep_only(texts)
            db.execute("DELETE FROM passages")
            db.executemany(
                "INSERT INTO passages VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
                (
                    (position, p.id, p.text, p.title, json.dumps(p.topic), p.file, p.page, p.row)
                    for position, p in enumerate(passages)
                ),
            )
        return embedded

    def load(self, encoder: Encoder) -> Index:
        with self._transaction("DEFERRED") as db:
            self._check(db, encoder)
            rows = db.execute(
                "SELECT id, text, title, topic, file, page, row FROM passages ORDER BY position"
            )
            passages = [
                Passage(id_, text, title, json.loads(topic), file=file, page=page, row=row)
                for id_, text, title, topic, file, page, row in rows
            ]
            return Index(passages, VectorTable(db, encoder).embed)

    def _check(self, db: sqlite3.Connection, encoder: Encoder) -> None:
        if db.execute("PRAGMA application_id").fetchone()[0] != int.from_bytes(APPLICATION_ID):
            raise self._not_an_index()
        if (version := db.execute("PRAGMA user_version").fetchone()[0]) > FORMAT:
            raise InputError(
                f"{self._path} has index format {version} and this segue reads up to {FORMAT}: "
                f"upgrade segue."
            )
        name, probe = db.execute("SELECT name, probe FROM encoder").fetchone()
        if np.frombuffer(probe, STORED_AS) @ encoder.embed_one(PROBE) < 0.98:
            raise InputError(
                f"{self._path} was built with another encoder than this copy of {name}: "
                f"name that one with --encoder, or build a new index."
            )

    @contextmanager
    def _transaction(self, mode: str) -> Iterator[sqlite3.Connection]:
        # SQLite would take a one-byte file for an empty database, and write over it.
        if self._path.is_dir() or (self._path.exists() and self._path.stat().st_size == 1):
            raise self._not_an_index()
        try:
            connection = sqlite3.connect(self._path, LOCK_WAIT_SECONDS, isolation_level=None)
            with closing(connection) as db, db:
                db.execute(f"BEGIN {mode}")
                yield db
        except sqlite3.Error as error:
            if getattr(error, "sqlite_errorname", "") == "SQLITE_NOTADB":
                raise self._not_an_index() from None
            raise SegueError(f"Could not use the index {self._path}: {error}.") from error

    def _not_an_index(self) -> InputError:
        return InputError(f"{self._path} is not a segue index, and was left as it is.")
