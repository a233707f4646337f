"""Plain text, whose headings are told by their shape."""

import csv
import io
import re
from collections.abc import Iterator
from contextlib import suppress
from itertools import pairwise, zip_longest

from segue.documents.content import Content
from segue.documents.formats.delimited import read_delimited
from segue.documents.formats.front_matter import about, split_fenced_front_matter
from segue.documents.formats.questions import SENTENCE_END, is_question_line
from segue.documents.formats.tables.columns import has_questions_and_answers
from segue.documents.formats.tables.headers import is_header
from segue.documents.parts import Block, Heading, Part, Row
from segue.language.text import word_count
from segue.types import Columns

HEADING_WORDS = 8
WRAPPED_CHARACTERS = 60

_PARAGRAPH = re.compile(r"(?:^.*\S.*(?:\n|\Z))+(?:[^\S\n]*\n)*", re.MULTILINE)
_UNDERLINE = re.compile(r"(={3,}|-{3,})[^\S\n]*(?:\n|\Z)")
_OPENING = re.compile(r"(?:\d+[.)] +)?[A-Z]")
_FIGURE = re.compile(r"(?<=\s)\d{3}|\d[-:.]\d+$")
_MARKED_HEADING = re.compile(r"(#{1,6}) +([A-Z\d].*)")
_SECTION_NUMBER = re.compile(r"^\d{1,2}(?:(?:\.\d{1,2})+\.?|\.) +")
_LIST_ITEM = re.compile(r"\s*(?:[-*+\u2022]|\d+[.)])\s")


def read_plain(content: Content) -> Iterator[Part]:
    if _is_sheet(content.text):
        yield from read_delimited(content)
        return
    settings, text = split_fenced_front_matter(content.text)
    yield about(settings)
    paragraphs = [entry for paragraph in _PARAGRAPH.findall(text) for entry in _entries(paragraph)]
    is_marked = any(paragraph.startswith("## ") for paragraph in paragraphs)  # "# " may be code
    for paragraph, following in zip_longest(paragraphs, paragraphs[1:], fillvalue=""):
        first, _, rest = paragraph.partition("\n")
        if underline := _UNDERLINE.match(rest):
            yield Heading(1 if rest.startswith("=") else 2, first.strip())
            paragraph = rest[underline.end() :]
        elif is_marked and (marked := _MARKED_HEADING.match(first)):
            yield Heading(len(marked[1]), marked[2].strip())
            paragraph = rest
        elif _is_in_capitals(first, rest) and (rest.strip() or following):
            is_parent = not rest.strip() and _is_in_capitals(*following.partition("\n")[::2])
            yield Heading(2 if is_parent else 3, first.strip())
            paragraph = rest
        elif is_question_line(first) and (rest.strip() or following):
            yield Heading(4, first.strip())
            paragraph = rest
        elif not rest.strip() and _is_title(first) and following and not _is_title(following):
            yield Heading(3, first.strip())
            continue
        if paragraph.strip():
            yield Block(paragraph, "lines" if _LIST_ITEM.match(paragraph) else "prose")


def _is_sheet(text: str) -> bool:
    """Whether it is what a spreadsheet saves as text: labels, then rows of as many cells."""
    header = text.partition("\n")[0].split("\t")
    # Other lines with one tab are a list of names and values.
    is_wide = len(header) > 2 or has_questions_and_answers(header, Columns())
    if not (is_wide and all(map(str.strip, header)) and is_header(Row(header))):
        return False
    with suppress(csv.Error):
        rows = [row for row in csv.reader(io.StringIO(text), delimiter="\t", strict=True) if row]
        return len(rows) > 1 and all(len(row) == len(header) for row in rows)
    return False


def _entries(paragraph: str) -> list[str]:
    """An FAQ may have no empty lines: then each question that follows an answer starts anew."""
    lines = paragraph.splitlines(keepends=True)
    starts = [at for at in range(1, len(lines) - 1) if _opens_entry(*lines[at - 1 : at + 2])]
    return ["".join(lines[start:end]) for start, end in pairwise([0, *starts, len(lines)])]


def _opens_entry(before: str, line: str, after: str) -> bool:
    if is_question_line(before) or _runs_on(before):
        return False
    return bool(is_question_line(line) and _OPENING.match(line) and after.strip())


def _runs_on(line: str) -> bool:
    """Whether it is long and unfinished, as a line of wrapped prose is."""
    return len(line) > WRAPPED_CHARACTERS and not line.rstrip().endswith((".", "!", ")"))


def _is_in_capitals(line: str, below: str) -> bool:
    """A title in capitals needs no empty line below it, unless it is one of a list of such."""
    is_words = re.fullmatch(r"[A-Z][A-Z &,'/-]{2,}[A-Z]", _SECTION_NUMBER.sub("", line.strip()))
    is_listed = below.partition("\n")[0].isupper() or (line[:1].isdigit() and below[:1].isdigit())
    return bool(is_words) and word_count(line) <= HEADING_WORDS and not is_listed


def _is_title(text: str) -> bool:
    """A few words alone on a line, which are neither a sentence nor a fact such as "Fee: $5"."""
    text = text.strip()
    if not _LIST_ITEM.match(text):  # "3.1 Leave" is a section, but "3. Stir" may be a step
        text = _SECTION_NUMBER.sub("", text)
    is_short = word_count(text) <= HEADING_WORDS and "\n" not in text
    is_fact = ":" in text or _FIGURE.search(text) or SENTENCE_END.search(text)
    return is_short and text[0].isupper() and text[-1].isalnum() and not is_fact
