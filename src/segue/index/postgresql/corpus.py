"""A corpus that stays in the database. Each turn fetches the passages that it may lead to."""

import threading
from collections import OrderedDict
from collections.abc import Callable, Sequence
from functools import lru_cache, partial

from segue.errors import SegueError, UnavailableError
from segue.index.corpus import message_vectors
from segue.index.encoder import Encoder, Floats
from segue.index.postgresql.database import Connection, Database
from segue.index.postgresql.gathering import Findings, gather, search
from segue.index.postgresql.queries import Queries
from segue.index.postgresql.schema import Header, enter_filled, key_of
from segue.index.search import Index, Match
from segue.index.stored import check_encoder

WHOLE = 500  # passages: a corpus no larger is its own working set
CACHED_SEARCHES = 1024  # about 12 MB


class RemoteCorpus:
    """Its caches are keyed by the index's version, which every turn asks the database for."""

    def __init__(self, database: Database, encoder: Encoder) -> None:
        self._database = database
        self._vector = message_vectors(encoder)
        self._check_encoder = lru_cache(1)(
            lambda probe: check_encoder(probe, encoder, str(database.address))
        )
        self._lock = threading.Lock()
        self._searches: OrderedDict[tuple[str, int], Findings] = OrderedDict()
        self._whole: dict[str, Index] = {}
        database.read(self._header)

    def match(self, texts: Sequence[str], least: int = 0) -> tuple[Index, list[Match]]:
        vectors = list(map(self._vector, texts))  # before a connection is taken
        try:
            build = self._database.read(lambda db: self._read(db, texts, vectors, least))
        except SegueError as error:  # it could be opened, so the fault is not the caller's
            raise UnavailableError(str(error)) from None
        index = build()  # after the connection is given back
        return index, list(map(index.match, texts, vectors))

    def _read(
        self, db: Connection, texts: Sequence[str], vectors: Sequence[Floats], least: int
    ) -> Callable[[], Index]:
        version, size, *_ = self._header(db)
        queries = Queries(db, size)
        if size <= WHOLE:
            whole = self._whole.get(version) or queries.fetch(queries.sample(size)).indexed(
                (), {}, size
            )
            self._whole = {version: whole}
            return lambda: whole
        findings = [
            self._search(queries, version, *message) for message in zip(texts, vectors, strict=True)
        ]
        fetched = queries.fetch(gather(queries, findings, min(int(least), size)))
        stems = {stem for found in findings for stem in found.terms.stems}
        return partial(fetched.indexed, stems, queries.holders(fetched.counted_keys(stems)), size)

    def _header(self, db: Connection) -> Header:
        header = enter_filled(db, self._database.address)
        self._check_encoder(header.probe)
        return header

    def _search(self, queries: Queries, version: str, text: str, vector: Floats) -> Findings:
        key = version, key_of(text)
        found = self._searches.get(key) or search(queries, text, vector)
        with self._lock:
            self._searches[key] = found
            self._searches.move_to_end(key)
            if len(self._searches) > CACHED_SEARCHES:
                self._searches.popitem(last=False)
        return found
