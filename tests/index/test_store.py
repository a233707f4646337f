import shutil
import sqlite3
import tempfile
from contextlib import closing
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from segue import Assistant, Passage, SegueError
from segue.index.sqlite import FORMAT
from segue.index.store import open_store

PASSAGES = [
    Passage(
        "a", "Dogs stay free.", "Are pets allowed?", ("hotel", "Alder House"), file="a.csv", row=2
    ),
    Passage("b", "The café opens at seven.", file="b.pdf", page=3),
]


def execute(path, statement, *parameters):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement, parameters).fetchall()


@pytest.fixture
def path(tmp_path, encoder):
    open_store(tmp_path / "kb.segue", create=True).write(PASSAGES, encoder)
    return tmp_path / "kb.segue"


@settings(max_examples=15)
@given(
    st.lists(
        st.tuples(st.text(), st.text(), st.lists(st.text(), max_size=3)), min_size=1, max_size=4
    )
)
def test_what_is_written_is_loaded(encoder, rows):
    passages = [Passage(f"{n}", f"x{text}", *labels) for n, (text, *labels) in enumerate(rows)]
    with tempfile.TemporaryDirectory() as folder:
        store = open_store(Path(folder, "kb.segue"), create=True)
        store.write(passages, encoder)
        assert store.load(encoder).passages == passages


def test_a_saved_index_replies_as_its_passages_do(path):
    messages = [{"role": "user", "content": "When can I get a coffee?"}]
    assert Assistant.open(path).select(messages) == Assistant.from_passages(PASSAGES).select(
        messages
    )


def test_opening_embeds_no_passage(path, encoder, monkeypatch):
    runs, run = [], encoder._run
    monkeypatch.setattr(encoder, "_run", lambda tokens: runs.append(tokens) or run(tokens))
    open_store(path).load(encoder)
    assert len(runs) == 1  # the probe


def test_writing_again_embeds_only_what_changed_and_keeps_nothing_stale(path, encoder):
    store, edited = open_store(path), [replace(PASSAGES[1], text="The café opens at nine.")]
    assert store.write(PASSAGES, encoder) == 0
    assert store.write(edited, encoder) == 1
    assert store.load(encoder).passages == edited
    assert execute(path, "SELECT count(*) FROM vectors") == [(1,)]


def test_an_interrupted_write_changes_nothing(path, encoder):
    with pytest.raises(SegueError):  # SQLite cannot store the last row, after it stored the first
        open_store(path).write([PASSAGES[1], Passage("c", "New.", page=object())], encoder)
    assert open_store(path).load(encoder).passages == PASSAGES


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_released_format_opens(version, tmp_path, encoder):
    path = shutil.copy(Path(__file__).with_name(f"format-{version}.sqlite"), tmp_path)
    assert open_store(path).load(encoder).passages == PASSAGES


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 99"), "format 99"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "not a segue index"),
        (lambda path: path.write_text("My notes.\n" * 99), "not a segue index"),
        (lambda path: path.write_text("x"), "not a segue index"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "malformed"),
        (
            lambda path: execute(
                path, "UPDATE encoder SET probe = ?", np.zeros(384, "<f4").tobytes()
            ),
            "another encoder",
        ),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_left_alone(path, encoder, spoil, cause):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(SegueError, match=cause):
        Assistant.open(path)
    with pytest.raises(SegueError, match=cause):
        open_store(path, create=True).write(PASSAGES, encoder)
    assert path.read_bytes() == before


def test_a_missing_index_is_not_created(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"kb\.segue"):
        Assistant.open(tmp_path / "kb.segue")
    assert not list(tmp_path.iterdir())


def test_a_password_is_not_repeated():
    with pytest.raises(SegueError) as refusal:
        Assistant.open("postgresql://me:secret@127.0.0.1/kb")
    assert "secret" not in str(refusal.value)
