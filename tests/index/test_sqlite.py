import shutil
import sqlite3
from contextlib import closing
from pathlib import Path

import pytest

from segue import Assistant, Passage, SegueError
from segue.index import search, vectors
from segue.index.file import FORMAT
from segue.index.store import store_at
from segue.index.stored import passages_of

COFFEE = [{"role": "user", "content": "When can I get a coffee?"}]


def execute(path, statement):
    with closing(sqlite3.connect(path)) as db, db:
        return db.execute(statement).fetchall()


@pytest.fixture
def path(tmp_path, write, passages):
    write(store_at(tmp_path / "kb.segue"), passages)
    return tmp_path / "kb.segue"


def test_opening_embeds_and_rebuilds_nothing(path, encoder, monkeypatch):
    runs, run = [], encoder._run
    monkeypatch.setattr(encoder, "_run", lambda tokens: runs.append(tokens) or run(tokens))
    monkeypatch.delattr(search, "tabulate")
    store_at(path).open(encoder)
    assert len(runs) == 1  # the probe


def test_tables_of_another_version_are_worked_out_again(path):
    before = Assistant.open(path).select(COFFEE)
    execute(path, "UPDATE tables_version SET version = 'other'")
    execute(path, "DELETE FROM arrays WHERE name LIKE 'tables.%'")
    assert Assistant.open(path).select(COFFEE) == before


@pytest.mark.parametrize("version", range(1, FORMAT + 1))
def test_every_format_opens_and_is_updated_without_embedding(version, tmp_path, passages, write):
    path = shutil.copy(Path(__file__).with_name(f"format-{version}.sqlite"), tmp_path)
    assert execute(path, "PRAGMA user_version") == [(version,)]
    assert passages_of(store_at(path).documents()) == passages
    assert [source.id for source in Assistant.open(path).select(COFFEE)] == ["b", "a"]
    assert write(store_at(path), passages[::-1]) == 0
    assert execute(path, "PRAGMA user_version") == [(FORMAT,)]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (lambda path: execute(path, "PRAGMA user_version = 99"), "format 99"),
        (lambda path: execute(path, "PRAGMA application_id = 0"), "not a segue index"),
        (lambda path: path.write_text("My notes.\n" * 99), "not a segue index"),
        (lambda path: path.write_text("x"), "not a segue index"),
        (lambda path: path.write_bytes(path.read_bytes()[:5000]), "damaged"),
    ],
)
def test_a_file_that_cannot_be_used_is_refused_and_left_alone(path, write, passages, spoil, cause):
    spoil(path)
    before = path.read_bytes()
    with pytest.raises(SegueError, match=rf"kb\.segue.*{cause}"):
        Assistant.open(path)
    with pytest.raises(SegueError, match=cause):
        write(store_at(path), passages[:1])
    assert path.read_bytes() == before


def test_a_missing_index_is_not_created(tmp_path):
    with pytest.raises(FileNotFoundError, match=r"kb\.segue"):
        Assistant.open(tmp_path / "kb.segue")
    assert not list(tmp_path.iterdir())


def test_an_open_assistant_outlives_its_file(path, caplog):
    bot = Assistant.open(path)
    path.unlink()
    assert bot.select(COFFEE)[0].id == "b"
    assert "earlier index" in caplog.text


def test_an_update_keeps_the_link_and_the_permissions_but_no_deleted_text(path, write, passages):
    path.chmod(0o600)
    (link := path.with_name("link.segue")).symlink_to(path)
    write(store_at(link), passages[1:])
    assert link.is_symlink()
    assert path.stat().st_mode & 0o777 == 0o600
    assert b"Dogs stay" not in path.read_bytes()


def test_a_stopped_update_resumes(path, write, encoder, monkeypatch):
    notes = [Passage(str(n), "Note. " * n) for n in range(1, 9)]
    batches = encoder.embed_in_batches

    def stopping(texts):
        for number, batch in enumerate(batches(texts)):
            if number == 5:
                raise KeyboardInterrupt
            yield batch

    with monkeypatch.context() as patch:
        patch.setattr(vectors, "BATCHES_IN_A_COMMIT", 1)
        patch.setattr(encoder, "embed_in_batches", stopping)
        with pytest.raises(KeyboardInterrupt):
            write(store_at(path), notes)
    assert write(store_at(path), notes) == 3


def test_a_damaged_draft_is_ignored(path, write, passages):
    path.with_name(".kb.segue.draft").write_text("Not a database.\n" * 99)
    write(store_at(path), passages[:1])
    assert passages_of(store_at(path).documents()) == passages[:1]
