"""PATH...: files, folders and websites, or one index."""

from dataclasses import dataclass, replace
from functools import cached_property, partial
from pathlib import Path
from typing import TYPE_CHECKING

import click

from segue.assistant import Assistant, Options, assemble
from segue.documents import Collection, ReadOptions, read_paths
from segue.errors import InputError
from segue.index.building import CachedFiles, open_index
from segue.index.store import Store, names_an_index, store_at

if TYPE_CHECKING:
    from segue.operating.settings import Settings


@dataclass(frozen=True)
class Sources:
    paths: tuple[str, ...]
    options: ReadOptions

    def with_settings(self, config: "Settings", *, is_indexing: bool = False) -> "Sources":
        """The settings' index stands in for a missing PATH, or else their sources do."""
        paths = self.paths or tuple(source.path for source in config.sources)
        if config.index and not (self.paths or is_indexing):
            if "://" not in config.index and not Path(config.index).exists():
                raise InputError(f"There is no index at {config.index} yet: run `segue index`.")
            paths = (config.index,)
        if not paths:
            raise click.UsageError("Name a PATH, or list [[sources]] in segue.toml.")
        own = {source.place: source.options for source in config.sources}
        is_index = any(map(names_an_index, paths))
        return Sources(paths, self.options if is_index else replace(self.options, sources=own))

    @property
    def index(self) -> Store | None:
        if not any(map(names_an_index, self.paths)):
            return None
        if len(self.paths) > 1:
            raise InputError("An index must be the only PATH: `segue index` joins several sources.")
        if self.options != ReadOptions():
            raise InputError(
                "Options such as columns and --exclude apply when files are read, not to an index."
            )
        return store_at(self.paths[0])

    @cached_property
    def files(self) -> CachedFiles:
        return CachedFiles(self.paths, self.options)

    def collection(self) -> Collection:
        """Returns the documents, without embedding them."""
        return store.collection() if (store := self.index) else read_paths(self.paths, self.options)

    def assistant(self, options: Options) -> Assistant:
        store = self.index
        return Assistant(
            *assemble(partial(open_index, store) if store else self.files.open, options)
        )
