"""Articles for the gold sentences that the partial copy of Wizard of Wikipedia has no article for.

That is most of them. But the copy tells on which turns the wizard stayed with the article before,
so the sentences that were used can be put together again, though not in their true order.
"""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import pairwise
from typing import Any

from segue.lab.datasets.wow_articles import NOTHING, Articles, titles_by_sentence

STAYS = 1  # as a `take_id_label`
TITLE_WORDS = 4

_AFTER_SUBJECT = re.compile(r" (?:is|are|was|were|has|have|refers)\b|[,(]")


def with_fragments(bank: Articles, dialogues: Iterable[dict[str, Any]]) -> Articles:
    """The bank, with each missing sentence added to its article or to a fragment of one."""
    title_of = titles_by_sentence(bank)
    uses, stays = Counter[str](), []
    for dialogue in dialogues:
        turns = [(turn["gold_sentence"].strip(), turn) for turn in dialogue["turns"]]
        uses.update(sentence for sentence, _ in turns if sentence != NOTHING)
        stays += [
            (before, after)
            for (before, _), (after, turn) in pairwise(turns)
            if turn["take_id_label"] == STAYS and NOTHING not in (before, after)
        ]
    articles = {title: list(sentences) for title, sentences in bank.items()}
    for group in _connected(uses, stays):
        group.sort(key=lambda sentence: -uses[sentence])  # wizards use an article's start most
        known = Counter(title_of[sentence] for sentence in group if sentence in title_of)
        title = known.most_common(1)[0][0] if known else _subject(group[0])
        while not known and title in articles:
            title += "+"
        articles.setdefault(title, []).extend(each for each in group if each not in title_of)
    return articles


def _connected(sentences: Iterable[str], links: list[tuple[str, str]]) -> Iterator[list[str]]:
    group_of = {sentence: [sentence] for sentence in sentences}
    for one, other in links:
        if (joined := group_of[one]) is not group_of[other]:
            joined += group_of[other]
            group_of.update(dict.fromkeys(joined, joined))
    yield from {id(group): group for group in group_of.values()}.values()


def _subject(sentence: str) -> str:
    return " ".join(_AFTER_SUBJECT.split(sentence)[0].split()[:TITLE_WORDS]) or sentence
