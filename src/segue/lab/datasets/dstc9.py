"""DSTC9 Track 1: booking dialogues whose knowledge-seeking turns rest on an FAQ snippet."""

import re
from collections.abc import Iterator
from dataclasses import replace
from itertools import accumulate, pairwise
from pathlib import Path
from typing import Any

from segue.lab.datasets.example import Dataset, Example, Kind, Turn
from segue.lab.datasets.files import find, read_json
from segue.types import Passage

SPLITS = ("test",)
NESTS = ("alexa-with-dstc9-track1-dataset", "alexa-with-dstc9-track1-dataset-master")
CUT_LOG_TURNS = 2


def training(folder: Path) -> Dataset:
    data = find(folder, "data", NESTS)
    passages = _snippets(data / "knowledge.json")
    if (data / "train_partial").is_dir() and not (data / "train").is_dir():
        return _partial_training(data, passages)
    train, val = (list(_examples(data / s, passages, is_in_order=True)) for s in ("train", "val"))
    return replace(_dataset(passages, train), development=[e for e in val if e.gold])


def _partial_training(data: Path, passages: dict[str, Passage]) -> Dataset:
    """Returns the partial training split together with validation, as it is too small alone."""
    examples = [
        *_examples(data / "val", passages, is_in_order=True),
        *_examples(data / "train_partial", passages),
    ]

    def is_whole(example: Example) -> bool:
        """Returns False for a log that was cut to a last turn that does not name its entity."""
        is_alone = example.gold and example.kind == "first"
        return not is_alone or _names(example.turns[0], passages[example.source])

    return _dataset(passages, list(filter(is_whole, examples)), CUT_LOG_TURNS)


def evaluation(folder: Path, split: str) -> Dataset:
    data = find(folder, "data_eval", NESTS)
    passages = _snippets(data / "knowledge.json")
    is_cut = (data / split / "logs_last2.json").exists()  # only the rebuilt copy has this file
    # The logs come in no order, so only the labels could tell which earlier turns had a snippet.
    examples = [example.without_sources() for example in _examples(data / split, passages)]
    return _dataset(passages, examples, CUT_LOG_TURNS if is_cut else None)


def _dataset(
    passages: dict[str, Passage], examples: list[Example], detection_turns: int | None = None
) -> Dataset:
    return Dataset(
        "dstc9",
        list(passages.values()),
        [example for example in examples if example.gold],
        ungrounded=[example for example in examples if not example.gold],
        detection_turns=detection_turns,
        hides_history=True,
    )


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
        texts = tuple(turn["text"] for turn in log)
        turns = tuple(
            Turn("user", turn["text"])
            if turn["speaker"] == "U"
            else Turn("assistant", turn["text"], answered.get(texts[:position]))
            for position, turn in enumerate(log)
        )
        dialogue, silence = f"{split.name}/{dialogue_ids[number]}", Turn("assistant", "")
        kind: Kind = "first" if len(turns) == 1 else "inherited"
        example = Example(dialogue, turns, silence, frozenset(), kind, id=str(number))
        if label["target"]:
            gold = answered[texts] = _snippet_id(label["knowledge"][0])
            example = replace(
                example,
                answer=Turn("assistant", label.get("response") or snippets[gold].text, gold),
                gold=frozenset([gold]),
                kind="shifted" if _is_first_to_name(turns, snippets[gold]) else kind,
                has_recorded_reply=bool(label.get("response")),
            )
        yield example


def _dialogue_ids(logs: list[list[Any]]) -> list[int]:
    """Returns each log's dialogue number. A log no longer than the one before starts a new one."""
    starts = (len(log) <= len(before) for before, log in pairwise(logs))
    return list(accumulate(starts, initial=0))


def _snippet_id(knowledge: dict[str, Any]) -> str:
    return "{domain}/{entity_id}/{doc_id}".format_map(knowledge)


def _is_first_to_name(turns: tuple[Turn, ...], gold: Passage) -> bool:
    """Returns whether the last turn is the first to name the entity: a shift, as in TAKE 2.6."""
    *earlier, last = turns
    return bool(earlier) and _names(last, gold) and not any(_names(t, gold) for t in earlier)


def _names(turn: Turn, snippet: Passage) -> bool:
    def letters(text: str) -> str:
        return re.sub(r"\bthe\b|\W", "", text.lower())

    return letters(snippet.topic[-1]) in letters(turn.text)
