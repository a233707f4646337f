"""Some passages as an index that weighs terms and topics as the whole corpus would."""

from collections.abc import Iterable, Mapping, Sequence
from dataclasses import replace
from typing import NamedTuple

import numpy as np

from segue.index.encoder import DIMENSIONS, Floats
from segue.index.outline import ROOT, Outline
from segue.index.postgresql.schema import key_of, topic_keys
from segue.index.search import Index, tabulate
from segue.language.analysis import Analyzer
from segue.types import Passage


class WorkingSet(NamedTuple):
    passages: list[Passage]
    vectors: list[Floats]
    label_vectors: dict[int, Floats]  # by the key of their text

    def counted_keys(self, stems: Iterable[str]) -> set[int]:
        """Those whose holders `indexed` needs."""
        topics = {passage.topic for passage in self.passages}
        return {*map(key_of, stems), *(key for topic in topics for key in topic_keys(topic))}

    def indexed(
        self, stems: Iterable[str], holders: Mapping[int, int], size: int, analyzer: Analyzer
    ) -> Index:
        """They were chosen for holding these stems, which would else seem to tell little."""
        tables, texts = tabulate(self.passages, analyzer)
        if size > len(self.passages):
            counts = {stem: holders[key] for stem in stems if (key := key_of(stem)) in holders}
            tables = replace(
                tables,
                terms=tables.terms.reweighted(counts, size),
                outline=_resized(tables.outline, self.passages, holders, size),
            )
        empty = np.zeros(DIMENSIONS, np.float32)
        labels = (
            self.label_vectors.get(key_of(text), empty) for text in texts[len(self.passages) :]
        )
        return Index(self.passages, tables, np.stack([*self.vectors, *labels]), analyzer)


def _resized(
    outline: Outline, passages: Sequence[Passage], holders: Mapping[int, int], size: int
) -> Outline:
    sizes = outline.sizes.copy()
    if outline.has_topics:
        for topic, row in {passage.topic: row for row, passage in enumerate(passages)}.items():
            counts = [holders[key] for key in topic_keys(topic)]
            sizes[outline.lineage[row, : len(counts)]] = counts
    sizes[ROOT] = size
    specificity = (1 - np.log(sizes) / np.log(size)).astype(np.float32)
    return replace(outline, sizes=sizes, specificity=specificity)
