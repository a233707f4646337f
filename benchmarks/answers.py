"""Whole conversations over real documents, played live as `segue test` plays them.

    python benchmarks/answers.py --data DIR [--development] [--model NAME | --haystack QUERY]

Prints Markdown. The three sets for evaluation are for reporting only: choose on --development.
"""

import argparse
import logging
from collections.abc import Callable, Sequence
from functools import cache, partial
from pathlib import Path
from statistics import mean, median
from tempfile import TemporaryDirectory

import numpy as np
from measuring import Messages, processor, table
from systems import Haystack, query_of

from segue import Assistant, Reply, Source
from segue.documents import read_paths
from segue.index.corpus import LoadedCorpus
from segue.index.encoder import load_encoder
from segue.index.search import Index
from segue.index.vectors import CachedEncoder
from segue.language.text import word_count
from segue.loading import encoder_choice, load_model
from segue.operating.cases import read_cases
from segue.operating.playing import Result, play, share_of, shares_by

EVALUATION = ("staff", "uv", "policy")
DEVELOPMENT = ("slimevr", "sourcegraph-benefits", "va-benefits", "openrefine")
SELECTED = 8

Select = Callable[[Messages], list[Source]]


def assistant_over(passages: Sequence, model: str | None) -> Assistant:
    """Passages' vectors are kept between runs. Messages' are not, since a turn is timed."""
    encoder = encoder_choice(model, None).for_passages(passages)
    corpus = LoadedCorpus(Index.encoded(passages, CachedEncoder(encoder)), encoder)
    return Assistant(corpus, load_model(model, encoder.name)._replace(encoder=encoder))


def haystack_over(passages: Sequence, query: Callable[[Messages], str]) -> tuple[Callable, Select]:
    """Its reply is its best passage, whole, with the next three as related. It never refuses."""
    by_id, system = {passage.id: passage for passage in passages}, Haystack()
    with TemporaryDirectory() as folder:
        system.build(passages, Path(folder), CachedEncoder(load_encoder()).embed)
        search = cache(system.open_for_text(Path(folder), SELECTED))

    def select(messages: Messages) -> list[Source]:
        return [Source.of(by_id[id_], 0) for id_ in search(query(messages))]

    def reply(messages: Messages) -> Reply:
        best, *others = select(messages)
        return Reply(best.quote, "answer", [best], 0, related=others[:3])

    return reply, select


def played(name: str, arguments: argparse.Namespace) -> list[tuple[Result, bool]]:
    """Each turn's result, and whether the best few passages hold its answer."""
    folder = arguments.data / "documents" / name
    file = arguments.data / "conversations" / f"{name}.jsonl"
    cases = read_cases(file if arguments.development else folder / "conversations.jsonl")
    cases, passages = cases[:: arguments.every], read_paths([folder / "docs"]).passages
    if arguments.haystack:
        whole = {c.user: c.fields.get("complete", c.user) for turns in cases for c in turns}
        queries = {
            "message": lambda messages: messages[-1]["content"],
            "three": query_of,
            "complete": lambda messages: whole[messages[-1]["content"]],
        }
        reply, select = haystack_over(passages, queries[arguments.haystack])
    else:
        bot = assistant_over(passages, arguments.model)
        reply, select = bot.reply, partial(bot.select, k=SELECTED)
    return [
        (each, each.case.is_held_by("\n".join(source.quote for source in select(each.messages))))
        for each in play(reply, cases)
    ]


def report(turns: Sequence[tuple[Result, bool]]) -> str:
    def share(outcomes: list[bool]) -> str:
        return "{1:.3f} ± {2:.3f} of {0}".format(*share_of(outcomes))

    results = [result for result, _ in turns]
    asked, left_open, talk = (
        [result for result in results if result.case.expect == action]
        for action in ("answer", "abstain", "smalltalk")
    )
    answers = [result for result in results if result.reply.action == "answer"]
    seconds = [result.seconds for result in asked + left_open]
    rows = {
        "The reply holds the fact": share([result.is_right for result in asked]),
        "It or a related section does": share([result.is_within_reach for result in asked]),
        "The best eight do": share([held for r, held in turns if r.case.expect == "answer"]),
        "Open questions refused": share([result.is_right for result in left_open]),
        "Answerable ones refused": share([r.reply.action == "abstain" for r in asked]),
        "Answerable ones asked back": share([r.reply.action == "clarify" for r in asked]),
        "Small talk recognised": share([result.is_right for result in talk]),
        "Words in an answer": f"{mean(word_count(r.reply.text) for r in answers):.0f}",
        "Median turn": f"{1000 * median(seconds):,.0f} ms",
        "90th percentile": f"{1000 * np.quantile(seconds, 0.9):,.0f} ms",
    }
    for kind, (count, right, _) in shares_by(asked, lambda case: case.kind).items():
        rows[f"Right, of kind {kind}"] = f"{right:.2f} of {count}"
    for fifth in range(5):
        if some := [r for r in answers if min(int(5 * r.reply.confidence), 4) == fifth]:
            claimed = mean(result.reply.confidence for result in some)
            rows[f"Right, at a confidence near {claimed:.2f}"] = share(
                [result.is_right for result in some]
            )
    return table(("Measure", "Value"), rows.items())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--data", type=Path, required=True, help="the folder that holds the sets")
    parser.add_argument("--development", action="store_true", help="play the development sets")
    parser.add_argument("--model", help="by default, the documents' language chooses")
    parser.add_argument("--sets", nargs="+", metavar="SET", help="such as tutorial-de")
    parser.add_argument(
        "--haystack",
        choices=["message", "three", "complete"],
        help="play Haystack: with the last message, the last three, or the question made complete",
    )
    parser.add_argument("--every", type=int, default=1, metavar="N", help="play one in N")
    arguments = parser.parse_args()
    if arguments.haystack == "complete" and not arguments.development:
        parser.error("only the development sets have complete questions")
    logging.getLogger("segue").setLevel(logging.ERROR)
    names = arguments.sets or (DEVELOPMENT if arguments.development else EVALUATION)
    turns = [turn for name in names for turn in played(name, arguments)]
    print(f"{', '.join(names)}, on {processor()}\n\n{report(turns)}")


if __name__ == "__main__":
    main()
