"""The index of some of an index's passages, without reading their text again."""

from collections import defaultdict
from collections.abc import Sequence

import numpy as np

from segue.index.encoder import Floats
from segue.index.filters import Filter, pairs_of
from segue.index.outline import Rows, outline_of
from segue.index.search import Index, Tables
from segue.types import Passage


class MetadataIndex:
    """For each key and value, the passages that have it."""

    def __init__(self, passages: Sequence[Passage]) -> None:
        holders = defaultdict(list)
        for position, passage in enumerate(passages):
            for pair in pairs_of(passage.metadata):
                holders[pair].append(position)
        self._holders = {pair: np.array(positions) for pair, positions in holders.items()}
        self._size = len(passages)

    def permitted(self, where: Filter) -> Rows:
        is_permitted = np.ones(self._size, bool)
        for key, values in where:
            is_met = np.zeros(self._size, bool)
            for value in values:
                is_met[self._holders.get((key, value), [])] = True
            is_permitted &= is_met
        return np.flatnonzero(is_permitted)


def subset_of(index: Index, kept: Rows) -> Index:
    """Returns what `Index.of` would for these passages: nothing is left of the others."""
    passages, tables = [index.passages[position] for position in kept.tolist()], index.tables
    outline, _ = outline_of(passages)
    if outline.has_topics != index.outline.has_topics:  # titles take the place of the one topic
        return Index.of(passages, lambda texts: _vectors_of(texts, index, kept), index.analyzer)

    nodes = np.zeros(len(outline.sizes), np.intp)  # the whole outline's node for each of these
    nodes[outline.lineage] = index.outline.lineage[kept]
    titles, names = tables.title_labels[kept], tables.name_labels[nodes]
    labels = np.unique(np.concatenate([[0], titles, names]))
    subset = Tables(
        outline=outline,
        terms=tables.terms.subset(kept),
        phrases=tables.phrases.subset(kept),
        title_terms=tables.title_terms.subset(kept),
        name_terms=tables.name_terms.subset(nodes),
        name_letters=tables.name_letters.subset(nodes),
        is_only_heading=tables.is_only_heading[kept],
        is_titled_by_question=tables.is_titled_by_question[kept],
        title_labels=labels.searchsorted(titles),
        name_labels=labels.searchsorted(names),
    )
    vectors = np.concatenate([index.vectors[kept], index.label_vectors[labels]])
    return Index(passages, subset, vectors, index.analyzer)


def _vectors_of(texts: Sequence[str], index: Index, kept: Rows) -> Floats:
    """Returns the vectors of the kept passages, and then those of labels that are their titles."""
    titles = (index.passages[position].title for position in kept.tolist())
    labels = {"": 0, **dict(zip(titles, index.titles.ids(kept).tolist(), strict=True))}
    wanted = [labels[text] for text in texts[len(kept) :]]
    return np.concatenate([index.vectors[kept], index.label_vectors[wanted]])
