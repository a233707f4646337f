"""When not to answer, and how such turns are kept from steering the next ones."""

from collections.abc import Sequence

from segue.replying import clarifying
from segue.replying.intents import COURTESIES
from segue.types import Message

ABSTENTION = "I could not find that in the documents."
NOTHING_MORE = "The documents say no more about that."
LEAST_ANSWERABLE = 0.5

_ASIDES = frozenset([ABSTENTION, NOTHING_MORE, *COURTESIES.values()])


def as_asked(messages: Sequence[Message]) -> list[Message]:
    """Without the exchanges that rested on no passage, so that the topic outlives them.

    A question that needed clarifying becomes one message with the user's choice.
    """
    kept: list[Message] = []
    pending = None  # an unclear question, and what was asked back
    for role, text in messages:
        is_clarification = text.startswith(clarifying.OPENING)
        if role == "user":
            kept.append(Message(role, clarifying.completed(*pending, text) if pending else text))
        elif text not in _ASIDES and not is_clarification:
            kept.append(Message(role, text))
            pending = None
        elif kept and kept[-1].role == "user":
            question = kept.pop().text
            pending = (question, text) if is_clarification else pending
    return kept
