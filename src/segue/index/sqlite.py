"""An index as one SQLite file, which is never changed in place.

An update is written beside it and then takes its name. So a reader never waits, and neither a kill
nor a full disk can harm what was there.
"""

import logging
import shutil
import sqlite3
import threading
from collections.abc import Callable, Iterator, Sequence
from contextlib import closing, contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from segue.errors import MissingPathError, SegueError
from segue.index.corpus import Corpus, LoadedCorpus
from segue.index.encoder import Encoder, Floats
from segue.index.file import IndexFile, is_index, not_an_index, stacked, write_index
from segue.index.search import Index, Match, tabulate
from segue.index.stored import PROBE, Documents, is_probe_of, passages_of
from segue.index.vectors import VectorTable, digest

log = logging.getLogger(__name__)


class SQLiteStore:
    def __init__(self, path: Path) -> None:
        self.path = path

    def update(self, read: Callable[[Documents], Documents], encoder: Encoder) -> int:
        self._exists()  # a stranger's file is refused before anything is put beside it
        with self._locked():
            if not self._exists():
                return self._replace(read({}), {}, encoder)
            with self._reading() as file:
                file.check(encoder)
                earlier, is_current = file.documents(), file.is_current()
            documents = read(earlier)
            if is_current and list(documents.items()) == list(earlier.items()):
                self._discard_draft()
                return 0
            with self._reading() as file:
                known = file.vectors()
            return self._replace(documents, known, encoder)

    def documents(self) -> Documents:
        with self._reading() as file:
            return file.documents()

    def open(self, encoder: Encoder) -> Corpus:
        return FollowingCorpus(self, encoder)

    def load(self, encoder: Encoder) -> Index:
        with self._reading() as file:
            return file.index(encoder)

    def _replace(self, documents: Documents, known: dict[bytes, Floats], encoder: Encoder) -> int:
        tables, texts = tabulate(passages_of(documents))
        target, draft = self.path.resolve(), self._beside("draft")
        try:
            with closing(self._resumed_draft(encoder)) as db:
                if target.exists():  # before any text goes in: the index may be private
                    shutil.copymode(target, draft)
                table = VectorTable(db, encoder)
                embedded = table.add(text for text in texts if text and digest(text) not in known)
                vectors = stacked(texts, known, table.get)
                with db:
                    db.execute("BEGIN")
                    write_index(db, documents, tables, texts, vectors, encoder)
        except sqlite3.Error as error:
            self._discard_draft()  # it may have filled the disk
            raise SegueError(
                f"Could not write {self.path}, and left it as it was: {error}."
            ) from error
        draft.replace(target)
        return embedded

    def _resumed_draft(self, encoder: Encoder) -> sqlite3.Connection:
        """With the vectors of a run that was stopped, if they are this encoder's."""
        db = sqlite3.connect(self._beside("draft"))
        try:
            if (probe := VectorTable(db, encoder).get(PROBE)) is None:
                VectorTable(db, encoder).add([PROBE])
            if probe is None or is_probe_of(probe.tobytes(), encoder):
                return db
        except sqlite3.DatabaseError:
            log.debug("Starting afresh, since the draft cannot be used.")
        db.close()
        self._discard_draft()
        return sqlite3.connect(self._beside("draft"))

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
        try:
            with closing(sqlite3.connect(self.path)) as db:
                yield IndexFile(db, self.path)
        except SegueError:
            raise
        except (sqlite3.Error, ValueError, TypeError) as error:
            raise SegueError(
                f"The index {self.path} is damaged ({error}): delete it and build it again."
            ) from error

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
        self._stamp = self._current_stamp()
        self._loaded = LoadedCorpus(store.load(encoder), encoder)

    def match(self, texts: Sequence[str], least: int = 0) -> tuple[Index, list[Match]]:
        with self._lock:
            if (stamp := self._current_stamp()) != self._stamp:
                self._stamp = stamp
                try:
                    self._loaded = LoadedCorpus(self._store.load(self._encoder), self._encoder)
                except (SegueError, OSError) as error:
                    log.warning("Still answering from the earlier index. %s", error)
        return self._loaded.match(texts)

    def _current_stamp(self) -> tuple[int, ...]:
        try:
            status = self._store.path.stat()
        except OSError:
            return ()
        return status.st_ino, status.st_size, status.st_mtime_ns
