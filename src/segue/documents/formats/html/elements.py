"""HTML elements to headings and blocks, with their text as light Markdown."""

import re
import textwrap
from collections.abc import Iterable, Iterator
from itertools import groupby

from bs4 import BeautifulSoup, Tag
from bs4.element import NavigableString, PageElement

from segue.documents.formats.html.confluence import without_macros
from segue.documents.formats.html.tables import is_layout, number_in, read_html_table
from segue.documents.formats.html.visibility import TAB_TITLE, hidden_elements
from segue.documents.formats.questions import is_label, is_question_line
from segue.documents.formats.tables.entries import read_table
from segue.documents.limits import check_nesting
from segue.documents.links import link, unlinked
from segue.documents.parts import FOLD_LEVEL, Block, Entry, FoldEnd, Heading, Part, Table
from segue.language.text import QUESTION_MARKS, is_question, questions_in
from segue.types import Columns

BOLD_LEVEL = 7  # below every real heading
ITEM_MARKER = "data-marker"  # an item's own, such as "(a)"

_QUESTION = re.compile(
    rf"[^{QUESTION_MARKS}]*[{QUESTION_MARKS}](?:\]\(\S*\))?"
)  # its answer may follow on the same line
_RAISED = str.maketrans("0123456789+-\u2212=()", "⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁻⁼⁽⁾")
_HEADINGS = {f"h{level}": level for level in range(7)}
_BLOCKS = re.compile(
    r"h\d|p|pre|[oud]l|li|d[dt]|table|t[rdh]|caption|div|section|article|main|aside|header|footer"
    r"|blockquote|details|summary|figure|figcaption|address|form|fieldset|legend|center|hr|body"
)


def parse(html: str) -> BeautifulSoup:
    # The first tag keeps Beautiful Soup from taking the text for a URL or for XML.
    soup = BeautifulSoup(f"<html>{without_macros(html)}", "lxml")
    depths = {id(soup): 0}
    for tag in soup.find_all(True):
        depths[id(tag)] = depths[id(tag.parent)] + 1
        check_nesting(depths[id(tag)])
    return soup


def text_of_html(html: str) -> str:
    """Line ends count in a cell, unless its HTML has paragraphs of its own."""
    has_blocks = re.search(r"<(?:p|div|[ou]l|br|table|pre)\b", html, re.IGNORECASE)
    return text_of_parts(read_markup(parse(html if has_blocks else html.replace("\n", "<br>"))))


def read_markup(root: Tag) -> Iterator[Part]:
    remove(hidden_elements(root))
    # The "¶" beside a heading, and a footnote's way back.
    remove(a for a in root.find_all("a", href=True) if a.text.strip() in set("¶#§↑↩🔗\uf0c1"))
    return _with_lists_joined(_contents(root))


def _with_lists_joined(parts: Iterable[Part]) -> Iterator[Part]:
    """A picture between two items ends a list in HTML, but not for its readers."""
    for are_lists, run in groupby(parts, _is_bulleted):
        if are_lists:
            texts = (part.text.rstrip() for part in run if isinstance(part, Block))
            yield Block("\n".join(texts) + "\n\n", "lines")
        else:
            yield from run


def _is_bulleted(part: Part) -> bool:
    return isinstance(part, Block) and part.kind == "lines" and part.text.startswith("- ")


def remove(tags: Iterable[Tag]) -> None:
    for tag in list(tags):
        tag.clear()  # taking it out would search its parent each time


def _contents(parent: Tag) -> Iterator[Part]:
    for are_blocks, nodes in groupby(parent.children, _is_block):
        if are_blocks:
            yield from (part for node in nodes if isinstance(node, Tag) for part in _block(node))
        else:
            yield from _paragraphs(list(nodes))


def _is_block(node: PageElement) -> bool:
    return isinstance(node, Tag) and (_is_block_tag(node) or bool(node.find(_is_block_tag)))


def _is_block_tag(tag: Tag) -> bool:
    return bool(_BLOCKS.fullmatch(tag.name))


def _block(tag: Tag) -> Iterator[Part]:
    if tag.name in _HEADINGS:
        yield Heading(_HEADINGS[tag.name], _one_line(tag), anchor=_anchor(tag))
    elif title := _take_fold_title(tag):
        yield Heading(FOLD_LEVEL, title, anchor=_anchor(tag))
        yield from _contents(tag)
        yield FoldEnd()
    elif "admonition-title" in tag.get_attribute_list("class"):
        yield Block(f"**{_one_line(tag).removesuffix(':')}:** ")
    elif tag.name == "pre":
        if (code := _inline(tag, verbatim=True).strip("\n")).strip():
            fence = "````" if "```" in code else "```"
            yield Block(f"{fence}\n{code}\n{fence}\n\n", "code")
    elif tag.name in ("dt", "summary") and not tag.find(list(_HEADINGS)):
        if term := _one_line(tag).removesuffix(":"):
            yield Heading(BOLD_LEVEL, term) if questions_in(term) else Block(f"{term}:\n")
    elif tag.name in ("ul", "ol") and not tag.find(list(_HEADINGS)):  # with them, it is layout
        if items := "".join(_items(tag)):
            yield Block(f"{items}\n", "lines")
    elif tag.name == "table" and not is_layout(tag):
        if tag.caption:
            yield from _contents(tag.caption)
        yield read_html_table(tag, lambda cell: text_of_parts(_contents(cell)))
    else:
        yield from _contents(tag)


def _one_line(tag: Tag) -> str:
    return unlinked(" ".join(_inline(tag).split()))


def _anchor(heading: Tag) -> str | None:
    """Returns the id of a heading, of a mark inside it, or of the section that it opens."""
    holders = [heading, *heading.find_all(["a", "span"])]
    if (parent := heading.parent) and parent.name in ("section", "article"):
        before = heading.find_previous_sibling(lambda tag: bool(tag.text.strip()))
        holders += [] if before else [parent]
    return next((str(name) for tag in holders if (name := tag.get("id") or tag.get("name"))), None)


def _take_fold_title(tag: Tag) -> str:
    """Returns the title of a tab or of folded text, and takes it out of the text."""
    if tag.name == "details" and (summary := tag.find("summary", recursive=False)):
        title = _one_line(summary).removesuffix(":")
        summary.clear()
        return title
    label = tag.find(class_="admonition-title", recursive=False)
    if label and is_question(title := _one_line(label)) and label.find_next_sibling(True):
        label.decompose()
        return title
    return str(tag.get(TAB_TITLE, ""))


def _paragraphs(nodes: list[PageElement]) -> Iterator[Part]:
    text = "".join(map(_inline, nodes))
    text = "\n".join(" ".join(line.split()) for line in text.split("\n")).strip()
    first = text.partition("\n")[0]
    bold = unlinked("".join(map(_bold_text, nodes)))
    question = asked[0] if (asked := _QUESTION.match(first)) else first
    for label, is_fit in ((first, is_label), (question, is_question_line)):
        words = unlinked(label)
        if is_fit(words) and "".join(bold.split()).startswith("".join(words.split())):
            yield Heading(BOLD_LEVEL, words)
            text = text.removeprefix(label).strip()
            break
    for paragraph in filter(None, re.split(r"\n{2,}", text)):
        yield Block(f"{paragraph}\n\n")


def _inline(node: PageElement, verbatim: bool = False) -> str:
    if not isinstance(node, Tag):
        text = str(node) if type(node) is NavigableString else ""  # not a comment or a doctype
        return text if verbatim else re.sub(r"\s+", " ", re.sub("[\xad\u200b\ufeff]", "", text))
    text = "".join(_inline(child, verbatim) for child in node.children)
    if node.name == "sup":
        return superscript(text)
    if node.name == "a" and not verbatim:
        return link(text, str(node.get("href", "")))
    return f"{text}\n" if node.name == "br" or _is_block_tag(node) else text


def superscript(text: str) -> str:
    """Returns figures as raised characters, or ten squared would read as 102."""
    if re.fullmatch(r"[-\u2212]?(?:\d+\.\d+|[nx])", text):  # which has no raised form
        return f"^{text}"
    return text.translate(_RAISED) if re.fullmatch(r"[\d+\-\u2212=()]+", text) else text


def _bold_text(node: PageElement) -> str:
    if not isinstance(node, Tag):
        return ""
    return _inline(node) if node.name in ("b", "strong") else "".join(map(_bold_text, node))


def _items(tag: Tag) -> Iterator[str]:
    number = number_in(tag, "start")
    for child in tag.children:
        parts = _block(child) if isinstance(child, Tag) else _paragraphs([child])
        text = textwrap.indent(text_of_parts(parts, "\n"), "   ")
        if text and isinstance(child, Tag) and child.name not in ("ul", "ol"):
            number = number_in(child, "value") if child.has_attr("value") else number
            marker = child.get(ITEM_MARKER) or (f"{number}." if tag.name == "ol" else "-")
            yield f"{marker} {text.lstrip()}\n"
            number += 1
        elif text:
            yield f"{text}\n"


def text_of_parts(parts: Iterable[Part], separator: str = "\n\n") -> str:
    texts = []
    for part in parts:
        for piece in read_table(part, Columns(), "") if isinstance(part, Table) else [part]:
            if isinstance(piece, Entry) and piece.title not in piece.text:
                texts.append(piece.title)
            if isinstance(piece, Heading | Block | Entry):
                texts.append(piece.text.strip())
    return separator.join(filter(None, texts))
