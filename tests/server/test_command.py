"""`segue serve`, as a process."""

import json
import os
import re
import signal
import socket
import subprocess
import sys
from pathlib import Path

import click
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


@pytest.fixture
def url(process):
    return httpx.URL(re.search(r"http://127.0.0.1:\d+", process.stdout.readline())[0])


def is_listening(url):
    with socket.socket() as probe:
        return probe.connect_ex((url.host, url.port)) == 0


def request_begun(url, length):
    """A connection on which the server is waiting for a body."""
    head = ["POST /v1/select HTTP/1.1", "Host: localhost", "Authorization: Bearer sesame"]
    head += ["Content-Type: application/json", f"Content-Length: {length}"]
    connection = socket.create_connection((url.host, url.port), 60)
    connection.sendall("\r\n".join([*head, "Expect: 100-continue", "", ""]).encode())
    assert b"100 Continue" in connection.recv(1024)
    return connection


def test_a_server_follows_its_files_and_finishes_its_requests(process, url, folder, until):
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

    with request_begun(url, len(json.dumps(body))) as connection:
        process.send_signal(signal.SIGTERM)
        until(lambda: not is_listening(url))
        connection.sendall(json.dumps(body).encode())
        assert b"The pool is heated." in connection.makefile("rb").read()

    _, log = process.communicate(timeout=60)
    assert process.returncode == 0
    assert "POST /v1/select 200" in log
    assert log.count("photo.xyz") == 1
    assert [word for word in ("parrot", "sesame", "Traceback") if word in log] == []


def test_a_request_that_a_shutdown_cuts_short_may_be_tried_again(process, url, until):
    with request_begun(url, 10) as connection:
        process.send_signal(signal.SIGINT)
        until(lambda: not is_listening(url))
        process.send_signal(signal.SIGINT)  # as the end of the grace period would, but sooner
        head, _, body = connection.makefile("rb").read().partition(b"\r\n\r\n")
    assert head.startswith(b"HTTP/1.1 503")
    assert json.loads(body)["error"]["code"] == "service_unavailable"
    _, log = process.communicate(timeout=60)
    assert process.returncode == 0
    assert "Traceback" not in log


@pytest.mark.parametrize(
    ("option", "given", "sent"),
    [
        ("origin", "HTTPS://Example.com:443/chat?a", "https://example.com"),
        ("origin", "http://[::1]:3000/", "http://[::1]:3000"),
        ("origin", "https://bücher.example", "https://xn--bcher-kva.example"),
        ("origin", "app://notes", "app://notes"),
        ("origin", "*", "*"),
        ("host", "bücher.example", "xn--bcher-kva.example"),
        ("host", "docs.example.com:8000", "docs.example.com:8000"),
    ],
)
def test_a_site_is_spelt_as_a_browser_sends_it(folder, option, given, sent):
    context = serve.make_context("serve", [str(folder), f"--allow-{option}", given])
    assert context.params[f"allow_{option}"] == (sent,)


@pytest.mark.parametrize(
    ("option", "given"),
    [
        ("origin", "example.com"),
        ("origin", "localhost:3000"),
        ("origin", "https://*.example.com"),
        ("origin", "https://example.com:port"),
        ("host", "https://example.com"),
        ("host", "*"),
        ("host", "a.example,b.example"),
    ],
)
def test_a_site_that_could_never_match_is_refused(folder, option, given):
    with pytest.raises(click.BadParameter, match="such as"):
        serve.make_context("serve", [str(folder), f"--allow-{option}", given])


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
