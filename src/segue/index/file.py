"""What an index file holds, in each version of its format. docs/development.md describes it."""

import base64
import json
import mmap
import re
import sqlite3
import zlib
from collections.abc import Callable, Sequence
from contextlib import suppress
from itertools import islice
from pathlib import Path

import numpy as np

from segue.documents.collection import Collection, ReadOptions
from segue.errors import InputError
from segue.index import arrays, stored
from segue.index.encoder import DIMENSIONS, MINILM, Encoder, Floats
from segue.index.search import TABLES_VERSION, Index, Tables
from segue.index.stored import DamagedIndexError
from segue.index.vectors import digest
from segue.language.analysis import ENGLISH, Analyzer
from segue.types import Document, Passage

FORMAT = 3
APPLICATION_ID = b"SEGU"  # in the file's header, at bytes 68 to 71
FIRST_PAGE_BYTES = 4096  # it holds the header and the schema

# Each value that a user's text can reach is JSON, so that a new field needs no new format.
TABLES = {
    "tables_version": "(version TEXT NOT NULL)",
    "encoder": "(name TEXT NOT NULL, language TEXT NOT NULL, probe BLOB NOT NULL)",
    "collection": "(notes TEXT NOT NULL, options TEXT NOT NULL)",
    "documents": "(position INTEGER PRIMARY KEY, document TEXT NOT NULL)",
    "passages": "(position INTEGER PRIMARY KEY, passage TEXT NOT NULL)",
    "arrays": arrays.COLUMNS,
}

_SEALED_OPTIONS = re.compile(rb"segue options ([A-Za-z0-9+/=]+);")


class IndexFile:
    """An index file that has been checked against its checksum."""

    def __init__(self, db: sqlite3.Connection, path: Path) -> None:
        self._db, self._path = db, path
        [(self._format,)] = db.execute("PRAGMA user_version")
        stored.check_format(self._format, FORMAT, str(path))
        if not (self._is_sound_format_2() if self._format == 2 else self._is_sound()):
            raise DamagedIndexError(path)

    def made_with(self) -> tuple[str, bytes]:
        """Returns the encoder's name, and its probe."""
        [(probe,)] = self._db.execute("SELECT probe FROM encoder")
        return MINILM.name if self._format == 2 else encoder_name_in(self._db), probe

    def analyzer(self) -> Analyzer:
        if self._format == 2:
            return ENGLISH
        [(languages,)] = self._db.execute("SELECT language FROM encoder")
        return Analyzer.named(languages)

    def is_current(self) -> bool:
        """Returns whether its tables are those that this segue would make."""
        query = "SELECT version FROM tables_version"
        return self._format == FORMAT and list(self._db.execute(query)) == [(TABLES_VERSION,)]

    def collection(self) -> Collection:
        if self._format == 2:
            return Collection(self._documents_of_format_2())
        passages, documents = iter(self._passages()), {}
        for (text,) in self._db.execute("SELECT document FROM documents ORDER BY position"):
            fields = json.loads(text)
            own = list(islice(passages, fields["passages"]))
            documents[fields["name"]] = stored.document_from(fields, own)
        [(notes,)] = self._db.execute("SELECT notes FROM collection")
        return stored.collection_from(documents, notes)

    def index(self, encoder: Encoder) -> Index | None:
        """Returns None if it has no passages."""
        stored.check_encoder(*self.made_with(), encoder, str(self._path))
        if not (passages := self._passages()):
            return None
        if self.is_current():
            tables = arrays.read(self._db, "tables", Tables)
            return Index(passages, tables, arrays.read(self._db, "vectors"), self.analyzer())
        known = self.vectors()
        return Index.of(
            passages, lambda texts: stacked(texts, known, encoder.embed_one), self.analyzer()
        )

    def vectors(self) -> dict[bytes, Floats]:
        """Returns them by the digest of their text."""
        digests, vectors = (arrays.read(self._db, name) for name in ("digests", "vectors"))
        return dict(zip(map(bytes, digests), vectors, strict=True))

    def _passages(self) -> list[Passage]:
        if self._format == 2:
            query = "SELECT id, text, title, topic, file, page, row FROM passages ORDER BY position"
            return [
                Passage(id_, text, title, json.loads(topic), file=file, page=page, row=row)
                for id_, text, title, topic, file, page, row in self._db.execute(query)
            ]
        texts = self._db.execute("SELECT passage FROM passages ORDER BY position")
        return [stored.passage_from(json.loads(text)) for (text,) in texts]

    def _is_sound(self) -> bool:
        return list(self._db.execute("SELECT crc FROM checksum")) == [(checksum_of(self._db),)]

    def _documents_of_format_2(self) -> dict[str, Document]:
        passages = iter(self._passages())
        query = "SELECT name, fingerprint, passages, gaps FROM files ORDER BY position"
        return {
            name: Document(fingerprint, list(islice(passages, count)), json.loads(gaps))
            for name, fingerprint, count, gaps in self._db.execute(query)
        }

    def _is_sound_format_2(self) -> bool:
        """It has no checksum. But it has each text's digest, and its vectors have a length of 1."""
        vectors = self.vectors()
        texts = ((*p.topic[-4:], p.title, p.text) for p in self._passages())
        with np.errstate(all="ignore"):
            lengths = np.linalg.norm(list(vectors.values()), axis=1)
        return (
            list(self._db.execute("PRAGMA quick_check")) == [("ok",)]
            and all(digest("\n".join(filter(None, parts))) in vectors for parts in texts)
            and bool(((abs(lengths - 1) < 1e-3) | (lengths == 0)).all())
        )


def write_index(
    db: sqlite3.Connection,
    collection: Collection,
    tables: Tables | None,
    texts: Sequence[str],
    vectors: Floats,
    encoder: Encoder,
    analyzer: Analyzer,
) -> None:
    """Writes an index in place of all that the database held."""
    query = "SELECT type, name FROM sqlite_master WHERE type IN ('table', 'view')"
    for kind, name in list(db.execute(query)):
        db.execute(f'DROP {kind} "{name}"')
    db.execute(f"PRAGMA application_id = {int.from_bytes(APPLICATION_ID)}")
    db.execute(f"PRAGMA user_version = {FORMAT}")
    for name, columns in TABLES.items():
        db.execute(f"CREATE TABLE {name} {columns}")
    db.execute("CREATE TABLE checksum (crc INTEGER NOT NULL)")
    options = _sealed(collection.options or ReadOptions())
    db.execute(f"CREATE VIEW spare_options AS SELECT '{options}'")  # a copy on another page

    db.execute("INSERT INTO tables_version VALUES (?)", (TABLES_VERSION,))
    probe = stored.probe_of(encoder)
    db.execute("INSERT INTO encoder VALUES (?, ?, ?)", (encoder.name, str(analyzer), probe))
    db.execute("INSERT INTO collection VALUES (?, ?)", (stored.notes_json(collection), options))
    documents = (stored.document_json(*named) for named in collection.documents.items())
    db.executemany("INSERT INTO documents VALUES (NULL, ?)", zip(documents))
    passages = map(stored.passage_json, collection.passages)
    db.executemany("INSERT INTO passages VALUES (NULL, ?)", zip(passages))
    digests = np.frombuffer(b"".join(map(digest, texts)), "V16").view(np.uint8).reshape(-1, 16)
    for name, value in (("tables", tables), ("vectors", vectors), ("digests", digests)):
        if value is not None:
            arrays.write(db, name, value)
    db.execute("INSERT INTO checksum VALUES (?)", (checksum_of(db),))


def encoder_name_in(db: sqlite3.Connection) -> str:
    [(name,)] = db.execute("SELECT name FROM encoder")
    return str(name)


def checksum_of(db: sqlite3.Connection) -> int:
    """Returns a checksum of the values, which a backup or a VACUUM leaves as they are."""
    crc = 0
    for table in TABLES:
        for values in db.execute(f"SELECT * FROM {table} ORDER BY rowid"):
            for value in values:
                crc = zlib.crc32(value if isinstance(value, bytes) else str(value).encode(), crc)
    return crc


def is_index(path: Path) -> bool:
    """Returns whether it is an index, even a damaged one."""
    page = _first_page(path)
    return _has_header(page) or (b"\0" in page and b"CREATE TABLE tables_version (" in page)


def has_header(path: Path) -> bool:
    return _has_header(_first_page(path))


def salvaged_options(path: Path) -> ReadOptions | None:
    """Returns the options of a damaged index, or None if both of their copies are lost.

    Without its excludes, the index that replaces it would publish what they kept out.
    """
    if b"CREATE TABLE files (" in _first_page(path):  # format 2 remembered none
        return ReadOptions()
    with path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        copies = _SEALED_OPTIONS.findall(data)
    for copy in copies:
        with suppress(ValueError, zlib.error):
            return ReadOptions.from_dict(json.loads(zlib.decompress(base64.b64decode(copy))))
    return None


def _sealed(options: ReadOptions) -> str:
    """Returns a text that can be found without SQLite's help. zlib gives it a checksum."""
    packed = zlib.compress(json.dumps(options.to_dict()).encode())
    return f"segue options {base64.b64encode(packed).decode()};"


def _has_header(page: bytes) -> bool:
    return page.startswith(b"SQLite format 3\0") and page[68:72] == APPLICATION_ID


def _first_page(path: Path) -> bytes:
    if not path.is_file():
        return b""
    with path.open("rb") as file:
        return file.read(FIRST_PAGE_BYTES)


def stacked(
    texts: Sequence[str], known: dict[bytes, Floats], other: Callable[[str], Floats | None]
) -> Floats:
    """Each text's known vector, or else its `other` one. The empty label has none."""
    vectors = np.zeros((len(texts), DIMENSIONS), np.float32)
    for row, text in enumerate(texts):
        if text:
            vector = known.get(digest(text))
            vectors[row] = other(text) if vector is None else vector
    return vectors


def not_an_index(path: Path) -> InputError:
    return InputError(f"{path} is not a segue index, and was left as it is.")
