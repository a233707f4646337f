"""Training, evaluating and answering with TARG, through the command."""

import json
import runpy
import subprocess
import sys
import time
from dataclasses import asdict
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PROGRAMS = Path(sys.executable).parent
DIALOGUES = ("--dataset", ROOT / "examples/dialogues.jsonl", "--data", ROOT / "examples/handbook")


def training(settings, out):
    changes = [f"--set={name}={value}" for name, value in asdict(settings).items()]
    return ["train", "targ", *DIALOGUES, *changes, "--out", out, "--json"]


def contents(folder):
    files = [*folder.rglob("*.safetensors"), *folder.glob("*.jsonl")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def trained(run_here, tiny_targ, tmp_path_factory):
    out = tmp_path_factory.mktemp("targ")
    run_here(*training(tiny_targ, out)).check_returncode()
    return out


@pytest.mark.parametrize("dataset", ["doc2dial", "dstc9"])
def test_small_trains_and_then_answers(segue, data, handbook, tmp_path, dataset):
    options = ("--dataset", dataset, "--data", data, "--preset", "small", "--max-steps", 2)
    done = segue("train", "targ", *options, "--set=batch_size=2", "--out", tmp_path, "--json")
    assert (json.loads(done.stdout)["model"], json.loads(done.stdout)["steps"]) == ("targ", 2)
    asked = segue("ask", handbook, "--model", tmp_path, "-q", "Do you ship to Canada?", "--json")
    reply = json.loads(asked.stdout)
    assert (reply["action"], bool(reply["text"])) == ("answer", True)
    assert "Canada" in reply["sources"][0]["quote"]


def test_a_killed_run_resumes_to_the_same_model(segue, tiny_targ, trained, tmp_path):
    command, log = training(tiny_targ, tmp_path), tmp_path / "metrics-model.jsonl"
    with subprocess.Popen([PROGRAMS / "segue", *command]) as process:
        while process.poll() is None and not (log.exists() and '"epoch": 1' in log.read_text()):
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "config.json").exists()
    assert "Resuming the model after step" in segue(*command).stderr
    assert contents(tmp_path) == contents(trained)


def test_two_processes_train_in_context_in_mixed_precision(tiny_targ, tmp_path):
    launch = ["launch", "--multi_gpu", "--num_processes=2", "--main_process_port=0"]
    command = [*launch, "--mixed_precision=bf16", "-m", "segue", *training(tiny_targ, tmp_path)]
    printed = subprocess.check_output(
        [PROGRAMS / "accelerate", *command, "--set=in_context=true", "--max-steps=3"], timeout=300
    )
    stored = json.loads((tmp_path / "config.json").read_text())["training"]
    assert json.loads(printed) == {"model": "targ", "out": str(tmp_path), **stored}  # printed once
    assert len((tmp_path / "metrics-model.jsonl").read_text().splitlines()) == 3


def test_evaluate_reports_both_histories_and_draws_the_attention(segue, trained, tmp_path):
    options = ("--model", trained, "--replies", 3, "--figures", tmp_path, "--turn", 3, "--json")
    report = json.loads(segue("evaluate", *DIALOGUES, *options).stdout)
    assert report["all"]["replies"] == report["own_history"]["all"]["replies"] == 3
    assert report["first"]["mrr"] == report["own_history"]["first"]["mrr"]
    assert (tmp_path / "attention.png").read_bytes()[1:4] == b"PNG"


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (("train", "targ", *DIALOGUES, "--ablation", "soft", "--out"), "ablations of targ"),
        (("evaluate", *DIALOGUES, "--predictions"), "is for dstc9 and doc2dial"),
        (("evaluate", *DIALOGUES, "--turn", 2, "--figures"), "is for a targ model"),
        (("evaluate", *DIALOGUES, "--turn", 900, "--figures"), "no turn 900"),
    ],
)
def test_a_mistake_is_told(segue, tmp_path, arguments, cause):
    done = segue(*arguments, tmp_path)
    assert (done.returncode, cause in done.stderr) == (2, True)


def test_the_benchmark_trains_and_prints_table_5(tiny_targ, data, tmp_path, monkeypatch, capsys):
    script = Path(__file__).parents[3] / "benchmarks" / "targ.py"
    changes = [f"encoder={tiny_targ.encoder}", "selection_weight=1", "batch_size=2"]
    arguments = ["5", "--data", data, "--work", tmp_path, "--max-steps=1", "--limit=3"]
    arguments += [f"--set={change}" for change in changes]
    monkeypatch.setattr(sys, "argv", list(map(str, [script, *arguments])))
    monkeypatch.syspath_prepend(script.parent)
    runpy.run_path(str(script), run_name="__main__")
    rows = [line.split(" | ")[0][2:] for line in capsys.readouterr().out.splitlines()[2:-1]]
    assert rows == ["3 turns", "---", "dot", "bilinear", "outer", "TARG"]
