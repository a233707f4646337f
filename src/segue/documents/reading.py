"""One file to passages, through the reader for its format."""

import logging
import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from pathlib import Path
from pkgutil import resolve_name
from typing import NamedTuple

from segue.documents.headers import HEADER_WITHIN_ROWS, key
from segue.documents.limits import MAX_FILE_BYTES, too_deep
from segue.documents.parts import Gap, Part, Table
from segue.documents.splitter import split
from segue.documents.tables import read_table
from segue.errors import InputError
from segue.types import Columns, Passage

NAMED_IN_A_GAP = 10
SAVE_AS = {
    **dict.fromkeys([".doc", ".odt", ".rtf", ".pages"], ".docx"),
    **dict.fromkeys([".xls", ".xlsb", ".ods", ".numbers"], ".xlsx"),
    **dict.fromkeys([".ppt", ".pptx", ".odp"], ".pdf"),
}

log = logging.getLogger(__name__)


class Reading(NamedTuple):
    passages: list[Passage]
    gaps: list[str]  # what was left out, such as "page 3 is a scan with no text"


def read_file(
    path: Path, name: str, place: Sequence[str], columns: Columns, unmet: set[str] | None = None
) -> Reading:
    """`name` is what to cite, and `place` the folders and the stem that head every topic.

    The names of the file's columns are taken out of `unmet`.
    An InputError gives the reason as a clause: "it is encrypted".
    """
    if (suffix := path.suffix.lower()) not in READERS:
        raise InputError(why_unread(suffix))
    load, reader_name = READERS[suffix]
    content, reader = load(path), resolve_name(f"{__package__}.{reader_name}")
    try:
        parts = list(_with_tables_read(reader(content), name, columns, unmet))
    except InputError:
        raise
    except RecursionError:
        raise too_deep() from None
    except Exception as error:  # what a parser raises on a broken file is anyone's guess
        log.debug("Cannot read %s.", name, exc_info=True)
        raise InputError(f"it is damaged or cut short, or is not a {suffix} file") from error
    gaps = _clauses(part for part in parts if isinstance(part, Gap))
    return Reading(list(split(parts, name, place)), gaps)


def why_unread(suffix: str) -> str:
    advice = f"; save it as {SAVE_AS[suffix]}" if suffix in SAVE_AS else ""
    return f"segue does not read {suffix or 'suffixless'} files{advice}"


def read_text(path: Path) -> str:
    """UTF-8, UTF-16 with its byte-order mark, or Windows-1252, with any line ends."""
    from bs4 import UnicodeDammit

    if not (content := _read_bytes(path)):  # UnicodeDammit would warn that it cannot decode it
        return ""
    text = UnicodeDammit(content, user_encodings=["utf-8", "cp1252"]).unicode_markup or ""
    if "\0" in text:
        raise InputError("it is not text in UTF-8, UTF-16 or Windows-1252")
    return re.sub(r"\r\n?", "\n", text)


def _read_bytes(path: Path) -> bytes:
    if path.stat().st_size > MAX_FILE_BYTES:
        raise InputError(f"it is larger than the limit of {MAX_FILE_BYTES // 10**6} MB")
    return path.read_bytes()


# Readers go by name, so that a format's library is imported only when it is needed.
READERS: dict[str, tuple[Callable[[Path], str | bytes], str]] = {
    ".md": (read_text, "markdown:read_markdown"),
    ".markdown": (read_text, "markdown:read_markdown"),
    ".txt": (read_text, "plain:read_plain"),
    ".html": (read_text, "webpage:read_webpage"),
    ".htm": (read_text, "webpage:read_webpage"),
    ".pdf": (_read_bytes, "pdf:read_pdf"),
    ".docx": (_read_bytes, "word:read_word"),
    ".csv": (read_text, "delimited:read_delimited"),
    ".tsv": (read_text, "delimited:read_delimited"),
    ".xlsx": (_read_bytes, "workbook:read_workbook"),
    ".xlsm": (_read_bytes, "workbook:read_workbook"),
    ".json": (read_text, "records:read_json"),
    ".jsonl": (read_text, "records:read_json_lines"),
}


def _with_tables_read(
    parts: Iterable[Part], name: str, columns: Columns, unmet: set[str] | None
) -> Iterator[Part]:
    for part in parts:
        if unmet and isinstance(part, Table):
            labels = {label for row in part.rows for label in row.names}
            labels |= {cell for row in part.rows[:HEADER_WITHIN_ROWS] for cell in row.cells}
            keys = set(map(key, labels))
            unmet -= {wanted for wanted in unmet if key(wanted) in keys}
        yield from read_table(part, columns, name) if isinstance(part, Table) else [part]


def _clauses(gaps: Iterable[Gap]) -> list[str]:
    places = defaultdict(list)
    for gap in gaps:
        places[gap.one, gap.many].append(str(gap.where))
    clauses = []
    for (one, many), (*others, last) in places.items():
        if len(others) > NAMED_IN_A_GAP:
            others, last = others[:NAMED_IN_A_GAP], f"{len(others) + 1 - NAMED_IN_A_GAP} more"
        clauses.append(
            many.format(f"{', '.join(others)} and {last}") if others else one.format(last)
        )
    return clauses
