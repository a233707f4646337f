"""Lines of print to paragraphs, list items and tables."""

import re
from collections import Counter
from collections.abc import Callable, Iterator
from itertools import groupby, pairwise
from typing import NamedTuple

from segue.documents.formats.pdf.pages import MARKER, Span, Style
from segue.documents.formats.pdf.rules import is_bold_font
from segue.documents.parts import Row, Table
from segue.language.text import is_question

PARAGRAPH_GAP = 0.3  # times the font's size, beyond the usual space between lines

_CONTENTS_LINE = re.compile(r"(?:\. ?){5}\s*\d+$")
_FIXED_WIDTH = re.compile(r"courier|mono(?!type)|nimbusmon|consol|menlo|cmtt", re.IGNORECASE)
_LEADS_ON = re.compile(r"\w,$| (?:the|an?|of|to|and|or|by|with|from|your|our|is|are)$")
_FINISHED = re.compile(r"[.!?:]['\")”\]]*$")


class Paragraph(NamedTuple):
    lines: list[Span]
    page: int

    @property
    def style(self) -> Style:
        styles = {line.style for line in self.lines}
        return styles.pop() if len(styles) == 1 else Style(self.lines[0].style.size, "", "")

    @property
    def is_item(self) -> bool:
        return _is_item(self.lines[0])


def paragraphs_of(
    pages: list[list[Span]], body: Style, is_outlined: Callable[[str], bool]
) -> Iterator[Paragraph | Table]:
    def width_of(line: Span) -> int:
        """In cells, and 0 for a whole ruled table."""
        return 0 if line.table else 1 if is_code(line.style, body) else len(line.cells) or 1

    leading = _usual_leading(pages, body)
    for page, lines in enumerate(pages, 1):
        lines = [line for line in lines if not _CONTENTS_LINE.search(line.text)]
        for width, run in groupby(lines, width_of):
            alike = list(run)
            if width == 1:
                yield from _paragraphs(alike, page, body, leading, is_outlined)
            elif width:
                yield Table([_row(line, page) for line in alike])
            else:
                yield from (Table([r._replace(page=page) for r in ln.table or []]) for ln in alike)


def _row(line: Span, page: int) -> Row:
    return Row(list(line.cells), page=page, is_stressed=is_bold_font(line.style.font))


def is_code(style: Style, body: Style) -> bool:
    return bool(_FIXED_WIDTH.search(style.font)) and not _FIXED_WIDTH.search(body.font)


def is_cut(text: str, following: str) -> bool:
    """Whether one sentence runs from the first into the second."""
    return bool(_LEADS_ON.search(text)) or (following[0].islower() and not _FINISHED.search(text))


def _usual_leading(pages: list[list[Span]], body: Style) -> float:
    """The space between the lines of one sentence, in multiples of the font's size."""
    gaps = Counter(
        round((below.top - above.bottom) / body.size, 1)
        for lines in pages
        for above, below in pairwise(lines)
        if below.text[:1].islower() and below.top > above.top
    )
    return gaps.most_common(1)[0][0] if gaps else 0.4


def _paragraphs(
    lines: list[Span], page: int, body: Style, leading: float, is_outlined: Callable[[str], bool]
) -> Iterator[Paragraph]:
    margins: dict[int, float] = {}  # how far the lines reach that start at each place
    for line in lines:
        margins[round(line.left)] = max(line.right, margins.get(round(line.left), 0))

    def continues(above: Span, line: Span) -> bool:
        size = above.style.size
        if is_code(above.style, body) and is_code(line.style, body):
            return True
        if _is_item(line) or abs(size - line.style.size) > 0.5:
            return False
        runs_on = is_cut(above.text, line.text)
        if line.top < above.top + size / 2:  # the head of the next column
            return runs_on
        if line.top - above.bottom > max(leading + PARAGRAPH_GAP, 0.9 * runs_on) * size:
            return False
        if is_code(above.style, body) or is_code(line.style, body):
            return runs_on and "" in (above.style.font, line.style.font)
        if runs_on:
            return True
        if _emphasis(above, body) != _emphasis(line, body) or is_outlined(above.text):
            return False
        # A line that had room for the next word was ended on purpose.
        room = margins[round(above.left)] - above.right
        is_full = room < size * (0.6 * len(line.text.split()[0]) + 1)
        is_indented = line.left > above.left + size / 2 and not _is_item(above)
        is_new = (is_indented and _FINISHED.search(above.text)) or is_question(above.text)
        return (is_full or size > body.size) and not is_new and not is_outlined(line.text)

    starts = [at for at, pair in enumerate(pairwise(lines), 1) if not continues(*pair)]
    for start, end in pairwise([0, *starts, len(lines)] if lines else []):
        yield Paragraph(lines[start:end], page)


def _emphasis(line: Span, body: Style) -> tuple[str, str]:
    style = line.style if line.style.font else body
    return style.font, style.colour


def _is_item(line: Span) -> bool:
    marker, _, rest = line.text.partition(" ")
    return bool(rest and MARKER.fullmatch(marker))
