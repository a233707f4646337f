"""segue's own phrases, and the few words that it must know, in each language that has a file."""

import json
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from segue.language.text import words

FOLDER = Path(__file__).with_name("locales")


@dataclass(frozen=True)
class Locale:
    """A history is recognised by its replies, so a change of their wording affects open chats."""

    language: str
    abstention: str
    nothing_more: str
    clarification: str  # opens the question, before the choices
    choices: str  # a format for the others and the last
    overview: str  # opens the reply to "What can I ask?"
    topics: str
    examples: str
    small_talk: Mapping[str, str]  # by intent
    courtesies: Mapping[str, list[str]]  # what a user may say with each intent
    word_lists: Mapping[str, str]

    @cached_property
    def stop_words(self) -> frozenset[str]:
        return self._listed("stop")

    @cached_property
    def question_words(self) -> frozenset[str]:
        return self._listed("question")

    @cached_property
    def fillers(self) -> frozenset[str]:
        """What people say around a choice, as in "sorry, I meant the big one"."""
        return self._listed("filler")

    @cached_property
    def negations(self) -> frozenset[str]:
        return self._listed("negation")

    @cached_property
    def numbers(self) -> frozenset[str]:
        return self._listed("numbers")

    @cached_property
    def prefixes(self) -> frozenset[str]:
        """Those that turn a word's sense, as "un" does."""
        return self._listed("prefixes")

    @cached_property
    def contrasts(self) -> list[list[list[str]]]:
        """Groups of things that exclude each other, such as "open" and "close", by their words."""
        groups = self.word_lists["contrasts"].split(",")
        return [[side.split("/") for side in group.split()] for group in groups]

    @cached_property
    def places(self) -> dict[str, int]:
        """The place in a list that each word, such as "second", stands for."""
        groups = self.word_lists["places"].split(",")
        numbered = zip((0, 1, 2, 3, 4, -1), groups, strict=True)
        return {word: place for place, group in numbered for word in group.split()}

    def _listed(self, name: str) -> frozenset[str]:
        return frozenset(words(self.word_lists[name]))


LOCALES = {
    path.stem: Locale(path.stem, **json.loads(path.read_bytes()))
    for path in sorted(FOLDER.glob("*.json"))
}
ENGLISH_LOCALE = LOCALES["en"]


def locale_for(*languages: str) -> Locale:
    """That of the first language that has one, or else English."""
    return next(
        (LOCALES[language] for language in languages if language in LOCALES), ENGLISH_LOCALE
    )
