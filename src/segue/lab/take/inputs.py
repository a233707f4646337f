"""What TAKE reads of a turn. Neither the gold passage nor a later turn has a place here."""

from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

from segue.conversation import Message
from segue.lab.take.cues import Placed, cues_of
from segue.types import Passage

TOPIC_WORDS, TITLE_WORDS = 8, 12  # so that long headings leave room for the text


class Pair(NamedTuple):
    """M_i of eq. 1."""

    utterance: str
    knowledge: str


class Question(NamedTuple):
    pool: list[Pair]  # the user's utterance with each candidate
    history: list[Pair]  # each earlier utterance with the knowledge that answered it, oldest first
    cues: list[list[float]]  # for each candidate


@lru_cache(2**18)  # so that the pools which hold a passage share one text
def knowledge_of(passage: Passage) -> str:
    topic = "".join(name for name in passage.topic[-1:] if name != passage.title)
    headings = topic.split()[:TOPIC_WORDS], passage.title.split()[:TITLE_WORDS]
    return ": ".join(filter(None, dict.fromkeys([*map(" ".join, headings), passage.text])))


def question_of(
    messages: Sequence[Message],
    used: Sequence[Placed | None],
    pool: Sequence[Placed],
    chosen_topic: str = "",
) -> Question:
    """Returns TAKE's input. `used` has the passage that each message rested on, or None."""
    utterance, history, earlier = "", [], []
    for message, source in zip(messages, used, strict=True):
        if message.role == "user":
            utterance = message.text
        elif source and utterance:
            history.append(Pair(utterance, knowledge_of(source.passage)))
            earlier.append(source)
    pairs = [Pair(utterance, knowledge_of(candidate.passage)) for candidate in pool]
    return Question(pairs, history, cues_of(pool, earlier, chosen_topic))
