import json
import shutil

import pytest

from segue.lab.datasets import for_evaluation, for_training
from segue.lab.datasets.wow_fragments import with_fragments


def rows(path):
    return list(map(json.loads, path.read_text("utf-8").splitlines()))


@pytest.fixture
def official(data, tmp_path):
    samples = data / "wow" / "original_layout"
    shutil.copy(samples / "train_first5.json", tmp_path / "train.json")
    for name in ("valid_random_split.json", "test_random_split.json"):
        shutil.copy(samples / "test_random_split_first5.json", tmp_path / name)
    return tmp_path


def test_the_official_layout_gives_the_pools_that_the_wizards_saw(data, official):
    training = for_training("wow", official)[0]
    assert (len(training.examples), len(training.development)) == (24, 22)
    for dataset, name in (
        (training, "train"),
        (for_evaluation("wow", official, "seen"), "test_seen"),
    ):
        text_of = {passage.id: passage.text for passage in dataset.passages}
        wanted = rows(data / "wow" / "pooled" / f"{name}_first5.jsonl")
        for example, row in zip(dataset.examples, wanted, strict=True):
            sentences = [
                e["sentence"].strip().replace("no_passages_", "no passages ") for e in row["pool"]
            ]
            assert {text_of[id_] for id_ in example.pool} == set(sentences)
            assert text_of[example.answer.passage] == sentences[row["gold_index"]]
            assert example.answer.text == row["response"]
    assert training.examples[0].turns == (("user", "Science fiction", None),)  # the wizard opens


def test_the_200_real_pools(data):
    examples = for_evaluation("wow", data).examples
    assert len(examples) == 200
    assert sum(example.gold.isdisjoint(example.pool) for example in examples) == 6
    assert all(example.turns[-1].role == "user" for example in examples)
    opening, reply, question = examples[1].turns
    assert (opening.text, question.text[:8]) == ("Kendrick Lamar", "Oh nice!")
    assert "is an American rapper" in reply.passage


def test_synthetic_pools_hold_their_gold_and_no_unseen_article(data):
    [training], unseen = for_training("wow", data), for_evaluation("wow", data)
    assert all(example.gold <= set(example.pool) for example in training.examples)
    assert {p.topic for p in training.passages} & {p.topic for p in unseen.passages} == {()}


def test_a_missing_sentence_joins_the_article_that_the_wizard_stayed_with():
    def dialogue(*turns):
        return {"turns": [{"gold_sentence": text, "take_id_label": label} for text, label in turns]}

    dialogues = [
        dialogue(("Cats purr.", 0), ("They also hunt.", 1), ("Yoga is old.", 0), ("It calms.", 1)),
        dialogue(("Yoga is old.", 0), ("no_passages_used", 1), ("Tea is a drink.", 1)),
    ]
    assert with_fragments({"Cat": ["A cat is small.", "Cats purr."]}, dialogues) == {
        "Cat": ["A cat is small.", "Cats purr.", "They also hunt."],
        "Yoga": ["Yoga is old.", "It calms."],
        "Tea": ["Tea is a drink."],
    }
