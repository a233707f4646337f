"""What a chat model's reply rests on: the documents that it cites, if it found an answer."""

import logging
import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from segue.conversation import Message
from segue.documents.sentences import sentence_spans
from segue.generation.numbers import check_numbers
from segue.language.identification import analyzer_of
from segue.replying.responder import Draft
from segue.types import Source

SUPPORTED_SHARE = 0.5  # of a sentence's terms, for a document that holds them to be its source

_LABEL = r"(?:(?:documents?|sources?) ?|\^)?\d{1,2}"
_CITATION = re.compile(
    rf"""(?P<code>```.*?```|`[^`\n]*`)
    | [ ]?[\[【](?P<numbers>(?-x:{_LABEL}(?: ?[,;] ?{_LABEL})*))[\]】](?:,(?=[ ]?\[\d))?""",
    re.VERBOSE | re.IGNORECASE | re.DOTALL,
)
_EMPTY_LABEL = re.compile(
    r"\(?[*_]*\b(?:sources?|citations?|references?):[*_ .)]*\Z", re.IGNORECASE
)
_NO_ANSWER = re.compile(r"[*`\"]{0,3}NO(?:\\?_| )ANSWER[*`\".]*")  # as the prompt asks for it
# How models say so in their own words, although they were told otherwise.
_DOCUMENTS = r"(?:documents?|documentation|passages?|context|text|information (?:provided|given))"
_REFUSAL = re.compile(
    rf"""\b{_DOCUMENTS} \s (?:provided\s|given\s)? do(?:es)? (?:\snot|n['\u2019]t) \s (?:\w+ly\s)?
        (?:say|mention|specify|state|contain|provide|include|cover|hold|give|address|answer)\b
    | (?:\bnot|n['\u2019]t|\bno\s(?:information|mention|answer)) \b [^.]{{0,80}}
        \s in \s (?:the|these) \s (?:provided\s|given\s)? {_DOCUMENTS}\b
    | \bI \s (?:do|can|could) (?:\s?not|n?['\u2019]t) \s
        (?:know|find|answer|have\s(?:\w+\s)?information)\b""",
    re.VERBOSE | re.IGNORECASE,
)

logger = logging.getLogger(__name__)


class ChatModel(Protocol):
    def write(self, messages: Sequence[Message], sources: Sequence[Source]) -> str:
        """Returns the reply, which cites the sources from 1, or warns and returns ""."""
        ...


@dataclass(frozen=True)
class CitingGenerator:
    model: ChatModel

    def draft(self, messages: Sequence[Message], sources: Sequence[Source]) -> Draft | None:
        if not (written := self.model.write(messages, sources)):
            return None
        text, cited = _without_citations(_NO_ANSWER.sub("", written), sources)
        is_answer = any(map(str.isalnum, text))
        found_nothing = _NO_ANSWER.search(written) and not (is_answer and cited)
        if found_nothing or _is_refusal(written, sources):
            return Draft("", [])
        if not (is_answer and (cited := cited or _supporting(text, sources))):
            logger.warning("The generated reply rests on no document, so the quote is given.")
            return None
        is_sound = check_numbers(text, [sources[place] for place in cited], messages)
        return Draft(text, cited) if is_sound else None


def _without_citations(text: str, sources: Sequence[Source]) -> tuple[str, list[int]]:
    """Returns the text without its citations, and the places of the sources that they name."""
    numbers: list[int] = []

    def removed(found: re.Match[str]) -> str:
        in_context = text[max(found.start() - 4, 0) : found.end()]
        is_copied = found.start() and any(in_context in source.passage for source in sources)
        if found["code"] or is_copied:  # such as argv[1]
            return found[0]
        numbers.extend(map(int, re.findall(r"\d+", found["numbers"])))
        return ""

    plain = _EMPTY_LABEL.sub("", _CITATION.sub(removed, text).strip()).strip()
    return plain, [number - 1 for number in dict.fromkeys(numbers) if 0 < number <= len(sources)]


def _is_refusal(text: str, sources: Sequence[Source]) -> bool:
    """Returns whether it opens by finding no answer, and cites nothing for any other part."""
    first, *others = _sentences(text) or [""]
    if not (found := _REFUSAL.search(first)):
        return False
    if any(found[0].casefold() in source.passage.casefold() for source in sources):
        return False  # the documents' own words
    parts = (_without_citations(each, sources) for each in others if not _REFUSAL.search(each))
    return not any(cited and analyzer_of(text).terms(plain) for plain, cited in parts)


def _supporting(text: str, sources: Sequence[Source]) -> list[int]:
    """Returns the places of the sources that hold its sentences' words. Small models cite none."""
    terms_of = analyzer_of(text).terms
    held = [set(terms_of(" ".join([*s.topic, s.title, s.passage]))) for s in sources]
    places = []
    for terms in filter(None, (set(terms_of(sentence)) for sentence in _sentences(text))):
        shares = [len(terms & each) / len(terms) for each in held]
        if max(shares) >= SUPPORTED_SHARE:
            places.append(shares.index(max(shares)))
    return list(dict.fromkeys(places))


def _sentences(text: str) -> list[str]:
    return [text[span.start : span.stop] for span in sentence_spans(text)]
