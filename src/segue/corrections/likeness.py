"""Whether a message asks the same as a given question.

Vectors alone put "the Mini" beside "the Pro", and "lock" beside "unlock". So a likeness counts only
if the words in which the two differ do not tell things apart.
"""

import re
from collections.abc import Callable
from itertools import product
from typing import NamedTuple

from segue.index.corpus import Corpus
from segue.index.encoder import Floats
from segue.language.analysis import Analyzer
from segue.language.text import logograms, words
from segue.types import Passage

_WORD = re.compile(r"[^\W_]+")
_WITHIN_SENTENCE = re.compile(r"(?<=[^\s.?!:])\s+\W?([^\W_]+)")
SHORTEST_ROOT = 4  # letters after a prefix


class Asking(NamedTuple):
    """A message, and what its conversation is about."""

    text: str
    before: frozenset[str]  # the terms of the question before it
    passage: Passage  # that the selector, which follows the conversation, would answer with
    corpus: Corpus


def likeness(asking: Asking, question: str, known: str, vector: Callable[[str], Floats]) -> float:
    """Returns a cosine, or 0 if they ask different things.

    `known` is all else that the owner wrote for this question: the message may use its names.
    """
    index, [match] = asking.corpus.match([question])
    analyzer, terms_of = index.analyzer, index.analyzer.terms
    text, own = asking.text, set(terms_of(asking.text))
    missing = set(terms_of(question)) - own
    added = own - set(terms_of(f"{question} {known}"))
    heads_own, heads_other = (
        set(terms_of(" ".join([*passage.topic, passage.title])))
        for passage in (asking.passage, index.passages[match.best])
    )
    # A follow-up leaves out what goes without saying. A passage's mere mention of what heads
    # another, as in "unlike the Mini", does not make that the subject.
    mentioned = set(terms_of(asking.passage.text)) - heads_other
    understood = missing & (asking.before | heads_own | mentioned)
    if (
        (missing - understood) & _names(question, analyzer)
        or added & _names(text, analyzer)
        or (added & (heads_own - heads_other) and missing & (heads_other - heads_own))
        or _are_opposed(text, question, analyzer)
    ):
        return 0.0
    is_fragment = (
        all(locale.question_words.isdisjoint(words(text)) for locale in analyzer.locales)
        and not own <= asking.before
    )
    if is_fragment and missing and missing <= understood and missing & asking.before and not added:
        return 1.0  # such as "And the Mini?"
    whole = float(vector(text) @ vector(question))
    shortened = _without(question, understood, analyzer)
    if not (understood and terms_of(shortened)):
        return whole
    supplied = (word for word in _WORD.findall(question) if understood & set(terms_of(word)))
    completed = " ".join([text, *supplied])
    both = vector(text) @ vector(shortened) + vector(completed) @ vector(question)
    return max(whole, float(both) / 2)


def _without(text: str, terms: set[str], analyzer: Analyzer) -> str:
    kept = _WORD.sub(lambda word: word[0] * terms.isdisjoint(analyzer.terms(word[0])), text)
    return " ".join(kept.split())


def _names(text: str, analyzer: Analyzer) -> set[str]:
    """Returns the terms of numbers and codes, and of words that have a capital without need."""
    later = _WITHIN_SENTENCE.findall(text)
    capitalised = [word for word in later if not word.islower()]
    is_heading = all(word in capitalised or word in analyzer.stop_words for word in later)
    spelled = frozenset().union(*(locale.numbers for locale in analyzer.locales))
    numbered = [w for w in _words_of(text) if w in spelled or any(map(str.isdecimal, w))]
    is_shouted = is_heading and len(capitalised) > 3
    return set(analyzer.terms(" ".join(numbered + capitalised * (not is_shouted))))


def _are_opposed(one: str, other: str, analyzer: Analyzer) -> bool:
    own, others = _words_of(one), _words_of(other)
    negations = frozenset().union(*(locale.negations for locale in analyzer.locales))
    if negations.isdisjoint(own) != negations.isdisjoint(others):
        return True
    sides = zip(_sides_taken(own, analyzer), _sides_taken(others, analyzer), strict=True)
    if any(first - second and second - first for first, second in sides):
        return True
    roots = (
        [(analyzer.stems([word]), _roots(word, analyzer)) for word in only]
        for only in (own - others, others - own)
    )
    return any(
        stem != other_stem and root & other_root
        for (stem, root), (other_stem, other_root) in product(*roots)
    )


def _words_of(text: str) -> set[str]:
    return {each for word in words(text) for each in (word, *logograms(word))}


def _sides_taken(said: set[str], analyzer: Analyzer) -> list[set[int]]:
    """Returns, for each contrast, the places of the sides that these words name."""
    stems = set(analyzer.stems(said))

    def is_said(word: str) -> bool:
        own = set(analyzer.terms(word))  # empty for a stop word
        return set(words(word)) <= said or (bool(own) and own <= stems)

    return [
        {place for place, side in enumerate(contrast) if any(map(is_said, side))}
        for locale in analyzer.locales
        for contrast in locale.contrasts
    ]


def _roots(word: str, analyzer: Analyzer) -> set[str]:
    """Returns the word's stems, with and without a prefix such as "un"."""
    rests = (word.removeprefix(each) for locale in analyzer.locales for each in locale.prefixes)
    return set(analyzer.stems([word, *(rest for rest in rests if len(rest) >= SHORTEST_ROOT)]))
