"""DoQA (cooking): each dialogue asks about one forum answer, which has no title and no topic."""

from pathlib import Path

from segue.datasets.example import Dataset, Example, Kind, Turn
from segue.datasets.files import read_json, read_json_lines
from segue.types import Passage

SPLITS = ("validation",)
UNANSWERABLE = "CANNOTANSWER"


def training(folder: Path) -> Dataset:
    examples = _examples(folder / "train.json")
    asked_about = {passage for example in examples for passage in example.gold}
    return Dataset("doqa", [p for p in _passages(folder) if p.id in asked_about], examples)


def evaluation(folder: Path, split: str) -> Dataset:
    return Dataset("doqa", _passages(folder), _examples(folder / "val.json"))


def _passages(folder: Path) -> list[Passage]:
    return [
        Passage(str(row["id"]), row["text"]) for row in read_json_lines(folder / "knowledge.jsonl")
    ]


def _examples(path: Path) -> list[Example]:
    examples = []
    for row in read_json(path):
        if row["response"] == UNANSWERABLE or not row["dialog"][-1].strip():
            continue
        gold = str(row["doc_id"])
        turns = tuple(
            Turn("assistant", text, None if text == UNANSWERABLE else gold)
            if position % 2
            else Turn("user", text)
            for position, text in enumerate(row["dialog"])
        )
        answer = Turn("assistant", row["response"], gold)
        # Dialogues about one passage share an id, which keeps them on one side of a split.
        kind: Kind = "first" if len(turns) == 1 else "inherited"
        examples.append(Example(gold, turns, answer, frozenset([gold]), kind))
    return examples
