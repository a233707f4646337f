import pytest

from segue import SegueError
from segue.datasets import NAMES, for_evaluation, for_training
from segue.datasets.example import Exchange, examples_of


@pytest.mark.parametrize(
    ("name", "passages", "turns"),
    [("dstc9", 12_039, 1_981), ("multidoc2dial", 5_974, 4_200), ("doqa", 708, 662)],
)
def test_the_tasks_have_their_published_sizes(data, name, passages, turns):
    dataset = for_evaluation(name, data / name)
    ids = {passage.id for passage in dataset.passages}
    assert (len(ids), len(dataset.examples)) == (passages, turns)
    assert all(e.gold and e.gold <= ids and e.turns[-1].role == "user" for e in dataset.examples)


@pytest.mark.parametrize("name", NAMES)
def test_no_evaluated_turn_is_trained_on(data, name):
    training, evaluation = (
        {(*(turn.text for turn in e.turns), e.answer.text) for d in datasets for e in d.examples}
        for datasets in (for_training(name, data), [for_evaluation(name, data)])
    )
    assert training
    assert not training & evaluation


def test_a_shift_is_measured_from_the_last_grounded_reply():
    topics = ["tea", "tea", "", "tea", "jam"]
    exchanges = [Exchange("Q", "A", (topic,) if topic else (), topic) for topic in topics]
    kinds = [example.kind for example in examples_of("d", exchanges)]
    assert kinds == ["first", "inherited", "inherited", "shifted"]


def test_a_wrong_name_or_folder_is_told(tmp_path):
    with pytest.raises(SegueError, match="choose from dstc9"):
        for_training("squad", tmp_path)
    with pytest.raises(SegueError, match=r"needs .*train\.json"):
        for_training("doqa", tmp_path)
    (tmp_path / "train.json").write_text("[1]")
    with pytest.raises(SegueError, match="are not doqa's"):
        for_training("doqa", tmp_path)
