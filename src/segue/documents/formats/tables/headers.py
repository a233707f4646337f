"""Finds the row that names a table's columns, if there is one."""

import re
from collections import Counter
from collections.abc import Iterable, Sequence
from itertools import accumulate, zip_longest
from statistics import multimode

from segue.documents.formats.tables.cells import filled, is_figure
from segue.documents.formats.tables.columns import has_questions_and_answers, metadata_key, roles
from segue.documents.links import unlinked
from segue.documents.parts import Row, Table
from segue.language.text import QUESTION_MARKS, is_question, word_count
from segue.types import Columns

HEADER_WITHIN_ROWS = 30
LABEL_WORDS = 12
TITLE_WORDS = 8  # a longer line says something
SENTENCE_WORDS = 5
REPEATING_ROWS = 6  # fewer may share a value by chance

_UNIT = re.compile(r"\D{1,8}")
_VALUE = re.compile(r"\d.*\d|@|://|\w{4}\.$")
_YEAR = re.compile(r"(?:19|20)\d\d")
_SIGN = re.compile(r"\W{1,2}|yes|no|true|false|\(picture\)", re.IGNORECASE)
# Words that name a column far more often than they fill one.
_COLUMN_WORD = re.compile(
    r"(?:name|title|id|code|sku|number|type|kind|categor(?:y|ie)|item|product|model|plan|feature"
    r"|description|detail|note|comment|status|state|date|day|time|hour|price|cost|fee|rate|amount|size"
    r"|quantity|unit|value|key|term|definition|meaning|role|team|department|employee|person|owner"
    r"|contact|email|phone|address|city|country|region|location|place|room|option|setting|field"
    r"|parameter|default|command|action|step|problem|issue|error|symptom|cause|solution|fix|topic"
    r"|subject|version|language|colou?r|level|example|purpose|result|link|url|question|answer"
    r"|benefit|task|event|what|when|where|who|how|why"
    r"|frage|antwort|beschreibung|bezeichnung|abteilung|ort|nom|réponse|ville|nombre|pregunta"
    r"|respuesta|descripción|ciudad|nome|descrizione|descrição|naam|omschrijving)s?"
)


def find_header(table: Table, columns: Columns) -> int | None:
    """Returns the position of the row that names the columns."""
    if table.has_header is not None:
        return 0 if table.has_header else None
    top = table.rows[:HEADER_WITHIN_ROWS]
    for at, row in enumerate(top):
        if has_questions_and_answers(row.cells, columns):
            return at
    # A title or a note above the header is narrower than the table.
    widths = [len(filled(row.cells)) for row in top]
    usual = min(multimode(width for width in widths if width > 1), default=2)
    for at, row in enumerate(top):
        if widths[at] > 1 and widths[at] + (not row.cells[0]) >= usual - usual // 4:
            # A row with holes may only group the columns that the next one names.
            has_holes = widths[at] + (not row.cells[0]) < usual
            if has_holes and top[at + 2 :] and labels_figures(*top[at + 1 : at + 3]):
                return at + 1
            return at if _heads(row, top[at + 1 :], columns) else None
    return None


def name_columns(
    rows: list[Row], header: int, columns: Columns
) -> tuple[list[Row], tuple[str, ...], list[Row]]:
    """Returns the rows above the header, the names of the columns, and the rows below it."""
    above, cells = rows[:header], rows[header].cells
    repeat = filled(map(str.lower, cells))
    body = [row for row in rows[header + 1 :] if filled(map(str.lower, row.cells)) != repeat]
    names = [" ".join(unlinked(cell).split()).removesuffix(":") for cell in cells]
    if above and _is_above(above[-1], rows[header]) and is_header(above[-1]):
        labels = above.pop().cells + [""] * len(names)
        groups: Iterable[str] = accumulate(labels, lambda left, label: label or left)
        counts = Counter(names)
        names = [  # "May" under both "Net" and "Gross" needs its group
            f"{group} {name}".strip() if counts[name] > 1 or not name else name
            for name, group in zip(names, groups, strict=False)
        ]
    below = [row for row in body[1:HEADER_WITHIN_ROWS] if not is_title(row)][:1]
    if roles(names, columns).answer is None and any(_is_units(body[0], row) for row in below):
        units = (unit.strip("()[]-") for unit in body.pop(0).cells + [""] * len(names))
        names = [f"{n} ({unit})" if unit else n for n, unit in zip(names, units, strict=False)]
    return above, tuple(names), body


def _is_above(groups: Row, header: Row) -> bool:
    is_adjacent = header.number is None or groups.number == header.number - 1
    return is_adjacent and len(filled(groups.cells)) > 1 and any(groups.cells[2:])


def _is_units(row: Row, below: Row) -> bool:
    """Nothing but short signs such as "$" and "kg", each above a figure."""
    pairs = [
        (unit, cell)
        for unit, cell in zip_longest(row.cells, below.cells, fillvalue="")
        if unit.strip("-")
    ]
    return bool(pairs and not row.cells[0]) and all(
        _UNIT.fullmatch(unit) and is_figure(cell) for unit, cell in pairs
    )


def labels_figures(header: Row, row: Row) -> bool:
    labels = (
        label for label, cell in zip(header.cells, row.cells, strict=False) if is_figure(cell)
    )
    return is_header(header) and any(labels)


def is_header(row: Row) -> bool:
    """Whether a row's cells could be the names of columns."""
    first, *_ = cells = filled(row.cells)
    labels = [
        word_count(cell) <= LABEL_WORDS and (not is_figure(cell) or bool(_YEAR.fullmatch(cell)))
        for cell in cells
    ]
    if not row.cells[0] and len(cells) > 1:  # an empty corner, as above sizes or dates
        return all(word_count(cell) <= LABEL_WORDS for cell in cells)
    is_statement = len(cells) == 2 and _VALUE.search(_YEAR.sub("", cells[1]))
    is_pair = is_question(first) or (first.endswith(":") and cells[-1][-1] != ":") or is_statement
    return all(labels) and not is_pair


def is_title(row: Row) -> bool:
    """Whether a row is a few words alone, which neither state nor ask anything."""
    if len(row.cells) - row.cells.count("") != 1:
        return False
    [text] = filled(row.cells)
    return word_count(text) <= TITLE_WORDS and not text.endswith((".", "。", *QUESTION_MARKS))


def _heads(row: Row, body: Sequence[Row], columns: Columns) -> bool:
    """Whether a row is a header. "Alice, Sales, London" could be one, but nothing says so."""
    if row.is_stressed and len(filled(row.cells)) > 2 and body and not body[0].is_stressed:
        return True
    is_named = any(name in row.cells for name in (columns.question, columns.answer, *columns.topic))
    return is_header(row) and (is_named or not row.cells[0] or signs_of_a_header(row, body) > 0)


def signs_of_a_header(row: Row, body: Sequence[Row]) -> int:
    """Counts how a row differs from those below it: in print, in its words, and in kind."""
    cells = zip_longest(row.cells, *(below.cells for below in body), fillvalue="")
    columns = [(name, filled(values)) for name, *values in cells if name]
    known = [any(map(_COLUMN_WORD.fullmatch, metadata_key(n).split("_"))) for n, _ in columns]
    recurs = any(name in values for name, values in columns)
    repeated = filled(row.cells) in (filled(below.cells) for below in body)  # on each page
    is_worded_so = (known[0] or 2 * sum(known) >= len(known)) and (repeated or not recurs)
    is_stressed = row.is_stressed and not all(below.is_stressed for below in body)
    differs = any(_differs(*column) for column in columns) or all(
        values and _case(name) not in map(_case, values) for name, values in columns
    )
    return is_stressed + is_worded_so + differs


def _differs(name: str, values: list[str]) -> bool:
    """Whether a label stands above figures, sentences or a few values that repeat."""
    if not values or _kind(name) not in ("label", "year"):
        return False
    repeats = len(values) >= REPEATING_ROWS and 3 * len(set(values)) <= len(values)
    others = sum(_kind(value) != _kind(name) for value in values if value != name)
    return 3 * others >= 2 * len(values) or (repeats and name not in values)


def _kind(cell: str) -> str:
    cell = unlinked(cell).strip("*_")
    if is_figure(cell):
        return "year" if _YEAR.fullmatch(cell) else "figure"
    if _SIGN.fullmatch(cell):
        return "sign"
    if word_count(cell) >= SENTENCE_WORDS or cell.endswith((".", "。", *QUESTION_MARKS)):
        return "sentence"
    return "code" if re.search(r"\d|@|://", cell) else "label"


def _case(cell: str) -> tuple[bool, bool]:
    return cell.islower(), cell.isupper()
