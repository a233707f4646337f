from dataclasses import replace

import pytest
import torch

from segue.lab.datasets import Dataset, Turn, for_evaluation
from segue.lab.datasets.example import Exchange, examples_of
from segue.lab.metrics.pools import cut_around_gold, with_pools
from segue.lab.metrics.predictions import predict, with_replies
from segue.lab.metrics.report import report
from segue.lab.take.decoder import Decoder
from segue.lab.take.evaluation import Reader, prepare, with_distant_labels
from segue.lab.take.model import Take
from segue.lab.take.rule import first_unused_sentence
from segue.lab.take.selector import KnowledgeSelector


@pytest.fixture(scope="module")
def take(tiny):
    torch.manual_seed(0)
    return Take(KnowledgeSelector(tiny).eval(), Decoder(tiny).eval())


def without_pools(dataset):
    return replace(dataset, examples=[replace(e, pool=()) for e in dataset.examples])


def test_a_turn_inherits_a_topic_from_any_earlier_turn(hotels):
    golds = ["Oak/0", "Oak/1", "Elm/0", "Oak/2", "Fir/2"]
    examples = examples_of("d", [Exchange("Q", "A", (gold,), gold[:3]) for gold in golds])
    labelled = with_distant_labels(Dataset("d", hotels, list(examples))).examples
    assert [e.kind for e in labelled] == ["first", "inherited", "shifted", "inherited", "shifted"]


@pytest.mark.parametrize("history", ["gold", "own"])
def test_neither_a_later_turn_nor_the_current_gold_changes_a_prediction(
    take, stays, encoder, history
):
    def second_turn(examples):
        predictor, ready = prepare(take, without_pools(replace(stays, examples=examples)), encoder)
        return with_replies(predictor, ready, predict(predictor, ready, history), None)[1]

    first, second, third = stays.examples[:3]
    other_gold = replace(
        second, answer=Turn("assistant", "No.", "Pine/8"), gold=frozenset(["Pine/8"])
    )
    assert second_turn([first, second, third]) == second_turn([first, other_gold])


def test_own_history_holds_the_models_choices_and_no_gold(take, stays, encoder, monkeypatch):
    predictor, examples = prepare(take, stays, encoder)
    question, read = predictor.reader.question, {}

    def spy(example):
        read[example.dialogue] = [turn.passage for turn in example.turns[1::2]]
        return question(example)

    monkeypatch.setattr(predictor.reader, "question", spy)
    made = predict(predictor, examples[::-1], "own")[::-1]
    own = {
        e.dialogue: [p.ranking[0] for p in made[at : at + 2]]
        for at, e in list(enumerate(examples))[::3]
    }
    assert read == own
    predict(predictor, examples, "gold")
    assert read["stay 0"] == ["Alder/0", "Alder/1"]
    assert read != own


@pytest.mark.parametrize("share", [0.5, 0.8, 0.9, 1.0])
def test_forced_routing_is_right_as_often_as_it_says(take, stays, encoder, share):
    predictor, examples = prepare(take, stays, encoder)
    many = [replace(e, turns=(Turn("user", str(n)), *e.turns)) for n in range(40) for e in examples]
    figures = report(predict(predictor.routed(share), many, "gold"), many)["all"]
    assert figures["shift_accuracy"] == pytest.approx(share, abs=0.04 if share < 1 else 0)


@pytest.mark.parametrize(
    ("top_two", "breadths"), [("inherited", [1, 2, 1]), ("all", [2, 2, 2]), ("none", [1, 1, 1])]
)
def test_the_variants_of_table_6(take, stays, encoder, top_two, breadths):
    predictor, examples = prepare(take, replace(stays, examples=stays.examples[:3]), encoder)
    predictor = replace(predictor.routed(1.0), top_two=top_two)
    predictor.reply(examples, predict(predictor, examples, "gold"))
    prompts = sorted(predictor.written, key=lambda prompt: len(prompt.context))
    assert [len(prompt.knowledge) for prompt in prompts] == breadths


def test_pools_come_from_the_index_and_only_training_adds_the_gold(stays, encoder):
    [asked] = without_pools(replace(stays, examples=stays.examples[:1])).examples
    asked = replace(asked, answer=Turn("assistant", "", "Pine/8"), gold=frozenset(["Pine/8"]))
    [found] = with_pools([asked], stays.passages, encoder, 5)
    assert (found.pool[0], len(found.pool), "Pine/8" in found.pool) == ("Alder/0", 5, False)
    for size in (3, 5):
        cut = cut_around_gold(found, size).pool
        assert (len(set(cut)), set(cut) - set(found.pool)) == (size, {"Pine/8"})
    assert len({cut_around_gold(e, 4).pool.index(e.answer.passage) for e in stays.examples}) == 4


def test_the_rule_of_the_first_unused_sentence_is_right_on_a_fifth_of_the_real_pools(data):
    dataset = for_evaluation("wow", data)
    reader = Reader(dataset.passages)
    assert (
        sum(first_unused_sentence(e, reader).ranking[0] in e.gold for e in dataset.examples) == 40
    )
