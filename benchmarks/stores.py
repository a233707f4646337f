"""The embedded index beside PostgreSQL: accuracy on DSTC9, or cost on a synthetic corpus.

    python benchmarks/stores.py --url postgresql://... --data DIR
    python benchmarks/stores.py --url postgresql://... --passages 1000000

It replaces the index at that URL. Prints Markdown.
"""

import argparse
from collections.abc import Callable, Iterator, Sequence
from concurrent.futures import ProcessPoolExecutor
from itertools import product
from multiprocessing import get_context
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory
from time import perf_counter

import numpy as np
from measuring import Messages, live_turn, peak_megabytes

from segue import Assistant, Passage
from segue.batching import chunks
from segue.documents import Collection
from segue.index.encoder import DIMENSIONS, Encoder, Floats, load_encoder
from segue.index.store import store_at
from segue.index.vectors import CachedEncoder
from segue.lab.datasets import for_evaluation
from segue.lab.metrics.pools import embed_messages
from segue.loading import load_model
from segue.types import Document

Figures = dict[str, str]

TIMED_TURNS = 100
TOPIC_SIZE, TEXT_WORDS = 20, 40
SYLLABLES = ["".join(letters) for letters in product("bdfgklmnprtvz", "aiou")]
WORDS = ["".join(syllables) for syllables in product(SYLLABLES, repeat=3)]


class SyntheticEncoder(Encoder):
    """Sums a random vector for each word, so that texts with words in common lie close."""

    def __init__(self) -> None:
        self._rows = {word: row % 8191 for row, word in enumerate(WORDS)}
        self._vectors = np.random.default_rng(0).standard_normal((8191, DIMENSIONS), np.float32)

    def embed_one(self, text: str) -> Floats:
        total = self._vectors[[self._rows.get(word, 0) for word in set(text.split())]].sum(axis=0)
        return total / np.linalg.norm(total)

    def embed_in_batches(self, texts: Sequence[str]) -> Iterator[tuple[list[int], Floats]]:
        for rows in chunks(range(len(texts)), 256):
            yield rows, np.stack([self.embed_one(texts[row]) for row in rows])


def synthetic_topic(number: int) -> list[Passage]:
    """Words follow Zipf's law, as a language's do, and a topic has a few of its own."""
    random = np.random.default_rng(number)
    own = random.integers(len(WORDS), size=12)
    topic = (WORDS[1000 + number % 10], f"{WORDS[own[0]]} {WORDS[own[1]]}")
    ranks = (len(WORDS) / 30) ** random.random((TOPIC_SIZE, TEXT_WORDS)) * 30 - 30
    rows = np.where(random.random(ranks.shape) < 0.25, random.choice(own, ranks.shape), ranks)
    texts = [[WORDS[word] for word in row] for row in rows.astype(int)]
    return [
        Passage(f"{number}/{n}", " ".join(words[4:]), " ".join(words[:4]), topic)
        for n, words in enumerate(texts)
    ]


def synthetic_conversation(topic: list[Passage]) -> Messages:
    """Six questions, each a few words of a passage. Only the first names the topic."""
    messages = []
    for passage in topic[:6]:
        name = "" if messages else passage.topic[-1]
        question = " ".join([*passage.text.split()[:6], name])
        messages += [
            {"role": "user", "content": question},
            {"role": "assistant", "content": passage.text},
        ]
    return messages[:-1]


def index_synthetic(location: str, topics: int) -> Figures:
    documents = {f"{n}": Document("", synthetic_topic(n), []) for n in range(topics)}
    encoder, start = SyntheticEncoder(), perf_counter()
    store_at(location).update(lambda _: Collection(documents), lambda *_: encoder)
    return {"Indexing": f"{perf_counter() - start:.1f} s", "Indexer's memory": peak_memory()}


def serve_synthetic(location: str, topics: int) -> Figures:
    encoder, model, store = SyntheticEncoder(), load_model("fast"), store_at(location)
    start = perf_counter()
    assistant = Assistant(store.open(encoder), model)
    opening = perf_counter() - start
    asked = [synthetic_topic(n) for n in range(0, topics, max(topics // TIMED_TURNS, 1))]
    conversations = list(map(synthetic_conversation, asked))
    seconds, found = zip(*(live_turn(assistant.select, c) for c in conversations), strict=True)
    right = mean(best.id == topic[5].id for (best, *_), topic in zip(found, asked, strict=True))
    return {
        "Opening": f"{opening:.2f} s",
        "Median turn, less the encoder": f"{median(seconds) * 1000:.1f} ms",
        "R@1": f"{right:.2f}",
        "Replica's memory": peak_memory(),
    }


def on_dstc9(location: str, data: Path, every: int) -> Figures:
    dataset, store, model = for_evaluation("dstc9", data), store_at(location), load_model("fast")
    cached = CachedEncoder(encoder := load_encoder())
    store.update(lambda _: Collection.of(dataset.passages), cached)
    embed_messages(examples := dataset.examples[::every], cached)
    assistant = Assistant(store.open(cached), model)
    rankings = [[source.id for source in assistant.select(e.messages)] for e in examples]
    figures = {}
    for k in (1, 5):
        right = [not e.gold.isdisjoint(ids[:k]) for e, ids in zip(examples, rankings, strict=True)]
        figures[f"R@{k}"] = f"{mean(right):.3f}"
    timed = [example.messages for example in examples[:: max(len(examples) // TIMED_TURNS, 1)]]
    return figures | {"Median turn": median_turn(Assistant(store.open(encoder), model), timed)}


def median_turn(assistant: Assistant, conversations: list[Messages]) -> str:
    seconds = median(live_turn(assistant.select, messages)[0] for messages in conversations)
    return f"{seconds * 1000:.1f} ms"


def peak_memory() -> str:
    return f"{peak_megabytes():,.0f} MB"


def in_own_process(step: Callable[..., Figures], *arguments: object) -> Figures:
    with ProcessPoolExecutor(1, get_context("spawn")) as pool:
        return pool.submit(step, *arguments).result()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--url", help="an empty schema; without it, only the embedded index")
    corpus = parser.add_mutually_exclusive_group(required=True)
    corpus.add_argument("--data", type=Path, help="the folder that holds DSTC9")
    corpus.add_argument("--passages", type=int, metavar="N", help="synthetic, as their vectors are")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="of DSTC9's turns")
    arguments = parser.parse_args()

    with TemporaryDirectory() as folder:
        stores = {"Embedded": f"{folder}/kb.segue"}
        if arguments.url:
            stores["PostgreSQL"] = arguments.url
        for row, (name, location) in enumerate(stores.items()):
            if arguments.data:
                figures = on_dstc9(location, arguments.data, arguments.every)
            else:
                topics = max(arguments.passages // TOPIC_SIZE, 1)
                figures = in_own_process(index_synthetic, location, topics)
                figures |= in_own_process(serve_synthetic, location, topics)
            if not row:
                print(f"| Store | {' | '.join(figures)} |\n|{' --- |' * (len(figures) + 1)}")
            print(f"| {name} | {' | '.join(figures.values())} |", flush=True)


if __name__ == "__main__":
    main()
