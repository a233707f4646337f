"""Tells the questions and labels that act as headings, in formats that do not mark them."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

from segue.documents.links import unlinked
from segue.documents.parts import Block, Heading, Part
from segue.language.text import is_question, word_count

LABEL_WORDS = 14
QUESTION_LEVEL = 99  # below every other heading
QUESTION_WORDS = 25

SENTENCE_END = re.compile(r"[a-z]{3}[.!] ")
_MARKED_QUESTION = re.compile(r"(?:Q|Question) ?\d*: (?!.*(?:\?|\bA(?:nswer)?:)).{2,60}$")
_BEFORE_ITEM = re.compile(r"^(?=(?:-|\d+[.)]) )", re.MULTILINE)


def with_questions_as_headings(parts: Iterable[Part]) -> Iterator[Part]:
    """Many an FAQ sets its questions as ordinary paragraphs. A lone one is just rhetoric."""
    for _is_heading, run in groupby(parts, lambda part: isinstance(part, Heading)):
        section = [(part, _asked_in(part)) for part in run]
        is_faq = sum(len(asked) for _, asked in section) > 1
        for part, asked in section:
            if not (is_faq and asked and isinstance(part, Block)):
                yield part
                continue
            for question, _, rest in (text.partition("\n") for text in asked):
                yield Heading(QUESTION_LEVEL, question.removeprefix("- "), part.page)
                if rest.strip():
                    yield Block(f"{textwrap.dedent(rest).rstrip()}\n\n", page=part.page)


def _asked_in(part: Part) -> list[str]:
    """The texts that open with a question: a paragraph, or each item of a list."""
    if not isinstance(part, Block) or part.kind == "code":
        return []
    if part.kind == "prose":
        return [part.text] if _asks(part.text) else []
    before, *items = _BEFORE_ITEM.split(part.text)
    # The answer is in the item, or parts it from the next number. A checklist has none.
    is_answered = all("\n" in item.strip() for item in items) or (
        len(items) == 1 and items[0][0].isdigit()
    )
    return items if not before and is_answered and all(map(_asks, items)) else []


def _asks(text: str) -> bool:
    first = text.partition("\n")[0]
    return is_question_line(first) and not SENTENCE_END.search(first)


def is_label(text: str) -> bool:
    """Whether a line that is set apart, as in bold, reads as a heading."""
    is_short = word_count(text) <= LABEL_WORDS and not text.endswith((".", ",", ";", ":", "!"))
    return any(map(str.isalpha, text)) and (is_short or is_question_line(text))


def is_question_line(line: str) -> bool:
    line = unlinked(line)
    asks = is_question(line) or bool(_MARKED_QUESTION.match(line))
    return asks and word_count(line) <= QUESTION_WORDS
