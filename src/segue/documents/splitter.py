"""Headings and blocks to passages, with titles and topics."""

import re
import unicodedata
from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby, zip_longest
from typing import NamedTuple, cast

from segue.documents.parts import Block, Entry, Heading, Part
from segue.types import Passage

PASSAGE_WORDS = 130  # with its headings, about what the encoder reads
LONGEST_UNIT_WORDS = 3 * PASSAGE_WORDS  # up to here a list or a table stays whole
NAMELESS_STEMS = {"readme", "index"}
CONTENTS_TITLES = {"contents", "table of contents"}

_UNPRINTABLE = re.compile(r"\x1b\[[\d;]*[a-zA-Z]|[\0-\x08\x0e-\x1f\x7f]")
_AFTER_LINE = re.compile(r"(?<=\n)(?=\S)")
_AFTER_SENTENCE = re.compile(r"(?<=[.!?]\s)(?=\S)")
_AFTER_WORD = re.compile(r"(?<=\s)(?=\S)")


class _Section(NamedTuple):
    heading: Heading
    content: list[Block | Entry]


def split(parts: Iterable[Part], file: str, place: Sequence[str]) -> Iterator[Passage]:
    """`place` is the file's folders and its stem, which head every topic."""
    for number, (title, text, topic, row, page) in enumerate(_pieces(_sections(parts), place), 1):
        text, title, topic = _tidy(text), _tidy(title), tuple(map(_tidy, topic))
        if text.strip():
            yield Passage(f"{file}#{number}", text, title, topic, file=file, page=page, row=row)


def _tidy(text: str) -> str:
    """Accents as a keyboard types them, and nothing that a terminal would obey."""
    return unicodedata.normalize("NFC", _UNPRINTABLE.sub("", text))


def _sections(parts: Iterable[Part]) -> list[_Section]:
    sections = [_Section(Heading(0, ""), [])]
    for part in parts:
        if isinstance(part, Block | Entry):
            sections[-1].content.append(part)
        elif isinstance(part, Heading) and part.text:
            sections.append(_Section(part, []))
    return sections


def _pieces(sections: list[_Section], place: Sequence[str]) -> Iterator[Entry]:
    root = _root_topic(place, [section.heading for section in sections[1:]])
    above: list[Heading] = []
    for (heading, content), following in zip_longest(sections, sections[1:]):
        above = [parent for parent in above if parent.level < heading.level]
        # A heading with subheadings names a topic, and its own text belongs to that topic.
        if heading.text and following and following.heading.level > heading.level:
            above.append(heading)
        elif not content and heading.text.lower() not in CONTENTS_TITLES:
            content = [Block(heading.text, page=heading.page)]  # or the heading would be lost
        topic = (*root, *(parent.text for parent in above)) or (heading.text or place[-1],)
        # Rows have titles of their own, so the heading above them is their topic.
        of_rows = (*topic, heading.text) if heading.text not in ("", topic[-1]) else topic

        for are_blocks, run in groupby(content, lambda part: isinstance(part, Block)):
            if are_blocks:
                for text, page in _pack(cast("Iterator[Block]", run)):
                    yield Entry(heading.text, text, topic, page=page)
            else:
                for entry in cast("Iterator[Entry]", run):
                    for text in _texts(entry):
                        yield entry._replace(text=text, topic=of_rows + entry.topic)


def _texts(entry: Entry) -> list[str]:
    """An answer stays whole, unless it is as long as an article."""
    if _words(entry.text) <= LONGEST_UNIT_WORDS or "```" in entry.text:
        return [entry.text]
    return [text for text, _ in _pack([Block(entry.text)])]


def _root_topic(place: Sequence[str], headings: list[Heading]) -> tuple[str, ...]:
    """The file's folders, and its stem unless the document's own title says as much."""
    *folders, stem = (re.sub(r"[-_\s]+", " ", name).strip() for name in place)
    if headings and all(later.level > headings[0].level for later in headings[1:]):
        title = re.sub(r"\W", "", headings[0].text.lower())
        if all(
            word in title or word in NAMELESS_STEMS
            for word in re.findall(r"[^\W\d]+", stem.lower())
        ):
            # A title with no subheadings joins the topic here, as it is no parent of anything.
            return tuple(folders) if headings[1:] else (*folders, headings[0].text)
    return (*folders, stem)


def _pack(blocks: Iterable[Block]) -> Iterator[tuple[str, int | None]]:
    """Texts, with the page on which each starts."""
    units = (piece for unit in _units(blocks) for piece in _by_page(unit))
    for page, on_page in groupby(units, lambda unit: unit[0].page):
        for text in _join(piece for unit in on_page for piece in _cut(unit)):
            if text.strip():
                yield text.strip("\n").rstrip(), page


def _by_page(unit: list[Block]) -> list[list[Block]]:
    """Only a short unit runs over the end of a page, so that a cited page holds the text."""
    if sum(_words(block.text) for block in unit) <= PASSAGE_WORDS:
        return [unit]
    return [list(blocks) for _, blocks in groupby(unit, lambda block: block.page)]


def _units(blocks: Iterable[Block]) -> Iterator[list[Block]]:
    """Blocks that belong together: a lead-in, with the list or the code that it introduces."""
    unit: list[Block] = []
    for block in blocks:
        is_introduced = unit and (
            unit[-1].text.rstrip().endswith(":") or (unit[-1].kind == "prose" != block.kind)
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


def _cut(unit: list[Block]) -> list[str]:
    """The unit whole if it can be, else its smallest natural pieces. Code is never cut."""
    text = "".join(block.text for block in unit)
    is_prose = all(block.kind == "prose" for block in unit)
    if _words(text) <= (PASSAGE_WORDS if is_prose else LONGEST_UNIT_WORDS):
        return [text]
    pieces: list[str] = []
    for block in unit:
        if block.kind == "code":
            cut = [block.text]
        elif block.kind == "lines":
            cut = _cut_at(block.text, [_AFTER_LINE, _AFTER_SENTENCE, _AFTER_WORD])
        else:
            cut = _cut_at(block.text, [_AFTER_SENTENCE, _AFTER_LINE, _AFTER_WORD])
        if pieces and block.kind != "prose":
            cut[0] = pieces.pop() + cut[0]
        pieces += cut
    return pieces


def _cut_at(text: str, boundaries: list[re.Pattern[str]]) -> list[str]:
    if _words(text) <= PASSAGE_WORDS or not boundaries:
        return [text]
    return [piece for part in boundaries[0].split(text) for piece in _cut_at(part, boundaries[1:])]


def _join(pieces: Iterable[str]) -> Iterator[str]:
    passage, words = "", 0
    for piece in pieces:
        if words and words + _words(piece) > PASSAGE_WORDS:
            yield passage
            passage, words = "", 0
        passage, words = passage + piece, words + _words(piece)
    yield passage


def _words(text: str) -> int:
    return len(text.split())
