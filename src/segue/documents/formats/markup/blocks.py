"""Plain Markdown to headings, blocks and tables. Every dialect ends here."""

import re
from collections.abc import Iterator
from itertools import pairwise

from markdown_it import MarkdownIt
from markdown_it.token import Token

from segue.documents.formats.html.elements import BOLD_LEVEL
from segue.documents.formats.markup.workspace import (
    ANCHOR,
    FOLD,
    FOLD_END,
    LINE_BREAK,
    Workspace,
    without_marks,
)
from segue.documents.limits import MAX_NESTING, check_nesting
from segue.documents.packing import is_lead_in
from segue.documents.parts import FOLD_LEVEL, Block, FoldEnd, Heading, Part, Row, Table
from segue.language.text import QUESTION_MARKS

_BLOCK_PARSER = (
    MarkdownIt(options_update={"maxNesting": MAX_NESTING + 3, "html": False})
    .enable("table")
    .disable(["inline", "reference"])
)
_HEADING_PARSER = MarkdownIt(options_update={"html": False})
_LISTINGS = ("bullet_list_open", "ordered_list_open", "table_open", "fence")
_BOLD_QUESTION = re.compile(rf"(\*\*|__)((?:(?!\1).){{1,200}}[{QUESTION_MARKS}])\1\s*")
_ANCHOR = re.compile(f"{ANCHOR}([^{ANCHOR}\n]*){ANCHOR}\n?")
_ANCHORED_HEADING = re.compile(rf"{ANCHOR}([^{ANCHOR}\n]*){ANCHOR}\s*(#+ )")
_FOOTNOTE = re.compile(r"^ *\[\^([^\]\s]+)\]: *(.*(?:\n(?: {2,}|\t)\S.*)*)\n?", re.MULTILINE)
_CITATION = re.compile(r"\[\^([^\]\s]+)\]")


def read_blocks(markdown: str, workspace: Workspace) -> Iterator[Part]:
    """Yields the parts of a text that holds the workspace's keys."""
    notes = dict(_FOOTNOTE.findall(markdown))
    markdown = _ANCHORED_HEADING.sub(rf"\n\2{ANCHOR}\1{ANCHOR}", _FOOTNOTE.sub("", markdown))
    markdown = re.sub(r"(?m)^(#{2,6})(?=[^\W\d])", r"\1 ", markdown)  # as older parsers allow
    markdown = re.sub(r"\n(?:[^\S\n]*+\n)+", "\n\n", markdown)
    text = workspace.with_code(markdown)
    lines = re.findall(r".*\n|.+", text)
    tokens = _BLOCK_PARSER.parse(text.replace("\xa0", " "))  # a keyboard's slip after "#"
    check_nesting(max((token.level for token in tokens), default=0))
    starts = [(t.map[0], at) for at, t in enumerate(tokens) if t.level == 0 and t.map]
    cited: list[str] = []
    for (start, at), (end, following) in pairwise([*starts, (len(lines), len(tokens))]):
        source = "".join(lines[start:end])
        yield from _parts(tokens[at:following], source, workspace)
        cited += _CITATION.findall(source)
        is_before_list = any(token.type in _LISTINGS for token in tokens[following : following + 1])
        if is_before_list and is_lead_in(_CITATION.sub("", source)):
            continue
        for label in cited:  # a footnote follows the text that first cites it
            if note := notes.pop(label, ""):
                yield Block(f"[{label}] {_shown(' '.join(note.split()), workspace)}\n\n")
        cited = []
    yield from (Block(f"{_shown(note, workspace)}\n\n") for note in notes.values())


def _parts(tokens: list[Token], source: str, workspace: Workspace) -> Iterator[Part]:
    kind = tokens[0].type
    if kind == "heading_open":
        yield _heading(int(tokens[0].tag[1]), tokens[1].content, workspace)
    elif source.lstrip().startswith(FOLD):
        yield _heading(FOLD_LEVEL, source.strip()[1:], workspace)
    elif source.strip() == FOLD_END:
        yield FoldEnd()
    elif (parts := workspace.parts_at(source)) is not None:
        yield from (_with_cells_shown(part, workspace) for part in parts)
    elif kind == "fence":
        yield Block(source, "code")
    elif kind == "table_open":
        yield _table(tokens, source, workspace)
    elif kind in ("bullet_list_open", "ordered_list_open"):
        yield Block(_shown(source, workspace), "lines")
    elif question := _BOLD_QUESTION.match(source):
        yield _heading(BOLD_LEVEL, question[2], workspace)
        yield from (
            [Block(answer)] if (answer := _shown(source[question.end() :], workspace)) else []
        )
    elif kind != "hr" and re.search(r"[^\s>*_\\]", shown := _shown(source, workspace)):
        yield Block(shown)


def _shown(source: str, workspace: Workspace, line_break: str = "\n") -> str:
    """Returns a block's text. A fold inside it cannot be a subheading, so its title is in bold."""
    pieces = re.split(r"(?ms)^([ \t>]*(`{3,}).*?^[ \t>]*\2)", source)  # text, code and its fence
    for at in range(0, len(pieces), 3):
        text = re.sub(f"{FOLD}(.*)", r"**\1**", _ANCHOR.sub("", pieces[at]))
        text = re.sub(rf"(?m)^[ \t>]*{FOLD_END}\n*|\\$", "", _CITATION.sub(r"[\1]", text))
        text = re.sub(
            rf"{LINE_BREAK}[{LINE_BREAK} ]*+(\n?)", lambda end: end[1] or line_break, text
        )
        pieces[at] = workspace.restored(text)
    return without_marks("".join(piece for at, piece in enumerate(pieces) if at % 3 != 2))


def _heading(level: int, source: str, workspace: Workspace) -> Heading:
    anchor = found[1] if (found := _ANCHOR.search(source)) else None
    source = _CITATION.sub("", _ANCHOR.sub("", source)).replace(LINE_BREAK, " ")
    [inline] = _HEADING_PARSER.parseInline(source)
    text = "".join(
        token.content or " " * (token.type == "softbreak") for token in inline.children or []
    )
    text = re.sub(r"`+ ?([^`]*?) ?`+", r"\1", workspace.restored(text))
    return Heading(level, " ".join(without_marks(text).split()), anchor=anchor)


def _table(tokens: list[Token], source: str, workspace: Workspace) -> Table:
    rows = []
    for token in tokens:
        if token.type == "tr_open":
            rows.append(Row([]))
        elif token.type == "inline":
            rows[-1].cells.append(_shown(token.content, workspace).replace("\\|", "|").strip())
    if not any(rows[0].cells):  # Markdown has no other way to write a table with no header
        return Table(rows[1:], has_header=False)
    lines = (" ".join(_shown(line, workspace, " ").split()) for line in source.split("\n"))
    return Table(rows, has_header=True, source=re.sub("-{4,}", "---", "\n".join(lines)))


def _with_cells_shown(part: Part, workspace: Workspace) -> Part:
    if not isinstance(part, Table):
        return part
    rows = [r._replace(cells=[_shown(c, workspace).strip() for c in r.cells]) for r in part.rows]
    return part._replace(rows=rows)
