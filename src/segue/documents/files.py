"""Finds the documents under the paths that a user names, and reads each with its reader."""

import logging
import os
import re
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field
from pathlib import Path

from bs4 import UnicodeDammit

from segue.documents.markdown import read_markdown
from segue.documents.parts import Part
from segue.documents.plain import read_plain
from segue.documents.splitter import split
from segue.documents.tables import read_csv, read_json_lines
from segue.errors import InputError, MissingPathError
from segue.progress import progress
from segue.types import Passage

READERS: dict[str, Callable[[str], Iterable[Part]]] = {
    ".md": read_markdown,
    ".markdown": read_markdown,
    ".txt": read_plain,
    ".csv": read_csv,
    ".jsonl": read_json_lines,
}
MAX_FILE_BYTES = 100_000_000
NAMED_IN_A_WARNING = 5

log = logging.getLogger(__name__)


@dataclass
class Collection:
    passages: list[Passage] = field(default_factory=list)
    files: list[str] = field(default_factory=list)
    skipped: dict[str, str] = field(default_factory=dict)  # why, for each file


def read_paths(paths: Iterable[str | os.PathLike[str]]) -> Collection:
    """A file that is named must be readable. One that is found in a folder may be skipped."""
    roots = [Path(path).expanduser() for path in paths]
    if not roots:
        raise InputError("Name at least one file or folder.")
    found: dict[str, tuple[Path, Path]] = {}
    for root in roots:
        for path in _files_under(root):
            found.setdefault(os.path.realpath(path), (path, root))
    named = {os.path.realpath(root) for root in roots}
    collection = Collection()
    with progress("Reading", len(found), "files") as bar:
        for real_path, (path, root) in found.items():
            name = _printable(path.as_posix())
            try:
                collection.passages += _read(path, root)
                collection.files.append(name)
            except (InputError, OSError) as error:
                reason = getattr(error, "strerror", None) or str(error)
                if real_path in named:
                    raise InputError(f"Cannot read {name}: {reason}.") from None
                collection.skipped[name] = reason
            bar.update()
    _warn_of(collection.skipped)
    if not collection.passages:
        raise InputError(
            f"Found nothing to answer from in {', '.join(map(str, roots))}: "
            f"segue reads the text of {', '.join(READERS)} files."
        )
    return collection


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 with its byte-order mark, or Windows-1252, with any line ends."""
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    if not (content := path.read_bytes()):  # UnicodeDammit would warn that it cannot decode it
        return ""
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return re.sub(r"\r\n?", "\n", text)


def _read(path: Path, root: Path) -> list[Passage]:
    if not (reader := READERS.get(path.suffix.lower())):
        raise InputError(f"segue reads only {', '.join(READERS)} files")
    if not path.is_file():
        raise InputError("it is not a regular file")
    place = [*path.relative_to(root).parent.parts, path.stem]
    parts = reader(read_text(path))
    return list(split(parts, _printable(path.as_posix()), [_printable(name) for name in place]))


def _files_under(root: Path) -> Iterator[Path]:
    if not root.exists():
        raise MissingPathError(root)
    if not root.is_dir():
        yield root
        return
    visited = {root.resolve()}  # so that a loop of links ends

    def warn(error: OSError) -> None:
        log.warning("Skipped the folder %s: %s.", error.filename, error.strerror)

    for parent, folders, files in os.walk(root, onerror=warn, followlinks=True):
        real = {Path(parent, name).resolve(): name for name in _visible(folders)}
        folders[:] = [name for path, name in real.items() if path not in visited]
        visited.update(real)
        yield from (Path(parent, name) for name in _visible(files))


def _visible(names: list[str]) -> list[str]:
    """Without hidden files, Office's lock files and segue's own indexes."""
    return sorted(n for n in names if not n.startswith((".", "~$")) and not n.endswith(".segue"))


def _printable(name: str) -> str:
    return os.fsencode(name).decode(errors="replace")


def _warn_of(skipped: dict[str, str]) -> None:
    by_reason: dict[str, list[str]] = {}
    for name, reason in skipped.items():
        by_reason.setdefault(reason, []).append(name)
    for reason, names in by_reason.items():
        more = len(names) - NAMED_IN_A_WARNING
        listed = ", ".join(names[:NAMED_IN_A_WARNING]) + (f" and {more} more" if more > 0 else "")
        log.warning("Skipped %s: %s.", listed, reason)
