"""A passage's sentences, and where a quote may begin or end among them."""

import re
from collections.abc import Iterator
from enum import IntEnum
from functools import lru_cache
from itertools import pairwise
from typing import NamedTuple

from segue.documents.sentences import sentence_spans
from segue.language.text import QUESTION_MARKS

CACHED_TEXTS = 2**12

# A fence may hold empty lines. Any other block ends at one.
_BLOCK = re.compile(
    r"(?:^ *(?P<fence>```|~~~).*?(?:^ *(?P=fence)[^\n]*\n?|\Z)|^[^\S\n]*\S[^\n]*\n?)+",
    re.MULTILINE | re.DOTALL,
)
_STRUCTURE = re.compile(r"^(?: {2}|\t| ?(?:[-*+\u2022]\s|\d+[.)]\s|\||>|<|```|~~~))", re.MULTILINE)
_LINE = re.compile(r"^[^\w\n]*\w", re.MULTILINE)
# It ends in a colon, or is a question or a bold label.
_LEAD_IN = re.compile(rf"(?:[:\uff1a{QUESTION_MARKS}]|^\*\*[^*]+\*\*)[*_\s]*\Z")


class Break(IntEnum):
    """What parts a sentence from the one before it."""

    NONE = 0  # it must not be quoted without that one
    SENTENCE = 1
    PARAGRAPH = 2


class Sentence(NamedTuple):
    """A sentence of prose, or a line of a list, a table or code, with the space that follows."""

    start: int
    stop: int
    after: Break


@lru_cache(CACHED_TEXTS)
def sentences_of(text: str) -> tuple[Sentence, ...]:
    """The sentences, which together cover the text. There is at least one."""
    starts = [(0, Break.PARAGRAPH)]
    for start, after in list(_starts(text))[1:]:
        is_introduced = is_lead_in(text[starts[-1][0] : start])
        starts.append((start, Break.NONE if is_introduced else after))
    bounds = pairwise([*starts, (len(text), Break.NONE)])
    return tuple(Sentence(start, stop, after) for (start, after), (stop, _) in bounds)


def is_lead_in(sentence: str) -> bool:
    """Whether it is incomplete without what follows, as "Run this command:" is."""
    return bool(_LEAD_IN.search(sentence.rstrip()[-200:]))


def _starts(text: str) -> Iterator[tuple[int, Break]]:
    for block in _BLOCK.finditer(text):
        structure = _STRUCTURE.search(text, *block.span())
        prose_end = structure.start() if structure else block.end()
        for number, span in enumerate(sentence_spans(text[block.start() : prose_end])):
            yield block.start() + span.start, Break.SENTENCE if number else Break.PARAGRAPH
        if structure:  # a list, a table or code stays whole, and with the sentence before it
            lines = {line.start() for line in _LINE.finditer(text, prose_end, block.end())}
            yield from ((start, Break.NONE) for start in sorted({prose_end, *lines}))
