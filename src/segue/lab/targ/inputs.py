"""What TARG reads of a turn. The annotation of the turn itself has no place here."""

from collections.abc import Sequence
from itertools import pairwise
from typing import NamedTuple

from segue.conversation import Message, Role
from segue.types import Passage

NON_RELEVANT = None  # in place of a text: the pseudo-factoid and the pseudo-topic (section 3.1)


class Utterance(NamedTuple):
    role: Role
    text: str
    topic: str | None


class Factoid(NamedTuple):
    text: str | None
    topic: str | None
    entity: str = ""  # what it is about, if neither its text nor its section's title need say so


class Document(NamedTuple):
    """All knowledge as one document (section 3.3). The non-relevant factoid comes first."""

    factoids: tuple[Factoid, ...]
    continues: tuple[bool, ...]  # whether a span may run on to each factoid from the one before


class Question(NamedTuple):
    history: Sequence[Utterance]  # oldest first
    document: Document


def topic_of(passage: Passage) -> str:
    """Returns the section's title, or else the topic's last levels: "hotel, Alder House"."""
    if not passage.topic or passage.topic[-1] == passage.title:
        return passage.title
    return ", ".join(passage.topic[-2:])


def document_of(passages: Sequence[Passage], rows: Sequence[int]) -> Document:
    """Returns the passages at these ascending positions as one document."""
    factoids = [Factoid(NON_RELEVANT, NON_RELEVANT)]
    for passage in (passages[row] for row in rows):
        topic = topic_of(passage)
        title = "" if passage.title in (topic, passage.text) else passage.title
        entity = "" if topic == passage.title else passage.topic[-1]
        factoids.append(Factoid(f"{title} {passage.text}".strip() or topic, topic, entity))
    continues = (
        after == before + 1 and _runs_on(passages[before], passages[after])
        for before, after in pairwise(rows)
    )
    return Document(tuple(factoids), (False, False, *continues))


def origin_of(passage: Passage) -> tuple[str | None, ...]:
    """Returns a key that is equal for the passages of one file or page."""
    return passage.file, *passage.topic[:1]


def _runs_on(before: Passage, after: Passage) -> bool:
    """Returns whether a span may go on: within a page, but not between the entries of an FAQ."""
    if origin_of(before) != origin_of(after) or not any(origin_of(after)):
        return False
    is_same_section = (before.topic, before.title) == (after.topic, after.title)
    return is_same_section or after.topic[-1:] == (after.title,)


def history_of(messages: Sequence[Message], used: Sequence[Passage | None]) -> list[Utterance]:
    """Returns the messages with their topics. `used` has the passage behind each reply.

    A user's message takes the topic of the reply to it, so the current one has none.
    """
    topics = [
        topic_of(passage) if passage and message.role == "assistant" else NON_RELEVANT
        for message, passage in zip(messages, used, strict=True)
    ]
    return [
        Utterance(role, text, own if role == "assistant" else following)
        for (role, text), own, following in zip(
            messages, topics, [*topics[1:], NON_RELEVANT], strict=True
        )
    ]
