"""Questions and answers, as CSV or as JSON Lines."""

import csv
import io
import json
import re
from collections.abc import Iterable, Iterator, Mapping
from contextlib import suppress
from itertools import islice

from segue.documents.parts import Entry
from segue.errors import InputError

# In order of preference. Letter case, punctuation, a plural and a trailing "text" are ignored.
QUESTION_NAMES = ("question", "q", "query", "faq", "prompt", "title")
ANSWER_NAMES = ("answer", "a", "response", "reply", "completion", "text", "body", "content")
TOPIC_NAMES = ("product", "model", "plan", "category", "subcategory", "topic", "section")

DELIMITERS = ",;\t|"
HEADER_WITHIN_ROWS = 30
LONGEST_CELL = 10_000_000


def read_csv(text: str) -> Iterator[Entry]:
    csv.field_size_limit(max(csv.field_size_limit(), LONGEST_CELL))
    delimiter, header_row, header = _find_header(text)
    for row, cells in islice(_rows(text, delimiter), header_row, None):
        if any(cell.strip() for cell in cells[len(header) :]):
            raise InputError(
                f"row {row} has more cells than the header; quote text that holds {delimiter!r}"
            )
        if any(map(str.strip, cells)) and _names(cells)[: len(header)] != header:
            yield _entry(dict(zip(header, cells, strict=False)), row)


def read_json_lines(text: str) -> Iterator[Entry]:
    for row, line in enumerate(text.split("\n"), 1):
        if not line.strip():
            continue
        try:
            record = json.loads(line, parse_int=str, parse_float=str)
        except (ValueError, RecursionError):
            raise InputError(
                f"line {row} is not JSON; each line must be one whole object"
            ) from None
        if not isinstance(record, dict) or not _pick(_names(record), ANSWER_NAMES):
            raise InputError(f'line {row} is not an object with a "question" and an "answer"')
        yield _entry(dict(zip(_names(record), record.values(), strict=True)), row)


def _find_header(text: str) -> tuple[str, int, list[str]]:
    """The delimiter, number and names of the first row that names both columns."""
    for delimiter in DELIMITERS:
        with suppress(InputError):  # quotes only make sense under the right delimiter
            for row, cells in islice(_rows(text, delimiter), HEADER_WITHIN_ROWS):
                names = _names(cells)
                if _pick(names, QUESTION_NAMES) and _pick(names, ANSWER_NAMES):
                    return delimiter, row, names
    raise InputError('it has no header row that names a "question" and an "answer" column')


def _rows(text: str, delimiter: str) -> Iterator[tuple[int, list[str]]]:
    """Rows numbered as a spreadsheet shows them."""
    reader = csv.reader(io.StringIO(text), delimiter=delimiter, skipinitialspace=True, strict=True)
    line = 1
    try:
        for row, cells in enumerate(reader, 1):
            yield row, cells
            line = reader.line_num + 1
    except csv.Error:
        raise InputError(f"the row at line {line} has an unclosed or stray quote") from None


def _entry(record: Mapping[str, object], row: int) -> Entry:
    def field(*wanted: str) -> str:
        name = _pick(record, wanted)
        return _text(record[name], row) if name else ""

    topic = tuple(filter(None, map(field, TOPIC_NAMES)))
    return Entry(field(*QUESTION_NAMES), field(*ANSWER_NAMES), topic, row)


def _text(value: object, row: int) -> str:
    if isinstance(value, bool):
        return "Yes" if value else "No"
    lines = value if isinstance(value, list) else [value or ""]
    if not all(isinstance(line, str) for line in lines):
        raise InputError(f"line {row} has an object where text belongs")
    # JSON can spell half of an emoji, which cannot be stored or printed.
    return "\n".join(map(str, lines)).strip().encode(errors="replace").decode()


def _names(cells: Iterable[str]) -> list[str]:
    letters = (re.sub(r"[\W_]", "", cell.lower()) for cell in cells)
    return [re.sub(r"(?<=...)(?:s|text)$", "", name) for name in letters]


def _pick(names: Iterable[str], wanted: Iterable[str]) -> str | None:
    present = set(names)
    return next((name for name in wanted if name in present), None)
