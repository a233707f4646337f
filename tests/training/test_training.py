import json
import math
from random import Random

from segue import Assistant
from segue.datasets import for_training
from segue.index.search import Index
from segue.training.corpora import excerpt
from segue.training.scenes import Scenes
from segue.training.splits import hold_out


def test_held_out_dialogues_are_whole_and_apart(data):
    fitted, held_out = hold_out(*for_training("multidoc2dial", data))
    assert 0.07 < len(held_out.examples) / len(fitted.examples) < 0.15
    assert not {e.dialogue for e in fitted.examples} & {e.dialogue for e in held_out.examples}


def test_scenes_are_well_formed_and_of_every_kind(data, encoder):
    [dataset], rng = for_training("dstc9", data), Random(0)
    passages = max((excerpt(dataset, rng, 300) for _ in range(5)), key=len)
    source = Scenes(dataset, Index.of(passages, encoder.embed), ["Why let dough rise?"], rng)
    scenes = [scene for _ in range(500) if (scene := source.draw())]
    ids, texts = {p.id for p in passages}, {p.text for p in passages}

    assert all(scene.messages[-1].role == "user" for scene in scenes)
    assert all(bool(scene.gold & ids) == scene.answerable for scene in scenes)
    assert all(sum(scene.shift == label for scene in scenes) > 50 for label in (0, 1))
    assert all(math.isnan(scene.route) for scene in scenes if not scene.answerable)
    assert any(scene.is_elliptical for scene in scenes)
    assert any(not scene.answerable for scene in scenes)
    assert any(message.text in texts for scene in scenes for message in scene.messages)

    # The share lies near its lower bound, so 500 draws are too few to judge it.
    shifted = [scene.shift == 1 for _ in range(10_000) if (scene := source.draw())]
    assert 0.2 < sum(shifted) / len(shifted) < 0.6


def test_train_then_answer_then_evaluate(segue, data, handbook, tmp_path):
    def train(out):
        arguments = ("--dataset", "doqa", "--data", data, "--preset", "small", "--max-steps", 150)
        return json.loads(segue("train", "fast", *arguments, "--out", out, "--json").stdout)

    assert train(tmp_path / "a")["steps"] == 150
    train(tmp_path / "b")
    first, second = ((tmp_path / name / "model.safetensors").read_bytes() for name in "ab")
    assert first == second

    bot = Assistant.from_files([handbook], model=tmp_path / "a")
    assert "Canada" in bot.select([{"role": "user", "content": "Do you ship to Canada?"}])[0].quote

    arguments = ("--dataset", "doqa", "--data", data, "--model", tmp_path / "a", "--limit", 60)
    report = json.loads(segue("evaluate", *arguments, "--json").stdout)
    assert report["all"]["turns"] == 60
    assert report["all"]["r@5"] > 0.7
