"""Training into a folder that already holds a model."""

import shutil
from dataclasses import replace

import pytest

from segue.lab.selectors import fast
from segue.lab.take.training import train_take
from segue.lab.targ.training import train_targ
from segue.loading import DEFAULT, load_model


def names(folder):
    return {path.relative_to(folder).as_posix() for path in folder.rglob("*")}


@pytest.fixture
def train(tiny, tiny_targ, stays, encoder):
    def train(kind, out):
        given = [stays], out, encoder
        if kind == "fast":
            fast.train_fast(*given, fast.Settings(most_examples=6, max_steps=1))
        elif kind == "targ":
            train_targ(*given, tiny_targ, max_steps=1)
        else:
            train_take(*given, replace(tiny, decoder_epochs=int(kind == "take")), max_steps=1)
        return names(out)

    return train


@pytest.mark.parametrize(
    ("earlier", "later"), [("take", "quoting take"), ("take", "targ"), ("targ", "quoting take")]
)
def test_nothing_is_left_of_the_earlier_model(train, tmp_path, earlier, later):
    train(earlier, out := tmp_path / "used")
    (out / "encoder" / "vocab.txt").write_text("of another tokenizer")
    (out / "notes.txt").write_text("the user's")
    assert train(later, out) == train(later, tmp_path / "fresh") | {"notes.txt"}
    load_model(out)


def test_a_default_model_leaves_only_its_first_stage(train, tmp_path):
    out = shutil.copytree(DEFAULT, tmp_path / "used", ignore=shutil.ignore_patterns("multilingual"))
    kept = {"fast", "fast/config.json", "fast/model.safetensors"}
    written = {"config.json", "model.safetensors", "metrics-selector.jsonl"}
    assert train("fast", out) == kept | written


def test_a_folder_that_no_model_wrote_is_kept(train, tmp_path):
    (tmp_path / "decoder").mkdir()
    assert "decoder" in train("quoting take", tmp_path)
