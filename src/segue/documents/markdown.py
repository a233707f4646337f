"""Markdown, including headings that are written as HTML."""

import re
from collections.abc import Iterator
from itertools import pairwise

from bs4 import BeautifulSoup
from markdown_it import MarkdownIt
from markdown_it.token import Token
from mdit_py_plugins.front_matter import front_matter_plugin

from segue.documents.cells import without_html
from segue.documents.markup import parse, read_markup
from segue.documents.parts import Block, Heading, Part, Row, Table

_BLOCK_PARSER = MarkdownIt().enable("table").use(front_matter_plugin).disable("inline")
_HEADING_PARSER = MarkdownIt()
_HTML_HEADING = re.compile(r"(<h([1-6])\b[^<>]*>.{0,2000}?</h\2\s*>)", re.IGNORECASE | re.DOTALL)
_CONTENTS_LINE = re.compile(r"\s*(?:[-*+]|\d+[.)])\s+\[.*\]\(#[^()]*\)\s*")
_METADATA = re.compile(r"[\w-]+\s*:")


def read_markdown(text: str) -> Iterator[Part]:
    lines = re.findall(r".*\n|.+", text)
    tokens = _BLOCK_PARSER.parse(text.replace("\xa0", " "))  # a keyboard's slip after "#"
    starts = [(t.map[0], at) for at, t in enumerate(tokens) if t.level == 0 and t.map]
    for (start, at), (end, following) in pairwise([*starts, (len(lines), len(tokens))]):
        token, source = tokens[at], "".join(lines[start:end])
        if token.type == "heading_open":
            yield _heading(int(token.tag[1]), _HEADING_PARSER.renderInline(tokens[at + 1].content))
        elif token.type == "html_block":
            yield from _html(source)
        elif token.type in ("fence", "code_block"):
            yield Block(source, "code")
        elif token.type == "table_open":
            yield Table(_rows(tokens[at:following]), has_header=True, source=source)
        elif token.type in ("bullet_list_open", "ordered_list_open"):
            if not _is_table_of_contents(source):
                yield Block(source, "lines")
        elif not _is_front_matter(token):
            yield Block(source)


def _rows(table: list[Token]) -> list[Row]:
    rows = []
    for token in table:
        if token.type == "tr_open":
            rows.append(Row([]))
        elif token.type == "inline":
            rows[-1].cells.append(without_html(token.content))
    return rows


def _html(source: str) -> Iterator[Part]:
    if source.lstrip().startswith("<!--"):
        source = source.partition("-->")[2]
    if "<table" in source.lower() and "</table>" in source.lower():
        yield from read_markup(parse(source))
        return
    pieces = _HTML_HEADING.split(source)  # text, then (heading, level, text) for each heading
    for at, piece in enumerate(pieces):
        if at % 3 == 1:
            yield _heading(int(pieces[at + 1]), piece)
        elif at % 3 == 0 and _visible(piece):
            yield Block(piece)


def _heading(level: int, html: str) -> Heading:
    return Heading(level, re.sub(r" ?\{#[\w-]+\}$", "", _visible(html)))  # less its anchor


def _visible(html: str) -> str:
    return " ".join(BeautifulSoup(f"<div>{html}</div>", "html.parser").get_text().split())


def _is_table_of_contents(source: str) -> bool:
    """It would match every question, and answer none."""
    return all(_CONTENTS_LINE.fullmatch(line) for line in source.splitlines() if line.strip())


def _is_front_matter(token: Token) -> bool:
    return token.type == "front_matter" and bool(_METADATA.match(token.content.lstrip()))
