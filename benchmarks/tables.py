"""What the scripts for the two papers' tables share: their options, and Markdown."""

import argparse
from collections.abc import Iterable
from pathlib import Path

from segue.lab.datasets import Dataset, for_evaluation
from segue.lab.datasets.splits import dialogues_of, first_of, with_examples

Row = list[str]


def parser_for(description: str, tables: Iterable[str], presets: Iterable[str]):
    parser = argparse.ArgumentParser(description=description)
    add = parser.add_argument
    add("tables", nargs="+", choices=list(tables))
    add("--data", type=Path, required=True, help="the folder that holds the sets")
    add("--work", type=Path, required=True, help="where the models are kept")
    add("--preset", choices=list(presets), default="paper")
    add("--set", action="append", default=[], metavar="NAME=VALUE", help="change the preset")
    add("--max-steps", type=int, metavar="N", help="train each model for only so many steps")
    add("--one-in", type=int, default=1, metavar="N", help="evaluate on every Nth dialogue")
    add("--limit", type=int, metavar="N", help="a trial on N turns, and only their topics")
    add("--replies", type=int, metavar="N", help="generate for only so many turns")
    return parser


def evaluated(name: str, split: str | None, arguments: argparse.Namespace) -> Dataset:
    dataset = for_evaluation(name, arguments.data, split)
    dialogues = dialogues_of(dataset.examples)[:: arguments.one_in]
    examples = [example for dialogue in dialogues for example in dialogue]
    return first_of(with_examples(dataset, examples), arguments.limit)


def print_table(title: str, rows: Iterable[Row]) -> None:
    head, *others = rows
    print(f"### {title}\n")
    for row in (head, ["---"] * len(head), *others):
        print(f"| {' | '.join(row)} |")
    print(flush=True)
