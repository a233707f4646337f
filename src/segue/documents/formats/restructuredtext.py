"""reStructuredText, parsed by docutils and rewritten as Markdown.

docutils reports each of Sphinx's directives and roles as an error that holds its source. They are
read from there, since registering them would change docutils for the whole program.
"""

import copy
import re
from collections import deque
from collections.abc import Iterator
from functools import cache
from typing import Any

from docutils import frontend, nodes, utils
from docutils.parsers.rst import Parser
from docutils.parsers.rst.states import Inliner

from segue.documents.content import Content
from segue.documents.formats.front_matter import about, split_fenced_front_matter
from segue.documents.formats.html.elements import superscript
from segue.documents.formats.html.visibility import is_hidden
from segue.documents.formats.markup.blocks import read_blocks
from segue.documents.formats.markup.components import admonition, fold, heading, list_item
from segue.documents.formats.markup.workspace import LINE_BREAK, Workspace, without_marks
from segue.documents.formats.sphinx import Directive, directive, role
from segue.documents.limits import MAX_FILE_BYTES, MAX_RST_PARAGRAPH_CHARACTERS
from segue.documents.links import link
from segue.documents.parts import Part, Row, Table
from segue.errors import InputError
from segue.language.text import is_question

SUBSTITUTED_CHARACTERS = 2000

_DIRECTIVE = re.compile(r"\s*\.\. +([\w:.+-]+?) ?::(.*)((?s:.*))")
_ROLE = re.compile(r":([\w:.+-]+):`(.*)`", re.DOTALL)
_PYTHON_CLASS = re.compile(r"^( *\.\. )(?=class:: [\w.]*[A-Z(])", re.MULTILINE)  # not docutils'
_UNSEEN = (
    nodes.Invisible,
    nodes.decoration,
    nodes.image,
    nodes.label,
    nodes.meta,
    nodes.transition,
)


def read_restructuredtext(content: Content) -> Iterator[Part]:
    workspace = Workspace(content)
    converter = _Converter(workspace)
    settings, text = split_fenced_front_matter(without_marks(content.text))
    document = converter.parse(text)
    page = about(_take_settings(document) | settings)
    yield page._replace(unpublished=page.unpublished or _why_unpublished_below_title(document))
    yield from read_blocks(converter.blocks(document), workspace)
    yield from workspace.includes.gaps


def rst_as_markdown(text: str, workspace: Workspace) -> str:
    return _Converter(workspace).convert(text)


def _take_settings(document: nodes.document) -> dict[str, str]:
    """Returns the page's `meta` tags, and takes out the fields that Sphinx reads at its top."""
    settings = {tag.get("name", ""): tag.get("content", "") for tag in document.findall(nodes.meta)}
    first = next((node for node in document.children if not isinstance(node, _UNSEEN)), None)
    if isinstance(first, nodes.field_list):
        for name, value in (field.children for field in first.children):
            settings[name.astext()] = value.astext() or "true"
        document.remove(first)
    return settings


def _why_unpublished_below_title(document: nodes.document) -> str:
    """Pelican reads a page's settings from the fields below its title, which Sphinx shows."""
    section = document.next_node(nodes.section)
    lists = (
        n for n in (section.children[1:2] if section else ()) if isinstance(n, nodes.field_list)
    )
    fields = (field.children for each in lists for field in each.children)
    return about({name.astext(): value.astext() for name, value in fields}).unpublished


def _label_before(section: nodes.section) -> str:
    before = section.previous_sibling()
    while isinstance(before, nodes.section):  # a label ends the section above its own
        before = before.children[-1]
    if not isinstance(before, nodes.target) or "refuri" in before or "refname" in before:
        return ""
    return next(iter(before["ids"]), "")


@cache
def _parser_settings() -> Any:
    settings = frontend.get_default_settings(Parser)
    settings.file_insertion_enabled = settings.raw_enabled = settings.warning_stream = False
    settings.report_level = settings.halt_level = 5  # above every error
    settings.syntax_highlight, settings.line_length_limit = "none", MAX_FILE_BYTES
    return settings


def _limited_inliner() -> Inliner:
    """Returns a parser of paragraphs that refuses a huge one. docutils fails on a subclass."""
    inliner = Inliner()
    parse = inliner.parse

    def limited(text: str, *context: Any) -> Any:
        if len(text) > (most := MAX_RST_PARAGRAPH_CHARACTERS):
            raise InputError(f"it has a paragraph longer than the limit of {most:,} characters")
        return parse(text, *context)

    vars(inliner)["parse"] = limited
    return inliner


class _Converter:
    def __init__(self, workspace: Workspace) -> None:
        self.workspace, self.level = workspace, 0
        self.substitutions: dict[str, str] = {}
        self.addresses: dict[str, str] = {}
        self.anonymous_addresses: deque[str] = deque()

    def convert(self, text: str) -> str:
        return self.blocks(self.parse(text)) if text.strip() else ""

    def parse(self, text: str) -> nodes.document:
        document = utils.new_document("", copy.copy(_parser_settings()))
        Parser(inliner=_limited_inliner()).parse(_PYTHON_CLASS.sub(r"\1py:", text), document)
        for target in document.findall(nodes.target):
            self.addresses |= dict.fromkeys(target["names"], target.get("refuri", ""))
            if target.get("anonymous"):
                self.anonymous_addresses.append(target.get("refuri", ""))
        for name, definition in document.substitution_defs.items():
            self.substitutions[name] = self.inlines(definition)[:SUBSTITUTED_CHARACTERS]
        return document

    def blocks(self, parent: nodes.Node, start: int = 0) -> str:
        return "\n\n".join(filter(None, map(self.block, parent.children[start:]))) + "\n\n"

    def block(self, node: nodes.Node) -> str:
        match node:
            case nodes.container() if is_hidden({"class": node["classes"]}):
                return ""
            case nodes.section():
                self.level += 1
                title = heading(self.level, self.inlines(node[0]), _label_before(node))
                text = f"{title}\n\n{self.blocks(node, 1)}"
                self.level -= 1
                return text
            case nodes.system_message():
                return self.unparsed(node)
            case nodes.literal_block() | nodes.doctest_block() | nodes.math_block():
                return self.workspace.code(node.astext(), "".join(node["classes"][1:2]))
            case nodes.bullet_list():
                return "\n".join(list_item("-", self.blocks(item)) for item in node.children)
            case nodes.enumerated_list():
                items = enumerate(node.children, node.get("start", 1))
                return "\n".join(list_item(f"{n}.", self.blocks(item)) for n, item in items)
            case nodes.definition_list_item() | nodes.field() | nodes.option_list_item():
                term, text = self.inlines(node[0]), self.blocks(node, 1)
                return fold(term, text) if is_question(term) else f"{term.rstrip(':')}:\n{text}"
            case nodes.admonition():
                return admonition("", self.blocks(node, 1), self.inlines(node[0]))
            case nodes.Admonition():
                return admonition(type(node).__name__, self.blocks(node))
            case nodes.topic() | nodes.sidebar() if isinstance(node[0], nodes.title):
                return fold(self.inlines(node[0]), self.blocks(node, 1))
            case nodes.rubric():
                return heading(6, self.inlines(node))
            case nodes.footnote():
                return f"[^{self.label(node)}]: {' '.join(self.blocks(node).split())}"
            case nodes.tgroup():
                return self.workspace.parts([self.table(node)])
            case nodes.line_block():
                return LINE_BREAK.join(map(self.block, node.children))
            case _ if isinstance(node, _UNSEEN):
                return ""
            case nodes.TextElement():
                return self.workspace.paragraph(self.inlines(node))
        return self.blocks(node).strip()

    def unparsed(self, error: nodes.system_message) -> str:
        source = "".join(block.astext() for block in error.findall(nodes.literal_block))
        if found := _DIRECTIVE.fullmatch(source):
            return directive(Directive.parse(*found.groups()), self.workspace, self.convert)
        return self.workspace.code(source) if "Malformed table" in error.astext() else ""

    def table(self, group: nodes.tgroup) -> Table:
        rows: list[Row] = []
        hanging: dict[tuple[int, int], str] = {}  # the cells that one above or before them spans
        for at, row in enumerate(row for part in group.children for row in part.children):
            cells: list[str] = []
            rows.append(Row(cells))
            for entry in [*row.findall(nodes.entry, descend=True), None]:
                while (at, len(cells)) in hanging:
                    cells.append(hanging.pop((at, len(cells))))
                if entry is not None and entry.parent is row:
                    text = self.blocks(entry)
                    for down in range(entry.get("morerows", 0) + 1):
                        for across in range(entry.get("morecols", 0) + 1):
                            hanging[at + down, len(cells) + across] = text
        return Table(rows, has_header=any(group.findall(nodes.thead)) or None)

    def inlines(self, parent: nodes.Node) -> str:
        return re.sub(r"\s+", " ", "".join(map(self.inline, parent.children))).strip()

    def inline(self, node: nodes.Node) -> str:
        match node:
            case nodes.Text() | nodes.option():
                return node.astext() + " " * isinstance(node, nodes.option)
            case nodes.literal() | nodes.math():
                return self.workspace.inline_code(" ".join(node.astext().split()))
            case nodes.strong():
                return f"**{self.inlines(node)}**"
            case nodes.emphasis():
                return f"*{self.inlines(node)}*"
            case nodes.superscript():
                return superscript(node.astext())
            case nodes.reference():
                return link(self.inlines(node), self.address(node))
            case nodes.footnote_reference():
                return f"[^{self.label(node)}]"
            case nodes.citation_reference():
                return f"[{node.astext()}]"
            case nodes.substitution_reference():  # if it is not here, it is in Sphinx's settings
                return self.substitutions.get(node["refname"], "")
            case nodes.problematic() if found := _ROLE.fullmatch(node.astext()):
                return role(found[1], found[2], self.workspace.inline_code)
            case nodes.system_message():
                return ""
        return self.inlines(node)

    def address(self, reference: nodes.reference) -> str:
        if reference.get("anonymous") and self.anonymous_addresses:
            return self.anonymous_addresses.popleft()
        return str(reference.get("refuri") or self.addresses.get(reference.get("refname"), ""))

    @staticmethod
    def label(note: nodes.Element) -> str:
        return str(note.get("refname") or next(iter(note["names"]), "*"))
