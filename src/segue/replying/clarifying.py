"""Asking which of several things is meant, and understanding the answer."""

import re
from collections.abc import Sequence
from itertools import chain, takewhile

from segue.language.analysis import ENGLISH, Analyzer
from segue.language.locale import ENGLISH_LOCALE, LOCALES, Locale
from segue.language.text import has_paired_letters, is_question, word_count, words
from segue.types import Passage

MOST_CHOICES, CHOICE_CHARACTERS, PROMPT_WORDS = 6, 100, 20
PLACE_LETTERS = 7

_CHOICE = re.compile("\u201c([^\u201d]*)\u201d")


def choices_between(
    rivals: Sequence[Passage], said: str, analyzer: Analyzer = ENGLISH
) -> list[str]:
    """A name for each thing that these passages are about, or none if there is nothing to choose.

    Passages that say the same, or that are parts of one page on one thing, leave no choice. Nor do
    those that the user has already told apart.
    """
    distinct = list({passage.text: passage for passage in rivals}.values())
    choices = list(dict.fromkeys(filter(None, _names(distinct))))[:MOST_CHOICES]
    return sorted(choices) if len(choices) > 1 and not _mentions(choices, said, analyzer) else []


def named(rivals: Sequence[Passage], message: str, analyzer: Analyzer = ENGLISH) -> list[int]:
    """The places of those whose things the message names in full, the first passage of each."""
    names, said = _names(rivals), set(analyzer.terms(message))
    telling = _telling(names, analyzer)
    return [
        at
        for at, name in enumerate(names)
        if at == names.index(name) and telling[at] and telling[at] <= said
    ]


def question_about(choices: Sequence[str], locale: Locale = ENGLISH_LOCALE) -> str:
    *others, last = (f"\u201c{choice}\u201d" for choice in choices)
    return locale.clarification + locale.choices.format(", ".join(others), last)


def completed(question: str, clarification: str, answer: str) -> str:
    """The question together with the user's choice, or the `answer` alone if it asks anew."""
    locale = next(each for each in LOCALES.values() if clarification.startswith(each.clarification))
    choices, said = _CHOICE.findall(clarification), words(answer)
    analyzer = Analyzer((locale.language,))
    terms = set(analyzer.stems(said)) - set(analyzer.stems(locale.fillers))
    beyond = terms.difference(*map(analyzer.terms, choices))
    place = _place_named(answer, terms, locale) if terms == beyond else None
    if place is not None and choices and place < len(choices):
        return f"{question} {choices[place]}"
    asks_anew = is_question(answer) or not locale.question_words.isdisjoint(said)
    is_choice = len(beyond) < len(terms) and len(beyond) <= (0 if asks_anew else 1)
    return f"{question} {answer}" if is_choice else answer


def _place_named(answer: str, terms: set[str], locale: Locale) -> int | None:
    """The place in a list that the answer names, if it says nothing else."""
    analyzer, letters = Analyzer((locale.language,)), "".join(answer.split())
    # Without word breaks there is no telling what else it says, so it has to be short.
    is_unbroken = has_paired_letters(letters) and len(letters) <= PLACE_LETTERS
    for word, place in locale.places.items():
        if word in letters if is_unbroken else terms == set(analyzer.terms(word)) != set():
            return place
    return None


def subheadings(passages: Sequence[Passage], row: int) -> list[str]:
    """The subheadings of a section whose own text says nothing, or only asks."""
    own, depth = passages[row], len(passages[row].topic)
    is_prompt = is_question(own.text) and word_count(own.text) <= PROMPT_WORDS
    if own.topic[-1:] != (own.title,) or not (is_prompt or own.text == own.title):
        return []
    following = (passages[at] for at in range(row + 1, len(passages)))
    inside = takewhile(lambda passage: passage.topic[:depth] == own.topic, following)
    names = list(dict.fromkeys(_as_choice(_path(passage)[depth]) for passage in inside))
    return names if len(names) <= MOST_CHOICES else []


def _mentions(names: Sequence[str], said: str, analyzer: Analyzer) -> bool:
    return not set(analyzer.terms(said)).isdisjoint(chain(*_telling(names, analyzer)))


def _telling(names: Sequence[str], analyzer: Analyzer) -> list[set[str]]:
    """Each name's terms, less those that all of the names have."""
    terms = [set(analyzer.terms(name)) for name in names]
    return [own - set.intersection(*terms) for own in terms]


def _names(passages: Sequence[Passage]) -> list[str]:
    shared = set.intersection(*(set(_path(passage)) for passage in passages))
    return [_name(passage, shared) for passage in passages]


def _name(passage: Passage, shared: set[str]) -> str:
    """Its first heading that the others lack. A folder's name serves only if there is no other."""
    own = [name for name in _path(passage) if name and name not in shared]
    folders = words((passage.file or "").rpartition("/")[0])
    headings = [name for name in own if not set(words(name)) <= set(folders)]
    return _as_choice(next(iter(headings or own), ""))


def _path(passage: Passage) -> tuple[str, ...]:
    return *passage.topic, passage.title


def _as_choice(name: str) -> str:
    return " ".join(name.replace("\u201d", '"').split())[:CHOICE_CHARACTERS]
