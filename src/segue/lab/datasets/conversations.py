"""Conversations in the format of `segue test`, as labelled examples over their documents.

That is a user's own file, or the model-written files in the project's conversations/ folder. Those
name an answer by its places, where a user's file has phrases.
"""

import logging
from collections.abc import Iterable, Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import NamedTuple

from segue.conversation import ABSTENTION
from segue.documents import read_paths, read_text
from segue.errors import InputError
from segue.lab.datasets.example import Example, Invention, Kind, LabelledDataset, Labels, Turn
from segue.lab.datasets.files import read_json
from segue.lab.datasets.places import Places
from segue.operating.cases import Case, read_cases
from segue.operating.records import records
from segue.progress import progress
from segue.types import Passage

SOURCES = "sources.json"
SHIFTING_KINDS = ("first", "shift", "return", "swap")
FOLLOWING_KINDS = ("follow-up", "more", "choice")

log = logging.getLogger(__name__)


class LabelledTurn(NamedTuple):
    user: str
    labels: Labels  # with no parts if the documents leave it open
    kind: str = ""


def training(folder: Path, data: Path, *, in_english: bool = True) -> list[LabelledDataset]:
    """One for each set of documents. Real ones are in `data`, and invented ones in `folder`."""
    if not (folder / SOURCES).is_file():
        raise InputError(f"There is no {folder / SOURCES}: run this in a clone of segue.")
    sources, datasets = read_json(folder / SOURCES), []
    sources = {
        name: each for name, each in sources.items() if ("language" not in each) == in_english
    }
    with progress("Reading", len(sources), "sets") as bar:
        for name, source in sources.items():
            documents = (data if "repository" in source else folder) / "documents" / name / "docs"
            dataset = read(folder / f"{name}.jsonl", documents)
            is_development = source["use"] == "development"
            datasets.append(replace(dataset, name="conversations", is_development=is_development))
            bar.update()
    return datasets


def has_turns(path: Path) -> bool:
    """Whether a file is in this format, and not a file of dialogues with "messages"."""
    with suppress(InputError, OSError, StopIteration):  # its own reader will say what is wrong
        _, first = next(records(read_text(path)))
        return isinstance(first, dict) and "turns" in first
    return False


def read(path: Path, documents: Path) -> LabelledDataset:
    conversations, passages = read_cases(path), passages_in(documents)
    places, lost = Places(passages), 0
    dialogues = []
    for cases in conversations:
        asked = [_labelled(case, places) for case in cases if case.expect != "smalltalk"]
        dialogues.append([turn for turn in asked if turn])
        lost += asked.count(None)
    if lost:
        log.warning("Left out %d turn(s) of %s: the documents lack their answers.", lost, path)
    dataset = dataset_of(path.name, passages, dialogues)
    if not dataset.examples:
        raise InputError(f'No turn of {path} has "contains" phrases that stand in {documents}.')
    talk = [case.user for cases in conversations for case in cases if case.expect == "smalltalk"]
    return replace(dataset, small_talk=talk)


def passages_in(documents: Path) -> list[Passage]:
    """With each `file` relative to the folder."""
    return [
        replace(p, file=(p.file or "").partition("/")[2] or p.file)
        for p in read_paths([documents.resolve()]).passages
    ]


def dataset_of(
    name: str, passages: list[Passage], dialogues: Iterable[Sequence[LabelledTurn]]
) -> LabelledDataset:
    """In each example's history, a reply is the words that answer, or else an abstention."""
    dataset, topics = LabelledDataset(name, passages, []), {p.id: p.topic for p in passages}
    for number, dialogue in enumerate(dialogues):
        turns: tuple[Turn, ...] = ()
        topic = None
        for user, labels, told_kind in dialogue:
            if told_kind == "choice" and turns:  # `clean_history` joins it to its question
                turns, user = turns[:-2], f"{turns[-2].text} {user}"
            turns += (Turn("user", user),)
            found = [evidence for part in labels.parts for evidence in part]
            answer = Turn("assistant", ABSTENTION)
            if found and not labels.is_ambiguous:
                answer = Turn("assistant", found[0].text, found[0].passage)
            has_moved = bool(found) and topics[found[0].passage] != topic
            is_shift = told_kind in SHIFTING_KINDS or (
                told_kind not in FOLLOWING_KINDS and has_moved
            )
            kind: Kind = "first" if len(turns) == 1 else "shifted" if is_shift else "inherited"
            example = Example(
                f"{name}/{number}",
                turns,
                answer,
                frozenset(evidence.passage for evidence in found),
                kind,
                is_elliptical=told_kind in ("swap", "correction"),
                labels=labels,
            )
            (dataset.examples if found else dataset.near_misses).append(example)
            turns += (answer,)
            topic = topics[answer.passage] if answer.passage else topic
    return dataset


def _labelled(case: Case, places: Places) -> LabelledTurn | None:
    """None if the documents do not hold an answer that the turn expects."""
    parts = [[place for p in phrases for place in places.holding(p)] for phrases in case.contains]
    if len(parts) > 1 and not (case.kind in ("two-part", "comparison") and len(parts) == 2):
        # Several phrases of one answer: the right passages are those that hold them all.
        holders = set.intersection(*({place.passage for place in part} for part in parts))
        parts = [[place for part in parts for place in part if place.passage in holders]]
    for named in case.fields.get("places", ()):
        parts.append(list(filter(None, map(places.find, named))))
    if case.expect != "abstain" and not (parts and all(parts)):
        return None
    after = places.find(case.fields["after"]) if "after" in case.fields else None
    labels = Labels(
        str(case.fields.get("complete") or case.user),
        () if case.expect == "abstain" else tuple(map(tuple, parts)),
        is_ambiguous=case.expect == "clarify",
        invention=Invention(after, case.fields["invented"]) if after else None,
    )
    return LabelledTurn(case.user, labels, case.kind)
