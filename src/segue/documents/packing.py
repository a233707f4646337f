"""Packs a section's blocks into texts of a bounded size, cutting where it does least harm."""

import re
from collections.abc import Callable, Iterable, Iterator, Sequence
from itertools import groupby, pairwise

from segue.documents.parts import Block
from segue.documents.sentences import sentence_spans
from segue.language.text import word_count

PASSAGE_WORDS = 130  # with its headings, about what the encoder reads
LONGEST_UNIT_WORDS = 3 * PASSAGE_WORDS  # up to here a list or a table stays whole
LONGEST_CODE_WORDS = 5 * PASSAGE_WORDS
WORD_CHARACTERS = 16  # longer words count as several, so that text with no spaces is cut too

_FENCED = re.compile(r"( *(`{3,}|~{3,}).{0,40}\n)((?s:.*)\n)( *\2)\s*")
_MARKER = r"(?:[-*+]|\d+[.)])(?= )"
_LEAD_IN_END = re.compile(r"[:\uff1a][*_ ]*(?:\[\w{1,20}\])*\s*\Z")  # a footnote's mark may follow
_LAST_LABEL = re.compile(r"(?:\A|(?<=\n\n))\*\*[^*\n]{1,150}(?<![.!。])\*\*:?\s*\Z")
_NUMBERED = re.compile(r"\s*(\d{1,4})[.)] ")


def pack_answer(answer: str) -> list[str]:
    """Returns an answer whole, unless it is as long as an article."""
    if _words(answer) <= (LONGEST_CODE_WORDS if "```" in answer else LONGEST_UNIT_WORDS):
        return [answer]
    pieces = re.split(r"(?ms)^(```.*?^```$\n*)", answer)  # prose and code by turns
    blocks = (Block(piece, "code" if at % 2 else "prose") for at, piece in enumerate(pieces))
    return [text for text, _ in pack(blocks)]


def pack(blocks: Iterable[Block]) -> Iterator[tuple[str, int | None]]:
    """Yields the texts of passages, with the page on which each starts."""
    units = (piece for unit in _with_steps_joined(_units(blocks)) for piece in _by_page(unit))
    for page, on_page in groupby(units, lambda unit: unit[0].page):
        for text in _with_labels_moved(_join(piece for unit in on_page for piece in _cut(unit))):
            if text.strip():
                yield text.strip("\n").rstrip(), page


def is_lead_in(text: str) -> bool:
    """Whether a text ends in a colon, and so belongs with what follows it."""
    return bool(_LEAD_IN_END.search(text.rstrip()[-100:]))


def _with_labels_moved(texts: Iterable[str]) -> list[str]:
    """Returns the texts, with a bold label that would end one at the start of the next."""
    moved = list(texts)
    for at in range(len(moved) - 1):
        if label := _LAST_LABEL.search(moved[at]):
            moved[at], moved[at + 1] = moved[at][: label.start()], label[0] + moved[at + 1]
    return moved


def _by_page(unit: list[Block]) -> list[list[Block]]:
    """Only a short unit or a list of steps runs over, so that a cited page holds the text."""
    longest = LONGEST_UNIT_WORDS if _first_step(unit) else PASSAGE_WORDS
    if sum(_words(block.text) for block in unit) <= longest:
        return [unit]
    return [list(blocks) for _, blocks in groupby(unit, lambda block: block.page)]


def _units(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Blocks that belong together: a lead-in, with the list or the code that it introduces."""
    unit: list[Block] = []
    for block in blocks:
        is_introduced = unit and (
            is_lead_in(unit[-1].text) or (unit[-1].kind == "prose" != block.kind)
        )
        is_continued = (
            unit and unit[-1].kind == block.kind == "lines" and unit[-1].page != block.page
        )
        if unit and not (is_introduced or is_continued):
            yield unit
            unit = []
        unit.append(block)
    if unit:
        yield unit


def _with_steps_joined(units: Iterable[list[Block]]) -> list[list[Block]]:
    """Returns the units, with steps that count on from an earlier page joined to those there."""
    joined: list[list[Block]] = []
    for unit in units:
        earlier = joined[-1] if joined else []
        if _first_step(unit) > 1 and _first_step(earlier) and earlier[0].page != unit[-1].page:
            earlier += unit
        else:
            joined.append(unit)
    return joined


def _first_step(unit: list[Block]) -> int:
    """Returns the number that the unit's first numbered list starts with, or 0 if it has none."""
    return next((int(step[1]) for block in unit if (step := _NUMBERED.match(block.text))), 0)


def _cut(unit: list[Block]) -> list[str]:
    """Returns the unit whole if it can be, else its smallest natural pieces."""
    text = "".join(block.text for block in unit)
    is_prose = all(block.kind == "prose" for block in unit)
    if _words(text) <= (PASSAGE_WORDS if is_prose else LONGEST_UNIT_WORDS):
        return [text]
    pieces: list[str] = []
    for block in unit:
        if block.kind == "code":
            cut = _cut_code(block.text)
        elif block.kind == "lines":
            cut = _cut_at(
                block.text, [_items, _paragraphs, _inner_items, _sentences, _lines, *_LAST_RESORTS]
            )
        else:
            cut = _cut_at(block.text, [_sentences, _lines, *_LAST_RESORTS])
        if pieces and block.kind != "prose" and _words(pieces[-1]) <= PASSAGE_WORDS:
            cut[0] = pieces.pop() + cut[0]
        pieces += cut
    return pieces


def _cut_code(code: str) -> list[str]:
    """Returns code whole up to its limit, and else in pieces that each have their fences."""
    if _words(code) <= LONGEST_CODE_WORDS:
        return [code]
    fenced = _FENCED.fullmatch(code)
    opening, body, closing = fenced.group(1, 3, 4) if fenced else ("", code, "")
    pieces = _join(_cut_at(body, [_lines, *_LAST_RESORTS]), LONGEST_UNIT_WORDS)
    return [f"{opening}{piece.rstrip()}\n{closing}\n\n" for piece in pieces]


def _cut_at(text: str, cuts: Sequence[Callable[[str], list[str]]]) -> list[str]:
    if _words(text) <= PASSAGE_WORDS or not cuts:
        return [text]
    if _FENCED.fullmatch(text) and cuts[0] is _inner_items:
        return _cut_code(text)
    return [piece for part in cuts[0](text) for piece in _cut_at(part, cuts[1:])]


def _sentences(text: str) -> list[str]:
    # With its marker, an item of a list would count as one sentence.
    unlisted = re.sub(rf"\A\s*{_MARKER}", lambda marker: "X" * len(marker[0]), text)
    spans = sentence_spans(unlisted)
    starts = [  # a bare number, as "**4." is, belongs to what follows
        span.start
        for before, span in pairwise(spans)
        if any(map(str.isalpha, unlisted[before.start : before.stop]))
    ]
    return [text[start:end] for start, end in pairwise([0, *starts, len(text)])]


_items = re.compile(r"(?<=\n)(?=\S)").split
_inner_items = re.compile(rf"(?<=\n)(?= *{_MARKER})").split
_paragraphs = re.compile(r"(?s)(?:```.*?```|.)+?(?:\n\n+|\Z)").findall
_lines = re.compile(r"(?<=\n)").split
_LAST_RESORTS = re.compile(r"(?<=\s)(?=\S)").split, re.compile(r"(?s).{1,100}").findall


def _join(pieces: Iterable[str], limit: int = PASSAGE_WORDS) -> Iterator[str]:
    passage, words = "", 0.0
    for piece in pieces:
        size = _words(piece)
        if words and words + size > limit:
            yield passage
            passage, words = "", 0
        passage, words = passage + piece, words + size
    yield passage


def _words(text: str) -> float:
    return max(word_count(text), len(text) / WORD_CHARACTERS)
