"""Which language a passage, a set of documents or a user is in."""

import math
from collections import Counter, defaultdict
from collections.abc import Collection, Sequence
from functools import cache, lru_cache
from typing import Any

from segue.language.analysis import Analyzer
from segue.language.locale import ENGLISH_LOCALE, LOCALES
from segue.language.text import has_only_ascii_letters, word_count, words

READ_CHARACTERS = 600
SURE = 0.5  # the probability from which a text counts as being in a language
LEAST_SHARE = 0.04  # of the documents, for a language to be one of theirs
FOREIGN_SHARE = 0.08  # of the documents in other languages, from which they are not just English
CACHED_TEXTS = 2**14

# A text with this share of these words is English. That spares English users the identifier.
ENGLISH_SHARE, ENGLISH_SHARE_OF_ASCII = 0.08, 0.02
_ONLY_ENGLISH = frozenset(words("the and you your that this with are from can not which when"))
FOREIGN_STOP_WORDS = 3  # more than the English ones, since code has its "de", "el" and "os"

# Logits for the language of a user, beside those of the identifier.
OF_THE_DOCUMENTS, HAS_PHRASES, KNOWN_COURTESY = 1.5, 2.0, 6.0
DECAY = 1 / 3  # for each message further back, so that a clear one outweighs all before it
RECENT_MESSAGES = 4
_LEAST_PROBABILITY = 1e-4
_DIALECTS = {"yue": "zh", "wuu": "zh"}


@lru_cache(CACHED_TEXTS)
def language_of(text: str) -> str | None:
    """Returns its ISO 639 code, or None if the text is too short or too much like code to tell."""
    if _is_plainly_english(text):
        return "en"
    language, probability = max(_probabilities(text).items(), key=lambda each: each[1])
    return language if probability >= SURE and len(language) == 2 else None


def may_be_english(text: str) -> bool:
    """Tells without the identifier: it has English letters, and no other language's stop words."""
    if not has_only_ascii_letters(text):
        return False
    read = set(words(text[:READ_CHARACTERS]))
    own = read & ENGLISH_LOCALE.stop_words
    rest = read - own
    foreign = max(len(rest & locale.stop_words) for locale in LOCALES.values())
    return foreign < len(own) + FOREIGN_STOP_WORDS


def language_or_english(text: str) -> str:
    """Returns English unless the text is surely not, mostly without the identifier."""
    return "en" if may_be_english(text) else language_of(text) or "en"


def analyzer_of(text: str) -> Analyzer:
    """Returns the stems and stop words for a text that belongs to no index."""
    return Analyzer((language_or_english(text),))


def languages_of(texts: Sequence[str]) -> tuple[str, ...]:
    """Returns the languages that a fair share of the texts are in, in alphabetical order."""
    sizes = Counter[str | None]()
    doubtful = []
    for text in texts:
        if _is_plainly_english(text):
            sizes["en"] += _size(text)
        else:
            doubtful.append(text)
    total = sum(map(_size, texts))
    if sizes["en"] > (1 - FOREIGN_SHARE) * total:
        return ("en",)
    for text in doubtful:
        sizes[language_of(text)] += _size(text)
    if sizes[None] > total / 2:  # short texts tell together what none tells alone
        untold = "\n".join(text for text in doubtful if not language_of(text))
        sizes[language_of(untold)] += sizes.pop(None)
    told = {language: size for language, size in sizes.items() if language}
    found = sorted(name for name, size in told.items() if size >= LEAST_SHARE * total)
    is_foreign = sum(told[name] for name in found if name != "en") > FOREIGN_SHARE * total
    return tuple(found) if is_foreign else ("en",)


def language_of_user(messages: Sequence[str], of_documents: Collection[str]) -> str:
    """The newest message counts most. Where it tells little, as "ok" does, the others decide."""
    logits = defaultdict[str, float](float)
    for age, message in enumerate(reversed(messages[-RECENT_MESSAGES:])):
        known_in = _courtesies().get(tuple(words(message)), ())
        for language, probability in _probabilities(message).items():
            is_known = language in known_in
            logit = math.log(max(probability, _LEAST_PROBABILITY)) + KNOWN_COURTESY * is_known
            logits[language] += DECAY**age * logit

    def posterior(language: str) -> float:
        prior = OF_THE_DOCUMENTS * (language in of_documents) + HAS_PHRASES * (language in LOCALES)
        return prior + logits[language]

    return max(logits, key=posterior)


def _size(text: str) -> int:
    return word_count(text[:READ_CHARACTERS])


def _is_plainly_english(text: str) -> bool:
    read = words(start := text[:READ_CHARACTERS])
    least = ENGLISH_SHARE_OF_ASCII if has_only_ascii_letters(start) else ENGLISH_SHARE
    return sum(word in _ONLY_ENGLISH for word in read) > least * len(read)


@lru_cache(256)
def _probabilities(text: str) -> dict[str, float]:
    probabilities = defaultdict[str, float](float)
    for language, probability in _identifier().rank(text[:READ_CHARACTERS].encode(errors="ignore")):
        probabilities[_DIALECTS.get(language, language)] += probability
    return probabilities


@cache
def _identifier() -> Any:
    from py3langid.langid import MODEL_FILE, LanguageIdentifier

    return LanguageIdentifier.from_model_file(MODEL_FILE, norm_probs=True)


@cache
def _courtesies() -> dict[tuple[str, ...], set[str]]:
    """The languages of each. Most are too short for the identifier."""
    languages = defaultdict(set)
    for locale in LOCALES.values():
        for phrases in locale.courtesies.values():
            for phrase in phrases:
                languages[tuple(words(phrase))].add(locale.language)
    return languages
