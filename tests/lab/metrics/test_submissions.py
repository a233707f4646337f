"""An oracle's submission must get the official scorers' full marks."""

import json
from dataclasses import replace

import pytest

from segue.lab.datasets import for_evaluation, for_training
from segue.lab.metrics.official import doc2dial, dstc9
from segue.lab.metrics.predictions import Prediction, predict
from segue.lab.metrics.submissions import write_submission


class Oracle:
    def __init__(self, dataset):
        self._ids, self.lengths = [passage.id for passage in dataset.passages], set()

    def prepare(self, examples, encoder):
        self.lengths.update(len(example.turns) for example in examples)
        return examples

    def predict(self, examples):
        return list(map(self._prediction, examples))

    def reply(self, examples, made):
        return [example.answer.text for example in examples]

    def with_own_choice(self, turn, made):
        return turn

    def _prediction(self, example):
        places = [at for at, id_ in enumerate(example.pool) if id_ in example.gold] or [0]
        span = example.pool[places[0] : places[-1] + 1]
        return Prediction([*example.gold, *self._ids[:9]], answerable=len(example.gold), span=span)


def submit(name, data, folder):
    dataset = for_evaluation(name, data)
    oracle = Oracle(dataset)
    made = predict(oracle, dataset.examples, "gold")
    return oracle, write_submission(oracle, dataset, made, None, folder)


def test_doc2dial(data, tmp_path):
    _, (spans, replies) = submit("doc2dial", data, tmp_path)
    assert doc2dial.score(spans, data)["exact"] == 100
    assert doc2dial.score(replies, data)["sacrebleu"] == pytest.approx(100)
    assert list(json.loads(spans.read_text())[0]) == [
        "id",
        "prediction_text",
        "no_answer_probability",
    ]


def test_dstc9_whose_turns_are_detected_on_cut_logs(data, tmp_path):
    oracle, [file] = submit("dstc9", data, tmp_path)
    scores = dstc9.score(file, data)
    assert (scores["detection"]["f1"], scores["selection"]["r@1"]) == (1, 1)
    assert scores["generation"]["bleu-1"] == pytest.approx(1)
    assert max(oracle.lengths) == 2  # all that it was asked beyond the knowledge-seeking turns

    labels = json.loads((data / "dstc9/data_eval/test/labels.json").read_text())
    for entry, label in zip(json.loads(file.read_text()), labels, strict=True):
        assert entry.get("knowledge", [])[:1] == label.get("knowledge", [])  # numbers, not text
        assert len(entry.get("knowledge", [])) == 5 * label["target"]


def test_no_label_reaches_turn_detection_through_earlier_topics(data, tmp_path):
    [dataset] = for_training("dstc9", data)  # its first logs are whole, as the official ones are
    examples, ungrounded = (
        [example for example in part[:200] if int(example.id) < 200]
        for part in (dataset.examples, dataset.ungrounded)
    )
    dataset = replace(dataset, examples=examples, ungrounded=ungrounded, detection_turns=None)
    oracle = Oracle(dataset)
    oracle.predict = lambda examples: [
        Prediction(["taxi/*/0"], answerable=any(turn.passage for turn in e.turns)) for e in examples
    ]
    made = predict(oracle, examples, "own")
    [file] = write_submission(oracle, dataset, made, None, tmp_path)
    assert json.loads(file.read_text()) == [{"target": False}] * 200
