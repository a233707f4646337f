"""Follow-ups that only swap a word of the last heading, as from "Basic plan" to "Family plan".

Both stages lean to the passage that was just quoted, since the history matches it so well.
"""

from collections.abc import Sequence

from segue.index import lexical
from segue.selection.context import Context
from segue.types import Passage

_PLACEHOLDERS = frozenset(lexical.terms_of("one ones"))


def swapped_in(context: Context, passages: Sequence[Passage]) -> list[bool]:
    """Whether the last message says just what sets each passage's title apart from the last one."""
    if len(context.messages) < 2 or context.messages[-2].role != "assistant":
        return [False] * len(passages)
    quoted = context.index.passages[context.matches[-2].likeliest_source]
    before, said = set(lexical.terms_of(quoted.title)), set(context.matches[-1].terms)
    titles = (set(lexical.terms_of(passage.title)) for passage in passages)
    return [
        bool(title & before and title - before) and title - before <= said <= title | _PLACEHOLDERS
        for title in titles
    ]
