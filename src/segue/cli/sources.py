"""PATH...: files and folders, or one index."""

import logging
from dataclasses import dataclass
from pathlib import Path

from segue.assistant import Assistant, Options, assemble
from segue.documents import Collection, read_paths
from segue.errors import InputError, MissingPathError, SegueError
from segue.index.corpus import Corpus, LoadedCorpus
from segue.index.encoder import Encoder
from segue.index.store import Store, cached_index, names_an_index, store_at
from segue.index.stored import Documents
from segue.inputs import path_of
from segue.types import Columns

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Sources:
    paths: tuple[str, ...]
    columns: Columns
    exclude: tuple[str, ...]

    @property
    def index(self) -> Store | None:
        if not any(map(names_an_index, self.paths)):
            return None
        if len(self.paths) > 1:
            raise InputError("An index must be the only PATH: `segue index` joins several sources.")
        if any(self.columns) or self.exclude:
            raise InputError("Columns and --exclude apply when files are read, not to an index.")
        return store_at(self.paths[0])

    def read(self, known: Documents | None = None) -> Collection:
        return read_paths(self.paths, self.columns, self.exclude, known)

    def write_to(self, store: Store, encoder: Encoder) -> tuple[Collection, int]:
        """What was read, and how many texts had to be embedded."""
        collections = []

        def read(known: Documents) -> Documents:
            collections.append(self.read(known))
            return collections[0].documents

        embedded = store.update(read, encoder)
        return collections[0], embedded

    def cache(self) -> Path:
        """The index that spares a second run its work."""
        return cached_index((self, [path_of(path).resolve() for path in self.paths]))

    def assistant(self, options: Options) -> Assistant:
        return Assistant(*assemble(self._corpus, options))

    def _corpus(self, encoder: Encoder) -> Corpus:
        if index := self.index:
            return index.open(encoder)
        try:
            self.write_to(index := store_at(self.cache()), encoder)
            return index.open(encoder)
        except (InputError, MissingPathError):
            raise
        except (SegueError, OSError) as error:
            log.warning("The cache cannot be used, so every run will embed the files: %s", error)
            return LoadedCorpus.of(self.read().passages, encoder)
