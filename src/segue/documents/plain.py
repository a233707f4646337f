"""Plain text, whose headings are told by their shape."""

import re
from collections.abc import Iterable, Iterator
from itertools import groupby, pairwise, zip_longest

from segue.documents.parts import Block, Heading, Part

HEADING_WORDS = 8
LABEL_WORDS = 14
QUESTION_LEVEL = 99  # below every other heading
QUESTION_WORDS = 25
WRAPPED_CHARACTERS = 60

_PARAGRAPH = re.compile(r"(?:^.*\S.*(?:\n|\Z))+(?:[^\S\n]*\n)*", re.MULTILINE)
_UNDERLINE = re.compile(r"(={3,}|-{3,})[^\S\n]*(?:\n|\Z)")
_OPENING = re.compile(r"(?:\d+[.)] +)?[A-Z]")
_FIGURE = re.compile(r"(?<=\s)\d{3}|\d[-:.]\d+$")
_SENTENCE_END = re.compile(r"[a-z]{3}[.!] ")
_LIST_ITEM = re.compile(r"\s*(?:[-*+\u2022]|\d+[.)])\s")


def read_plain(text: str) -> Iterator[Part]:
    paragraphs = [entry for paragraph in _PARAGRAPH.findall(text) for entry in _entries(paragraph)]
    for paragraph, following in zip_longest(paragraphs, paragraphs[1:], fillvalue=""):
        first, _, rest = paragraph.partition("\n")
        if underline := _UNDERLINE.match(rest):
            yield Heading(1 if rest.startswith("=") else 2, first.strip())
            paragraph = rest[underline.end() :]
        elif _is_question(first) and (rest.strip() or following):
            yield Heading(4, first.strip())
            paragraph = rest
        elif not rest.strip() and _is_title(first) and following and not _is_title(following):
            yield Heading(3, first.strip())
            continue
        if paragraph.strip():
            yield Block(paragraph, "lines" if _LIST_ITEM.match(paragraph) else "prose")


def with_questions_as_headings(parts: Iterable[Part]) -> Iterator[Part]:
    """Many an FAQ sets its questions as ordinary paragraphs. A lone one is just rhetoric."""
    for _is_heading, run in groupby(parts, lambda part: isinstance(part, Heading)):
        section = list(run)
        is_faq = sum(map(_asks, section)) > 1
        for part in section:
            if is_faq and isinstance(part, Block) and _asks(part):
                question, _, rest = part.text.partition("\n")
                yield Heading(QUESTION_LEVEL, question, part.page)
                yield from [part._replace(text=rest)] if rest.strip() else []
            else:
                yield part


def _asks(part: Part) -> bool:
    first = part.text.partition("\n")[0] if isinstance(part, Block) and part.kind == "prose" else ""
    return _is_question(first) and not _SENTENCE_END.search(first)


def is_label(text: str) -> bool:
    """Whether a line that is set apart, as in bold, reads as a heading."""
    is_short = len(text.split()) <= LABEL_WORDS and not text.endswith((".", ",", ";", ":", "!"))
    return any(map(str.isalpha, text)) and (is_short or _is_question(text))


def _entries(paragraph: str) -> list[str]:
    """An FAQ may have no empty lines: then each question that follows an answer starts anew."""
    lines = paragraph.splitlines(keepends=True)
    starts = [at for at in range(1, len(lines) - 1) if _opens_entry(*lines[at - 1 : at + 2])]
    return ["".join(lines[start:end]) for start, end in pairwise([0, *starts, len(lines)])]


def _opens_entry(before: str, line: str, after: str) -> bool:
    if _is_question(before) or _runs_on(before):
        return False
    return bool(_is_question(line) and _OPENING.match(line) and after.strip())


def _runs_on(line: str) -> bool:
    """Whether it is long and unfinished, as a line of wrapped prose is."""
    return len(line) > WRAPPED_CHARACTERS and not line.rstrip().endswith((".", "!", ")"))


def _is_question(line: str) -> bool:
    return line.rstrip().endswith("?") and len(line.split()) <= QUESTION_WORDS


def _is_title(text: str) -> bool:
    """A few words alone on a line, which are neither a sentence nor a fact such as "Fee: $5"."""
    text = text.strip()
    is_short = len(text.split()) <= HEADING_WORDS and "\n" not in text
    is_fact = ":" in text or _FIGURE.search(text)
    return is_short and text[0].isupper() and text[-1].isalnum() and not is_fact
