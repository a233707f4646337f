"""Brings the tables from one set of documents to another, touching only the rows that differ."""

import logging
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import AbstractContextManager
from functools import lru_cache
from itertools import islice
from typing import Any, NamedTuple

from psycopg.errors import Diagnostic

from segue.documents.collection import Collection
from segue.index.encoder import Encoder
from segue.index.filters import pairs_of
from segue.index.postgresql import schema
from segue.index.postgresql.database import Connection
from segue.index.postgresql.schema import key_of, lineage_of, name_key, topic_key, topic_keys
from segue.index.search import TABLES_VERSION, indexed_text
from segue.index.stored import document_json, notes_json
from segue.index.vectors import BATCHES_IN_A_COMMIT
from segue.language.analysis import Analyzer
from segue.progress import progress
from segue.types import Passage

Row = tuple[Any, ...]
Transaction = Callable[[], AbstractContextManager[Connection]]

CACHED_KEYS = 2**16

log = logging.getLogger(__name__)


class Contents(NamedTuple):
    """For each table, what decides each of its rows, by the row's key."""

    files: dict[int, tuple[int, str]]
    passages: dict[int, tuple[int, int, Passage]]
    topics: dict[int, str]
    vectors: dict[int, str]
    labels: dict[int, str]
    notes: str


def contents_of(collection: Collection) -> Contents:
    files, placed, passages = {}, {}, collection.passages
    for position, (name, document) in enumerate(collection.documents.items()):
        file = key_of(ascii(name))
        files[file] = position, document_json(name, document)
        for place, passage in enumerate(document.passages):
            placed[key_of(f"{file} {place}")] = file, place, passage
    topics = {above for topic in {p.topic for p in passages} for above in lineage_of(topic)}
    labels = {p.title for p in passages if p.title} | {topic[-1] for topic in topics}
    return Contents(
        files,
        placed,
        topics={topic_key(topic): topic[-1] for topic in sorted(topics)},
        vectors={key_of(text): text for text in map(indexed_text, passages)},
        labels={key_of(label): label for label in sorted(labels)},
        notes=notes_json(collection),
    )


def draft_vectors(transaction: Transaction, new: Contents, encoder: Encoder) -> int:
    """Embeds the texts that have no vector yet, and returns their number.

    It commits as it goes, where no search looks, so that a run which is killed loses little.
    """
    with transaction() as db:
        known = _keys(db, "segue_drafts") | _keys(db, "segue_vectors") | _keys(db, "segue_labels")
    texts = new.vectors | new.labels
    keys = [key for key in texts if key not in known]
    batches = encoder.embed_in_batches([texts[key] for key in keys])
    while some := list(islice(batches, BATCHES_IN_A_COMMIT)):
        rows = (
            (keys[place], schema.packed(vector))
            for places, vectors in some
            for place, vector in zip(places, vectors, strict=True)
        )
        with transaction() as db:
            _copy(db, "segue_drafts", "int8 bytea", rows)
    return len(keys)


def write_changes(
    db: Connection, old: Contents | None, new: Contents, analyzer: Analyzer, is_first: bool
) -> None:
    """Without `old`, all is written anew but for the vectors."""
    db.add_notice_handler(_warn_of_slow_build)
    if old is None:
        for table in ("segue_files", "segue_passages", "segue_topics", "segue_terms"):
            db.execute(f"DELETE FROM {table}")
        old = contents_of(Collection())
    _write_vectors(db, new)
    _delete(db, "segue_files", _differing(old.files, new.files))
    files = ((key, *new.files[key]) for key in _differing(new.files, old.files))
    _copy(db, "segue_files", "int8 int4 text", files)
    _write_searched(db, old, new, analyzer)
    if is_first:
        db.execute(schema.INDEXES)
    db.execute(
        """UPDATE segue_index
        SET version = gen_random_uuid(), passages = %s, stemmer = %s, language = %s, notes = %s""",
        [len(new.passages), TABLES_VERSION, str(analyzer), new.notes],
    )
    db.execute("TRUNCATE segue_drafts")
    db.execute("ANALYZE segue_passages, segue_topics, segue_terms, segue_vectors, segue_labels")


def _write_vectors(db: Connection, new: Contents) -> None:
    vectors, labels = _keys(db, "segue_vectors"), _keys(db, "segue_labels")
    # A title may become a passage's whole text, or the reverse, so nothing goes until all is in.
    for table, other, keys in (
        ("segue_vectors", "segue_labels", new.vectors.keys() - vectors),
        ("segue_labels", "segue_vectors", new.labels.keys() - labels),
    ):
        for source in ("segue_drafts", other):
            db.execute(
                f"INSERT INTO {table} SELECT * FROM {source} "
                f"WHERE key IN (SELECT unnest(%b::int8[])) ON CONFLICT DO NOTHING",
                [list(keys)],
            )
    _delete(db, "segue_vectors", vectors - new.vectors.keys())
    _delete(db, "segue_labels", labels - new.labels.keys())


def _write_searched(db: Connection, old: Contents, new: Contents, analyzer: Analyzer) -> None:
    """Passages and topics, and how many of them hold each term."""
    holders: Counter[int] = Counter()
    term_key: Callable[[str], int] = lru_cache(CACHED_KEYS)(key_of)
    for table, gone in (
        ("segue_passages", _differing(old.passages, new.passages)),
        ("segue_topics", _differing(old.topics, new.topics)),
    ):
        query = f"SELECT term, count(*) FROM {table}, unnest(terms) term WHERE {_AMONG} GROUP BY 1"
        holders.subtract(dict(db.execute(query, [gone]).fetchall()))
        _delete(db, table, gone)

    def passages() -> Iterator[Row]:
        keys = _differing(new.passages, old.passages)
        with progress("Indexing", len(keys), "passages") as bar:
            for key in keys:
                file, place, passage = new.passages[key]
                text, topic = indexed_text(passage), topic_key(passage.topic)
                terms = list(map(term_key, dict.fromkeys(analyzer.terms(text))))
                terms += topic_keys(passage.topic)
                terms += (schema.metadata_key(*pair) for pair in pairs_of(passage.metadata))
                holders.update(terms)
                yield key, file, place, topic, key_of(text), terms, schema.sealed(passage)
                bar.update()

    def topics() -> Iterator[Row]:
        for key in _differing(new.topics, old.topics):
            terms = list(map(name_key, dict.fromkeys(analyzer.terms(new.topics[key]))))
            holders.update(terms)
            yield key, key_of(new.topics[key]), terms

    _copy(db, "segue_passages", "int8 int8 int4 int8 int8 int8[] text", passages())
    _copy(db, "segue_topics", "int8 int8 int8[]", topics())
    changes = {key: change for key, change in holders.items() if change}
    db.execute(
        """INSERT INTO segue_terms SELECT * FROM unnest(%b::int8[], %b::int8[])
        ON CONFLICT (key) DO UPDATE SET holders = segue_terms.holders + excluded.holders""",
        [list(changes), list(changes.values())],
    )
    fewer = [key for key, change in changes.items() if change < 0]
    db.execute(f"DELETE FROM segue_terms WHERE {_AMONG} AND holders = 0", [fewer])


_AMONG = "key = ANY(%b::int8[])"


def _differing(these: Mapping[int, object], those: Mapping[int, object]) -> list[int]:
    return [key for key, value in these.items() if those.get(key) != value]


def _keys(db: Connection, table: str) -> set[int]:
    return {key for (key,) in db.execute(f"SELECT key FROM {table}").fetchall()}


def _delete(db: Connection, table: str, keys: Iterable[int]) -> None:
    db.execute(f"DELETE FROM {table} WHERE {_AMONG}", [list(keys)])


def _copy(db: Connection, table: str, types: str, rows: Iterable[Row]) -> None:
    with db.cursor().copy(f"COPY {table} FROM STDIN (FORMAT binary)") as copy:
        copy.set_types(types.split())
        for row in rows:
            copy.write_row(row)


def _warn_of_slow_build(notice: Diagnostic) -> None:
    if "maintenance_work_mem" in (notice.message_primary or ""):
        log.warning("This will be slow: raise maintenance_work_mem to 1.5 kB for each passage.")
