"""Augments a corpus: other sizes, and other styles of title and topic."""

import re
import zlib
from collections import Counter
from collections.abc import Callable, Hashable, Iterator
from dataclasses import replace
from random import Random

from segue.lab.datasets import Dataset, LabelledDataset
from segue.language.analysis import ENGLISH
from segue.language.text import words
from segue.types import Passage

SUBHEADINGS = ("Overview", "Details", "Using it", "Policies")


def _nested(passage: Passage) -> Passage:
    """Returns the passage one level deeper, as in a manual whose products have like chapters."""
    if not passage.topic:
        return passage
    name = re.split(r"[|#]", passage.topic[-1])[0].strip()  # without the site's name
    subheading = SUBHEADINGS[zlib.crc32(passage.title.encode()) % len(SUBHEADINGS)]
    return replace(passage, topic=(name, subheading))


def _titled_by_topic(passage: Passage) -> Passage:
    """Returns the passage with its document's name as its title, as chunkers often give it."""
    return replace(passage, title=" ".join(passage.topic[-1:]), topic=())


def _headed(passage: Passage) -> Passage:
    """Returns the passage with a heading as its title: "Are pets allowed?" to "Pets allowed"."""
    if not (passage.topic and passage.title.endswith("?")):
        return passage
    dropped = ENGLISH.stop_words.union(words(" ".join(passage.topic)))
    keywords = [word for word in words(passage.title) if word not in dropped]
    return replace(passage, title=" ".join(keywords).capitalize())


# Each form, and how often it is drawn.
FORMS: list[tuple[Callable[[Passage], Passage], float]] = [
    (lambda passage: passage, 0.44),
    (_headed, 0.1),
    (_nested, 0.1),
    (_titled_by_topic, 0.08),
    (lambda passage: replace(passage, topic=()), 0.1),
    (lambda passage: replace(passage, title="", topic=()), 0.18),
]
REAL_FORMS = [FORMS[0][0]] * 4 + [form for form, _ in FORMS[-2:]]

SMALL_AS_IT_IS = 100  # passages
SMALLEST, LARGEST = 12, 400  # passages in an excerpt
ONE_TOPIC_SHARE = 0.3
EXCERPT_SHARE, REAL_EXCERPT_SHARE = 0.25, 0.12
CONVERSATIONS_PER_EXCERPT = 30


def corpora_of(
    dataset: Dataset, conversations: int, rng: Random, most_varied: int | None = None
) -> Iterator[tuple[list[Passage], int]]:
    """The corpus in every form and at many sizes, each with its share of the conversations.

    Each form must be embedded, so `most_varied` limits the passages that take the other forms.
    """
    if len(dataset.passages) < SMALL_AS_IT_IS:
        yield dataset.passages, conversations
        return
    if isinstance(dataset, LabelledDataset):  # real documents need only be smaller now and then
        excerpts = round(conversations * REAL_EXCERPT_SHARE / CONVERSATIONS_PER_EXCERPT)
        for _ in range(excerpts):
            form = rng.choice(REAL_FORMS)
            yield list(map(form, excerpt(dataset, rng, _size(rng)))), CONVERSATIONS_PER_EXCERPT
        yield dataset.passages, conversations - excerpts * CONVERSATIONS_PER_EXCERPT
        return
    varied = dataset
    if most_varied:
        ids = {passage.id for passage in excerpt(dataset, rng, most_varied)}
        passages = [passage for passage in dataset.passages if passage.id in ids]
        varied = Dataset(dataset.name, passages, [e for e in dataset.examples if e.gold <= ids])
    for number, (form, share) in enumerate(FORMS):
        source = varied if number else dataset
        excerpts = round(conversations * share * EXCERPT_SHARE / CONVERSATIONS_PER_EXCERPT)
        for _ in range(excerpts):
            yield list(map(form, excerpt(source, rng, _size(rng)))), CONVERSATIONS_PER_EXCERPT
        rest = round(conversations * share) - excerpts * CONVERSATIONS_PER_EXCERPT
        yield list(map(form, source.passages)), rest


def subject(passage: Passage) -> Hashable:
    return passage.topic or passage.id


def as_faq(dataset: Dataset) -> Dataset | None:
    """An untitled set as an FAQ: one dialogue's opening titles a passage, and the others ask."""
    has_headings = any(passage.title or passage.topic for passage in dataset.passages)
    if has_headings or isinstance(dataset, LabelledDataset):
        return None
    titles = {e.answer.passage: e.turns[0].text for e in dataset.examples if e.kind == "first"}
    return Dataset(
        dataset.name,
        [replace(passage, title=titles.get(passage.id, "")) for passage in dataset.passages],
        [e for e in dataset.examples if e.turns[0].text != titles.get(e.answer.passage)],
    )


def excerpt(dataset: Dataset, rng: Random, wanted: float) -> list[Passage]:
    """A small corpus of whole topics that the data set's dialogues ask about."""
    by_id = {passage.id: passage for passage in dataset.passages}
    sizes = Counter(map(subject, dataset.passages))
    chosen: set[Hashable] = set()
    for example in rng.sample(dataset.examples, min(len(dataset.examples), LARGEST)):
        chosen.add(subject(by_id[min(example.gold)]))
        if sum(sizes[topic] for topic in chosen) >= wanted:
            break
    return [passage for passage in dataset.passages if subject(passage) in chosen]


def _size(rng: Random) -> float:
    size: float = SMALLEST * (LARGEST / SMALLEST) ** rng.random()
    return SMALLEST if rng.random() < ONE_TOPIC_SHARE else size
