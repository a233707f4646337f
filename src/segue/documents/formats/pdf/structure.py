"""A PDF's paragraphs to headings and blocks, each with its page."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from segue.documents.content import Content
from segue.documents.formats.clauses import with_clauses_titled
from segue.documents.formats.pdf.characters import with_links_joined
from segue.documents.formats.pdf.layout import lines_of
from segue.documents.formats.pdf.margins import without_running_text
from segue.documents.formats.pdf.pages import Page, Style, read_pages
from segue.documents.formats.pdf.paragraphs import Paragraph, is_code, is_cut, paragraphs_of
from segue.documents.formats.questions import QUESTION_WORDS, is_label, with_questions_as_headings
from segue.documents.links import unlinked
from segue.documents.parts import Block, Gap, Heading, Part, Table
from segue.errors import InputError
from segue.language.text import word_count

LARGER = 1.08
BELOW_OUTLINE = 20
STRAY_CHARACTERS = 40  # a scanner's stamp, or a page number

_SCAN = ("page {} is a scan with no text", "pages {} are scans with no text")
_GARBLED = ("page {} has a font that hides its text", "pages {} have fonts that hide their text")
_BROKEN_WORD = re.compile(r"\b(\w+)[-\xad]\n(\w+)")
_AFTER_SENTENCE = re.compile(r"(?<=[.!?])\s+(?=[^a-z])")


def read_pdf(content: Content) -> Iterator[Part]:
    pages, outline = read_pages(content.data)
    body = _body_style(pages)
    lines = [list(lines_of(spans)) for spans in without_running_text(pages, body)]
    gaps = []
    for number, (page, printed) in enumerate(zip(pages, lines, strict=True), 1):
        is_bare = sum(len(line.text) for line in printed) < STRAY_CHARACTERS and not any(
            line.table or line.style.size > LARGER * body.size for line in printed
        )
        if page.is_garbled or (page.is_picture and is_bare):
            gaps.append(Gap(*(_GARBLED if page.is_garbled else _SCAN), number))
    if not any(lines) and any(page.is_picture for page in pages):
        raise InputError("it is a scan with no text; run it through OCR first")

    levels = {_key(title): level for level, title in reversed(outline) if _key(title)}
    printed_parts = list(paragraphs_of(lines, body, lambda text: _key(text) in levels))
    parts = _joined(_parts(printed_parts, body, levels))
    yield from with_clauses_titled(with_questions_as_headings(parts))
    yield from gaps


def _body_style(pages: list[Page]) -> Style:
    """The commonest style, though never that of code if there is prose beside it."""
    characters: Counter[Style] = Counter()
    for span in (span for page in pages for span in page.spans if span.style.font):
        characters[span.style] += len(span.text)
    plain = Style(10, "", "")
    prose = [style for style in characters if not is_code(style, plain)]
    has_prose = 5 * sum(characters[style] for style in prose) > characters.total()
    return max(prose if has_prose else characters, key=characters.__getitem__, default=plain)


def _parts(
    printed: list[Paragraph | Table], body: Style, outline: dict[str, int]
) -> Iterator[Part]:
    sources = {
        at: "\n".join(line.text for line in part.lines)
        for at, part in enumerate(printed)
        if isinstance(part, Paragraph)
    }
    words = set(re.findall(r"\w+", _BROKEN_WORD.sub("", " ".join(sources.values())).lower()))
    texts = {at: _unwrapped(source, words) for at, source in sources.items()}
    paragraphs = {at: part for at, part in enumerate(printed) if isinstance(part, Paragraph)}
    levels = _heading_levels(paragraphs, texts, body, outline)
    for at, part in enumerate(printed):
        if isinstance(part, Table):
            yield part
        elif at in levels:
            yield Heading(levels[at], texts[at], part.page)
        elif is_code(part.style, body):
            yield Block(f"```\n{_code(part)}\n```\n\n", "code", part.page)
        else:
            text = _unwrapped(with_links_joined("\n".join(ln.linked for ln in part.lines)), words)
            yield Block(f"{text}\n\n", "lines" if part.is_item else "prose", part.page)


def _heading_levels(
    paragraphs: dict[int, Paragraph], texts: dict[int, str], body: Style, outline: dict[str, int]
) -> dict[int, int]:
    """The outline's level if it has one. Otherwise larger print ranks higher, then earlier."""
    styles = {at: p.style for at, p in paragraphs.items() if _stands_out(p, texts[at], body)}
    keys = {_key(texts[at]) for at in styles}
    outlined = {
        at: outline[key]
        for at, text in texts.items()
        if (key := _key(text)) in outline
        and (at in styles or (key not in keys and not paragraphs[at].is_item and is_label(text)))
    }
    ranked = sorted(dict.fromkeys(styles.values()), key=lambda style: -style.size)
    level_of = {style: BELOW_OUTLINE + min(rank, 50) for rank, style in enumerate(ranked)}
    largest = max((paragraphs[at].style.size for at in outlined), default=float("inf"))
    level_of |= {style: 0 for style in ranked[:1] if style.size > largest}  # the title
    level_of |= {styles[at]: level for at, level in outlined.items() if at in styles}
    return {at: level_of[style] for at, style in styles.items()} | outlined


def _stands_out(paragraph: Paragraph, text: str, body: Style) -> bool:
    style = paragraph.style
    if is_code(style, body) or text.startswith("- ") or not re.search(r"\w\w", text):
        return False
    if style.size > LARGER * body.size:
        return word_count(text) <= QUESTION_WORDS and (is_label(text) or text[-1] not in ".,;")
    is_link = "://" in text or "@" in text or text.startswith("www.")
    is_link = is_link or all(line.linked != line.text for line in paragraph.lines)
    is_distinct = style.font and style.size >= body.size and style[1:] != body[1:]
    return bool(is_distinct and is_label(text) and not is_link and not text[0].islower())


def _joined(parts: Iterable[Part]) -> Iterator[Part]:
    """Joins the items of a list, and a sentence or a table that a page's end has cut."""
    done: list[Part] = []
    for part in parts:
        last = done[-1] if done else None
        if isinstance(last, Table) and isinstance(part, Table) and _continues(last, part):
            last.rows.extend(part.rows)
            continue
        if isinstance(last, Block) and isinstance(part, Block) and last.kind != "code":
            before = last.text.rstrip()
            if last.kind == part.kind == "lines":
                is_same_page = last.page == part.page
                done[-1] = last._replace(text=f"{before}\n{part.text if is_same_page else ''}")
                if is_same_page:
                    continue
            elif last.page != part.page and part.kind == "prose" and _runs_on(last, part):
                ending, *rest = _AFTER_SENTENCE.split(part.text.rstrip(), maxsplit=1)
                done[-1] = last._replace(text=f"{before} {ending}\n\n")
                done += [part._replace(text=f"{text}\n\n") for text in rest]
                continue
        done.append(part)
    return iter(done)


def _runs_on(block: Block, following: Block) -> bool:
    return is_cut(unlinked(block.text.rstrip()), unlinked(following.text))


def _continues(table: Table, following: Table) -> bool:
    last, first = table.rows[-1], following.rows[0]
    return last.page != first.page and len(last.cells) == len(first.cells)


def _unwrapped(text: str, words: set[str]) -> str:
    """The document's other words tell "exam-ple" from "out-of-network"."""

    def mend(match: re.Match[str]) -> str:
        head, tail = match.groups()
        is_compound = not (head + tail).isalpha() or tail[0].isupper() or head.lower() in words
        is_one_word = (head + tail).lower() in words or not (is_compound or tail in words)
        return head + tail if is_one_word else f"{head}-{tail}"

    return _BROKEN_WORD.sub(mend, text).replace("\n", " ")


def _code(paragraph: Paragraph) -> str:
    margin, width = min(line.left for line in paragraph.lines), 0.6 * paragraph.style.size or 1
    return "\n".join(" " * round((ln.left - margin) / width) + ln.text for ln in paragraph.lines)


def _key(title: str) -> str:
    """An outline may lack a heading's number."""
    return re.sub(r"\W", "", title.lower().lstrip("0123456789. "))
