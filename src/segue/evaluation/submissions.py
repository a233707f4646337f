"""A model's predictions in the submission formats of the DSTC9 and Doc2Dial challenges."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from segue.datasets import Dataset, Example
from segue.evaluation.predictions import Prediction, Predictor, predict
from segue.index.encoder import Encoder

CHALLENGES = ("dstc9", "doc2dial")
SNIPPETS = 5

Entry = dict[str, Any]


def write_submission(
    predictor: Predictor,
    dataset: Dataset,
    made: Sequence[Prediction],
    encoder: Encoder,
    folder: Path,
) -> list[Path]:
    """`made` has a prediction for each of the set's examples. Those without a reply get one."""
    if dataset.name == "dstc9":
        files = {"dstc9.json": _dstc9(predictor, dataset, made, encoder)}
    else:
        spans, replies = _doc2dial(dataset, _with_every_reply(predictor, dataset.examples, made))
        files = {"doc2dial-spans.json": spans, "doc2dial-replies.json": replies}
    for name, entries in files.items():
        (folder / name).write_text(json.dumps(entries, indent=1) + "\n", encoding="utf-8")
    return [folder / name for name in files]


def _doc2dial(dataset: Dataset, made: Sequence[Prediction]) -> tuple[list[Entry], list[Entry]]:
    text_of = {passage.id: passage.text for passage in dataset.passages}
    turns = list(zip(dataset.examples, made, strict=True))
    spans = [
        {
            "id": example.id,
            "prediction_text": " ".join(map(text_of.__getitem__, p.span or p.ranking[:1])),
            "no_answer_probability": 1 - p.answerable,
        }
        for example, p in turns
    ]
    return spans, [{"id": example.id, "utterance": p.reply} for example, p in turns]


def _dstc9(
    predictor: Predictor, dataset: Dataset, made: Sequence[Prediction], encoder: Encoder
) -> list[Entry]:
    others = predictor.prepare(dataset.ungrounded, encoder)
    examples, made = [*dataset.examples, *others], [*made, *predict(predictor, others, "own")]
    verdicts = made
    if count := dataset.detection_turns:
        cut = [replace(e, turns=e.turns[-count:], pool=()) for e in examples]
        verdicts = predict(predictor, predictor.prepare(cut, encoder), "own")

    rows = [row for row, verdict in enumerate(verdicts) if verdict.answerable >= 0.5]
    answered = _with_every_reply(predictor, [examples[r] for r in rows], [made[r] for r in rows])
    entries: list[Entry] = [{"target": False}] * len(examples)
    for row, prediction in zip(rows, answered, strict=True):
        entries[int(examples[row].id)] = {
            "target": True,
            "knowledge": list(map(_snippet, prediction.ranking[:SNIPPETS])),
            "response": prediction.reply,
        }
    return entries


def _snippet(id_: str) -> Entry:
    parts = (int(part) if part.isdigit() else part for part in id_.split("/"))
    return dict(zip(("domain", "entity_id", "doc_id"), parts, strict=True))


def _with_every_reply(
    predictor: Predictor, examples: Sequence[Example], made: Sequence[Prediction]
) -> list[Prediction]:
    rows = [row for row, prediction in enumerate(made) if prediction.reply is None]
    texts = iter(predictor.reply([examples[row] for row in rows], [made[row] for row in rows]))
    return [p._replace(reply=next(texts)) if p.reply is None else p for p in made]
