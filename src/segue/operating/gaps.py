"""Unanswered questions, grouped by what they mean."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Self

import numpy as np

from segue.index.corpus import gist
from segue.index.encoder import Embed
from segue.language.text import words
from segue.operating.log_entries import Entry, Place

ALIKE = 0.7  # the cosine from which a question joins a group
MAX_GROUPED = 10_000  # the most frequent wordings


@dataclass(frozen=True)
class Gap:
    count: int
    wordings: list[str]  # the most frequent first
    earlier: list[str]  # what was asked before the first wording, if that is a follow-up
    nearest: Place | None
    audiences: list[str]

    @property
    def question(self) -> str:
        return self.wordings[0]

    @classmethod
    def of(cls, entries: Sequence[Entry]) -> Self:
        places = Counter(entry.nearest for entry in entries if entry.nearest)
        wordings = {_plain(entry.question): entry.question for entry in reversed(entries)}
        return cls(
            count=len(entries),
            wordings=list(dict.fromkeys(wordings[_plain(entry.question)] for entry in entries)),
            earlier=entries[0].earlier,
            nearest=places.most_common(1)[0][0] if places else None,
            audiences=sorted({entry.audience for entry in entries}),
        )


def find_gaps(unanswered: Sequence[Entry], embed: Embed) -> list[Gap]:
    """Returns the groups, the largest first.

    Each forms around its most frequent wording, so that a chain of likenesses joins no strangers.
    """
    same = defaultdict(list)
    for entry in unanswered:
        same[_plain(entry.question), bool(entry.earlier) and _page(entry)].append(entry)
    askings = sorted(same.values(), key=len, reverse=True)[:MAX_GROUPED]
    firsts = [entries[0] for entries in askings]
    vectors = embed([gist(entry.question) for entry in firsts])
    _, pages = np.unique([_page(entry) for entry in firsts], return_inverse=True)
    stands_alone = np.array([not entry.earlier for entry in firsts], bool)
    gaps, is_free = [], np.ones(len(askings), bool)
    for centre in range(len(askings)):
        if is_free[centre]:
            # A follow-up, such as "Is it waterproof?", means the same only on the same page.
            is_comparable = (pages == pages[centre]) | (stands_alone & stands_alone[centre])
            members = is_free & is_comparable & (vectors @ vectors[centre] >= ALIKE)
            is_free &= ~members
            gaps.append(Gap.of([entry for at in members.nonzero()[0] for entry in askings[at]]))
    return sorted(gaps, key=lambda gap: -gap.count)


def _plain(question: str) -> str:
    return " ".join(words(question))


def _page(entry: Entry) -> str:
    return entry.nearest.page if entry.nearest else ""
