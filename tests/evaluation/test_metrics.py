import pytest

from segue.datasets import Example, Turn
from segue.evaluation.baselines import evaluate_baselines
from segue.evaluation.metrics import report


def example(gold, kind, *texts):
    turns = tuple(Turn("user", text) for text in texts)
    return Example("d", turns, Turn("assistant", ""), frozenset(gold), kind)


def test_figures_worked_out_on_paper():
    examples = [
        example("a", "first"),
        example("cf", "shifted"),
        example("f", "shifted"),
        example("z", "shifted"),
    ]
    figures = report(["abcdef"] * 4, examples)  # ranks 1, 3, 6 and none
    assert figures["all"] == pytest.approx({"turns": 4, "r@1": 0.25, "r@5": 0.5, "mrr": 0.375})
    assert figures["shifted"] == pytest.approx({"turns": 3, "r@1": 0, "r@5": 1 / 3, "mrr": 1 / 6})
    assert "inherited" not in figures


def test_baselines_see_the_history_that_they_name(hotel_index, encoder):
    follow_up = example(["Oak/1"], "inherited", "Oak House", "Hi", "Hi", "Is there parking?")
    reports = evaluate_baselines(hotel_index, encoder, [follow_up])
    assert len(reports) == 9
    assert reports["BM25, last three"]["all"]["r@1"] == 0
    assert reports["BM25, whole history"]["all"]["r@1"] == 1
