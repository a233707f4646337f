import os
import shutil
import socket
import subprocess
import tempfile
import time
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

from segue import Passage
from segue.documents import Collection
from segue.index.postgresql import corpus, gathering, queries
from segue.index.postgresql.setup import OLDEST_PGVECTOR

HOW_TO_RUN = (
    "Run `micromamba create --prefix /tmp/postgresql --channel conda-forge postgresql pgvector`, "
    "and set SEGUE_POSTGRESQL=/tmp/postgresql/bin."
)


class Cluster:
    """A PostgreSQL server of the tests' own, from $SEGUE_POSTGRESQL or the PATH."""

    password = "open-sesame"

    def __init__(self, programs, folder):
        self._programs, self.folder = programs, folder
        self.user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to be root
        (folder / "password").write_text(self.password)
        if self.user:
            shutil.chown(folder, self.user)
        self.port = free_port()
        self.url = f"postgresql://segue:{self.password}@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "-U", "segue", "--pwfile=password", "--auth=scram-sha-256", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off -c wal_level=logical"
        self._run("pg_ctl", "start", "--log=log", "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    def pgvector_version(self):
        query = "SELECT default_version FROM pg_available_extensions WHERE name = 'vector'"
        with psycopg.connect(self.url) as db:
            (version,) = db.execute(query).fetchone() or ("0",)
        return tuple(map(int, version.split(".")))

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self.user, check=True)


def give_up(reason):
    (pytest.fail if os.environ.get("CI") else pytest.skip)(reason)


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as free:
        return free.getsockname()[1]


@pytest.fixture(scope="session")
def cluster():
    if not (initdb := shutil.which("initdb", path=os.environ.get("SEGUE_POSTGRESQL"))):
        give_up(f"PostgreSQL was not found. {HOW_TO_RUN}")
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        try:
            cluster = Cluster(Path(initdb).resolve().parent, Path(folder))
            cluster.start()
        except (OSError, subprocess.CalledProcessError):
            give_up(f"The PostgreSQL of {initdb} does not start. {HOW_TO_RUN}")
        try:
            if cluster.pgvector_version() < OLDEST_PGVECTOR:
                give_up(f"The PostgreSQL of {initdb} lacks pgvector 0.8 or later. {HOW_TO_RUN}")
            yield cluster
        finally:
            cluster.stop()


@pytest.fixture(scope="session")
def pooler(cluster):
    """The URL of a PgBouncer that hands out a connection for one transaction at a time."""
    if not (program := shutil.which("pgbouncer", path=f"{os.environ['PATH']}:/usr/sbin")):
        give_up("PgBouncer was not found: install it, as with `apt-get install pgbouncer`.")
    port = free_port()
    (cluster.folder / "users").write_text(f'"segue" "{cluster.password}"')
    (cluster.folder / "pgbouncer.ini").write_text(
        f"[databases]\n* = host=127.0.0.1 port={cluster.port}\n"
        f"[pgbouncer]\nlisten_addr = 127.0.0.1\nlisten_port = {port}\nunix_socket_dir =\n"
        f"auth_type = scram-sha-256\nauth_file = users\npool_mode = transaction\n"
        f"default_pool_size = 2\nignore_startup_parameters = options\n"
    )
    command = [program, "--quiet", "pgbouncer.ini"]
    with subprocess.Popen(command, cwd=cluster.folder, user=cluster.user) as process:
        while process.poll() is None:
            with socket.socket() as probe:
                if not probe.connect_ex(("127.0.0.1", port)):
                    break
            time.sleep(0.02)
        yield cluster.url.replace(f":{cluster.port}/", f":{port}/")
        process.kill()


@pytest.fixture(scope="session")
def sql():
    def sql(url, statement):
        with psycopg.connect(url, autocommit=True) as db:
            cursor = db.execute(statement)
            return cursor.fetchall() if cursor.description else None

    return sql


@pytest.fixture(scope="session")
def new_url(cluster, sql):
    """That of an empty schema."""

    def new_url():
        schema = f"kb_{uuid4().hex}"
        sql(cluster.url, f"CREATE SCHEMA {schema}")
        return f"{cluster.url}?options=-csearch_path%3D{schema}"

    return new_url


@pytest.fixture
def url(new_url):
    return new_url()


@pytest.fixture(scope="session")
def passages():
    return [
        Passage(
            "a",
            "Dogs stay free.",
            "Are pets allowed?",
            ("hotel", "Alder House"),
            file="a.csv",
            row=2,
        ),
        Passage("b", "The café opens at seven.", file="b.pdf", page=3),
    ]


@pytest.fixture(scope="session")
def write(encoder):
    """Makes these passages a store's only ones, and counts the texts that it embedded."""

    def write(store, passages):
        return store.update(lambda _: Collection.of(passages), lambda *_: encoder)[1]

    return write


@pytest.fixture(params=["sqlite", "postgresql"])
def location(request, tmp_path):
    return tmp_path / "kb.segue" if request.param == "sqlite" else request.getfixturevalue("url")


@pytest.fixture
def released_docs(tmp_path, monkeypatch):
    """The folder of which segue 302edb7 wrote format-2.sqlite and postgresql-format-1.sql."""
    monkeypatch.chdir(tmp_path)
    (docs := Path("docs")).mkdir()
    (docs / "kettle.md").write_text(
        "# Kettle\n\n## Weight\n\nIt weighs 1.3 kg.\n\n"
        "## Warranty\n\nThe warranty lasts two years.\n"
    )
    (docs / "faq.csv").write_text(
        "question,answer\nIs there a café?,The café opens at seven.\n", "utf-8"
    )
    return docs


@pytest.fixture
def _searched(monkeypatch):
    """Limits so low that the hotels are to them what a large corpus is to the real ones."""
    monkeypatch.setattr(corpus, "WHOLE", 0)
    lower = {"DEPTH": 5, "KEPT": (5, 3, 3, 2), "BACKGROUND": 3, "KEPT_OF_A_TOPIC": 4}
    lower |= {"NAMED_TOPICS": 2, "MATCHED_TOPICS": 1, "LEADERS": 1, "REACH": 2}
    for name, value in lower.items():
        monkeypatch.setattr(gathering, name, value)
    for module in (gathering, queries):
        monkeypatch.setattr(module, "READ_ROWS", 20)
