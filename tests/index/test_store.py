"""What every Store must do."""

import threading
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from segue import Assistant, Passage, SegueError
from segue.citations import citation
from segue.documents import Collection, ReadOptions
from segue.index.multilingual import GRANITE, load_multilingual
from segue.index.store import store_at
from segue.types import Document

COFFEE = [{"role": "user", "content": "When can I get a coffee?"}]
TEXT = st.text(st.characters(codec="utf-8", exclude_characters="\0"))


@pytest.fixture
def store(location, write, passages):
    write(store := store_at(location), passages)
    return store


@settings(max_examples=15, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(st.lists(st.tuples(TEXT, TEXT, st.lists(TEXT, max_size=3)), min_size=1, max_size=4), TEXT)
def test_what_is_written_is_read(store, encoder, rows, note):
    cited = {"page": 0, "url": note, "metadata": {note: note, "many": [note, "b"], "none": []}}
    passages = [Passage(f"{n}", f"x{t}", *labels, **cited) for n, (t, *labels) in enumerate(rows)]
    page = Document(note, passages, [note], {"etag": note, "last_modified": "Tue, 1 Dec 2026"})
    options = ReadOptions.of(exclude=[note], encoding="cp1251", topic_column=["a", "b"])
    written = Collection({"z": page, "empty": Document("", [], [])}, options, {note: note})
    store.update(lambda _: written, lambda *_: encoder)
    assert (read := store.collection()) == written
    assert list(read.documents) == ["z", "empty"]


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
    assert store.collection().passages == passages


def test_updates_take_turns(store, location, encoder):
    is_reading = threading.Lock()

    def add(name):
        def read(known):
            assert is_reading.acquire(blocking=False)
            threading.Event().wait(0.1)
            is_reading.release()
            return Collection.of([*known.passages, Passage(name, f"About {name}.", file=name)])

        store_at(location).update(read, lambda *_: encoder)

    with ThreadPoolExecutor(3) as pool:
        list(pool.map(add, "xyz"))
    assert set(store.collection().documents) == {"a.csv", "b.pdf", *"xyz"}


def test_another_encoder_is_refused(store, location, encoder, monkeypatch, write, passages):
    embed = encoder.embed_one
    monkeypatch.setattr(encoder, "embed_one", lambda text: embed(text)[::-1])
    with pytest.raises(SegueError, match="another encoder"):
        Assistant.open(location)
    with pytest.raises(SegueError, match="another encoder"):
        write(store, passages[:1])
    assert store.collection().passages == passages


def test_the_last_file_leaves_too_and_the_index_can_fill_again(location, released_docs):
    Assistant.index(released_docs, location)
    bot = Assistant.open(location, model="fast")
    for file in released_docs.iterdir():
        file.unlink()
    assert Assistant.index(released_docs, location).passages == 0
    assert (bot.select(COFFEE), bot.reply(COFFEE).action) == ([], "abstain")
    (released_docs / "new.md").write_text("Coffee is at nine.")
    Assistant.index(released_docs, location)
    assert [source.quote for source in bot.select(COFFEE)] == ["Coffee is at nine."]


def test_excludes_are_remembered_from_any_folder_and_add_up_until_forgotten(
    location, released_docs, monkeypatch
):
    def indexed(**options):
        Assistant.index(docs, location, **options)
        return sorted(store_at(location).collection().documents)

    docs = released_docs.absolute()
    (docs / "pay.md").write_text("Ada earns plenty.")
    assert indexed(exclude=f"../{docs.parent.name}/docs/pay.md") == [
        "docs/faq.csv",
        "docs/kettle.md",
    ]
    monkeypatch.chdir("/")
    assert indexed() == ["docs/faq.csv", "docs/kettle.md"]
    assert indexed(exclude=["*.csv"]) == ["docs/kettle.md"]
    assert len(indexed(forget=True)) == len(indexed()) == 3


def test_a_damaged_file_s_passages_are_marked_until_it_is_mended(location, released_docs):
    def cited():
        Assistant.index(released_docs, location)
        return citation(Assistant.open(location, model="fast").select(COFFEE)[0])

    sound, text = cited(), (faq := released_docs / "faq.csv").read_bytes()
    faq.write_text('question,answer\nWhy?,"Because\n')
    assert cited() == cited() == sound.replace("row 2", "row 2, an earlier version")
    faq.write_bytes(text)
    assert cited() == sound


def test_the_documents_language_chooses_the_encoder_and_the_stems(location, tmp_path):
    page = tmp_path / "docs" / "regeln.md"
    page.parent.mkdir()
    page.write_text(
        "# Haustiere\n\nIn unseren Häusern sind Hunde gegen eine Gebühr erlaubt.", "utf-8"
    )
    Assistant.index(page.parent, location)
    store = store_at(location)
    index, [match] = store.open(load_multilingual()).match(["Hund im Haus"])
    assert (store.encoder_name(), index.analyzer.languages) == (GRANITE.name, ("de",))
    assert match.query_coverage.max() == pytest.approx(1, abs=1e-4)
    reply = Assistant.open(location, model="fast").reply([{"role": "user", "content": "Danke!"}])
    assert reply.text == "Gern geschehen."
    with pytest.raises(SegueError, match="built with the encoder granite"):
        Assistant.open(location, model="default")

    page.write_text(
        "# Animaux\n\nLes chiens sont admis dans nos maisons contre un supplément.", "utf-8"
    )
    Assistant.index(page.parent, location)
    index, [match] = store.open(load_multilingual()).match(["un chien dans la maison"])
    assert (index.analyzer.languages, match.query_coverage.max()) == (
        ("fr",),
        pytest.approx(1, abs=1e-4),
    )
