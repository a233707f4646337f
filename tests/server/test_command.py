"""`segue serve`, as a process."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import httpx
import pytest
from click.testing import CliRunner

from segue.cli.serving import serve
from segue.errors import InputError


@pytest.fixture
def folder(tmp_path):
    (folder := tmp_path / "docs").mkdir()
    (folder / "pets.md").write_text("# Pets\n\nDogs stay for $10 a night.")
    (folder / "gym.md").write_text("# Gym\n\nThe gym opens at six.")
    (folder / "photo.xyz").write_text("unreadable")
    return folder


@pytest.fixture
def process(folder):
    command = [Path(sys.executable).with_name("segue"), "serve", folder, "--port", "0"]
    with subprocess.Popen(
        [*command, "--model", "fast"],
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        text=True,
        env=os.environ | {"SEGUE_API_KEY": "sesame"},
    ) as process:
        yield process
        process.kill()


def test_a_server_follows_its_files_and_finishes_its_requests(process, folder, until):
    url = httpx.URL(re.search(r"http://127.0.0.1:\d+", process.stdout.readline())[0])
    body = {"messages": [{"role": "user", "content": "Can my parrot come?"}]}

    def passages():
        headers = {"authorization": "Bearer sesame"}
        response = httpx.post(url.join("/v1/select?parrot"), json=body, headers=headers)
        return {source["passage"] for source in response.json()["sources"]}

    assert httpx.get(url.join("/v1/models")).status_code == 401
    assert passages() == {"Dogs stay for $10 a night.", "The gym opens at six."}
    (folder / "pets.md").write_text("# Pets\n\nDogs stay for $20 a night.")
    (folder / "pool.md").write_text("# Pool\n\nThe pool is heated.")
    (folder / "gym.md").unlink()
    until(lambda: passages() == {"Dogs stay for $20 a night.", "The pool is heated."})

    def is_listening():
        with socket.socket() as probe:
            return probe.connect_ex((url.host, url.port)) == 0

    head = ["POST /v1/select HTTP/1.1", "Host: localhost", "Authorization: Bearer sesame"]
    head += ["Content-Type: application/json", f"Content-Length: {len(json.dumps(body))}"]
    with socket.create_connection((url.host, url.port), 60) as connection:
        connection.sendall("\r\n".join([*head, "Expect: 100-continue", "", ""]).encode())
        assert b"100 Continue" in connection.recv(1024)
        process.send_signal(signal.SIGTERM)
        until(lambda: not is_listening())
        connection.sendall(json.dumps(body).encode())
        assert b"The pool is heated." in connection.makefile("rb").read()

    _, log = process.communicate(timeout=60)
    assert process.returncode == 0
    assert "POST /v1/select 200" in log
    assert log.count("photo.xyz") == 1
    assert [word for word in ("parrot", "sesame", "Traceback") if word in log] == []


@pytest.fixture
def refusal(folder, monkeypatch):
    monkeypatch.delenv("SEGUE_API_KEY", raising=False)
    monkeypatch.setattr(signal, "signal", lambda *_: None)  # pytest keeps its own handlers

    def refusal(*arguments):
        error = CliRunner().invoke(serve, [str(folder), *map(str, arguments)]).exception
        assert isinstance(error, InputError)
        return str(error)

    return refusal


def test_other_machines_are_not_served_without_a_key(refusal):
    assert "set SEGUE_API_KEY" in refusal("--host", "0.0.0.0", "--port", 0)


def test_a_port_in_use_is_explained(refusal):
    with socket.create_server(("127.0.0.1", 0)) as other:
        assert "in use" in refusal("--port", other.getsockname()[1])
