"""Where documents say the same in several languages, the user's language wins."""

from collections.abc import Sequence

import numpy as np

from segue.index.multilingual import language_of_passage
from segue.index.outline import Rows
from segue.index.search import Index, Match, indexed_text
from segue.language.text import words

TRANSLATED = 0.5  # the least cosine of a passage with its translation
COMPARED = 20  # passages, for the language of a message
NEARLY_AS_NEAR = 0.06  # since a translation may be cut into passages at other places


def likely_languages(index: Index, match: Match) -> Sequence[str]:
    """The index's languages or, if only some of them have the message's very words, those."""
    if len(languages := index.analyzer.languages) < 2:
        return languages
    near = (index.passages[row] for row in match.leaders[:COMPARED])
    holding = (p for p in near if set(match.words) <= set(words(indexed_text(p))))
    found = set(map(language_of_passage, holding))
    return [language for language in languages if language in found] or languages


def without_translations(index: Index, candidates: Rows, language: str) -> Rows:
    """The candidates, less those of which a translation into this language is among them too."""
    if len(index.analyzer.languages) < 2 or language not in index.analyzer.languages:
        return candidates
    passages = (index.passages[row] for row in candidates)
    languages = np.array([language_of_passage(passage) or "" for passage in passages])
    own, kept = index.vectors[candidates[languages == language]], np.ones(len(candidates), bool)
    for other in set(languages.tolist()) - {language, ""} if len(own) else ():
        cosines = index.vectors[candidates[languages == other]] @ own.T  # (other, own)
        # A look-alike that has no translation stays: the passage it resembles has a nearer one.
        least = np.maximum(cosines.max(axis=0) - NEARLY_AS_NEAR, TRANSLATED)
        kept[languages == other] = (cosines < least).all(axis=1)
    remaining: Rows = candidates[kept]
    return remaining
