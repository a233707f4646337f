"""The tables of an index, and how values are kept in them."""

import json
import struct
import zlib
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from segue.errors import InputError
from segue.index.encoder import DIMENSIONS, MINILM, Floats
from segue.index.outline import DEPTH
from segue.index.postgresql.address import Address
from segue.index.postgresql.database import Connection
from segue.index.stored import check_format, passage_from, passage_json
from segue.index.vectors import digest
from segue.language.analysis import ENGLISH, Analyzer
from segue.types import Passage

FORMAT = 2
MARK = "A segue index, format "  # the comment on segue_index, which every format will keep

# Every `key` is a hash, so no text of a user's is ever part of a search. Passages and files are
# JSON, since a text column cannot hold NUL.
TABLES = f"""
CREATE TABLE segue_index (
    version uuid PRIMARY KEY, passages bigint, probe bytea NOT NULL, stemmer text NOT NULL,
    encoder text NOT NULL, language text NOT NULL, notes text
);
COMMENT ON TABLE segue_index IS '{MARK}{FORMAT}';
CREATE TABLE segue_files (key bigint PRIMARY KEY, position integer NOT NULL, file json NOT NULL);
CREATE TABLE segue_passages (
    key bigint PRIMARY KEY, file bigint NOT NULL, place integer NOT NULL, topic bigint NOT NULL,
    text bigint NOT NULL, terms bigint[] NOT NULL, passage json NOT NULL
);
CREATE TABLE segue_topics (key bigint PRIMARY KEY, name bigint NOT NULL, terms bigint[] NOT NULL);
CREATE TABLE segue_terms (key bigint PRIMARY KEY, holders bigint NOT NULL);
CREATE TABLE segue_vectors (key bigint PRIMARY KEY, vector vector({DIMENSIONS}) NOT NULL);
CREATE TABLE segue_labels (LIKE segue_vectors INCLUDING ALL);
CREATE UNLOGGED TABLE segue_drafts (LIKE segue_vectors INCLUDING ALL);
"""

# Built once the first passages are in, which is several times faster than filling them row by row.
INDEXES = f"""
CREATE INDEX ON segue_passages (text, key);
CREATE INDEX ON segue_passages (file, place);
CREATE INDEX ON segue_passages (topic, file, place);
CREATE INDEX ON segue_passages USING gin (terms) WITH (fastupdate = off);
CREATE INDEX ON segue_topics USING gin (terms) WITH (fastupdate = off);
CREATE INDEX ON segue_vectors USING hnsw ((vector::halfvec({DIMENSIONS})) halfvec_ip_ops);
"""

_SEAL = '{{"crc":"{:08x}",'
_SEAL_LENGTH = len(_SEAL.format(0))
_VECTOR_HEADER = struct.pack(">HH", DIMENSIONS, 0)


class Header(NamedTuple):
    format: int
    version: str  # new with every update
    passages: int | None  # None until the first update has finished
    probe: bytes
    stemmer: str  # what made the terms
    encoder: str
    analyzer: Analyzer


def enter(db: Connection, address: Address) -> Header | None:
    """The header of the index in the first schema of the search path, if one is there.

    The path becomes that schema and pgvector's, until the transaction ends.
    """
    query = """
        SELECT current_schema(), class.oid, obj_description(class.oid, 'pg_class'), home, is_usable,
            set_config('search_path', concat_ws(',', quote_ident(current_schema()), home), true)
        FROM to_regclass(quote_ident(current_schema()) || '.segue_index') class(oid) LEFT JOIN (
            SELECT text(extnamespace::regnamespace), has_schema_privilege(extnamespace, 'USAGE')
            FROM pg_extension WHERE extname = 'vector'
        ) pgvector(home, is_usable) ON true
    """
    [(schema, table, comment, home, is_usable, _)] = db.execute(query)
    if schema is None:
        raise InputError(
            f"The search path of {address} names no schema that exists and that its role may use: "
            f"create it, or grant USAGE on it."
        )
    if home and not is_usable:
        raise InputError(
            f"The role of {address} may not use pgvector: "
            f"have its administrator GRANT USAGE ON SCHEMA {home} to it."
        )
    if table is None:
        return None
    if not (comment or "").startswith(MARK):
        raise taken(address)
    check_format(format_ := int(comment.removeprefix(MARK)), FORMAT, str(address))
    passages = "nullif(passages, 0)" if format_ == 1 else "passages"
    made_with = f"'{MINILM.name}', '{ENGLISH}'" if format_ == 1 else "encoder, language"
    [(version, count, probe, stemmer, encoder, languages)] = db.execute(
        f"SELECT version::text, {passages}, probe, stemmer, {made_with} FROM segue_index"
    )
    return Header(format_, version, count, probe, stemmer, encoder, Analyzer.named(languages))


def enter_filled(db: Connection, address: Address) -> Header:
    if not (header := enter(db, address)) or header.passages is None:
        raise InputError(f"{address} holds no index yet: write one with `segue index`.")
    return header


def taken(address: Address) -> InputError:
    return InputError(
        f"{address} has tables that are named like segue's but are not an index, "
        f"and was left as it is."
    )


def key_of(text: str) -> int:
    return int.from_bytes(digest(text)[:8], signed=True)


def topic_key(topic: Sequence[str]) -> int:
    """A passage holds the keys of its topics among its terms, so one index finds both."""
    return key_of(json.dumps(topic))


def topic_keys(topic: tuple[str, ...]) -> list[int]:
    return list(map(topic_key, lineage_of(topic)))


def lineage_of(topic: tuple[str, ...]) -> list[tuple[str, ...]]:
    """The topic and those above it, as far up as the outline goes."""
    return [topic[:length] for length in range(len(topic), 0, -1)][:DEPTH]


def name_key(term: str) -> int:
    """A term in the name of a topic, which is counted apart from the same term in a passage."""
    return key_of(f"name {term}")


def metadata_key(key: str, value: str) -> int:
    """A passage holds the keys of its metadata among its terms too."""
    return key_of(f"where {json.dumps([key, value])}")


def sealed(passage: Passage) -> str:
    """Returns its JSON, in which the first field is a checksum of the rest."""
    rest = passage_json(passage).removeprefix("{")
    return _SEAL.format(zlib.crc32(rest.encode())) + rest


def unsealed(text: str) -> Passage | None:
    """Returns the passage, or None if it is not what was written."""
    seal, rest = text[:_SEAL_LENGTH], text[_SEAL_LENGTH:]
    if seal == _SEAL.format(zlib.crc32(rest.encode())):
        return passage_from(json.loads("{" + rest))
    return passage_from(json.loads(text)) if text.startswith('{"id": ') else None  # of format 1


def packed(vector: Floats) -> bytes:
    """In pgvector's binary form."""
    return _VECTOR_HEADER + vector.astype(">f4").tobytes()


def unpacked(vector: bytes) -> Floats:
    return np.frombuffer(vector, ">f4", offset=len(_VECTOR_HEADER)).astype(np.float32)
