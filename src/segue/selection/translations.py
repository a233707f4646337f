"""Where documents say the same in several languages, the user's language wins."""

import numpy as np

from segue.index.outline import Rows
from segue.index.search import Index
from segue.language.identification import language_of

TRANSLATED = 0.6  # the least cosine of a passage with its translation
NEARLY_AS_NEAR = 0.06  # since a translation may be cut into passages at other places


def without_translations(index: Index, candidates: Rows, language: str) -> Rows:
    """The candidates, less those of which a translation into this language is among them too."""
    if len(index.analyzer.languages) < 2 or language not in index.analyzer.languages:
        return candidates
    passages = (index.passages[row] for row in candidates)
    languages = np.array([language_of(f"{p.title}\n{p.text}") or "" for p in passages])
    own, kept = index.vectors[candidates[languages == language]], np.ones(len(candidates), bool)
    for other in set(languages.tolist()) - {language, ""} if len(own) else ():
        cosines = index.vectors[candidates[languages == other]] @ own.T  # (other, own)
        # A look-alike that has no translation stays: the passage it resembles has a nearer one.
        least = np.maximum(cosines.max(axis=0) - NEARLY_AS_NEAR, TRANSLATED)
        kept[languages == other] = (cosines < least).all(axis=1)
    remaining: Rows = candidates[kept]
    return remaining
