"""Makes a schema ready to be written to: pgvector, the tables, and their migrations."""

import logging

from psycopg import errors

from segue.errors import SegueError
from segue.index.encoder import Encoder
from segue.index.postgresql import schema
from segue.index.postgresql.address import Address
from segue.index.postgresql.database import Connection
from segue.index.stored import is_probe_of, probe_of

OLDEST_PGVECTOR = (0, 8)  # the first whose scans go on past rows that an update deleted

# From each format to the next. They lock out every turn, so they touch only the one-row table.
MIGRATIONS = {
    1: """
    ALTER TABLE segue_index
        ADD PRIMARY KEY (version), ALTER passages DROP NOT NULL,
        ADD encoder text NOT NULL DEFAULT 'all-MiniLM-L6-v2',
        ADD language text NOT NULL DEFAULT 'en', ADD notes text;
    ALTER TABLE segue_index ALTER encoder DROP DEFAULT, ALTER language DROP DEFAULT;
    UPDATE segue_index SET passages = nullif(passages, 0);
    """,
}

log = logging.getLogger(__name__)


def require_pgvector(db: Connection, address: Address) -> None:
    query = """
        SELECT installed_version IS NOT NULL, coalesce(installed_version, default_version)
        FROM pg_available_extensions WHERE name = 'vector'"""
    is_enabled, version = db.execute(query).fetchone() or (False, "0.0")
    if tuple(map(int, version.split(".")[:2])) < OLDEST_PGVECTOR:
        oldest = ".".join(map(str, OLDEST_PGVECTOR))
        raise SegueError(f"{address} needs pgvector {oldest} or later: install it on that server.")
    try:
        if not is_enabled:  # not in the index's schema, which may be dropped while others stay
            with db.transaction():
                db.execute("CREATE EXTENSION vector SCHEMA public")
    except errors.UniqueViolation:
        log.debug("The indexer of another schema has just enabled pgvector.")
    except errors.InsufficientPrivilege:
        raise SegueError(
            f"{address} needs pgvector: have its administrator run CREATE EXTENSION vector."
        ) from None


def prepare(db: Connection, address: Address, encoder: Encoder) -> None:
    """Creates the tables, or brings them to the newest format."""
    made_with = [probe_of(encoder), encoder.name]
    if not (header := schema.enter(db, address)):
        try:
            db.execute(schema.TABLES)
        except errors.DuplicateTable:
            raise schema.taken(address) from None
        query = "INSERT INTO segue_index VALUES (gen_random_uuid(), NULL, %s, '', %s, '')"
        db.execute(query, made_with)
        return
    for version in range(header.format, schema.FORMAT):
        db.execute(MIGRATIONS[version])
        db.execute(f"COMMENT ON TABLE segue_index IS '{schema.MARK}{version + 1}'")
    if not is_probe_of(header.probe, encoder):  # it had another, but holds no passages
        db.execute("TRUNCATE segue_drafts")
        db.execute("UPDATE segue_index SET probe = %s, encoder = %s", made_with)
