from dataclasses import replace

import pytest

from segue.lab.datasets import for_evaluation, for_training
from segue.lab.datasets.splits import as_tested
from segue.lab.metrics.predictions import Prediction, predict, with_replies
from segue.lab.selectors.evaluation import AssistantPredictor
from segue.loading import load_model


class Stubborn:
    """Always chooses "mine", and notes what the earlier replies rested on."""

    def __init__(self):
        self.earlier = set()

    def predict(self, examples):
        self.earlier |= {turn.passage for example in examples for turn in example.turns}
        return [Prediction(["mine"])] * len(examples)

    def reply(self, examples, made):
        return [example.answer.text for example in examples]

    def with_own_choice(self, turn, made):
        return turn._replace(passage=made.ranking[0])

    def prepare(self, examples, encoder):
        return list(examples)


@pytest.mark.parametrize("name", ["multidoc2dial", "doc2dial", "doqa", "written"])
def test_no_gold_is_left_in_own_history(data, name):
    predictor = Stubborn()
    predict(predictor, for_evaluation(name, data).examples, "own")
    assert predictor.earlier == {None, "mine"}


def test_own_history_does_not_show_which_earlier_turns_were_grounded(stays):
    def history_of_last(examples):
        predictor, read = Stubborn(), []
        predictor.predict = lambda some: read.extend(some) or [Prediction(["mine"])] * len(some)
        predict(predictor, examples, "own")
        return read[-1].turns

    *_, last = stays.examples[:3]
    ungrounded = replace(last.without_sources(), has_gold_history=True)
    assert history_of_last([ungrounded]) == history_of_last(stays.examples[:3])
    assert [turn.passage for turn in history_of_last([ungrounded])[1::2]] == ["mine", "mine"]


def test_dstc9_shows_no_earlier_snippet_in_training_or_in_the_test(data):
    [training] = for_training("dstc9", data)
    assert any(turn.passage for example in training.examples for turn in example.turns)
    for dataset in (as_tested(training), for_evaluation("dstc9", data)):
        assert not any(t.passage for e in dataset.examples + dataset.ungrounded for t in e.turns)


def test_a_few_replies_are_spread_over_the_set(stays):
    made = with_replies(Stubborn(), stays.examples, [Prediction("a")] * 24, most=3)
    replies = {row: p.reply for row, p in enumerate(made) if p.reply}
    assert replies == {row: stays.examples[row].answer.text for row in (0, 8, 16)}


def test_fast_chooses_within_the_pool(stays, encoder):
    predictor = AssistantPredictor(load_model("fast"), stays.passages, encoder)
    made = predict(predictor, stays.examples[:3], "own")
    assert [set(p.ranking) for p in made] == [set(e.pool) for e in stays.examples[:3]]
    assert [p.ranking[0] for p in made] == ["Alder/0", "Alder/1", "Birch/2"]
