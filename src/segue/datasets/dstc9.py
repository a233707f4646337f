"""DSTC9 Track 1: booking dialogues whose knowledge-seeking turns rest on an FAQ snippet."""

import re
from collections.abc import Iterator
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from segue.datasets.example import Dataset, Example, Kind, Turn
from segue.datasets.files import find, read_json
from segue.types import Passage

SPLITS = ("test",)
NESTS = ("alexa-with-dstc9-track1-dataset", "alexa-with-dstc9-track1-dataset-master")


def training(folder: Path) -> Dataset:
    data = find(folder, "data", NESTS)
    passages = _snippets(data / "knowledge.json")
    if (data / "train_partial").is_dir() and not (data / "train").is_dir():
        return _partial_training(data, passages)
    train, val = (list(_examples(data / s, passages, is_in_order=True)) for s in ("train", "val"))
    return Dataset("dstc9", list(passages.values()), train, development=val)


def _partial_training(data: Path, passages: dict[str, Passage]) -> Dataset:
    """Too little of the training split is here to leave validation out."""
    examples = [
        *_examples(data / "val", passages, is_in_order=True),
        *_examples(data / "train_partial", passages),
    ]
    # A log cut down to its last turn has lost the entity that it asks about.
    kept = [e for e in examples if e.kind != "first" or _names(e.turns[0], passages[min(e.gold)])]
    return Dataset("dstc9", list(passages.values()), kept)


def evaluation(folder: Path, split: str) -> Dataset:
    data = find(folder, "data_eval", NESTS)
    passages = _snippets(data / "knowledge.json")
    examples = _examples(data / split, passages)
    return Dataset("dstc9", list(passages.values()), list(examples))


def _snippets(path: Path) -> dict[str, Passage]:
    snippets = (
        Passage(
            f"{domain}/{entity_id}/{doc_id}",
            doc["body"],
            doc["title"],
            (domain, entity["name"] or ""),
        )
        for domain, entities in read_json(path).items()
        for entity_id, entity in entities.items()
        for doc_id, doc in entity["docs"].items()
    )
    return {snippet.id: snippet for snippet in snippets}


def _examples(
    split: Path,
    snippets: dict[str, Passage],
    *,
    is_in_order: bool = False,
) -> Iterator[Example]:
    logs, labels = read_json(split / "logs.json"), read_json(split / "labels.json")
    dialogue_ids = _dialogue_ids(logs) if is_in_order else range(len(logs))
    answered: dict[tuple[str, ...], str] = {}  # an earlier turn is known by the log that ends at it
    for number, (log, label) in enumerate(zip(logs, labels, strict=True)):
        if not label["target"]:
            continue
        gold = _snippet_id(label["knowledge"][0])
        texts = tuple(turn["text"] for turn in log)
        answered[texts] = gold
        turns = tuple(
            Turn("user", turn["text"])
            if turn["speaker"] == "U"
            else Turn("assistant", turn["text"], answered.get(texts[:position]))
            for position, turn in enumerate(log)
        )
        yield Example(
            dialogue=f"{split.name}/{dialogue_ids[number]}",
            turns=turns,
            answer=Turn("assistant", label.get("response") or snippets[gold].text, gold),
            gold=frozenset([gold]),
            kind=_kind(turns, snippets[gold]),
        )


def _dialogue_ids(logs: list[list[Any]]) -> list[int]:
    """A dialogue's logs follow each other, each longer than the last."""
    starts = (len(log) <= len(before) for before, log in pairwise(logs))
    return list(accumulate(starts, initial=0))


def _snippet_id(knowledge: dict[str, Any]) -> str:
    return "{domain}/{entity_id}/{doc_id}".format_map(knowledge)


def _kind(turns: tuple[Turn, ...], gold: Passage) -> Kind:
    """Most earlier turns have no snippet, so shifts are told by who names the entity (TAKE 2.6)."""
    if len(turns) == 1:
        return "first"
    is_new = _names(turns[-1], gold) and not any(_names(turn, gold) for turn in turns[:-1])
    return "shifted" if is_new else "inherited"


def _names(turn: Turn, snippet: Passage) -> bool:
    def letters(text: str) -> str:
        return re.sub(r"\bthe\b|\W", "", text.lower())

    return letters(snippet.topic[-1]) in letters(turn.text)
