"""From a text to the terms that are searched for."""

import threading
from collections.abc import Iterable
from dataclasses import dataclass
from functools import cached_property

import regex
import Stemmer

from segue.language.locale import LOCALES, Locale
from segue.language.text import logograms, words

STEMMER_VERSION = Stemmer.version()

# The languages that Snowball has.
# fmt: off
STEMMED = frozenset([
    "ar", "ca", "cs", "da", "de", "el", "en", "eo", "es", "et", "eu", "fa", "fi", "fr", "ga", "hi",
    "hu", "hy", "id", "it", "lt", "ne", "nl", "no", "pl", "pt", "ro", "ru", "sr", "sv", "ta", "tr",
])
# fmt: on

_GRAMMAR = regex.compile(r"\p{Hiragana}+")  # Japanese writes its particles and endings so
_per_thread = threading.local()  # a stemmer must not be shared between threads


@dataclass(frozen=True)
class Analyzer:
    """The stems and stop words of an index's languages.

    Passages and messages go through the same one, whatever language each is in. So a word is
    always the same term, even in a message too short to tell its language by.
    """

    languages: tuple[str, ...]

    def __str__(self) -> str:
        return " ".join(self.languages)

    @classmethod
    def named(cls, languages: str) -> "Analyzer":
        return cls(tuple(languages.split()))

    @property
    def locales(self) -> list[Locale]:
        return [LOCALES[language] for language in self.languages if language in LOCALES]

    @cached_property
    def stop_words(self) -> frozenset[str]:
        return frozenset().union(*(locale.stop_words for locale in self.locales))

    def terms(self, text: str) -> list[str]:
        return self.stems(words(text))

    def stems(self, text_words: Iterable[str]) -> list[str]:
        """Those of the words that carry content. Of several languages' stems, the shortest."""
        stop_words = self.stop_words
        kept = [word for word in text_words if word not in stop_words]
        if not "".join(kept).isascii():
            kept = [term for word in kept for term in _parts(word) if term not in stop_words]
        each = [_stemmer(name).stemWords(kept) for name in self.languages if name in STEMMED]
        if len(each) > 1:
            return [min(stems, key=len) for stems in zip(*each, strict=True)]
        return each[0] if each else kept


ENGLISH = Analyzer(("en",))


def _parts(word: str) -> list[str]:
    if _GRAMMAR.fullmatch(word):
        return []
    return list(dict.fromkeys([word, *logograms(word)]))


def _stemmer(language: str) -> Stemmer.Stemmer:
    stemmers = vars(_per_thread)
    if language not in stemmers:
        stemmers[language] = Stemmer.Stemmer(language)
    return stemmers[language]
