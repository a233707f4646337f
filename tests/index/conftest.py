import os
import shutil
import socket
import subprocess
import tempfile
from pathlib import Path
from uuid import uuid4

import psycopg
import pytest

from segue import Passage
from segue.types import Document


class Cluster:
    """A PostgreSQL server of the tests' own, from $SEGUE_POSTGRESQL or the PATH."""

    password = "open-sesame"

    def __init__(self, programs, folder):
        self._programs, self.folder = programs, folder
        self._user = "nobody" if os.geteuid() == 0 else None  # PostgreSQL refuses to be root
        (folder / "password").write_text(self.password)
        if self._user:
            shutil.chown(folder, self._user)
        with socket.create_server(("127.0.0.1", 0)) as free:
            self.port = free.getsockname()[1]
        self.url = f"postgresql://segue:{self.password}@127.0.0.1:{self.port}/postgres"
        self._run("initdb", "-U", "segue", "--pwfile=password", "--auth=scram-sha-256", "--no-sync")

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k '' -c fsync=off"
        self._run("pg_ctl", "start", "--log=log", "--options", options)

    def stop(self):
        self._run("pg_ctl", "stop", "--mode=fast")

    def _run(self, program, *arguments):
        command = [self._programs / program, "--pgdata=data", *arguments]
        subprocess.run(command, cwd=self.folder, user=self._user, check=True)


@pytest.fixture(scope="session")
def cluster():
    if not (initdb := shutil.which("initdb", path=os.environ.get("SEGUE_POSTGRESQL"))):
        give_up = pytest.fail if os.environ.get("CI") else pytest.skip
        give_up("set SEGUE_POSTGRESQL to the bin folder of a PostgreSQL that has pgvector")
    with tempfile.TemporaryDirectory() as folder:  # pytest's own are closed to other users
        cluster = Cluster(Path(initdb).absolute().parent, Path(folder))
        cluster.start()
        yield cluster
        cluster.stop()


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
    """Those of the files format-*.sqlite."""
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
        documents = {}
        for passage in passages:
            documents.setdefault(passage.file or "", Document("", [], [])).passages.append(passage)
        return store.update(lambda _: documents, encoder)

    return write
