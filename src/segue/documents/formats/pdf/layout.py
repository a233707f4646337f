"""A page's lines, in the order of reading."""

import re
from bisect import bisect
from collections import Counter
from collections.abc import Iterator
from itertools import groupby, pairwise
from operator import attrgetter
from statistics import mean

from segue.documents.formats.pdf.characters import with_links_joined
from segue.documents.formats.pdf.pages import Span, Style
from segue.language.text import word_count

CELL_GAP = 1.0  # times the font's size
GUTTER_POINTS = 8
GUTTERS_TRIED = 8
COLUMN_WORDS = 2.4  # on a line; shorter lines side by side are a table
TABLE_ROWS = 3  # so many lines with wide gaps below one another are a table without rules

_RUNNING_TEXT = re.compile(r"^[a-z-]|[.,?!]$")

_Band = list[list[Span]]  # a stretch of the page, in the pieces that are read one by one


def lines_of(spans: list[Span]) -> Iterator[Span]:
    """Where text stands in columns, each is read to its end before the next."""

    def parted(bands: list[_Band]) -> int:
        return sum(len(piece) for band in bands if band[1:] for piece in band)

    spans = sorted(spans, key=attrgetter("top"))
    edges = Counter(round(span.left) for span in spans).most_common(GUTTERS_TRIED)
    choices = [list(_bands(spans, edge - 2)) for edge, _ in sorted(edges)]
    for is_parted, bands in groupby(max(choices, key=parted, default=[]), lambda b: len(b) > 1):
        pieces = [piece for band in bands for piece in band]
        if is_parted:
            yield from (line for piece in pieces for line in lines_of(piece))
        else:
            yield from _lines([span for piece in pieces for span in piece])


def rows_of(spans: list[Span]) -> list[list[Span]]:
    rows: list[list[Span]] = []
    for span in sorted(spans, key=attrgetter("top")):
        first = rows[-1][0] if rows else None
        if first and not (first.table or span.table) and span.top < (first.top + first.bottom) / 2:
            rows[-1].append(span)
        else:
            rows.append([span])
    return [sorted(row, key=attrgetter("left")) for row in rows]


def _bands(spans: list[Span], gutter: float) -> Iterator[_Band]:
    def crosses(row: list[Span]) -> bool:
        return any(span.left < gutter < span.right + GUTTER_POINTS / 2 for span in row)

    for is_crossed, rows in groupby(rows_of(spans), crosses):
        band = [span for row in rows for span in row]
        yield [band] if is_crossed else _pieces(band, gutter)


def _pieces(band: list[Span], gutter: float) -> _Band:
    """Columns, or the wrapped cells of a table. The order of drawing helps to tell which."""
    left, right = [s for s in band if s.left < gutter], [s for s in band if s.left >= gutter]
    if not left or not right:
        return [band]
    beside = [_texts(strip) for strip in (_strips(left)[-1], _strips(right)[0])]
    if min(map(len, beside)) < 2:
        return [band]
    are_wordy = [mean(word_count(text) for text in side) >= COLUMN_WORDS for side in beside]
    are_prose = [
        3 * sum(bool(_RUNNING_TEXT.search(t)) for t in side) > len(side) for side in beside
    ]
    drawn = sorted(band, key=attrgetter("order"))
    runs = [list(run) for _, run in groupby(drawn, lambda span: span.left < gutter)]
    if len(runs) > 3 and sum(map(len, beside)) > 1.4 * len(runs):
        return runs
    return [left, right] if all(are_wordy) and (len(runs) <= 3 or all(are_prose)) else [band]


def _strips(spans: list[Span]) -> list[list[Span]]:
    """From the left, the groups that white space parts from top to bottom."""
    strips: list[list[Span]] = []
    reach = float("-inf")
    for span in sorted(spans, key=attrgetter("left")):
        if span.left - reach > (0 if span.is_cell else GUTTER_POINTS):
            strips.append([])
        strips[-1].append(span)
        reach = max(reach, span.right)
    return strips


def _texts(spans: list[Span]) -> list[str]:
    return [_line(row).text for row in rows_of(spans) if not row[0].table]


def _lines(spans: list[Span]) -> Iterator[Span]:
    """A line has cells only if its gaps line up with others, as those of justified text do not."""
    for has_gaps, run in groupby(rows_of(spans), _has_gap):
        rows = list(run)
        strips = _strips([span for row in rows for span in row]) if has_gaps else []
        if len(rows) < TABLE_ROWS or len(strips) < 2:
            yield from map(_line, rows)
            continue
        edges = [strip[0].left for strip in strips]
        for row in rows:
            cells = [""] * len(strips)
            for span in row:
                cells[bisect(edges, span.left) - 1] += f" {span.linked}"
            yield _line(row)._replace(
                cells=tuple(with_links_joined(cell.strip()) for cell in cells)
            )


def _has_gap(row: list[Span]) -> bool:
    return any(b.is_cell or b.left - a.right > CELL_GAP * b.style.size for a, b in pairwise(row))


def _line(row: list[Span]) -> Span:
    longest = max(row, key=lambda span: len(span.text))
    styles = {span.style for span in row if re.search(r"[^\W\d]", span.text)}
    return longest._replace(
        text=" ".join(span.text for span in row),
        linked=" ".join(span.linked for span in row),
        left=row[0].left,
        right=row[-1].right,
        style=Style(longest.style.size, "", "") if len(styles) > 1 else longest.style,
    )
