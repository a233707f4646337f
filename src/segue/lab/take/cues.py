"""An extension: where each candidate stands, which its text alone cannot tell."""

from collections.abc import Sequence
from itertools import count
from typing import NamedTuple

from segue.types import Passage

CUES = 15


class Placed(NamedTuple):
    passage: Passage
    place: int  # among the passages of its topic
    rank: int | None = None  # in the search that found it, from 0


def cues_of(pool: Sequence[Placed], used: Sequence[Placed], chosen_topic: str) -> list[list[float]]:
    """CUES numbers for each candidate. `used` is what earlier replies rested on, oldest first."""
    last = used[-1] if used else None

    def cues(passage: Passage, place: int, rank: int | None) -> list[float]:
        taken = {each.place for each in used if each.passage.topic == passage.topic}
        in_last_topic = last is not None and last.passage.topic == passage.topic
        distance = place - last.place if last and in_last_topic else None
        return [
            # What has been said.
            not used,
            any(each.passage.id == passage.id for each in used),
            bool(taken),
            in_last_topic,
            in_last_topic and last is not None and last.passage.title == passage.title != "",
            distance == 0,
            distance == 1,
            0 if distance is None else 1 / (1 + abs(distance)),
            # Its place in its topic.
            1 / (1 + place),
            place == first_unused(taken),
            not passage.topic,
            passage.topic[-1:] == (chosen_topic,),
            # Its place in the search.
            rank == 0,
            0 if rank is None else 1 / (1 + rank),
            0 if rank is None else rank / len(pool),
        ]

    return [cues(*candidate) for candidate in pool]


def first_unused(places: set[int]) -> int:
    return next(place for place in count() if place not in places)
