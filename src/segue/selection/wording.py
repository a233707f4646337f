"""A message in the documents' own words: their spelling, their codes and their acronyms.

The words come from the passages that the message leads to, so nothing outside a filter can show.
"""

import re
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from typing import NamedTuple

from rapidfuzz import process
from rapidfuzz.distance import OSA

from segue.conversation import Message
from segue.index.corpus import Corpus
from segue.index.search import indexed_text
from segue.language.analysis import ENGLISH
from segue.language.text import words
from segue.selection.context import Context, read_context
from segue.types import Passage

MOST_CHARACTERS = 2000  # a longer message is pasted, and not typed
SHORTEST_MISSPELT, SHORTEST_WITH_TWO_SLIPS = 5, 9  # letters
CODE_PASSAGES = 20
CACHED_PASSAGES = 2**12

_TOKEN = re.compile(r"[^\W_]+(?:[-_.][^\W_]+)*")
_SPACED_CODE = r"\b[A-Z]{1,4} \d{2,}\b"
_TYPED = re.compile(f"{_SPACED_CODE}|{_TOKEN.pattern}")
_SEPARATOR = re.compile(r"[-_ ]|(?<!\d)\.|\.(?!\d)")
_RUN = re.compile(r"[^\W\d_]+|\d+")
_ACRONYM = re.compile(r"""\(["\u201c*]*([A-Z][A-Za-z]{0,5}[A-Z])s?["\u201d*]*\)""")


class _Vocabulary(NamedTuple):
    spellings: dict[str, str]  # by `_key`
    words: frozenset[str]  # in lower case, as they are written
    acronyms: dict[str, str]  # what each stands for


def in_documents_words(
    context: Context, corpus: Corpus, is_word: Callable[[str], bool], least: int = 0
) -> Context:
    """The context with its last message reworded, and matched again if that changed it."""
    text = _reworded(context, corpus, is_word)
    if text == context.messages[-1].text:
        return context
    return read_context(corpus, [*context.messages[:-1], Message("user", text)], least)


def _reworded(context: Context, corpus: Corpus, is_word: Callable[[str], bool]) -> str:
    """The last message. `is_word` knows common words, which are never taken for misspellings."""
    index, message, match = context.index, context.messages[-1].text, context.matches[-1]
    if len(message) > MOST_CHARACTERS:
        return message
    near = [index.passages[row] for row in match.leaders]
    if codes := " ".join(_other_spellings(message)):
        other, [found] = corpus.match([codes])
        near += [other.passages[row] for row in found.leaders[:CODE_PASSAGES]]
    vocabularies = list(map(_vocabulary, near))
    unseen = index.tables.terms.unseen(match.terms)

    def respelt(typed: re.Match[str]) -> str:
        word, key = typed[0].lower(), _key(typed[0])
        if any(word in each.words for each in vocabularies) or not key.islower():
            return typed[0]
        spellings = (each.spellings[key] for each in vocabularies if key in each.spellings)
        if (spelling := next(spellings, None)) and word not in index.analyzer.stop_words:
            return spelling
        is_unknown = word.isalpha() and unseen.intersection(index.analyzer.terms(word))
        if is_unknown and not any(map(is_word, (word, word.removesuffix("s")))):
            return _nearest(word, vocabularies) or typed[0]
        return typed[0]

    acronyms = {short: long for each in vocabularies[::-1] for short, long in each.acronyms.items()}
    return _with_acronyms(_TYPED.sub(respelt, message), acronyms, is_word)


def _other_spellings(message: str) -> Iterator[str]:
    """Each code in one piece and in its parts: "E-1410" and "E1410" share no search term."""
    for code in _TYPED.findall(message):
        runs = _RUN.findall(code)
        if len(runs) > 1 and any(map(str.isalpha, runs)):
            yield from (*runs, "".join(runs))


def _nearest(word: str, vocabularies: Iterable[_Vocabulary]) -> str | None:
    """The closest word with the same first letter. Of equally close ones, the best passage's."""
    if len(word) < SHORTEST_MISSPELT:
        return None
    known = [
        other
        for each in vocabularies
        for other in each.spellings
        if other[0] == word[0] and other in each.words
    ]
    slips = 1 if len(word) < SHORTEST_WITH_TWO_SLIPS else 2
    found = process.extractOne(word, known, scorer=OSA.distance, score_cutoff=slips)
    return found[0] if found else None


def _with_acronyms(message: str, acronyms: dict[str, str], is_word: Callable[[str], bool]) -> str:
    """The message with each acronym's meaning after it, or each meaning's acronym."""
    for short, long in acronyms.items():
        # "IT" and "IDEA" in lower case are other words. A vocabulary also holds scraps like "pto".
        is_cased = short.lower() in ENGLISH.stop_words or (
            len(short) > 3 and is_word(short.lower())
        )
        has_short = re.search(rf"\b{short}s?\b", message, 0 if is_cased else re.IGNORECASE)
        has_long = re.search(rf"\b{re.escape(long)}s?\b", message, re.IGNORECASE)
        if (found := has_short or has_long) and not (has_short and has_long):
            added = long if has_short else short
            message = f"{message[: found.end()]} ({added}){message[found.end() :]}"
    return message


@lru_cache(CACHED_PASSAGES)
def _vocabulary(passage: Passage) -> _Vocabulary:
    text = indexed_text(passage)
    tokens = _TOKEN.findall(text)
    written = frozenset([*map(str.lower, tokens), *words(text)])
    return _Vocabulary({_key(token): token for token in tokens}, written, dict(_acronyms(text)))


def _acronyms(text: str) -> Iterator[tuple[str, str]]:
    """Those defined as in "paid time off (PTO)", with the words whose initials they are."""
    for found in _ACRONYM.finditer(text):
        letters, start = found[1].lower(), max(found.start() - 120, 0)
        before = list(_RUN.finditer(text, start, found.start()))
        for word in reversed(before):
            if word[0][0].lower() == letters[-1]:
                letters = letters[:-1]
            elif word[0].lower() not in ENGLISH.stop_words:
                break
            if not letters:
                yield found[1], " ".join(text[word.start() : before[-1].end()].split())
                break


def _key(token: str) -> str:
    """Equal for "Wi-Fi" and "wifi", but not for "v1.2" and "v12"."""
    return _SEPARATOR.sub("", token).lower()
