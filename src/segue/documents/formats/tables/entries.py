"""A table of any format to entries: questions with their answers, or rows with their names."""

import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from functools import cache
from itertools import pairwise

from segue.documents.formats.tables.answers import read_answers
from segue.documents.formats.tables.cells import filled
from segue.documents.formats.tables.columns import key, roles
from segue.documents.formats.tables.headers import LABEL_WORDS, find_header, is_title, name_columns
from segue.documents.formats.tables.rows import Record, line_of
from segue.documents.formats.tables.unpublished import is_unpublished, withheld
from segue.documents.limits import check_cells
from segue.documents.links import unlinked
from segue.documents.packing import PASSAGE_WORDS
from segue.documents.parts import Block, Gap, Part, Row, Table
from segue.language.text import is_question, word_count
from segue.types import Columns

NAMING_COLUMNS = ("name", "title", "item", "product", "productname", "itemname", "term")
SAMPLED_ROWS = 2000

_RULE = re.compile(r"[-=_`]*")
_WORD = re.compile(r"(?<!\S)[^\W\d_]{2,}(?!\S)")


def read_table(table: Table, columns: Columns, file: str) -> Iterator[Part]:
    check_cells(sum(len(row.cells) for row in table.rows))
    rows = [row for row in table.rows if not _RULE.fullmatch("".join(row.cells))]
    if rows and not rows[0].names:
        header = find_header(table._replace(rows=rows), columns)
        # A last row is no header, unless it is that of an empty FAQ.
        if header is not None and (rows[header + 1 :] or _is_faq(rows[header].cells, columns)):
            above, names, body = name_columns(rows, header, columns)
            yield from _notes(above)
            if links := [cell for cell in rows[header].cells if "](http" in cell]:  # said only once
                yield Block(f"{'; '.join(links)}\n\n", page=rows[header].page)
            yield from _overflows(body, names, table.delimiter)
            body = [row for row in body if not (table.delimiter and any(row.cells[len(names) :]))]
            rows = list(_with_sections(body, names, _is_faq(names, columns)))
        if _is_unlabelled_faq(rows, columns):
            rows = [row._replace(names=("question", "answer", *row.names[2:])) for row in rows]

    roles_of = cache(lambda names: roles(names, columns))
    records = []
    for row in rows:
        record, fields = Record(row, roles_of(tuple(row.names))), zip(row.names, row.cells)  # noqa: B905
        # A table inside a document was published with it, whatever its cells say.
        if row.number and is_unpublished(fields, is_answer=record.roles.answer is not None):
            yield withheld("row", row.number, "not published")
        else:
            records.append(record)
    if any(record.roles.answer is not None for record in records):
        yield from read_answers(records, file)
    elif rows and rows[0].number is None and _is_short(table.source or _lines(rows)):
        yield Block(table.source or _lines(rows), "lines", rows[0].page)
    else:
        naming = _naming_column(rows[:: 1 + len(rows) // SAMPLED_ROWS])
        yield from (record.as_fact(naming) for record in records)


def _notes(above_header: list[Row]) -> Iterator[Block]:
    """A spreadsheet's title is left out, but "All prices are without VAT." is not."""
    for row in above_header:
        if row.number is None or not is_title(row):
            yield Block(f"{line_of(row)}\n\n", page=row.page)


def _overflows(body: list[Row], names: Sequence[str], delimiter: str) -> Iterator[Gap]:
    fault = f"more cells than the header (quote text that holds {delimiter!r})"
    for row in body:
        if delimiter and any(row.cells[len(names) :]):
            yield Gap(f"row {{}} has {fault}", f"rows {{}} have {fault}", row.number)


def _with_sections(rows: list[Row], names: tuple[str, ...], is_faq: bool) -> Iterator[Row]:
    """Yields the rows with their names, and with the label that heads them as their "Section"."""
    labels, section, with_section = _section_labels(rows, is_faq), "", ("Section", *names)
    for at, row in enumerate(rows):
        if at in labels:
            section = filled(row.cells)[0].removesuffix(":")
        elif section:
            yield Row([section, *row.cells], row.number, row.page, with_section)
        else:
            yield Row(row.cells, row.number, row.page, names)


def _section_labels(rows: list[Row], is_faq: bool) -> set[int]:
    """Returns the rows that only head others. A lone cell may also be an item with no price."""
    lone = {at for at, row in enumerate(rows) if is_title(row)}
    heading = sorted(at for at in lone if at + 1 < len(rows) and at + 1 not in lone)
    sizes = [end - start - 1 for start, end in pairwise([*heading, len(rows)])]
    is_regular = len(heading) == len(lone) > 1 and min(sizes) > 1
    if 0 in heading and (is_faq or is_regular):
        return set(heading)
    return {at for at in heading if _is_set_apart(*rows[at : at + 2])}


def _is_set_apart(label: Row, below: Row) -> bool:
    text, first = filled(label.cells)[0], filled(below.cells)[0]
    is_louder = text.isupper() and text.replace(" ", "").isalpha() and len(text) > 4
    is_louder = (is_louder and not first.isupper()) or (label.is_stressed and not below.is_stressed)
    return is_louder or text.endswith(":")


def _is_faq(names: Sequence[str], columns: Columns) -> bool:
    return roles(names, columns).answer is not None


def _is_unlabelled_faq(rows: list[Row], columns: Columns) -> bool:
    """Two columns, of which the first mostly asks."""
    if not rows or _is_faq(rows[0].names, columns):
        return False
    asking = sum(is_question(row.cells[0]) and any(row.cells[1:]) for row in rows)
    return 2 * asking > len(rows) and not any(cell for row in rows for cell in row.cells[2:])


def _naming_column(rows: list[Row]) -> str | None:
    """Returns the column that says what a row is about: short words that tell the rows apart."""
    values = defaultdict(set)
    for row in rows:
        for name, cell in zip(row.names, map(unlinked, row.cells), strict=False):
            if word_count(cell) <= LABEL_WORDS and _WORD.search(cell):
                values[name].add(cell)
    names = dict.fromkeys(name for row in rows for name in row.names if name in values)
    named = (name for name in names if key(name) in NAMING_COLUMNS)
    telling = (name for name in names if 2 * len(values[name]) > len(rows))
    return next(named, next(telling, None))


def _lines(rows: Sequence[Row]) -> str:
    return "".join(f"{line_of(row)}\n" for row in rows) + "\n"


def _is_short(text: str) -> bool:
    return word_count(text) <= PASSAGE_WORDS
