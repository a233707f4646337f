"""Builds an index from files, or brings one in line with them."""

import logging
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import dataclass
from typing import Self

from segue.documents import Collection, ReadOptions, read_paths
from segue.documents.loaders.paths import local_paths, nothing_in
from segue.errors import InputError, MissingPathError, PretrainedError, SegueError, WebsiteError
from segue.index.choice import ChooseEncoder, EncoderChoice
from segue.index.corpus import Corpus, LoadedCorpus
from segue.index.encoder import Encoder
from segue.index.search import check
from segue.index.store import Store, cached_index, store_at
from segue.inputs import is_web_address
from segue.types import Passage

Paths = Sequence[str | os.PathLike[str]]

log = logging.getLogger(__name__)


@dataclass(frozen=True)
class Summary:
    """What an index holds after an update. Each dictionary is keyed by a file's name."""

    index: str  # its path, or its URL without the password
    files: int
    passages: int
    embedded: int  # how many texts were new
    skipped: dict[str, str]  # why it could not be read
    kept: list[str]  # the skipped files that keep their earlier passages
    gaps: dict[str, list[str]]  # what is missing from a file that was read in part
    copies: dict[str, str]  # the file that is cited in its place
    left_out: dict[str, str]  # why it was not meant to be read

    @classmethod
    def of(cls, collection: Collection, index: str = "", embedded: int = 0) -> Self:
        return cls(
            index=index,
            files=len(collection.documents),
            passages=len(collection.passages),
            embedded=embedded,
            skipped=collection.skipped,
            kept=collection.kept,
            gaps=collection.gaps,
            copies=collection.copies,
            left_out=collection.left_out,
        )


def update_index(
    store: Store, paths: Paths, options: ReadOptions, choose: ChooseEncoder, *, forget: bool = False
) -> Summary:
    """Makes the store hold what is under the paths. It adds its own options, unless `forget`."""
    if any("://" in os.fspath(path) and not is_web_address(path) for path in paths):
        raise InputError(  # which does not repeat it, since it may hold a password
            "PATH must be files, folders or websites: a database's URL belongs after --out."
        )

    def read(earlier: Collection) -> Collection:
        if not (remembered := ReadOptions() if forget else earlier.options):
            raise InputError(
                f"The index {store} is too damaged to tell what it excluded: "
                f"give its options again, with --forget."
            )
        return read_paths(paths, options.over(remembered), earlier.documents)

    collection, embedded = store.update(read, choose)
    return Summary.of(collection, str(store), embedded)


def open_index(store: Store, choice: EncoderChoice) -> tuple[Corpus, Encoder]:
    encoder = choice.load(store.encoder_name())
    return store.open(encoder), encoder


def open_passages(passages: Sequence[Passage], choice: EncoderChoice) -> tuple[Corpus, Encoder]:
    check(passages)
    encoder = choice.for_passages(passages)
    return LoadedCorpus.of(passages, encoder), encoder


class CachedFiles:
    """Files that are answered from directly. An index in the cache spares a later run its work."""

    def __init__(self, paths: Paths, options: ReadOptions) -> None:
        self._paths, self._options = list(paths), options
        self._choice = EncoderChoice()

    def open(self, choice: EncoderChoice) -> tuple[Corpus, Encoder]:
        self._choice = choice
        try:
            summary = self._update(lambda _, passages: choice.for_passages(passages))
            if not summary.passages:
                raise nothing_in(self._paths, Collection(left_out=summary.left_out))
            return open_index(self._store(), choice)
        except WebsiteError as error:
            with suppress(SegueError, OSError):  # unless the site was never read
                opened = open_index(self._store(), choice)
                log.warning("%s Answering from the site as it last was.", error)
                return opened
            raise
        except (InputError, MissingPathError, PretrainedError):
            raise
        except (SegueError, OSError) as error:
            log.warning("The cache cannot be used, so every run will embed the files: %s", error)
            return open_passages(read_paths(self._paths, self._options).passages, choice)

    def update(self) -> Summary:
        """Brings the cache in line with the files, and keeps the encoder that it has."""
        return self._update(lambda *_: self._choice.load(self._store().encoder_name()))

    def _update(self, choose: ChooseEncoder) -> Summary:
        return update_index(self._store(), self._paths, self._options, choose, forget=True)

    def _store(self) -> Store:
        # Not resolved: if a link to the current release is moved, the index must follow it.
        whole = [path.absolute() for path in local_paths(self._paths)]
        return store_at(cached_index((self._paths, whole, self._options, self._choice.name)))
