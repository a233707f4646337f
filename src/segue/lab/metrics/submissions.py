"""A model's predictions in the submission formats of the DSTC9 and Doc2Dial challenges."""

import json
from collections.abc import Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from segue.index.encoder import Encoder
from segue.lab.datasets import Dataset, Example
from segue.lab.metrics.predictions import Prediction, Predictor, predict
from segue.selection.selector import MIN_CONFIDENCE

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
    """Writes the challenge's files from a prediction for each example, and returns their paths."""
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
    """Returns an entry for each turn. Only those detected as seeking knowledge are answered."""
    known = {example.turns: p for example, p in zip(dataset.examples, made, strict=True)}

    def predicted(examples: Sequence[Example]) -> list[Prediction]:
        new = [replace(example, pool=()) for example in examples if example.turns not in known]
        fresh = predict(predictor, predictor.prepare(new, encoder), "own")
        known.update(zip((example.turns for example in new), fresh, strict=True))
        return [known[example.turns] for example in examples]

    turns = [*dataset.examples, *dataset.ungrounded]
    verdicts = predicted(
        [replace(e, turns=e.turns[-(dataset.detection_turns or 0) :]) for e in turns]
    )
    passed = [
        e
        for e, verdict in zip(turns, verdicts, strict=True)
        if verdict.answerable >= MIN_CONFIDENCE
    ]
    entries: list[Entry] = [{"target": False}] * len(turns)
    answers = _with_every_reply(predictor, passed, predicted(passed))
    for example, prediction in zip(passed, answers, strict=True):
        entries[int(example.id)] = {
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
