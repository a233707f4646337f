"""segue's selector beside plain search, and its time per turn beside the encoder's.

    python benchmarks/selection.py --data DIR [--model DIR] [--only NAME ...]

Prints Markdown. docs/benchmarks.md explains the sets and holds the current figures.
"""

import argparse
from collections.abc import Callable
from dataclasses import replace
from functools import partial
from pathlib import Path
from statistics import median
from time import perf_counter

from transfer_sets import bare, quoted, restless

from segue import Assistant
from segue.datasets import Dataset, for_evaluation, written
from segue.evaluation.assistant import AssistantPredictor
from segue.evaluation.baselines import evaluate_baselines
from segue.evaluation.metrics import Report, report
from segue.evaluation.pools import embed_messages
from segue.evaluation.predictions import predict
from segue.index.corpus import LoadedCorpus, gist
from segue.index.encoder import Encoder, load_encoder
from segue.index.search import Index
from segue.index.vectors import CachedEncoder
from segue.models.loading import Model, load_model

TIMED_TURNS = 300


def sets(data: Path, encoder: Encoder) -> dict[str, Callable[[], Dataset]]:
    return {
        "dstc9": lambda: for_evaluation("dstc9", data),
        "multidoc2dial": lambda: for_evaluation("multidoc2dial", data),
        "multidoc2dial-bare": lambda: bare(for_evaluation("multidoc2dial", data)),
        "multidoc2dial-restless": lambda: restless(for_evaluation("multidoc2dial", data), encoder),
        "doqa": lambda: for_evaluation("doqa", data),
        "doqa-restless": lambda: restless(for_evaluation("doqa", data), encoder),
        "wow-articles": lambda: for_evaluation("wow-articles", data),
        "wow-articles-bare": lambda: bare(for_evaluation("wow-articles", data)),
        "wow-articles-bare-restless": lambda: restless(
            bare(for_evaluation("wow-articles", data)), encoder
        ),
        **{name: partial(written.corpus, name) for name in written.NEVER_TRAINED_ON},
        "written-quoted": lambda: quoted(written.evaluation()),
    }


def table(reports: dict[str, Report]) -> str:
    kinds = reports["segue"]
    rows = [
        ["R@1 / R@5 / MRR", *(f"{kind} ({figures['turns']:,})" for kind, figures in kinds.items())],
        ["---"] * (1 + len(kinds)),
        *(
            [name, *("{r@1:.3f} / {r@5:.3f} / {mrr:.3f}".format_map(scores[k]) for k in kinds)]
            for name, scores in reports.items()
        ),
    ]
    return "\n".join(f"| {' | '.join(row)} |" for row in rows)


def time_turns(index: Index, encoder: Encoder, model: Model, dataset: Dataset) -> str:
    """A live turn: the earlier messages have been seen, and the newest two have not."""
    turns, floors = [], []
    for example in dataset.examples[:: max(len(dataset.examples) // TIMED_TURNS, 1)]:
        assistant = Assistant(LoadedCorpus(index, encoder), model)  # with empty caches
        messages = [message for message in example.messages if message["content"].strip()]
        if messages[-3:-2] and messages[-3]["role"] == "user":
            assistant.select(messages[:-2])
        start = perf_counter()
        assistant.select(messages)
        middle = perf_counter()
        for message in messages[-2:]:
            encoder.embed_one(gist(message["content"]))
        turns.append(middle - start)
        floors.append(perf_counter() - middle)
    turn, floor = median(turns) * 1000, median(floors) * 1000
    return f"Median turn {turn:.1f} ms, encoder alone {floor:.1f} ms: {turn / floor:.2f} times."


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the sets")
    parser.add_argument("--model", help="'fast', or a folder that `segue train` wrote")
    parser.add_argument("--only", nargs="+", metavar="NAME", help="some of the sets")
    parser.add_argument("--every", type=int, default=1, metavar="N", help="every Nth turn")
    arguments = parser.parse_args()

    encoder, model = load_encoder(), load_model(arguments.model)
    cached = CachedEncoder(encoder)
    available = sets(arguments.data, cached)
    if not set(arguments.only or ()) <= set(available):
        parser.error(f"choose from {', '.join(available)}")
    for name in arguments.only or available:
        dataset = available[name]()
        dataset = replace(dataset, examples=dataset.examples[:: arguments.every])
        index = Index.of(dataset.passages, cached.embed)
        embed_messages(dataset.examples, cached)
        made = predict(
            AssistantPredictor(model, dataset.passages, cached), dataset.examples, "gold"
        )
        reports = {"segue": report(made, dataset.examples)}
        reports |= evaluate_baselines(index, cached, dataset.examples)
        print(f"### {name}: {len(index):,} passages\n\n{table(reports)}\n")
        fresh = load_model(arguments.model)  # the reranker remembers the pairs that it has read
        print(time_turns(index, encoder, fresh, dataset), end="\n\n", flush=True)


if __name__ == "__main__":
    main()
