"""Two `segue serve` processes on one database."""

import re
import subprocess
import sys
from contextlib import ExitStack
from pathlib import Path

import httpx
import pytest

from segue import Assistant
from segue.index.store import store_at

QUESTIONS = [
    "Can I bring my dog to Larch House?",
    "Is there parking?",
    "When is breakfast at Birch House?",
    "Do they have a gym?",
]


@pytest.fixture
def replicas(url, write, hotels):
    """Each process, with a client of it."""
    write(store_at(url), hotels)
    command = [Path(sys.executable).with_name("segue"), "serve", url, "--port=0", "--model=fast"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.STDOUT, "text": True}
    with ExitStack() as stack:

        def start():
            process = stack.enter_context(subprocess.Popen(command, **pipes))
            stack.callback(process.kill)
            base = re.search(r"http://127.0.0.1:\d+", process.stdout.readline())[0]
            client = httpx.Client(base_url=base, timeout=60, trust_env=False)
            return process, stack.enter_context(client)

        yield [start(), start()]


def test_replicas_share_a_conversation_and_outlast_an_outage(replicas, url, cluster, converse):
    clients, messages = [client for _, client in replicas], []

    def complete(client):
        return client.post("/v1/chat/completions", json={"messages": messages})

    for turn, alone in enumerate(converse(Assistant.open(url, model="fast"), *QUESTIONS)):
        messages.append({"role": "user", "content": QUESTIONS[turn]})
        completion = complete(clients[turn % 2]).json()
        assert completion["segue"]["text"] == alone.text
        sources = [(source["id"], source["score"]) for source in completion["segue"]["sources"]]
        assert sources == [(source.id, pytest.approx(source.score)) for source in alone.sources]
        messages.append(completion["choices"][0]["message"])

    messages.pop()
    cluster.stop()
    try:
        assert [complete(client).status_code for client in clients] == [503, 503]
        assert [clients[0].get(path).status_code for path in ("/health", "/ready")] == [200, 503]
    finally:
        cluster.start()
    assert [complete(client).json()["segue"] for client in clients] == [completion["segue"]] * 2

    for process, _ in replicas:
        process.terminate()
        log, _ = process.communicate(timeout=60)
        assert process.returncode == 0
        assert "is unavailable" in log
        assert cluster.password not in log
        assert "Larch" not in log
