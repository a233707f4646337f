"""A corpus that stays in the database. Each turn fetches the passages that it may lead to."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Hashable, Sequence
from functools import lru_cache, partial
from typing import Generic, TypeVar

from segue.errors import NoPassagesError, SegueError, UnavailableError
from segue.index.corpus import CACHED_FILTERS, message_vectors
from segue.index.encoder import Encoder, Floats
from segue.index.filters import EVERYTHING, Filter
from segue.index.postgresql.database import Connection, Database
from segue.index.postgresql.gathering import Findings, gather, search
from segue.index.postgresql.queries import SETTINGS, Queries
from segue.index.postgresql.schema import Header, enter_filled, key_of
from segue.index.postgresql.scope import Scope, scope_of
from segue.index.search import Index, Match
from segue.index.stored import check_encoder
from segue.types import Passage

WHOLE = 500  # passages: if a turn may see no more, they are its working set
CACHED_SEARCHES = 1024  # about 12 MB
CACHED_SAMPLES = 8

Value = TypeVar("Value")


class RemoteCorpus:
    """Its caches are keyed by the index's version, which every turn asks the database for."""

    def __init__(self, database: Database, encoder: Encoder) -> None:
        self._database = database
        self._vector = message_vectors(encoder)
        self._check_encoder = lru_cache(1)(
            lambda name, probe: check_encoder(name, probe, encoder, str(database.address))
        )
        self._searches = _Recent[Findings](CACHED_SEARCHES)
        self._scopes, self._wholes = _Recent[Scope](CACHED_FILTERS), _Recent[Index](CACHED_FILTERS)
        self._samples = _Recent[list[Passage]](CACHED_SAMPLES)
        database.read(self._header)

    def match(
        self, texts: Sequence[str], least: int = 0, where: Filter = EVERYTHING
    ) -> tuple[Index, list[Match]]:
        vectors = list(map(self._vector, texts))  # before a connection is taken
        build = self._asked(lambda db: self._read(db, texts, vectors, least, where))
        if build is None:
            raise NoPassagesError
        index = build()  # after the connection is given back
        return index, list(map(index.match, texts, vectors))

    def sample(self, count: int, where: Filter = EVERYTHING) -> list[Passage]:
        def read(db: Connection) -> list[Passage]:
            queries, seen = self._queries(db, self._header(db), where)
            return self._samples.get(
                (seen, count), lambda: queries.fetch(queries.sample(count)).passages
            )

        return self._asked(read)

    def around(
        self, file: str, passage_id: str | None, reach: int, where: Filter = EVERYTHING
    ) -> list[Passage]:
        def read(db: Connection) -> list[Passage]:
            queries, _ = self._queries(db, self._header(db), where)
            return queries.fetch(queries.in_file(file, passage_id, reach)).passages

        return self._asked(read)

    def _asked(self, read: Callable[[Connection], Value]) -> Value:
        try:
            return self._database.read(read)
        except SegueError as error:  # it could be opened, so the fault is not the caller's
            raise UnavailableError(str(error)) from None

    def _queries(self, db: Connection, header: Header, where: Filter) -> tuple[Queries, Hashable]:
        """Returns them with the key under which what they find may be cached."""
        size, seen = header.passages or 0, (header.version, where)
        db.execute(SETTINGS)
        scope = self._scopes.get(seen, partial(scope_of, db, where, size, WHOLE))
        return Queries(db, size, scope, self._database.address), seen

    def _read(
        self,
        db: Connection,
        texts: Sequence[str],
        vectors: Sequence[Floats],
        least: int,
        where: Filter,
    ) -> Callable[[], Index] | None:
        header = self._header(db)
        size, (queries, seen) = header.passages or 0, self._queries(db, header, where)
        analyzer = header.analyzer
        if (keys := queries.listed_keys) is not None and len(keys) <= WHOLE:
            if not keys:
                return None
            whole = self._wholes.get(
                seen, lambda: queries.fetch(keys).indexed((), {}, len(keys), analyzer)
            )
            return lambda: whole
        findings = [
            self._searches.get(
                (seen, key_of(text)), partial(search, queries, text, vector, analyzer)
            )
            for text, vector in zip(texts, vectors, strict=True)
        ]
        fetched = queries.fetch(gather(queries, findings, min(int(least), size)))
        stems = {stem for found in findings for stem in found.terms.stems}
        holders = queries.holders(fetched.counted_keys(stems))
        return partial(fetched.indexed, stems, holders, size, analyzer)

    def _header(self, db: Connection) -> Header:
        header = enter_filled(db, self._database.address)
        self._check_encoder(header.encoder, header.probe)
        return header


class _Recent(Generic[Value]):
    """The values that were used last. `lru_cache` would keep the connection that made one."""

    def __init__(self, size: int) -> None:
        self._size, self._lock = size, threading.Lock()
        self._values: OrderedDict[Hashable, Value] = OrderedDict()

    def get(self, key: Hashable, make: Callable[[], Value]) -> Value:
        if (value := self._values.get(key)) is None:
            value = make()
        with self._lock:
            self._values[key] = value
            self._values.move_to_end(key)
            if len(self._values) > self._size:
                self._values.popitem(last=False)
        return value
