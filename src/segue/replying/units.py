"""The smallest parts of a passage that can be quoted without misleading."""

import re
from collections.abc import Iterator
from itertools import pairwise

# A fence may hold empty lines. Any other block ends at one.
_BLOCK = re.compile(
    r"(?:^ *(?P<fence>```|~~~).*?(?:^ *(?P=fence)[^\n]*\n?|\Z)|^[^\S\n]*\S[^\n]*\n?)+",
    re.MULTILINE | re.DOTALL,
)
_STRUCTURE = re.compile(r"^(?: {2}|\t| ?(?:[-*+\u2022]\s|\d+[.)]\s|\||>|<|```|~~~))", re.MULTILINE)
_SENTENCE_END = re.compile(r"""[.!?]["')\u201d*]*\s+(?=["'(\u201c*`$\[]*[A-Z])""")
_FINISHED = re.compile(r"[.!]\W*\Z")  # a question, a label or a lead-in needs what comes next
_ABBREVIATION = re.compile(r"\b(?:[A-Za-z]|Dr|Mrs?|Ms|Prof|St|No|Inc|Ltd|Co|vs|approx)\Z")

# A sentence that opens so is a part of the one before: it limits it, or goes on from it.
_DEPENDENT = re.compile(
    r"\W*(?:however|but|yet|unless|except|otherwise|only|provided|although|though|instead|then|"
    r"next|finally|afterwards|after (?:that|this)|note|in (?:that|this|which) case|"
    r"if (?:so|not)|(?:this|that|these|those)\b|for (?:example|instance))\b",
    re.IGNORECASE,
)
_CONDITION = re.compile(r"\W*(?:if|when|unless|suppose)\b", re.IGNORECASE)
_PRONOUN = re.compile(r"\W*(?:it|they|its|their|you)\b", re.IGNORECASE)


def units_of(text: str) -> list[range]:
    """Their characters. Together they cover the text."""
    starts: list[int] = []
    follows_structure = False
    for start, end, is_structure in _pieces(text):
        before = text[starts[-1] : start].rstrip() if starts else ""
        is_bound = (
            is_structure
            or not (follows_structure or _FINISHED.search(before[-4:]))
            or before.endswith(":")
            or _DEPENDENT.match(text, start, end)
            or (_CONDITION.match(before) and _PRONOUN.match(text, start, end))
        )
        if not (starts and is_bound):
            starts.append(start)
        follows_structure = is_structure
    return [range(*bounds) for bounds in pairwise([0, *starts[1:], len(text)])]


def _pieces(text: str) -> Iterator[tuple[int, int, bool]]:
    """Sentences, and whole lists, tables and code blocks."""
    for block in _BLOCK.finditer(text):
        structure = _STRUCTURE.search(text, *block.span())
        prose_end = structure.start() if structure else block.end()
        starts = [
            end.end()
            for end in _SENTENCE_END.finditer(text, block.start(), prose_end)
            if not _ABBREVIATION.search(text, max(end.start() - 7, 0), end.start())
        ]
        if prose_end > block.start():
            yield from (
                (*bounds, False) for bounds in pairwise([block.start(), *starts, prose_end])
            )
        if structure:
            yield prose_end, block.end(), True
