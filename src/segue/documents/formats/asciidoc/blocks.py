"""AsciiDoc's headings, paragraphs, lists and delimited blocks."""

import re
from collections import deque
from collections.abc import Callable, Iterator

from segue.documents.content import Content
from segue.documents.formats.asciidoc.inline import BUILT_IN_ATTRIBUTES, inline, with_attributes
from segue.documents.formats.asciidoc.tables import table
from segue.documents.formats.front_matter import about, split_front_matter
from segue.documents.formats.includes import Excerpt
from segue.documents.formats.markup.blocks import read_blocks
from segue.documents.formats.markup.components import ADMONITIONS, admonition, fold, heading
from segue.documents.formats.markup.workspace import Workspace, without_marks
from segue.documents.parts import Part
from segue.language.text import questions_in

ATTRIBUTE_CHARACTERS = 2000

_DELIMITER = re.compile(r"--|([-.=*_+/])\1{3,}|[|,:]={3,}|```\w*")
_SETTINGS = re.compile(r"\[(?![\s.]*\]\S)([^\]]*|\[[^\]]*\])\]")
_ATTRIBUTE = re.compile(r":(!?)(\w[\w-]*)(!?):(?: +(.*))?")
_CONDITION = re.compile(r"(ifdef|ifndef|ifeval|endif)::([^\[]*)\[(.*)\]")
_INCLUDE = re.compile(r"^include::([^\[\n]+)\[(.*)\]$", re.MULTILINE)
_HEADING = re.compile(r"(={1,6}|#{1,6}) +(\S.*?)(?: +=+)?")
_ITEM = re.compile(r"\s*(\*{1,5}|-|\.{1,5}|\d+\.|<(?:\d+|\.)>) +(\S.*)")
_TERM = re.compile(r"\s*(\S.*?)(:{2,4}|;;)(?: +(.*))?")
_UNSEEN = re.compile(r"<{3,}|'{3,}|\w+::\S*\[.*\]")  # also a picture or a video
_HIDING_ROLE = re.compile(r'(?:(?:^|,)[\w#.-]*\.|role="?)hidden[",.]')
_UNDERLINES = "=-~^+"


def read_asciidoc(content: Content) -> Iterator[Part]:
    settings, text = split_front_matter(without_marks(content.text))
    workspace, attributes = Workspace(content), {**BUILT_IN_ATTRIBUTES, "backend-html5": ""}
    markdown = _Blocks(text, attributes, workspace).markdown()
    # Antora and Jekyll take a page's settings from the attributes that start with "page-".
    stated = {
        name.removeprefix("page-"): value or "true"
        for name, value in attributes.items()
        if name.startswith("page-") or name in ("draft", "noindex", "keywords")
    }
    yield about(stated | (settings or {}))
    yield from read_blocks(markdown, workspace)
    yield from workspace.includes.gaps


class _Blocks:
    def __init__(self, text: str, attributes: dict[str, str], workspace: Workspace) -> None:
        self.lines = deque(line.rstrip() for line in text.split("\n"))
        self.attributes, self.workspace = attributes, workspace
        self.settings = self.title = self.anchor = ""  # of the next block
        self.counts: dict[str, int] = {}  # the items so far of each open list, by its marker
        self.is_attached = False  # whether the next block belongs to the last item

    def markdown(self) -> str:
        pieces = []
        while self.lines:
            line = self.lines.popleft()
            if not line or self.is_preamble(line):
                continue
            if item := self.item(line):
                pieces.append(item)
            else:
                self.counts = self.counts if self.is_attached else {}
                block = f"\n\n{self.block(line)}".replace("\n", "\n" + "    " * len(self.counts))
                pieces.append(f"{block}\n")
            self.settings = self.title = self.anchor = ""
            self.is_attached = False
        return "".join(pieces) + "\n"

    def convert(self, text: str) -> str:
        return _Blocks(text, self.attributes, self.workspace).markdown()

    def inline(self, text: str) -> str:
        return inline(text, self.attributes, self.workspace)

    def is_preamble(self, line: str) -> bool:
        """Takes note of a line that shows nothing itself, and returns whether it is one."""
        if line == "+":
            self.is_attached = True
        elif found := _ATTRIBUTE.fullmatch(line):
            value = found[4] or ""
            while value.endswith(" \\") and self.lines:
                value = value[:-1] + self.lines.popleft().strip()
            self.attributes[found[2]] = with_attributes(value, self.attributes)[
                :ATTRIBUTE_CHARACTERS
            ]
            if found[1] or found[3]:
                del self.attributes[found[2]]
        elif found := _CONDITION.fullmatch(line):
            self.follow_condition(*found.groups())
        elif found := _SETTINGS.fullmatch(line):
            anchor = re.match(r"\[([^,\]]+)|[\w.%-]*#([\w:-]+)", found[1])
            self.anchor = (anchor[1] or anchor[2]) if anchor else self.anchor
            self.settings += "" if line.startswith("[[") else f"{found[1]},"
        elif re.match(r"\.[^\s.]", line):
            self.title = self.inline(line[1:])
        else:
            return line.startswith("//") and not _DELIMITER.fullmatch(line)
        return True

    def follow_condition(self, kind: str, names: str, text: str) -> None:
        """Drops the lines under a condition that does not hold. Expressions are not worked out."""
        are_set = (any if "," in names else all)(
            n in self.attributes for n in re.split("[,+]", names)
        )
        holds = kind == "endif" or (kind != "ifeval" and are_set == (kind == "ifdef"))
        if text and kind != "ifeval":
            self.lines.extendleft([text] * holds)
            return
        depth = int(not holds)
        while depth and self.lines:
            if found := _CONDITION.fullmatch(self.lines.popleft()):
                depth += -1 if found[1] == "endif" else found[1] == "ifeval" or not found[3]

    def item(self, line: str) -> str:
        """Returns the item of a list that starts on this line, if one does."""
        if found := _ITEM.fullmatch(line):
            marker, text = re.sub(r"\d+", "1", found[1]), self.inline(self.paragraph(found[2]))
        elif (found := _TERM.fullmatch(line)) and not _HEADING.fullmatch(line):
            term, meaning = self.inline(found[1]), self.inline(self.paragraph(found[3] or ""))
            marker, text = (
                found[2],
                f"{term}\n    {meaning}" if questions_in(term) else f"{term}: {meaning}",
            )
        else:
            return ""
        opening = "" if self.counts else f"\n\n{self.title}\n"
        while marker in self.counts and list(self.counts)[-1] != marker:
            self.counts.popitem()
        start = re.match(r"(\d{1,9})\. ", line) or re.search(r"start=(\d{1,9})", self.settings)
        self.counts[marker] = int(start[1]) if start else self.counts.get(marker, 0) + 1
        shown = f"{self.counts[marker]}." if marker[0] in ".1<" else "-"
        return f"{opening}\n{'    ' * (len(self.counts) - 1)}{shown} {text}"

    def paragraph(self, first: str) -> str:
        lines = [first]
        while self.lines and not self.ends_paragraph(self.lines[0]):
            line = self.lines.popleft()
            if found := _CONDITION.fullmatch(line):
                self.follow_condition(*found.groups())
            elif not line.startswith("//"):
                lines.append(line)
        return "\n".join(lines)

    def block(self, line: str) -> str:
        style = re.split("[,%#.]", self.settings)[0].lower()
        if found := _HEADING.fullmatch(line):
            return heading(len(found[1]), self.inline(found[2]), self.anchor)
        if _INCLUDE.fullmatch(line):
            return self.with_includes(line, self.convert)
        if _UNSEEN.fullmatch(line):
            return self.title  # its caption
        if _DELIMITER.fullmatch(line):
            kind, text = line[0] if line != "--" else "=", self.delimited(line)
        elif level := self.underlined_level(line):
            return heading(level, self.inline(line), self.anchor)
        elif found := re.match(r"(NOTE|TIP|IMPORTANT|WARNING|CAUTION): +(.*)", line):
            kind, style, text = "", found[1].lower(), self.paragraph(found[2])
        else:
            kind, text = "." if line[0].isspace() else "", self.paragraph(line)
        return self.styled(kind, style, text)

    def styled(self, kind: str, style: str, text: str) -> str:
        """Returns a block's Markdown. `kind` is its delimiter's sign, or "" for a paragraph."""
        if kind == "/" or style == "comment" or _HIDING_ROLE.search(self.settings):
            return ""
        if kind in ("-", ".", "`") or style in ("source", "listing", "literal"):
            language = [*self.settings.split(","), ""][1].strip()
            return self.workspace.code(self.with_includes(text, str), language, self.title)
        if kind == "+":
            return self.workspace.html(text)
        if kind in ("|", ",", ":"):
            text = re.sub(r"(?m)^//.*\n", "", self.with_includes(text, str))
            key = self.workspace.parts([table(text, kind, self.settings, self.convert)])
            return f"{self.title}\n\n{key}"
        if style == "tabs":
            _, *tabs = re.split(r"(?m)^(\S.*)::(?:\n\+)?$", text)
            pairs = zip(tabs[::2], tabs[1::2], strict=True)
            return "".join(fold(self.inline(name), self.convert(tab)) for name, tab in pairs)
        body = self.convert(text) if kind else self.workspace.paragraph(self.inline(text))
        if style in ADMONITIONS - {"abstract", "example", "quote"}:
            return admonition(style, body, self.title)
        if kind and self.title:
            return fold(self.title, body)
        return f"**{self.title}**\n{body}" if self.title else body

    def delimited(self, opening: str) -> str:
        closing, lines = opening[:3] if opening[0] == "`" else opening, []
        while self.lines and (line := self.lines.popleft()) != closing:
            if closing[0] == "|" and re.fullmatch(r"\|={3,}", line):  # older files vary its length
                break
            lines.append(line)
        return "\n".join(lines)

    def underlined_level(self, line: str) -> int:
        """Returns the level of a heading in the older style, and takes its underline; else 0."""
        below = self.lines[0] if self.lines else ""
        if len(set(below)) != 1 or below[0] not in _UNDERLINES or abs(len(below) - len(line)) > 1:
            return 0
        return _UNDERLINES.index(self.lines.popleft()[0]) + 1

    def with_includes(self, text: str, convert: Callable[[str], str]) -> str:
        def read(found: re.Match[str]) -> str:
            # Antora names a file by its family's folder, as in "partial$setup.adoc".
            family, _, path = with_attributes(found[1], self.attributes).rpartition("$")
            settings = dict(re.findall(r"(\w+)=\"?([^\",]*)", found[2]))
            lines = settings.get("lines", "").replace("..-1", "-").replace("..", "-")
            excerpt = Excerpt(lines, region=settings.get("tag") or settings.get("tags", ""))
            folders = [f"{family.rpartition(':')[2]}s/"] * bool(family)
            return self.workspace.includes.read(path, convert, excerpt, folders)

        return _INCLUDE.sub(read, text)

    @staticmethod
    def ends_paragraph(line: str) -> bool:
        starts = (_DELIMITER, _SETTINGS, _ITEM, _TERM, _INCLUDE, _ATTRIBUTE)
        return line in ("", "+") or any(start.fullmatch(line) for start in starts)
