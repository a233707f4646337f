"""The Store: one update at a time, each seen whole or not at all.

Nothing outlives a transaction, neither a setting nor a lock, so a pooler may stand in between.
"""

import json
import logging
import time
from collections import defaultdict
from collections.abc import Iterator
from contextlib import contextmanager, suppress

import psycopg

from segue.documents.collection import Collection
from segue.errors import SegueError
from segue.index import stored
from segue.index.choice import ChooseEncoder
from segue.index.corpus import Corpus
from segue.index.encoder import Encoder
from segue.index.postgresql import schema, setup
from segue.index.postgresql.address import Address
from segue.index.postgresql.corpus import RemoteCorpus
from segue.index.postgresql.database import SNAPSHOT, Connection, Database
from segue.index.postgresql.writing import contents_of, draft_vectors, write_changes
from segue.index.search import TABLES_VERSION, check

LOCK_POLL_SECONDS = 0.2

log = logging.getLogger(__name__)


class PostgreSQLStore:
    def __init__(self, url: str) -> None:
        self._address = Address(url)
        self._database = Database(self._address)

    def __str__(self) -> str:
        return str(self._address)

    def update(self, read: stored.Read, choose: ChooseEncoder) -> tuple[Collection, int]:
        with self._locked():
            header, earlier, is_current = self._earlier()
            collection = read(earlier)
            if passages := collection.passages:
                check(passages)
            encoder = choose(header.encoder if header and header.passages else None, passages)
            if header and header.passages:
                stored.check_encoder(header.encoder, header.probe, encoder, str(self))
            version, analyzer = header.version if header else None, encoder.analyzer_for(passages)
            if header and (header.encoder, header.analyzer) != (encoder.name, analyzer):
                is_current = False
            if is_current and stored.is_same(collection, earlier):
                return collection, 0
            with self._database.transaction() as db:
                setup.prepare(db, self._address, encoder)
            contents = contents_of(collection)
            embedded = draft_vectors(self._transaction, contents, encoder)
            with self._transaction() as db:
                self._claim(db, version)
                old = contents_of(earlier) if is_current else None
                write_changes(db, old, contents, analyzer, is_first=version is None)
            return collection, embedded

    def collection(self) -> Collection:
        with self._database.transaction(SNAPSHOT) as db:
            schema.enter_filled(db, self._address)
            collection, is_sound = _collection(db)
        if not is_sound:
            raise stored.DamagedIndexError(self)
        return collection

    def encoder_name(self) -> str:
        return self._database.read(lambda db: schema.enter_filled(db, self._address)).encoder

    def open(self, encoder: Encoder) -> Corpus:
        return RemoteCorpus(self._database, encoder)

    def _earlier(self) -> tuple[schema.Header | None, Collection, bool]:
        """Returns the header, what is stored, and whether this segue would store it the same."""
        with self._database.transaction() as db:
            if not (header := schema.enter(db, self._address)):
                setup.require_pgvector(db, self._address)
            if not header or header.passages is None:
                return None, Collection(), False
            collection, is_sound = _collection(db)
        if not is_sound:
            log.warning("The index %s is damaged, and will be built again.", self)
        is_current = (header.format, header.stemmer) == (schema.FORMAT, TABLES_VERSION)
        return header, collection, is_sound and is_current

    @contextmanager
    def _transaction(self) -> Iterator[Connection]:
        with self._database.transaction() as db:
            schema.enter(db, self._address)
            yield db

    @contextmanager
    def _locked(self) -> Iterator[None]:
        """The lock is that of a transaction which does nothing else, on a connection of its own."""
        with self._database.connection() as db:
            if not self._try_to_lock(db):
                log.warning("Waiting for another indexer to finish with %s.", self)
                while not self._try_to_lock(db):
                    time.sleep(LOCK_POLL_SECONDS)
            try:
                yield
            finally:
                with suppress(psycopg.Error):  # a connection that was cut holds no lock
                    db.execute("ROLLBACK")

    def _try_to_lock(self, db: Connection) -> bool:
        """Does not wait, or indexers in line could take all of a pooler's connections."""
        self._database.begin_without_limits(db)
        [(name,)] = db.execute("SELECT current_schema()")
        key = schema.key_of(f"segue {name}")
        [(is_held,)] = db.execute("SELECT pg_try_advisory_xact_lock(%s)", [key])
        if not is_held:
            db.execute("ROLLBACK")
        return bool(is_held)

    def _claim(self, db: Connection, version: str | None) -> None:
        """Guards against another indexer even if the lock's connection has been cut."""
        query = "SELECT version::text, passages FROM segue_index FOR UPDATE"
        [(current, passages)] = db.execute(query)
        if passages is not None and current != version:
            raise SegueError(f"Another indexer has changed {self} meanwhile: run this one again.")


def _collection(db: Connection) -> tuple[Collection, bool]:
    """Returns the documents that are sound, and whether all are."""
    passages, damaged = defaultdict(list), set()
    query = "SELECT file, passage::text FROM segue_passages ORDER BY file, place"
    for key, text in db.execute(query):
        if passage := schema.unsealed(text):
            passages[key].append(passage)
        else:
            damaged.add(key)
    documents = {}
    for key, fields in db.execute("SELECT key, file FROM segue_files ORDER BY position"):
        own = passages.pop(key, [])
        if key in damaged or fields.get("passages", len(own)) != len(own):
            damaged.add(key)
        else:
            documents[fields["name"]] = stored.document_from(fields, own)
    # By name, since format 1 has no such column.
    [(header,)] = db.execute("SELECT row_to_json(header)::text FROM segue_index header")
    notes = json.loads(header).get("notes")
    query = "SELECT text FROM segue_passages EXCEPT SELECT key FROM segue_vectors LIMIT 1"
    lacks_vectors = db.execute(query).fetchone()
    return stored.collection_from(documents, notes), not (damaged or passages or lacks_vectors)
