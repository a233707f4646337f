"""What `where` must do in every store, whichever way that searches."""

from dataclasses import fields, is_dataclass, replace

import numpy as np
import pytest
from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

from segue import Assistant, SegueError
from segue.errors import NoPassagesError
from segue.index.filters import filter_of
from segue.index.postgresql import scope
from segue.index.search import Index
from segue.index.store import store_at
from segue.index.subset import subset_of
from segue.index.vectors import CachedEncoder
from segue.language.analysis import ENGLISH

VALUES = {"audience": ["staff", "public", "board"], "version": ["1", "2"], "own": ["0", "7", "116"]}
WHERES = st.fixed_dictionaries(
    {},
    optional={
        key: st.sampled_from(values) | st.lists(st.sampled_from([*values, "other"]), max_size=3)
        for key, values in VALUES.items()
    },
)


def asking(text):
    return [{"role": "user", "content": text}]


def listed(value):
    return [value] if isinstance(value, str) else value


@pytest.fixture(scope="module")
def marked(hotels):
    """Each passage has a word of its own, and neighbours are for different audiences."""

    def metadata(n):
        audience = ["staff", "public", ["board", "staff"], "public", None][n % 5]
        known = {"own": str(n), "version": str(n % 2 + 1)}
        return known | {"audience": audience} if audience else known

    return [
        replace(passage, text=f"{passage.text} Code mark{n}x.", metadata=metadata(n))
        for n, passage in enumerate(hotels)
    ]


@pytest.fixture(scope="module")
def locations(tmp_path_factory, write, marked, request):
    made = {}

    def location_in(store):
        if store not in made:
            file = tmp_path_factory.mktemp("filters") / "kb.segue"
            made[store] = file if store == "sqlite" else request.getfixturevalue("new_url")()
            write(store_at(made[store]), marked)
        return made[store]

    return location_in


@pytest.fixture(params=["sqlite", "postgresql", "postgresql compared", "postgresql graph"])
def location(request, locations, monkeypatch):
    store, _, search = request.param.partition(" ")
    if search:
        request.getfixturevalue("_searched")
        monkeypatch.setattr(scope, "GRAPH_COST", 0 if search == "graph" else 1000)
    return locations(store)


@settings(max_examples=25, suppress_health_check=[HealthCheck.function_scoped_fixture])
@given(WHERES, st.lists(st.integers(0, 116), min_size=1, max_size=3), st.sampled_from([0, 200]))
def test_a_turn_sees_only_what_is_permitted(location, marked, encoder, where, quoted, least):
    permitted = [
        passage
        for passage in marked
        if all(set(listed(passage.metadata.get(k, []))) & set(listed(v)) for k, v in where.items())
    ]
    corpus, history = store_at(location).open(encoder), [marked[n].text for n in quoted]
    corpus.match(history)  # what was cached without the filter must not be used with it
    if not permitted:
        with pytest.raises(NoPassagesError):
            corpus.match(history, least, filter_of(where))
        return
    index, _ = corpus.match(history, least, filter_of(where))
    assert set(index.passages) == set(permitted) if least else set(index.passages) <= set(permitted)
    for n in {*quoted, *range(0, 117, 9)}:
        is_known = not index.tables.terms.find(ENGLISH.terms(f"mark{n}x")).unseen_share
        assert is_known == (marked[n] in index.passages)
    assert (marked[quoted[-1]] in index.passages) == (marked[quoted[-1]] in permitted)


def test_a_narrow_filter_finds_its_best_however_many_others_are_better(location, marked):
    bot, where = Assistant.open(location, model="fast"), {"own": ["1", "20", "44", "116"]}
    found = bot.select(asking("Can I park at Larch House?"), k=9, where=where)
    assert [source.id for source in found[:1]] == ["Alder/1"]
    assert len(found) == 4


def test_a_turn_can_narrow_the_assistant_s_filter_but_not_widen_it(location):
    bot = Assistant.open(location, model="fast", where={"audience": "staff"})
    found = bot.select(asking("Parking?"), k=200, where={"audience": ["public", "board"]})
    assert {tuple(source.metadata["audience"]) for source in found} == {("board", "staff")}
    assert bot.select(asking("Parking?"), where={"audience": "public"}) == []
    assert bot.reply(asking("Parking?"), where={"audience": "public"}).action == "abstain"


def test_no_reply_shows_a_hidden_passage_whatever_its_history(location, marked):
    bot = Assistant.open(location, model="fast", min_confidence=0)
    hidden = [n for n, p in enumerate(marked) if p.metadata.get("audience") != "public"]
    for n in hidden[:3]:
        history = [*asking(marked[n].title), {"role": "assistant", "content": marked[n].text}]
        for text in ("Tell me more.", f"What is code mark{n}y?", "And at Birch House?"):
            shown = repr(bot.reply(history + asking(text), where={"audience": "public"}))
            assert not [other for other in hidden if f"mark{other}x" in shown]


def test_a_sample_is_spread_over_what_is_permitted(location, marked, encoder):
    corpus, public = store_at(location).open(encoder), filter_of({"audience": "public"})
    permitted = [p for p in marked if p.metadata.get("audience") == "public"]
    assert corpus.sample(200) == marked
    assert corpus.sample(200, public) == permitted
    few = corpus.sample(12, public)
    assert few == [passage for passage in permitted if passage in few]
    assert len(few) == 12
    assert len({passage.topic for passage in few}) > 5
    assert corpus.sample(12, filter_of({"audience": "nobody"})) == []


@pytest.mark.parametrize("store", ["sqlite", "postgresql"])
def test_a_file_is_read_around_a_permitted_passage(store, tmp_path, request, write, marked):
    rows = [
        replace(p, id=f'é"#{n}', text=f"{p.text}\0", file="é") for n, p in enumerate(marked[:12])
    ]
    location = tmp_path / "kb.segue" if store == "sqlite" else request.getfixturevalue("url")
    write(store_at(location), [*rows, replace(marked[13], file="other")])
    bot, public = Assistant.open(location, model="fast"), {"audience": "public"}
    assert bot.read("é") == rows
    assert bot.read("é", rows[1].id, 2) == rows[:4]
    assert bot.read("é", rows[11].id, 0) == [rows[11]]
    assert bot.read("é", rows[6].id, 1, where=public) == [rows[3], rows[6], rows[8]]
    assert bot.read("é", reach=1, where=public) == [rows[1], rows[3]]
    assert bot.read("é", rows[0].id, where=public) == bot.read("missing") == []


def arrays_of(value):
    if is_dataclass(value):
        return [array for field in fields(value) for array in arrays_of(getattr(value, field.name))]
    return [value]


@settings(max_examples=25)
@given(st.sets(st.integers(0, 116), min_size=1) | st.sets(st.integers(9, 17), min_size=1))
def test_a_subset_is_the_index_of_its_passages(hotel_index, encoder, positions):
    subset = subset_of(hotel_index, np.array(sorted(positions)))
    fresh = Index.of(subset.passages, CachedEncoder(encoder).embed)
    passages, nodes = np.arange(len(fresh)), np.arange(len(fresh.outline.sizes))
    np.testing.assert_allclose(subset.vectors, fresh.vectors, atol=1e-5)
    for name, places in (("titles", passages), ("names", nodes)):
        ours, theirs = (getattr(index, name).vectors(places) for index in (subset, fresh))
        np.testing.assert_allclose(ours, theirs, atol=1e-5)
    for name in ("outline", "terms", "phrases", "title_terms", "name_terms", "name_letters"):
        both = (arrays_of(getattr(index.tables, name)) for index in (subset, fresh))
        for ours, theirs in zip(*both, strict=True):
            if name.startswith("name"):  # the postings of a term may be in another order
                ours, theirs = np.sort(ours), np.sort(theirs)
            np.testing.assert_allclose(ours, theirs, rtol=1e-5)


@pytest.mark.parametrize("where", ["staff", {"version": 2}, {"a": list(map(str, range(10_001)))}])
def test_a_malformed_filter_is_refused(bot, where):
    with pytest.raises(SegueError, match="`where`"):
        bot.reply(asking("Why?"), where=where)
