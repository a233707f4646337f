"""Rows of questions and answers to entries, with a use for each of their other columns."""

import logging
import re
from collections import defaultdict
from collections.abc import Iterator, Sequence
from enum import Enum, auto

from segue.documents.formats.tables.cells import filled
from segue.documents.formats.tables.columns import is_bookkeeping, is_facet, metadata_key
from segue.documents.formats.tables.rows import Record
from segue.documents.formats.tables.unpublished import is_internal, withheld
from segue.documents.links import unlinked
from segue.documents.parts import Entry, Gap
from segue.language.text import is_question, word_count

LABEL_WORDS = 3  # a longer cell says something
TOPIC_WORDS = 8

_WORDING = re.compile(
    r"(?:alt(?:ernat\w+?)?|other|similar)_(?:question|wording|phras)\w*|q(?:uestion)?_?\d+"
    r"|(?:question_)?(?:alternat(?:iv)?e|variant|variation|paraphrase|phrasing|wording|utterance"
    r"|synonym|alias|also_asked)(?:e?s|_as)?(?:_?\d+)?"
)
_ADDITION = re.compile(r"note|detail|info|answer|step|contact|phone|price|fee|cost|amount|limit")
# Rows that differ in one of these may answer one question, in whatever words they ask it.
_SCOPE = re.compile(r"(?:region|market|platform|version)s?|countr(?:y|ies)")
_EVERY = re.compile(r"all(?: \w+)?|any|both|global|worldwide|\*", re.IGNORECASE)
_FOR_MACHINES = re.compile(r"[\d.]+|\d{4}-\d\d-\d\d\S*|[\da-f-]{16,}|[\[{].*[\]}]", re.DOTALL)

log = logging.getLogger(__name__)


class Use(Enum):
    TOPIC = auto()  # it tells apart rows that answer one question
    WORDING = auto()
    ADDITION = auto()
    METADATA = auto()
    INTERNAL = auto()


def read_answers(records: Sequence[Record], file: str) -> Iterator[Entry | Gap]:
    uses = _uses(records)
    yield from (withheld("column", f'"{n}"', "internal") for n in uses if uses[n] is Use.INTERNAL)
    first_asked: dict[tuple[str, ...], Entry] = {}
    clashes = []
    for record in records:
        question, number = record.question, record.row.number
        if record.roles.answer is None and not is_question(question):  # JSON may mix both kinds
            yield record.as_fact()
        elif record.answer:
            yield (entry := _entry(record, uses))
            first = first_asked.setdefault((*entry.topic, question), entry)
            if question and number and first.text != entry.text:
                clashes.append((first.row, number))
        elif question and number:
            yield Gap("row {} has no answer", "rows {} have no answer", number)
        elif question:
            yield Gap("{} has no answer", "{} have no answer", f'"{question}"')
    if clashes:
        log.warning(
            "Rows %d and %d of %s answer one question differently, and no column tells them apart.",
            *clashes[0],
            file,
        )


def _entry(record: Record, uses: dict[str, Use]) -> Entry:
    cells = defaultdict(list)
    for name, cell in record.others:
        cells[uses[name]].append((name, cell))
    wordings = (w for _, cell in cells[Use.WORDING] for w in re.split(r"[\n|;]|(?<=\?),? ", cell))
    title = " / ".join(dict.fromkeys(filled([record.question, *map(str.strip, wordings)])))
    additions = (f"{name}: {cell}" if name else cell for name, cell in cells[Use.ADDITION])
    topic = (*record.topic, *filled(_as_topic(name, cell) for name, cell in cells[Use.TOPIC]))
    kept = [*record.topic_fields, *cells[Use.TOPIC], *cells[Use.ADDITION], *cells[Use.METADATA]]
    return record.as_entry(title, "\n\n".join([record.answer, *additions]), topic, kept)


def _as_topic(name: str, cell: str) -> str:
    """Returns "Canada" as it is, but "Version 2" for a value that says nothing alone."""
    if _EVERY.fullmatch(cell):
        return ""
    is_telling = re.search(r"[^\W\d]{2}", cell) and cell.lower() not in ("yes", "no")
    return unlinked(cell if is_telling else f"{name} {cell}".strip())


def _uses(records: Sequence[Record]) -> dict[str, Use]:
    answered = [record for record in records if record.roles.answer is not None]
    columns = defaultdict(list)
    for record in answered:
        for name, cell in record.others:
            columns[name].append(cell)
    if not columns:
        return {}
    uses = {name: _use(name, cells, answered[0]) for name, cells in columns.items()}
    candidates = [
        name
        for name, cells in columns.items()
        if uses[name] in (Use.ADDITION, Use.METADATA)
        and (is_facet(name) or not (is_bookkeeping(name) or _is_counter(name, cells)))
        and all(word_count(cell) <= TOPIC_WORDS for cell in cells)
    ]
    scopes = [n for n in candidates if _SCOPE.fullmatch(metadata_key(n)) and len({*columns[n]}) > 1]
    candidates.sort(key=lambda name: (name not in scopes, uses[name] is Use.ADDITION))
    return uses | dict.fromkeys([*scopes, *_telling_apart(answered, candidates)], Use.TOPIC)


def _use(name: str, cells: list[str], first: Record) -> Use:
    words = metadata_key(name)
    if first.row.number is None:  # in a document, every column is there to be read
        return Use.WORDING if _WORDING.fullmatch(words) else Use.ADDITION
    if is_internal(name):
        return Use.INTERNAL
    if name and (is_bookkeeping(name) or is_facet(name) or first.roles.is_article):
        return Use.METADATA
    if _WORDING.fullmatch(words) or all(is_question(cell) for cell in cells):
        return Use.WORDING
    return Use.ADDITION if _ADDITION.search(words) or any(map(_says_more, cells)) else Use.METADATA


def _says_more(cell: str) -> bool:
    """Whether it is a sentence, an amount or an address, and no mere label."""
    is_label = word_count(cell) <= LABEL_WORDS and not re.search(r"@|://|(?<![\w-])\d|\.$", cell)
    return not (is_label or _FOR_MACHINES.fullmatch(cell))


def _is_counter(name: str, cells: list[str]) -> bool:
    is_named_so = metadata_key(name) in ("no", "nr", "number", "index", "row", "ref", "key")
    return is_named_so and len(set(cells)) == len(cells)


def _telling_apart(records: list[Record], names: list[str]) -> Iterator[str]:
    """Yields the columns that differ where one question has different answers."""
    asked = defaultdict(list)
    for record in records:
        asked[*record.topic, record.question.lower()].append(record)
    groups = [[(r.answer, dict(r.others)) for r in group] for group in asked.values() if group[1:]]
    for name in names:
        groups = [group for group in groups if len({answer for answer, _ in group}) > 1]
        parted = defaultdict(list)
        for at, group in enumerate(groups):
            for answer, cells in group:
                parted[at, cells.get(name)].append((answer, cells))
        if len(parted) > len(groups):
            yield name
        groups = list(parted.values())
