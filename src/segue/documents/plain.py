"""Plain text, whose headings are told by their shape."""

import re
from collections.abc import Iterator
from itertools import zip_longest

from segue.documents.parts import Block, Heading, Part

HEADING_WORDS = 8
QUESTION_WORDS = 25

_PARAGRAPH = re.compile(r"(?:^.*\S.*(?:\n|\Z))+(?:[^\S\n]*\n)*", re.MULTILINE)
_UNDERLINE = re.compile(r"(={3,}|-{3,})[^\S\n]*(?:\n|\Z)")
_LIST_ITEM = re.compile(r"\s*(?:[-*+\u2022]|\d+[.)])\s")


def read_plain(text: str) -> Iterator[Part]:
    paragraphs = _PARAGRAPH.findall(text)
    for paragraph, following in zip_longest(paragraphs, paragraphs[1:], fillvalue=""):
        first, _, rest = paragraph.partition("\n")
        if underline := _UNDERLINE.match(rest):
            yield Heading(1 if rest.startswith("=") else 2, first.strip())
            paragraph = rest[underline.end() :]
        elif _is_question(first) and (rest.strip() or following):
            yield Heading(4, first.strip())
            paragraph = rest
        elif not rest.strip() and _is_title(first) and following and not _is_title(following):
            yield Heading(3, first.strip())
            continue
        if paragraph.strip():
            yield Block(paragraph, "lines" if _LIST_ITEM.match(paragraph) else "prose")


def _is_question(line: str) -> bool:
    return line.rstrip().endswith("?") and len(line.split()) <= QUESTION_WORDS


def _is_title(text: str) -> bool:
    """A few words alone on a line, which are neither a sentence nor a fact such as "Fee: $5"."""
    text = text.strip()
    is_short = len(text.split()) <= HEADING_WORDS and "\n" not in text
    return is_short and text[0].isupper() and text[-1].isalnum() and ":" not in text
