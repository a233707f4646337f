"""Training, evaluating and answering with TAKE, through the command."""

import json
import runpy
import subprocess
import sys
import time
from dataclasses import asdict, replace
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]
PROGRAMS = Path(sys.executable).parent
DIALOGUES = ("--dataset", ROOT / "examples/dialogues.jsonl", "--data", ROOT / "examples/handbook")


def training(settings, out):
    changes = [f"--set={name}={value}" for name, value in asdict(settings).items()]
    return ["train", "take", *DIALOGUES, *changes, "--out", out, "--json"]


def contents(folder):
    files = [*folder.rglob("*.safetensors"), *folder.glob("*.jsonl")]
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


@pytest.fixture(scope="module")
def settings(tiny):
    return replace(tiny, epochs=4, decoder_epochs=2)


@pytest.fixture(scope="module")
def trained(run_here, settings, tmp_path_factory):
    out = tmp_path_factory.mktemp("work") / "dialogues-paper" / "take"  # where the benchmark looks
    run_here(*training(settings, out)).check_returncode()
    return out


def test_small_trains_on_multidoc2dial_and_then_answers(segue, data, handbook, tmp_path):
    options = ("--dataset", "multidoc2dial", "--data", data, "--preset", "small", "--max-steps", 2)
    # A short run embeds only the pages of the dialogues that it sees.
    options += ("--set=batch_size=1", "--set=decoder_batch_size=1", "--set=decoder_accumulation=1")
    summary = json.loads(segue("train", "take", *options, "--out", tmp_path, "--json").stdout)
    assert (summary["model"], summary["steps"], summary["decoder_steps"]) == ("take", 2, 2)
    asked = segue("ask", handbook, "--model", tmp_path, "-q", "Do you ship to Canada?", "--json")
    reply = json.loads(asked.stdout)
    assert (reply["action"], bool(reply["text"])) == ("answer", True)
    assert reply["sources"][0]["file"].startswith("handbook/")


def test_a_killed_run_resumes_to_the_same_model(segue, settings, trained, tmp_path):
    command, log = training(settings, tmp_path), tmp_path / "metrics-selector.jsonl"
    with subprocess.Popen([PROGRAMS / "segue", *command]) as process:
        while process.poll() is None and not (log.exists() and '"epoch": 1' in log.read_text()):
            time.sleep(0.005)
        process.kill()
    assert not (tmp_path / "config.json").exists()
    assert "Resuming the selector after step" in segue(*command).stderr
    assert contents(tmp_path) == contents(trained)


def test_two_processes_train_in_mixed_precision(settings, tmp_path):
    launch = ["launch", "--multi_gpu", "--num_processes=2", "--main_process_port=0"]
    command = [*launch, "--mixed_precision=bf16", "-m", "segue", *training(settings, tmp_path)]
    printed = subprocess.check_output(
        [PROGRAMS / "accelerate", *command, "--max-steps=5"], timeout=300
    )
    stored = json.loads((tmp_path / "config.json").read_text())["training"]
    assert json.loads(printed) == {"model": "take", "out": str(tmp_path), **stored}  # printed once
    assert len((tmp_path / "metrics-selector.jsonl").read_text().splitlines()) == 5


def test_evaluate_reports_both_histories_and_draws(segue, trained, tmp_path):
    options = (
        "--model",
        trained,
        "--routing",
        100,
        "--replies",
        5,
        "--figures",
        tmp_path,
        "--json",
    )
    report = json.loads(segue("evaluate", *DIALOGUES, *options).stdout)
    for figures in (report, report["own_history"]):
        assert figures["all"]["turns"] == sum(
            figures[k]["turns"] for k in ("first", "inherited", "shifted")
        )
        assert (figures["all"]["shift_f1"], figures["all"]["replies"]) == (1, 5)
        low, high = figures["all"]["intervals"]["mrr"]
        assert low < figures["all"]["mrr"] < high
    assert report["first"]["mrr"] == report["own_history"]["first"]["mrr"]
    assert [(tmp_path / f"{n}.png").read_bytes()[1:4] for n in ("recall", "routing")] == [
        b"PNG"
    ] * 2


def test_the_benchmark_prints_the_papers_tables(trained, monkeypatch, capsys):
    script = ROOT / "benchmarks" / "take.py"
    arguments = ["4", "6", "7", "baselines", *DIALOGUES, "--work", trained.parents[1]]
    monkeypatch.setattr(sys, "argv", list(map(str, [script, *arguments, "--replies=2"])))
    monkeypatch.syspath_prepend(script.parent)
    runpy.run_path(str(script), run_name="__main__")
    printed = capsys.readouterr().out
    rows = {line.split(" | ")[0][2:]: line.split(" | ")[1:] for line in printed.splitlines()}
    assert rows["TAKE, gold history"][0] == rows["learned"][0]
    assert rows["100"][2] == "100.0"
    assert {"BM25, last message", "untrained encoder", "hard", "TAKE R@2"} < rows.keys()
