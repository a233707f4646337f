"""What every Store must do."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from segue import Assistant, Passage, SegueError
from segue.index.store import store_at
from segue.index.stored import passages_of
from segue.types import Document

COFFEE = [{"role": "user", "content": "When can I get a coffee?"}]
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    return tmp_path / "kb.segue" if request.param == "sqlite" else request.getfixturevalue("url")


@pytest.fixture
def store(location, write, passages):
    write(store := store_at(location), passages)
    return store


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(TEXT, TEXT, st.lists(TEXT, max_size=3)), min_size=1, max_size=4), TEXT)
def test_what_is_written_is_read(store, encoder, rows, note):
    passages = [Passage(f"{n}", f"x{text}", *labels) for n, (text, *labels) in enumerate(rows)]
    documents = {"z": Document(note, passages, [note]), "empty": Document("", [], [])}
    store.update(lambda _: documents, encoder)
    assert list(store.documents().items()) == list(documents.items())


def test_a_store_replies_as_its_passages_do(store, location, passages):
    assert Assistant.open(location).select(COFFEE) == Assistant.from_passages(passages).select(
        COFFEE
    )


def test_k_past_the_corpus_gives_every_passage(store, location, write, hotels):
    write(store, hotels)
    found = Assistant.open(location).select(COFFEE, k=1000)
    assert sorted(source.id for source in found) == sorted(passage.id for passage in hotels)


def test_only_new_text_is_embedded(store, write, passages):
    assert write(store, passages) == 0
    assert write(store, passages[::-1]) == 0
    assert write(store, [passages[0], replace(passages[1], text="The café opens at nine.")]) == 1


def test_an_open_assistant_follows_edits_and_deletions(store, location, write, passages):
    bot = Assistant.open(location)
    assert len(bot.select(COFFEE)) == 2
    write(store, [replace(passages[1], text="The café opens at nine.")])
    assert [source.quote for source in bot.select(COFFEE)] == ["The café opens at nine."]


def test_a_failed_update_changes_nothing(store, write, passages):
    with pytest.raises(SegueError):  # the last row cannot be stored, after the first was
        write(store, [passages[1], Passage("c", "New.", page=object())])
    with pytest.raises(SegueError, match="no passages"):
        write(store, [])
    assert passages_of(store.documents()) == passages


def test_updates_take_turns(store, location, encoder):
    is_reading = threading.Lock()

    def add(name):
        def read(known):
            assert is_reading.acquire(blocking=False)
            threading.Event().wait(0.1)
            is_reading.release()
            return {**known, name: Document("", [Passage(name, f"About {name}.")], [])}

        store_at(location).update(read, encoder)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(add, "xyz"))
    assert set(store.documents()) == {"a.csv", "b.pdf", *"xyz"}


def test_another_encoder_is_refused(store, location, encoder, monkeypatch, write, passages):
    embed = encoder.embed_one
    monkeypatch.setattr(encoder, "embed_one", lambda text: embed(text)[::-1])
    with pytest.raises(SegueError, match="another encoder"):
        Assistant.open(location)
    with pytest.raises(SegueError, match="another encoder"):
        write(store, passages[:1])
    assert passages_of(store.documents()) == passages
