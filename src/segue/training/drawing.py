"""Scenes drawn from several data sets, each scored against its corpus as a live turn would be."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

from segue.datasets import Dataset
from segue.index.corpus import CACHED_SCORES, LoadedCorpus, gist
from segue.index.encoder import Encoder
from segue.index.search import Index
from segue.progress import progress
from segue.selection.context import WINDOW, Context, read_context
from segue.training.corpora import as_faq, corpora_of
from segue.training.scenes import Scene, Scenes

SCENES_PER_OTHER_EXAMPLE = 6


def draw_scenes(
    datasets: Sequence[Dataset],
    per_example: Mapping[str, float],
    encoder: Encoder,
    rng: Random,
    most_varied: int | None = None,
) -> Iterator[tuple[Dataset, Scene, Context]]:
    """A little under `per_example` for each example: not every corpus allows every scene."""
    datasets = [*datasets, *filter(None, map(as_faq, datasets))]
    counts = [
        round(per_example.get(d.name, SCENES_PER_OTHER_EXAMPLE) * len(d.examples)) for d in datasets
    ]
    with progress("Drawing conversations", sum(counts), "conversations") as bar:
        for dataset, count in zip(datasets, counts, strict=True):
            strangers = [
                example.turns[-1].text
                for other in datasets
                if other.name != dataset.name
                for example in other.examples
                if example.kind == "first"
            ]
            for passages, wanted in corpora_of(dataset, count, rng, most_varied):
                index = Index.of(passages, encoder.embed)
                source = Scenes(dataset, index, strangers, rng)
                scenes = [scene for _ in range(wanted) if (scene := source.draw())]
                for scene, context in zip(scenes, contexts_of(scenes, index, encoder), strict=True):
                    yield dataset, scene, context
                    bar.update()


def contexts_of(scenes: Sequence[Scene], index: Index, encoder: Encoder) -> Iterator[Context]:
    # In batches now, for a caching encoder to hand back one by one.
    encoder.embed([gist(message.text) for scene in scenes for message in scene.messages[-WINDOW:]])
    corpus = LoadedCorpus(index, encoder, cached_scores=25 * CACHED_SCORES)
    return (read_context(corpus, scene.messages) for scene in scenes)
