"""Samples augmented conversations from data sets, and scores each as a live turn is scored."""

from collections.abc import Iterator, Mapping, Sequence
from random import Random

from segue.index.corpus import CACHED_SCORES, LoadedCorpus, gist
from segue.index.encoder import Encoder
from segue.index.search import Index
from segue.lab.datasets import Dataset, LabelledDataset
from segue.lab.selectors.augmentation import Augmenter, Conversation
from segue.lab.selectors.corpora import as_faq, corpora_of
from segue.lab.selectors.replaying import Replayer
from segue.progress import progress
from segue.selection.context import WINDOW, Context, read_context
from segue.selection.wording import in_documents_words

CONVERSATIONS_PER_OTHER_EXAMPLE = 6


def sample_conversations(
    datasets: Sequence[Dataset],
    per_example: Mapping[str, float],
    encoder: Encoder,
    rng: Random,
    most_varied: int | None = None,
) -> Iterator[tuple[Dataset, Conversation, Context]]:
    """Yields up to `per_example` conversations for each example, with their set and context."""
    datasets = [*datasets, *filter(None, map(as_faq, datasets))]
    counts = [
        round(per_example.get(d.name, CONVERSATIONS_PER_OTHER_EXAMPLE) * len(d.examples))
        for d in datasets
    ]
    with progress("Drawing conversations", sum(counts), "conversations") as bar:
        for dataset, count in zip(datasets, counts, strict=True):
            off_topic = off_topic_for(dataset, datasets)
            for drawn in sample_over(dataset, count, off_topic, encoder, rng, most_varied):
                yield dataset, *drawn
                bar.update()


def sample_over(
    dataset: Dataset,
    count: int,
    off_topic: Sequence[str],
    encoder: Encoder,
    rng: Random,
    most_varied: int | None = None,
) -> Iterator[tuple[Conversation, Context]]:
    for passages, wanted in corpora_of(dataset, count, rng, most_varied):
        index = Index.encoded(passages, encoder)
        source = source_for(dataset, index, off_topic, rng)
        conversations = [conversation for _ in range(wanted) if (conversation := source.draw())]
        yield from zip(conversations, contexts_of(conversations, index, encoder), strict=True)


def source_for(
    dataset: Dataset, index: Index, off_topic: Sequence[str], rng: Random
) -> Replayer | Augmenter:
    if isinstance(dataset, LabelledDataset):
        return Replayer(dataset, index, off_topic, rng)
    return Augmenter(dataset, index, off_topic, rng)


def as_held(
    dataset: Dataset, encoder: Encoder, off_topic: Sequence[str] = ()
) -> Iterator[tuple[Conversation, Context]]:
    """Each turn once, over the whole corpus, to measure on. They are the same every time."""
    index = Index.encoded(dataset.passages, encoder)
    if isinstance(dataset, LabelledDataset):
        conversations = list(Replayer(dataset, index, off_topic, Random(0)).as_held())
    else:
        conversations = list(map(Conversation.recorded, dataset.examples))
    yield from zip(conversations, contexts_of(conversations, index, encoder), strict=True)


def off_topic_for(dataset: Dataset, datasets: Sequence[Dataset]) -> list[str]:
    """The opening questions of the sets of other names."""
    others = (other for other in datasets if other.name != dataset.name)
    return [e.turns[-1].text for other in others for e in other.examples if e.kind == "first"]


def contexts_of(
    conversations: Sequence[Conversation], index: Index, encoder: Encoder
) -> Iterator[Context]:
    # In batches now, for a caching encoder to hand back one by one.
    recent = (message for each in conversations for message in each.messages[-WINDOW:])
    encoder.embed([gist(message.text) for message in recent])
    corpus = LoadedCorpus(index, encoder, cached_scores=25 * CACHED_SCORES)
    contexts = (read_context(corpus, conversation.messages) for conversation in conversations)
    return (in_documents_words(context, corpus, encoder.knows) for context in contexts)
