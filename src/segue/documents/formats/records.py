"""JSON and JSON Lines. Objects in a list are rows, and the keys above them are headings."""

import json
import re
from collections.abc import Iterator
from itertools import count, groupby
from typing import Any

from segue.documents.content import Content
from segue.documents.formats.exported import without_html
from segue.documents.formats.tables.columns import (
    TOPIC_NAMES,
    has_questions_and_answers,
    key,
    roles,
)
from segue.documents.formats.tables.unpublished import is_unpublished, withheld
from segue.documents.formats.zendesk import articles_in
from segue.documents.limits import check_nesting, check_rows
from segue.documents.parts import Block, Entry, Heading, Part, Row, Table
from segue.errors import InputError
from segue.inputs import well_formed
from segue.language.text import is_question
from segue.types import Columns

NAMING_KEYS = ("name", "title", "heading", *TOPIC_NAMES)

_DECODER = json.JSONDecoder(parse_int=str, parse_float=str, parse_constant=str, strict=False)
_ARRAY = re.compile(r"\s*\[\s*\{")


def read_json(content: Content) -> Iterator[Part]:
    text = content.text
    try:
        value = _DECODER.decode(text) if text.strip() else None
    except json.JSONDecodeError as error:
        if error.msg == "Extra data" and text.lstrip().startswith("{"):
            return read_json_lines(content)
        raise InputError(f"line {error.lineno} is not JSON ({error.msg.lower()})") from None
    return _walk(value, 1, count(1))


def read_json_lines(content: Content) -> Iterator[Part]:
    text = content.text
    if _ARRAY.match(text):
        return read_json(content)
    rows = []
    lines = [(number, line) for number, line in enumerate(text.split("\n"), 1) if line.strip()]
    check_rows(len(lines))
    for number, line in lines:
        try:
            value = _DECODER.decode(line.strip())
            rows += [_row(record, number) for record in articles_in(value) or [value]]
        except json.JSONDecodeError:
            raise InputError(
                f"line {number} is not JSON; each line must be one whole object"
            ) from None
    return iter([Table(rows)])


def _walk(value: Any, depth: int, numbers: Iterator[int]) -> Iterator[Part]:
    check_nesting(depth)
    value = articles_in(value) or value
    check_rows(len(value) if isinstance(value, list | dict) else 0)
    if _is_grid(value):
        yield Table([Row([_text(cell, depth) for cell in row], next(numbers)) for row in value])
    elif records := _transposed(value):
        yield Table([_row(record, next(numbers)) for record in records])
    elif isinstance(value, list):
        for are_rows, items in groupby(value, _is_row):
            if are_rows:
                yield Table([_row(item, next(numbers)) for item in items])
            else:
                yield from (part for item in items for part in _section(item, depth, numbers))
    elif isinstance(value, dict) and not _is_answer(value):
        if _is_draft(value):
            yield withheld("record", f'"{_name_of(value)[1]}"', "not published")
            return
        nested = {
            name: item for name, item in value.items() if _has_objects(item) or _is_grid(item)
        }
        for name, item in value.items():
            if name not in nested and (text := _text(item)):
                label = _label(name)
                yield Entry(label, text) if is_question(label) else Block(f"{label}: {text}\n\n")
        for name, item in nested.items():
            if len(nested) > 1 or isinstance(item, dict):  # the one list is just a wrapper
                yield Heading(2 * depth, _label(name))
            yield from _walk(item, depth + 1, numbers)
    else:
        yield Table([_row(value, next(numbers))])


def _section(item: dict[str, Any], depth: int, numbers: Iterator[int]) -> Iterator[Part]:
    """An object that holds a list of others, such as a category with its questions."""
    naming, title = _name_of(item)
    if naming is not None and not _is_draft(item):
        yield Heading(2 * depth - 1, title)
        item = {name: item[name] for name in item if name != naming}
    yield from _walk(item, depth + 1, numbers)


def _name_of(item: dict[str, Any]) -> tuple[str | None, str]:
    """Returns the key that names an object, and that name."""
    names = (name for name in item if key(name) in NAMING_KEYS and not _has_objects(item[name]))
    return next(((name, _text(item[name])) for name in names), (None, "untitled"))


def _is_draft(item: dict[str, Any]) -> bool:
    marks = ((name, _text(v)) for name, v in item.items() if isinstance(v, bool | str))
    return is_unpublished(marks, is_answer=False)


def _is_grid(value: Any) -> bool:
    """Rows as lists, the way a spreadsheet's API gives them."""
    if not isinstance(value, list) or len(value) < 2:
        return False
    return all(isinstance(row, list) and not _has_objects(row) for row in value)


def _transposed(value: Any) -> list[dict[str, Any]]:
    """The rows of a table that is saved column by column, as data frames are."""
    if not isinstance(value, dict) or len(value) < 2:
        return []
    first, *_ = columns = list(value.values())
    if not all(isinstance(c, list | dict) and len(c) == len(first) for c in columns):
        return []
    # Other lists may be of one length by chance, and other keys may be years.
    is_faq = has_questions_and_answers(list(value), Columns())
    if all(isinstance(c, dict) and c.keys() == first.keys() for c in columns):
        is_counted = list(first) == [str(at) for at in range(len(first))]
        if is_counted or (is_faq and all(map(str.isdigit, first))):
            return [{name: value[name][at] for name in value} for at in first]
    if is_faq and all(isinstance(c, list) and not _has_objects(c) for c in columns):
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    return []


def _is_row(item: Any) -> bool:
    if not isinstance(item, dict) or _is_answer(item):
        return True
    return not any(isinstance(field, list) and _has_objects(field) for field in item.values())


def _is_answer(record: dict[str, Any]) -> bool:
    answer = roles(list(record), Columns()).answer
    return answer is not None and not _has_objects(list(record.values())[answer])


def _has_objects(value: Any) -> bool:
    return any(isinstance(item, dict) for item in (value if isinstance(value, list) else [value]))


def _row(value: Any, number: int) -> Row:
    fields = dict(_fields(value, "", 1))
    if "acceptedAnswer text" in fields:  # schema.org's form, which sites publish for search engines
        fields = {"question": fields.get("name", ""), "answer": fields["acceptedAnswer text"]}
    return Row(list(fields.values()), number, names=tuple(fields))


def _fields(value: Any, name: str, depth: int) -> Iterator[tuple[str, str]]:
    check_nesting(depth)
    if isinstance(value, dict):
        for inner, item in value.items():
            yield from _fields(item, f"{name} {_label(inner)}".strip(), depth + 1)
    else:
        yield name, _text(value, depth)


def _text(value: Any, depth: int = 1) -> str:
    check_nesting(depth)
    if isinstance(value, bool):
        return "Yes" if value else "No"
    if isinstance(value, dict):
        return "; ".join(f"{name}: {text}" for name, text in _fields(value, "", depth) if text)
    if isinstance(value, list):
        texts = [text for item in value if (text := _text(item, depth + 1))]
        return ("\n" if any(" " in text for text in texts) else ", ").join(texts)
    return without_html(_storable(value or ""))


def _label(name: str) -> str:
    return _storable(name).replace("_", " ").strip()


def _storable(text: str) -> str:
    """JSON can spell half of an emoji, which cannot be stored or printed."""
    return well_formed(re.sub(r"\r\n?", "\n", text))
