"""The Store: one update at a time, each seen whole or not at all."""

import logging
from collections import defaultdict
from collections.abc import Callable

from psycopg import errors

from segue.errors import SegueError
from segue.index.corpus import Corpus
from segue.index.encoder import Encoder
from segue.index.lexical import STEMMER_VERSION
from segue.index.postgresql import schema
from segue.index.postgresql.address import Address
from segue.index.postgresql.corpus import RemoteCorpus
from segue.index.postgresql.database import Connection, Database, snapshot
from segue.index.postgresql.writing import write_changes
from segue.index.search import check
from segue.index.stored import Documents, check_encoder, is_probe_of, passages_of, probe_of
from segue.types import Document, Passage

log = logging.getLogger(__name__)


class PostgreSQLStore:
    def __init__(self, url: str) -> None:
        self._address = Address(url)
        self._database = Database(self._address)

    def __str__(self) -> str:
        return str(self._address)

    def update(self, read: Callable[[Documents], Documents], encoder: Encoder) -> int:
        with self._database.session() as db:
            # Reading files and building a graph take as long as they take.
            db.execute("SET statement_timeout = 0; SET idle_session_timeout = 0")
            self._lock(db)
            header = schema.enter(db, self._address)
            if header and header.passages:
                check_encoder(header.probe, encoder, str(self))
            elif not header:
                self._require_pgvector(db)
            earlier = _documents(db) if header else {}
            documents = read(earlier)
            check(passages_of(documents))
            header = header or self._create(db, encoder)
            if not is_probe_of(header.probe, encoder):  # a first run, stopped, had another one
                db.execute("TRUNCATE segue_drafts")
                db.execute("UPDATE segue_index SET probe = %s", [probe_of(encoder)])
            is_current = header.stemmer == STEMMER_VERSION
            if is_current and list(documents.items()) == list(earlier.items()):
                return 0
            return write_changes(db, earlier, documents, encoder, is_current)

    def documents(self) -> Documents:
        with self._database.session() as db, snapshot(db):
            schema.enter_filled(db, self._address)
            return _documents(db)

    def open(self, encoder: Encoder) -> Corpus:
        return RemoteCorpus(self._database, encoder)

    def _lock(self, db: Connection) -> None:
        """Held until the connection closes, as it does when its process is killed."""
        [(name,)] = db.execute("SELECT current_schema()")
        key = [schema.key_of(f"segue {name}")]
        [(is_held,)] = db.execute("SELECT pg_try_advisory_lock(%s)", key)
        if not is_held:
            log.warning("Waiting for another indexer to finish with %s.", self)
            db.execute("SELECT pg_advisory_lock(%s)", key)

    def _require_pgvector(self, db: Connection) -> None:
        query = """
            SELECT installed_version IS NOT NULL, coalesce(installed_version, default_version)
            FROM pg_available_extensions WHERE name = 'vector'"""
        is_enabled, version = db.execute(query).fetchone() or (False, "0.0")
        if tuple(map(int, version.split(".")[:2])) < schema.OLDEST_PGVECTOR:
            oldest = ".".join(map(str, schema.OLDEST_PGVECTOR))
            raise SegueError(f"{self} needs pgvector {oldest} or later: install it on that server.")
        try:
            if not is_enabled:  # not in the index's schema, which may be dropped while others stay
                db.execute("CREATE EXTENSION vector SCHEMA public")
        except errors.UniqueViolation:
            log.debug("The indexer of another schema has just enabled pgvector.")
        except errors.InsufficientPrivilege:
            raise SegueError(
                f"{self} needs pgvector: have its administrator run CREATE EXTENSION vector."
            ) from None
        schema.enter(db, self._address)

    def _create(self, db: Connection, encoder: Encoder) -> schema.Header:
        query = "INSERT INTO segue_index VALUES (gen_random_uuid(), 0, %s, %s) RETURNING *"
        try:
            with db.transaction():
                db.execute(schema.TABLES)
                [row] = db.execute(query, [probe_of(encoder), STEMMER_VERSION])
        except errors.DuplicateTable:
            raise schema.taken(self._address) from None
        return schema.Header(*row)


def _documents(db: Connection) -> Documents:
    passages = defaultdict(list)
    query = "SELECT file, passage FROM segue_passages ORDER BY file, place"
    for key, fields in db.execute(query):
        passages[key].append(Passage(**fields))
    return {
        file["name"]: Document(file["fingerprint"], passages[key], file["gaps"])
        for key, file in db.execute("SELECT key, file FROM segue_files ORDER BY position")
    }
