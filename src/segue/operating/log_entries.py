"""What the log keeps of a turn and of a vote."""

from dataclasses import dataclass
from typing import Any, NamedTuple, Self

from segue.citations import citation
from segue.conversation import NOTHING_MORE, Message
from segue.operating.masking import masked
from segue.types import Action, Reply, Source

EARLIER_QUESTIONS = 3


class Place(NamedTuple):
    page: str  # its file, or the id of a passage that has none
    heading: str
    citation: str

    @classmethod
    def of(cls, source: Source) -> Self:
        return cls(source.file or source.id, source.title, citation(source))


class Vote(NamedTuple):
    helpful: bool
    comment: str


@dataclass(frozen=True)
class Entry:
    """One turn. It holds no address, key or other mark of the client."""

    at: float  # seconds since 1970
    audience: str
    question: str
    earlier: list[str]  # the questions before it, if it stayed on their topic
    action: Action | None  # None if it asked for more, and there was none
    reply: str
    cited: list[Place]
    nearest: Place | None

    @classmethod
    def of(cls, at: float, audience: str, said: list[Message], reply: Reply) -> Self:
        *earlier, question = (text for role, text in said if role == "user")
        return cls(
            at=at,
            audience=audience,
            question=masked(question),
            earlier=list(map(masked, earlier[-EARLIER_QUESTIONS:])) if reply.shift < 0.5 else [],
            action=None if reply.text in NOTHING_MORE else reply.action,
            reply=masked(reply.text),
            cited=list(dict.fromkeys(map(Place.of, reply.sources))),
            nearest=next(map(Place.of, [*reply.sources, *reply.related]), None),
        )

    @classmethod
    def from_dict(cls, fields: dict[str, Any]) -> Self:
        nearest = Place(*fields["nearest"]) if fields["nearest"] else None
        cited = [Place(*place) for place in fields["cited"]]
        return cls(**{**fields, "cited": cited, "nearest": nearest})
