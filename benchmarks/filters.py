"""What a `where` filter adds to a turn, on a synthetic corpus.

    python benchmarks/filters.py --passages 12000 --url postgresql://...

It replaces the index at that URL. Prints Markdown.
"""

import argparse
from collections import defaultdict
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

from measuring import live_turn, table, timed
from stores import TOPIC_SIZE, SyntheticEncoder, synthetic_conversation, synthetic_topic

from segue import Assistant
from segue.documents import Collection
from segue.index.store import store_at
from segue.loading import load_model

PERCENTS = (90, 50, 15, 5, 1)  # of the topics that a filter permits
TURNS = 20


def tagged_topics(count: int) -> Collection:
    passages = []
    for number in range(count):
        metadata = {"percent": [str(percent) for percent in PERCENTS if number % 100 < percent]}
        topic = synthetic_topic(number)
        passages += [replace(p, file=str(number), metadata=metadata) for p in topic]
    return Collection.of(passages)


def measure(name: str, location: str, topics: int) -> list[list[str]]:
    encoder, store, model = SyntheticEncoder(), store_at(location), load_model("fast")
    store.update(lambda _: tagged_topics(topics), lambda *_: encoder)
    rows = []
    for percent in PERCENTS:
        bot, where = Assistant(store.open(encoder), model), {"percent": str(percent)}
        selects = {"without": bot.select, "with": partial(bot.select, where=where)}
        first, _ = timed(selects["with"], [{"role": "user", "content": "Hello."}])
        seconds, is_right = defaultdict(list), defaultdict(list)
        for number in [n for n in range(topics) if n % 100 < percent][-TURNS:]:
            topic = synthetic_topic(number)
            for way, select in selects.items():  # by turns, so that both meet the same load
                took, [best, *_] = live_turn(select, synthetic_conversation(topic))
                seconds[way].append(took)
                is_right[way].append(best.id == topic[5].id)
        times = [median(seconds["without"]), median(seconds["with"]), first]
        found = [f"{mean(is_right[way]):.2f}" for way in selects]
        rows.append([name, f"{percent} %", *(f"{1000 * t:.0f} ms" for t in times), *found])
    return rows


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--passages", type=int, default=12_000)
    parser.add_argument("--url")
    arguments = parser.parse_args()
    topics = arguments.passages // TOPIC_SIZE
    with TemporaryDirectory() as folder:
        rows = measure("file", str(Path(folder, "kb.segue")), topics)
    if arguments.url:
        rows += measure("PostgreSQL", arguments.url, topics)
    header = ["Store", "Permitted", "Turn without", "Turn with", "A filter's first turn"]
    print(table([*header, "Right without", "Right with"], rows))


if __name__ == "__main__":
    main()
