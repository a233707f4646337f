"""An index as one SQLite file, which is never changed in place.

An update is written beside it and then takes its name. So a reader never waits, and neither a kill
nor a full disk can harm what was there.
"""

import logging
import sqlite3
import threading
from collections.abc import Iterator, Sequence
from contextlib import closing, contextmanager, suppress
from pathlib import Path
from time import monotonic
from typing import NamedTuple

from filelock import FileLock, Timeout

from segue.documents.collection import Collection
from segue.errors import MissingPathError, NoPassagesError, SegueError
from segue.index import file as index_file
from segue.index import permissions
from segue.index.choice import ChooseEncoder
from segue.index.corpus import Corpus, LoadedCorpus
from segue.index.encoder import MINILM, Encoder, Floats
from segue.index.file import IndexFile, is_index, not_an_index
from segue.index.filters import EVERYTHING, Filter
from segue.index.multilingual import GRANITE
from segue.index.search import Index, Match, tabulate
from segue.index.stored import PROBE, DamagedIndexError, Read, check_encoder, is_probe_of, is_same
from segue.index.vectors import VectorCache, digest
from segue.types import Passage

RETRY_PAUSE = 20  # times as long as a failed load took, so that turns seldom wait for one

log = logging.getLogger(__name__)


class _Earlier(NamedTuple):
    collection: Collection
    vectors: dict[bytes, Floats]
    is_current: bool = False  # whether this segue would store it the same
    made_with: tuple[str, bytes] | None = None  # the encoder's name, and its probe


class SQLiteStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def __str__(self) -> str:
        return str(self.path)

    def update(self, read: Read, choose: ChooseEncoder) -> tuple[Collection, int]:
        self._exists()  # a stranger's file is refused before anything is put beside it
        with self._locked():
            earlier, known, is_current, made_with = self._earlier()
            collection = read(earlier)
            recorded = made_with[0] if made_with and known else None
            encoder = choose(recorded, collection.passages)
            if made_with and made_with[0] == encoder.name:
                check_encoder(*made_with, encoder, str(self))
            else:
                known, is_current = {}, False
            if is_current and is_same(collection, earlier):
                self._discard_draft()
                permissions.narrow(self.path, collection.groups)
                return collection, 0
            return collection, self._replace(collection, known, encoder)

    def collection(self) -> Collection:
        with self._reading() as file:
            return file.collection()

    def encoder_name(self) -> str:
        with suppress(sqlite3.Error, ValueError):  # opening it will tell what is wrong
            if index_file.has_header(self.path):
                with closing(sqlite3.connect(self.path)) as db:
                    if (name := index_file.encoder_name_in(db)) == GRANITE.name:
                        return name
        return MINILM.name

    def open(self, encoder: Encoder) -> Corpus:
        return FollowingCorpus(self, encoder)

    def load(self, encoder: Encoder) -> LoadedCorpus | None:
        """Returns None if the index has no passages."""
        with self._reading() as file:
            index = file.index(encoder)
        return LoadedCorpus(index, encoder) if index else None

    def _earlier(self) -> _Earlier:
        if not self._exists():
            return _Earlier(Collection(), {})
        try:
            with self._reading() as file:
                return _Earlier(
                    file.collection(), file.vectors(), file.is_current(), file.made_with()
                )
        except DamagedIndexError:
            log.warning("The index %s is damaged, and will be built again.", self.path)
            return _Earlier(Collection(options=index_file.salvaged_options(self.path)), {})

    def _replace(self, collection: Collection, known: dict[bytes, Floats], encoder: Encoder) -> int:
        passages = collection.passages
        analyzer = encoder.analyzer_for(passages)
        tables, texts = tabulate(passages, analyzer) if passages else (None, [])
        target, draft = self.path.resolve(), self._beside("draft")
        try:
            with closing(self._resumed_draft(encoder)) as cache:
                new = (text for text in texts if text and digest(text) not in known)
                embedded = cache.add(new, encoder.embed_in_batches)
                vectors = index_file.stacked(texts, known, cache.get)
                with cache.db as db:
                    db.execute("BEGIN")
                    index_file.write_index(
                        db, collection, tables, texts, vectors, encoder, analyzer
                    )
        except sqlite3.Error as error:
            self._discard_draft()  # it may have filled the disk
            raise SegueError(
                f"Could not write {self.path}, and left it as it was: {error}."
            ) from error
        permissions.hand_over(draft, target, collection.groups)
        draft.replace(target)
        return embedded

    def _resumed_draft(self, encoder: Encoder) -> VectorCache:
        """Returns the draft, with the vectors of a run that was stopped if they can be used."""
        draft = self._beside("draft")
        if not self._can_resume(draft, encoder):
            self._discard_draft()
        permissions.create_private(draft)
        (cache := VectorCache(draft)).add([PROBE], encoder.embed_in_batches)
        return cache

    def _can_resume(self, draft: Path, encoder: Encoder) -> bool:
        if not draft.exists():
            return False
        try:
            with closing(VectorCache(draft)) as cache:
                probe = cache.get(PROBE)
                return probe is not None and is_probe_of(probe.tobytes(), encoder)
        except (sqlite3.DatabaseError, ValueError):
            return False

    def _discard_draft(self) -> None:
        for name in ("draft", "draft-journal"):
            self._beside(name).unlink(missing_ok=True)

    @contextmanager
    def _locked(self) -> Iterator[None]:
        self.path.resolve().parent.mkdir(parents=True, exist_ok=True)
        lock = FileLock(self._beside("lock"))
        try:
            held = lock.acquire(timeout=1)
        except Timeout:
            log.warning("Waiting for another indexer to finish with %s.", self.path)
            held = lock.acquire()
        with held:
            yield

    @contextmanager
    def _reading(self) -> Iterator[IndexFile]:
        if not self.path.exists():
            raise MissingPathError(self.path)
        if not is_index(self.path):
            raise not_an_index(self.path)
        if not index_file.has_header(self.path):
            raise DamagedIndexError(self.path)
        try:
            with closing(sqlite3.connect(self.path)) as db:
                yield IndexFile(db, self.path)
        except (sqlite3.Error, ValueError, TypeError, LookupError) as error:
            if isinstance(error, SegueError):
                raise
            raise DamagedIndexError(self.path) from error

    def _exists(self) -> bool:
        """An empty file, such as `mktemp` makes, counts as none."""
        if not self.path.exists() or (self.path.is_file() and not self.path.stat().st_size):
            return False
        if not is_index(self.path):
            raise not_an_index(self.path)
        return True

    def _beside(self, suffix: str) -> Path:
        target = self.path.resolve()
        return target.with_name(f".{target.name}.{suffix}")


class FollowingCorpus:
    """The index as its file now is. If that cannot be read, as it last was."""

    def __init__(self, store: SQLiteStore, encoder: Encoder) -> None:
        self._store, self._encoder = SQLiteStore(store.path.absolute()), encoder
        self._lock = threading.Lock()
        self._stamp, self._retry_at = self._current_stamp(), float("inf")
        self._loaded = store.load(encoder)

    def match(
        self, texts: Sequence[str], least: int = 0, where: Filter = EVERYTHING
    ) -> tuple[Index, list[Match]]:
        if (loaded := self._current()) is None:
            raise NoPassagesError
        return loaded.match(texts, least, where)

    def sample(self, count: int, where: Filter = EVERYTHING) -> list[Passage]:
        return loaded.sample(count, where) if (loaded := self._current()) else []

    def around(
        self, file: str, passage_id: str | None, reach: int, where: Filter = EVERYTHING
    ) -> list[Passage]:
        return loaded.around(file, passage_id, reach, where) if (loaded := self._current()) else []

    def _current(self) -> LoadedCorpus | None:
        with self._lock:
            if (stamp := self._current_stamp()) != self._stamp or monotonic() > self._retry_at:
                self._load(stamp)
            return self._loaded

    def _load(self, stamp: tuple[int, ...]) -> None:
        started = monotonic()
        try:
            self._loaded, self._retry_at = self._store.load(self._encoder), float("inf")
        except (SegueError, OSError, MemoryError) as error:
            if stamp != self._stamp:
                log.warning("Still answering from the earlier index. %s", error)
            self._retry_at = started + RETRY_PAUSE * (monotonic() - started)
        self._stamp = stamp

    def _current_stamp(self) -> tuple[int, ...]:
        try:
            status = self._store.path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns, status.st_ctime_ns
