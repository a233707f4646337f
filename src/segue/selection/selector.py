"""The seam that every selector fits."""

from dataclasses import dataclass
from typing import Protocol

from segue.index.encoder import Floats
from segue.index.outline import Rows
from segue.selection.context import Context


@dataclass(frozen=True, slots=True)
class Ranking:
    probabilities: Floats  # one for each candidate, in the candidates' order
    shift: float  # the probability that the last message changed the topic
    answerable: float  # the probability that the documents bear on it at all
    breadth: int = 1  # how many of the best candidates the reply should rest on


class Selector(Protocol):
    def rank(self, context: Context, candidates: Rows) -> Ranking: ...
