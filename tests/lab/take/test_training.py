import json
from dataclasses import replace

import pytest
import torch

from segue import SegueError
from segue.lab.metrics.predictions import predict
from segue.lab.metrics.report import report
from segue.lab.take.evaluation import prepare
from segue.lab.take.model import Take
from segue.lab.take.selector import KnowledgeSelector
from segue.lab.take.settings import TABLE_4
from segue.lab.take.training import SelectionTask, _training_examples, train_take


def test_it_overfits_a_few_dialogues(tiny, stays, encoder, tmp_path):
    few = replace(stays, examples=stays.examples[:12], development=stays.examples[:12])
    settings = replace(tiny, epochs=120, batch_size=4, accumulation=1, dropout=0, decoder_epochs=0)
    assert train_take([few], tmp_path, encoder, settings)["held_out_accuracy"] == 1
    predictor, examples = prepare(Take.load(tmp_path), few, encoder)
    figures = report(predict(predictor, examples, "own"), examples)["all"]
    assert (figures["accuracy"], figures["shift_f1"]) == (1, 1)


@pytest.mark.parametrize("ablation", [None, *TABLE_4, "extended"])
def test_every_parameter_gets_a_gradient(tiny, stays, encoder, ablation):
    torch.manual_seed(0)
    changes = (TABLE_4 | {"extended": {"cues": True, "own_history": 0.5}}).get(ablation, {})
    task = SelectionTask(KnowledgeSelector(replace(tiny, **changes)))
    dialogues, _ = _training_examples([(stays, stays)], encoder, tiny)
    (task(dialogues, 0.0) + task(dialogues, 0.9)).backward()
    idle = {n for n, p in task.named_parameters() if p.grad is None or not p.grad.any()}
    assert idle <= {"selector.network.priors.cues.2.bias"}  # which cancels in the softmax
    assert all(p.grad.isfinite().all() for p in task.parameters())


@pytest.mark.parametrize(
    ("done", "taught", "idle"), [(0.39, "teacher", "student"), (0.4, "student", "teacher")]
)
def test_the_teacher_learns_first_and_then_the_student(tiny, stays, encoder, done, taught, idle):
    task = SelectionTask(KnowledgeSelector(tiny))
    task(_training_examples([(stays, stays)], encoder, tiny)[0], done).backward()
    assert getattr(task.selector.network, taught).weight.grad.any()
    assert getattr(task.selector.network, idle).weight.grad is None


def test_a_run_leaves_a_model_and_its_logs(tiny, stays, encoder, tmp_path):
    frozen = replace(tiny, encoder_learning_rate=0, decoder_batch_size=1)
    summary = train_take([stays], tmp_path, encoder, frozen, max_steps=3)
    assert (summary["steps"], summary["decoder_steps"]) == (3, 3)
    assert sorted(path.name for path in tmp_path.iterdir()) == [
        "config.json",
        "decoder",
        "encoder",
        "metrics-decoder.jsonl",
        "metrics-selector.jsonl",
        "model.safetensors",
    ]
    log = list(map(json.loads, (tmp_path / "metrics-decoder.jsonl").read_text().splitlines()))
    assert [line["step"] for line in log] == [1, 2, 3]
    assert summary["held_out_loss"] == pytest.approx(-log[-1]["development"], abs=1e-4)
    assert Take.load(tmp_path).selector.network.whitening.mean.any()


def test_one_dialogue_is_too_few(tiny, stays, encoder, tmp_path):
    with pytest.raises(SegueError, match="two dialogues"):
        train_take([replace(stays, examples=stays.examples[:3])], tmp_path, encoder, tiny)


def test_a_decoder_that_diverges_does_not_cost_the_selector(tiny, stays, encoder, tmp_path, caplog):
    with pytest.raises(SegueError, match="decoder diverged"):
        train_take(
            [stays], tmp_path, encoder, replace(tiny, decoder_learning_rate=1e30), max_steps=2
        )
    train_take([stays], tmp_path, encoder, tiny, max_steps=2)
    assert caplog.messages == ["Resuming the selector after step 2."]


def test_a_selector_that_diverges_on_its_last_step_is_not_saved(tiny, stays, encoder, tmp_path):
    with pytest.raises(SegueError, match="selector diverged"):
        train_take([stays], tmp_path, encoder, replace(tiny, learning_rate=1e30), max_steps=1)
