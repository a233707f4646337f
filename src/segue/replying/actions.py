"""When not to answer, and how such turns are kept from steering the next ones."""

from collections.abc import Sequence

from segue.replying import smalltalk
from segue.selection.selector import Ranking
from segue.types import Message

ABSTENTION = "I could not find that in the documents."
LEAST_ANSWERABLE = 0.5


def should_abstain(ranking: Ranking) -> bool:
    return ranking.answerable < LEAST_ANSWERABLE


def without_asides(messages: Sequence[Message]) -> list[Message]:
    """Drops the earlier exchanges that rested on no passage, so that the topic outlives them."""
    kept: list[Message] = []
    for message in messages:
        is_aside = message.text == ABSTENTION or message.text in smalltalk.REPLIES
        if message.role == "user" or not is_aside:
            kept.append(message)
        elif kept and kept[-1].role == "user":
            kept.pop()
    return kept
