"""A page's lines in the order of reading, without its running header and footer."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import chain, groupby, pairwise
from statistics import mean

from segue.documents.pdf.pages import Page, Span, Style

MARGIN = 0.12  # of a page's height
MARGIN_ROWS = 3
CELL_GAP = 1.5  # times the font's size
COLUMN_CHARACTERS = 18  # shorter lines side by side are a table
GUTTERS_TRIED = 8

_PAGE_NUMBER = re.compile(r"\W*(?:page )?(?:\d{1,3}|[ivx]{1,5})(?: ?(?:of|/) ?\d+)?\W*", re.I)


def lines_of(pages: list[Page], body: Style) -> list[list[Span]]:
    margins = [_margins(page) for page in pages]
    repeats = Counter(
        mark
        for number, rows in enumerate(margins)
        for mark in {m for span in chain(*rows) for m in (_mark(span), *_counts(span, number))}
    )
    often = 2 if len(pages) <= 4 else 3

    def is_running(row: list[Span], number: int) -> bool:
        is_small = all(span.style.size <= body.size for span in row)  # unlike "Chapter 2" on page 2
        if is_small and any(repeats[c] >= often for span in row for c in _counts(span, number)):
            return True  # with the page's number goes the name of the chapter beside it
        return all(
            repeats[_mark(span)] >= often or (is_small and _PAGE_NUMBER.fullmatch(span.text))
            for span in row
        )

    lines = []
    for number, (page, rows) in enumerate(zip(pages, margins, strict=True)):
        running = {id(span) for row in rows if is_running(row, number) for span in row}
        lines.append(list(_in_order([span for span in page.spans if id(span) not in running])))
    return lines


def _margins(page: Page) -> list[list[Span]]:
    """The first and last few rows, where white space parts them from the rest."""
    rows = _rows([span for span in page.spans if not span.table])
    breaks = [0, len(rows)] + [
        at
        for at, (above, below) in enumerate(pairwise(rows), 1)
        if below[0].top - above[0].bottom
        > above[0].style.size * (2 if above[1:] and below[1:] else 1)
    ]
    head = rows[: max(at for at in breaks if at <= MARGIN_ROWS)]
    foot = rows[min(at for at in breaks if at >= len(rows) - MARGIN_ROWS) :]
    head = [row for row in head if row[0].bottom < MARGIN * page.height]
    return head + [row for row in foot if row[0].top > (1 - MARGIN) * page.height]


def _mark(span: Span) -> object:
    return span.text, span.style.size, round(span.top / 10)


def _counts(span: Span, page: int) -> Iterator[object]:
    """What stays the same from page to page, in a text whose number counts along with them."""
    for number in re.finditer(r"\d{1,5}", span.text[:200]):
        yield span.text[: number.start()], span.text[number.end() :], int(number[0]) - page


def _in_order(spans: list[Span]) -> Iterator[Span]:
    """Where text stands in columns, each is read to its end before the next."""
    edges = Counter(round(span.left) for span in spans).most_common(GUTTERS_TRIED)
    choices = [_bands(spans, edge - 2) for edge in sorted(edge for edge, _ in edges)]
    bands = max(
        choices,
        key=lambda bands: sum(len(left + right) for left, right in bands if right),
        default=[],
    )
    for are_columns, run in groupby(bands, lambda band: bool(band[1])):
        if are_columns:
            yield from (line for band in run for column in band for line in _in_order(column))
        else:
            yield from map(_line, _rows([span for band, _ in run for span in band]))


def _bands(spans: list[Span], gutter: float) -> list[tuple[list[Span], list[Span]]]:
    """Stretches of the page, from the top. Those in columns have something on the right."""
    bands: list[tuple[list[Span], list[Span]]] = []
    for crosses, run in groupby(spans, lambda span: span.left < gutter < span.right):
        band = list(run)
        left, right = [s for s in band if s.left < gutter], [s for s in band if s.left >= gutter]
        are_columns = not crosses and _is_column(left) and _is_column(right)
        bands.append((left, right) if are_columns else (band, []))
    return bands


def _is_column(spans: list[Span]) -> bool:
    cells = [cell for row in _rows(spans) for cell in _line(row).cells]
    return len(cells) > 1 and mean(map(len, cells)) >= COLUMN_CHARACTERS


def _rows(spans: list[Span]) -> list[list[Span]]:
    rows: list[list[Span]] = []
    for span in spans:
        first = rows[-1][0] if rows else None
        if first and not (first.table or span.table) and span.top < (first.top + first.bottom) / 2:
            rows[-1].append(span)
        else:
            rows.append([span])
    return rows


def _line(row: list[Span]) -> Span:
    row = sorted(row, key=lambda span: span.left)
    cells = [row[0].text]
    for before, span in pairwise(row):
        if span.left - before.right > CELL_GAP * span.style.size:
            cells.append(span.text)
        else:
            cells[-1] += f" {span.text}"
    longest = max(row, key=lambda span: len(span.text))
    return longest._replace(
        text=" ".join(cells), left=row[0].left, right=row[-1].right, cells=tuple(cells)
    )
