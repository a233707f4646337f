"""What the PostgreSQL store must do beyond what every Store does."""

import json
import logging
import os
import signal
import socket
import time
import traceback
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import pytest

from segue import Assistant, Passage, SegueError
from segue.documents import Collection
from segue.errors import InputError, UnavailableError
from segue.index.postgresql import database, queries, schema, setup, writing
from segue.index.postgresql.address import split_options
from segue.index.store import store_at

QUESTIONS = [
    "Can I bring my dog to Larch House?",
    "Is there parking?",
    "And a pool?",
    "When is breakfast at Birch House?",
    "Do they have a gym?",
]
ANSWERS = ["Larch/0", "Larch/1", "Larch/8", "Birch/2", "Birch/4"]
TABLES = ["files", "passages", "topics", "terms", "vectors", "labels", "drafts"]


def asking(text):
    return [{"role": "user", "content": text}]


def opened(url):
    return Assistant.open(url, model="fast")


@pytest.fixture(scope="module")
def hotels_url(new_url, write, hotels):
    write(store_at(url := new_url()), hotels)
    return url


def test_a_small_corpus_replies_exactly_as_it_does_in_memory(hotels_url, hotels, converse):
    in_memory = Assistant.from_passages(hotels, model="fast")
    assert converse(opened(hotels_url), *QUESTIONS) == converse(in_memory, *QUESTIONS)


@pytest.mark.usefixtures("_searched")
class TestALargeCorpus:
    def test_a_conversation_is_followed_on_a_part_of_it(self, hotels_url, converse, encoder):
        replies = converse(opened(hotels_url), *QUESTIONS)
        assert [reply.sources[0].id for reply in replies] == ANSWERS
        index, _ = store_at(hotels_url).open(encoder).match(QUESTIONS)
        assert len(index) < 60

    def test_two_replicas_reply_as_one_does(self, hotels_url, converse):
        replicas, messages = [opened(hotels_url), opened(hotels_url)], []
        for turn, alone in enumerate(converse(opened(hotels_url), *QUESTIONS)):
            messages += asking(QUESTIONS[turn])
            assert replicas[turn % 2].reply(messages) == alone
            messages.append({"role": "assistant", "content": alone.text})

    def test_more_threads_than_connections_reply_as_one_does(self, hotels_url):
        bot, turns = opened(hotels_url), list(map(asking, QUESTIONS))
        with ThreadPoolExecutor(15) as pool:
            assert list(pool.map(bot.select, turns * 3)) == list(map(bot.select, turns)) * 3

    @pytest.mark.parametrize(("k", "found"), [(70, 70), (10**20, 117)])
    def test_k_may_pass_the_working_set(self, hotels_url, k, found):
        assert len({s.id for s in opened(hotels_url).select(asking("Parking?"), k)}) == found

    def test_a_rare_term_is_found_though_its_vector_is_far(self, url, write, hotels, encoder):
        odd = Passage("odd", "Volcanic basalt cools into hexagonal columns, sample zq77.")
        write(store_at(url), [*hotels[:27], odd])
        index, _ = store_at(url).open(encoder).match(["The hotel Alder House or Birch House, zq77"])
        assert odd in index.passages
        assert len(index) < 28

    def test_text_stays_text(self, url, write, hotels):
        text = "O'Brien \0 \\u0000 %s %(x)s '); SELECT 1; -- a:* & !(b | {c}) \ud83d " + "z" * 9000
        write(store_at(url), [*hotels[:3], odd := Passage(text, text, text, (text,), file=text)])
        assert store_at(url).collection().passages[-1] == odd
        assert opened(url).select(asking(text))[0].id == text
        assert opened(url).select(asking("?"))

    def test_a_turn_reads_one_snapshot(self, url, write, hotels, monkeypatch):
        write(store_at(url), hotels[:9])
        bot, fetch = opened(url), queries.Queries.fetch
        before = bot.select(asking("Can my dog stay?"))

        def fetch_after_an_update(self, keys):
            write(store_at(url), [replace(hotels[0], text="No dogs."), hotels[1]])
            return fetch(self, keys)

        monkeypatch.setattr(queries.Queries, "fetch", fetch_after_an_update)
        assert bot.select(asking("Can my dog stay?")) == before
        assert bot.select(asking("Can my dog stay?"))[0].passage == "No dogs."


def test_an_update_leaves_what_a_first_run_would(new_url, write, hotels, sql):
    title = Passage("title", "Are pets allowed?")  # its text has a vector already, as a label
    edited = [replace(hotels[9], topic=("inn", "Quince")), *hotels[1:5], title]
    updated, fresh = new_url(), new_url()
    write(store_at(updated), hotels[:12])
    rows = "SELECT ctid::text FROM segue_passages WHERE place BETWEEN 1 AND 4 ORDER BY place"
    untouched = sql(updated, rows)
    assert write(store_at(updated), edited) == 3  # one passage, and the two names of its topic
    assert sql(updated, rows) == untouched
    write(store_at(fresh), edited)
    for table in TABLES:
        query = f"SELECT t::text FROM segue_{table} t ORDER BY key"
        assert sql(updated, query) == sql(fresh, query)


def test_another_stemmer_s_terms_are_replaced(url, write, passages, sql):
    write(store_at(url), passages)
    terms = sql(url, "SELECT * FROM segue_terms ORDER BY key")
    sql(url, "UPDATE segue_index SET stemmer = 'older'; UPDATE segue_terms SET key = -key")
    assert write(store_at(url), passages) == 0
    assert sql(url, "SELECT * FROM segue_terms ORDER BY key") == terms


def test_a_stopped_run_keeps_its_vectors_and_shows_nothing(url, write, passages, monkeypatch):
    def stop(*_):
        raise KeyboardInterrupt

    with monkeypatch.context() as patch:
        patch.setattr(writing, "_write_searched", stop)
        with pytest.raises(KeyboardInterrupt):
            write(store_at(url), passages)
    with pytest.raises(InputError, match="holds no index yet"):
        opened(url)
    assert write(store_at(url), passages) == 0
    assert store_at(url).collection().passages == passages


def test_service_returns_with_the_database(cluster, hotels_url, caplog):
    caplog.set_level(logging.DEBUG)
    bot, idle = opened(hotels_url), opened(hotels_url)
    reply = bot.reply(asking(QUESTIONS[0]))
    cluster.stop()
    try:
        with pytest.raises(UnavailableError, match="is unavailable") as caught:
            bot.reply(asking(QUESTIONS[0]))
    finally:
        cluster.start()
    assert bot.reply(asking(QUESTIONS[0])) == reply
    assert idle.reply(asking(QUESTIONS[0])) == reply  # though its connection died unnoticed
    assert cluster.password not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_a_database_that_hangs_is_given_up_on(hotels_url, sql, monkeypatch):
    bot = opened(f"{hotels_url}&application_name=frozen")
    [(pid,)] = sql(hotels_url, "SELECT pid FROM pg_stat_activity WHERE application_name = 'frozen'")
    os.kill(pid, signal.SIGSTOP)
    try:
        with monkeypatch.context() as patch:
            patch.setattr(database, "PATIENCE", 0.2)
            with pytest.raises(UnavailableError, match="did not answer"):
                bot.select(asking("Parking?"))
    finally:
        os.kill(pid, signal.SIGCONT)
    assert bot.select(asking("Parking?"))


def test_a_host_that_never_greets_is_given_up_on(monkeypatch):
    monkeypatch.setattr(database, "PATIENCE", 2)  # the least that libpq allows
    with socket.create_server(("127.0.0.1", 0)) as mute, pytest.raises(UnavailableError):
        opened(f"postgresql://127.0.0.1:{mute.getsockname()[1]}/kb")


@pytest.mark.parametrize(
    ("form", "complaint"),
    [
        ("postgresql://segue:hunter2@{}/postgres", "password authentication failed"),
        ("postgres://{}/postgres?user=segue&pass%77ord=hunter2", "password authentication failed"),
        ("postgresql://segue:hunter2%zz@{}/postgres", "must look like"),
        ("postgresql://segue:a@hunter2@{}/postgres", "must look like"),
        ("postgresql://segue:1/hunter2@{}/postgres", "must look like"),
        ("postgresql://{}?password=hunter2@hunter2", "must look like"),
        ("postgresql://{}/postgres?password=a&hunter2", "must look like"),
        ("postgresql+psycopg://segue:hunter2@{}/postgres", "or at a postgresql:// URL"),
    ],
)
def test_no_password_is_shown(cluster, caplog, form, complaint):
    caplog.set_level(logging.DEBUG)
    url = form.format(f"127.0.0.1:{cluster.port}")
    with pytest.raises(InputError, match=complaint) as caught:
        opened(url)
    assert "hunter2" not in "".join(traceback.format_exception(caught.value)) + caplog.text


def test_the_command_writes_an_index_and_shows_no_password(segue, cluster, url, tmp_path):
    (tmp_path / "hours.md").write_text("# Hours\n\nThe café opens at seven.")
    done = segue("index", tmp_path, "--out", url, "--json")
    assert json.loads(done.stdout)["index"] == url.replace(f":{cluster.password}", "")
    assert "seven" in opened(url).reply(asking("When does the café open?")).text
    swapped = segue("index", url, "--out", tmp_path / "kb.segue")
    assert "belongs after --out" in swapped.stderr
    assert cluster.password not in done.stderr + swapped.stderr


def test_a_newer_format_is_refused(url, write, passages, sql):
    write(store_at(url), passages)
    bot = opened(url)
    sql(url, f"COMMENT ON TABLE segue_index IS '{schema.MARK}{schema.FORMAT + 1}'")
    for attempt in (lambda: opened(url), lambda: write(store_at(url), passages[:1])):
        with pytest.raises(InputError, match="upgrade segue"):
            attempt()
    with pytest.raises(UnavailableError, match="upgrade segue"):
        bot.select(asking("Parking?"))


@pytest.mark.parametrize("table", ["segue_index", "segue_terms"])
def test_a_stranger_s_table_with_one_of_our_names_is_refused(url, write, passages, sql, table):
    sql(url, f"CREATE TABLE {table} AS SELECT 'mine'")
    with pytest.raises(InputError, match="left as it is"):
        write(store_at(url), passages)
    assert sql(url, f"TABLE {table}") == [("mine",)]
    assert sql(url, "SELECT to_regclass('segue_files')") == [(None,)]


def test_other_tables_and_indexes_are_left_alone(url, hotels_url, write, passages, hotels, sql):
    sql(url, "CREATE TABLE passages AS SELECT 'mine'")
    write(store_at(f"{url},{hotels_url.rpartition('%3D')[2]}"), passages)  # both are on its path
    assert sql(url, "TABLE passages") == [("mine",)]
    assert store_at(url).collection().passages == passages
    assert store_at(hotels_url).collection().passages == hotels


def test_what_is_missing_is_named(cluster, url, write, passages, sql, monkeypatch):
    for location, complaint in [
        (url, "holds no index yet"),
        (f"{url}x", "names no schema that exists"),
        (f"{cluster.url}x", 'database "postgresx" does not exist'),
    ]:
        with pytest.raises(InputError, match=complaint):
            opened(location)
    sql(url, "CREATE ROLE writer LOGIN PASSWORD 'w'")
    sql(url, "CREATE DATABASE plain OWNER writer")
    plain = store_at(f"postgresql://writer:w@127.0.0.1:{cluster.port}/plain")
    with pytest.raises(SegueError, match="run CREATE EXTENSION vector"):
        write(plain, passages)
    monkeypatch.setattr(setup, "OLDEST_PGVECTOR", (99, 0))
    with pytest.raises(SegueError, match=r"needs pgvector 99\.0 or later"):
        write(plain, passages)


@pytest.mark.usefixtures("_searched")
def test_a_working_set_weighs_as_the_corpus_does(hotels_url, hotel_index, encoder):
    part, [match] = store_at(hotels_url).open(encoder).match(["Is there parking?"])
    rows = [hotel_index.passages.index(passage) for passage in part.passages]
    ours, theirs = part.outline, hotel_index.outline
    assert len(part) < len(hotel_index)
    assert ours.specificity[ours.lineage] == pytest.approx(theirs.specificity[theirs.lineage[rows]])
    assert part.tables.terms.find(match.terms).query_idf == pytest.approx(
        hotel_index.tables.terms.find(match.terms).query_idf
    )


@pytest.mark.usefixtures("_searched")
def test_a_working_set_holds_every_word_of_the_message_that_the_corpus_does(hotels_url, encoder):
    text = "Ginkgo Damson Juniper Hazel Maple laundry gym smoking lift wireless zebra"
    part, [match] = store_at(hotels_url).open(encoder).match([text])
    assert [term for term in match.terms if part.tables.terms.find([term]).unseen_share] == [
        "zebra"
    ]


def test_a_changed_or_lost_row_is_noticed_and_rebuilt(url, released_docs, sql):
    Assistant.index(released_docs, url)
    sql(url, "UPDATE segue_passages SET passage = replace(passage::text, '1.3', '9.3')::json")
    with pytest.raises(SegueError, match="is damaged"):
        opened(url).reply(asking("How heavy is it?"))
    Assistant.index(released_docs, url)
    assert "1.3 kg" in opened(url).select(asking("How heavy is it?"))[0].passage

    sql(url, "DELETE FROM segue_passages WHERE place = 1")
    with pytest.raises(SegueError, match="is damaged"):
        store_at(url).collection()
    assert Assistant.index(released_docs, url).passages == len(store_at(url).collection().passages)


def test_indexing_works_under_a_publication_and_the_server_s_time_limits(
    cluster, sql, write, passages, encoder
):
    sql(cluster.url, "CREATE DATABASE published")
    url = cluster.url.removesuffix("postgres") + "published"
    sql(url, "CREATE PUBLICATION everything FOR ALL TABLES")
    write(store_at(url), passages)
    query = "SELECT name FROM pg_settings WHERE name ~ '^(idle.*session|transaction)_timeout'"
    for (limit,) in sql(url, query):
        sql(cluster.url, f"ALTER DATABASE published SET {limit} = '700ms'")

    def slowly(_):
        time.sleep(1)
        assert sql(cluster.url, "SELECT count(*) FROM pg_locks WHERE locktype = 'advisory'") == [
            (1,)
        ]
        return Collection.of(passages[:1])

    store_at(url).update(slowly, lambda *_: encoder)
    assert store_at(url).collection().passages == passages[:1]


def test_a_missing_right_to_pgvector_s_schema_is_named(cluster, sql, write, passages):
    sql(cluster.url, "CREATE ROLE stranger LOGIN PASSWORD 's'")
    sql(cluster.url, "CREATE DATABASE walled OWNER stranger")
    walled = cluster.url.removesuffix("postgres") + "walled"
    sql(walled, "CREATE SCHEMA extensions; CREATE EXTENSION vector SCHEMA extensions")
    store = store_at(f"postgresql://stranger:s@127.0.0.1:{cluster.port}/walled")
    with pytest.raises(InputError, match="GRANT USAGE ON SCHEMA extensions"):
        write(store, passages)
    sql(walled, "GRANT USAGE ON SCHEMA extensions TO stranger")
    assert write(store, passages)


def test_behind_a_pooler_each_index_keeps_to_its_schema_and_no_lock_stays(
    pooler, cluster, new_url, write, passages, sql
):
    urls = [new_url(), new_url()]
    pooled = [url.replace(cluster.url, pooler) for url in urls]
    for url, passage in zip(pooled, passages, strict=True):
        write(store_at(url), [passage])
    assert [store_at(url).collection().passages for url in urls] == [[p] for p in passages]
    assert [opened(url).select(asking("Dogs?"))[0].id for url in pooled] == ["a", "b"]
    assert sql(pooler, "SELECT to_regclass('public.segue_index')") == [(None,)]
    assert sql(pooler, "SHOW search_path") == [('"$user", public',)]
    assert sql(pooler, "SELECT * FROM pg_locks WHERE locktype = 'advisory'") == []


def test_an_indexer_that_has_lost_its_lock_does_not_write_over_another(
    url, write, passages, sql, encoder
):
    def overtaken(_):
        sql(url, "SELECT pg_terminate_backend(pid, 5000) FROM pg_locks WHERE locktype = 'advisory'")
        write(store_at(url), passages[1:])
        return Collection.of(passages[:1])

    write(store_at(url), passages)
    with pytest.raises(SegueError, match="Another indexer"):
        store_at(url).update(overtaken, lambda *_: encoder)
    assert store_at(url).collection().passages == passages[1:]


@pytest.mark.parametrize(
    ("options", "settings", "rest"),
    [
        ("-csearch_path=faq", {"search_path": "faq"}, ""),
        ("endpoint=a -c search_path=my\\ faq,b", {"search_path": "my faq,b"}, "endpoint=a"),
        ("--maintenance-work-mem=2GB -cjit=off", {"maintenance_work_mem": "2GB"}, "-cjit=off"),
    ],
)
def test_the_schema_is_taken_from_options_as_the_server_would_read_them(options, settings, rest):
    assert split_options(options) == (settings, rest)
