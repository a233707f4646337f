"""How a corpus hangs together: what each passage is about, and which passages are neighbours."""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

from segue.index.encoder import Floats
from segue.types import Passage

Rows = NDArray[np.intp]

DEPTH = 4  # levels of a topic that are kept, from the most specific
ROOT = 0


class Outline:
    """A tree of topics, whose leaves are *subjects*: what a conversation stays on or leaves.

    A passage's subject is its topic. Where topics tell nothing apart, as in a single FAQ, it is
    its title, and without a title it is the passage alone.
    """

    def __init__(self, passages: Sequence[Passage]) -> None:
        self.has_topics = len({passage.topic for passage in passages}) > 1
        nodes: dict[tuple[str | int, ...], int] = {(): ROOT}
        self.lineage = np.full((len(passages), DEPTH), ROOT)  # (passages, DEPTH): subject first
        for row, passage in enumerate(passages):
            path = (self.has_topics and passage.topic) or (passage.title or row,)
            for level in range(min(len(path), DEPTH)):
                self.lineage[row, level] = nodes.setdefault(path[: len(path) - level], len(nodes))
        self.subject: Rows = self.lineage[:, 0].copy()
        self.names = [path[-1] if path and isinstance(path[-1], str) else "" for path in nodes]

        self.sizes = np.bincount(self.lineage.ravel(), minlength=len(nodes))
        self.sizes[ROOT] = len(passages)
        # 1 for a node of one passage, 0 for a node that holds them all.
        self.specificity = 1 - np.log(self.sizes) / np.log(max(len(passages), 2))

        self._by_subject = np.argsort(self.subject, kind="stable")
        self._subjects, self._starts, self._counts = np.unique(
            self.subject[self._by_subject], return_index=True, return_counts=True
        )
        self.position = np.empty(len(passages), np.intp)  # among the passages of its subject
        self.position[self._by_subject] = np.arange(len(passages)) - self._starts.repeat(
            self._counts
        )

        self.previous = np.arange(len(passages))  # a passage at either end points at itself
        self.next = np.arange(len(passages))
        latest: dict[tuple[str, ...], int] = {}
        for row, passage in enumerate(passages):
            if (before := latest.get(passage.topic)) is not None:
                self.previous[row], self.next[before] = before, row
            latest[passage.topic] = row

    def best(self, scores: Floats) -> Floats:
        """Each subject's highest score: (passages,) to (nodes,)."""
        return self._per_node(np.maximum.reduceat(scores[self._by_subject], self._starts))

    def mean(self, scores: Floats) -> Floats:
        return self._per_node(
            np.add.reduceat(scores[self._by_subject], self._starts) / self._counts
        )

    def kinship(self, anchors: Rows, rows: Rows) -> Floats:
        """The specificity of the lowest node that holds both passages: (anchors, rows)."""
        lineage = self.lineage[rows]
        shared = (lineage[None, :, :, None] == self.lineage[anchors][:, None, None, :]).any(axis=3)
        kinship: Floats = (shared * self.specificity[lineage]).max(axis=2)
        return kinship

    def _per_node(self, per_subject: np.ndarray) -> Floats:
        values = np.zeros(len(self.names), np.float32)
        values[self._subjects] = per_subject
        return values
