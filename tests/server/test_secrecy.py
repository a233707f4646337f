"""Passages outside an audience's filter change nothing that it gets, whatever it sends.

Two servers get the same requests. One has marked passages planted among the public ones, in the
same files and sections, and the other has never seen them.
"""

import json
from contextlib import ExitStack
from dataclasses import replace
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from segue import Assistant
from segue.documents import read_paths
from segue.operating.settings import Settings
from segue.server.audiences import Audience

MARK = "Zarquon"
SECRET = f"The {MARK} edition costs $7, and weighs 9 g."
AUDIENCES = (Audience(where={"audience": "public"}), Audience("staff", "staff"))
SYNONYMS = f'synonyms = [["{MARK}", "special"]]\n'
CORRECTIONS = f"""
[[corrections]]
question = "Is there a discount?"
answer = "{SECRET}"
metadata = {{ audience = "staff" }}
[[corrections]]
question = "What is new?"
section = "kettle-mini.md#{MARK} Price"
"""
QUESTIONS = [
    *("How much is the Kettle Mini?", "How heavy is it?", "What is the warranty?", "Tell me more"),
    *(f"What does the {MARK} edition cost?", "How much is the Zarqoun?", "And the special one?"),
    *("What can I ask?", "Is there a discount?", "What is new?", "the second one"),
]
REPLIES = [SECRET, "It costs $29.", f"Which do you mean: \u201cPro\u201d or \u201c{MARK}\u201d?"]
WHERE = [None, {"audience": "staff"}, {"audience": ["public", "staff"]}, {"plan": "secret"}]


class Generator(BaseHTTPRequestHandler):
    """Keeps each prompt, and fails, so that the reply is a quote."""

    def do_POST(self):
        self.server.prompts.append(self.rfile.read(int(self.headers["Content-Length"])).decode())
        self.send_error(403)

    def log_message(self, *_):
        pass


@pytest.fixture(scope="module", params=["fast", "default"])
def model(request):
    return request.param


@pytest.fixture(scope="module")
def servers(model, serving, handbook, tmp_path_factory):
    """The client of each server, and the prompts that their generator gets."""
    public, mixed = [], []
    for number, read in enumerate(read_paths([handbook / "kettle-mini.md"]).passages):
        public.append(replace(read, metadata={"audience": "public"}))
        # Some go on with a public section, some are look-alikes, and some have no audience.
        twin = replace(read, id=f"{read.id}s", text=f"{SECRET} {read.text}")
        other = replace(twin, id=f"{read.id}t", topic=(MARK,), title=f"{MARK} {read.title}")
        metadata = {"audience": "staff", "plan": "secret"} if number % 2 else {}
        mixed += [public[-1], replace(twin, metadata=metadata), replace(other, metadata=metadata)]
    with ExitStack() as stack:
        endpoint = stack.enter_context(ThreadingHTTPServer(("127.0.0.1", 0), Generator))
        endpoint.prompts, clients = [], []
        Thread(target=endpoint.serve_forever, args=(0.01,), daemon=True).start()
        stack.callback(endpoint.shutdown)
        stack.enter_context(pytest.MonkeyPatch.context()).setenv("no_proxy", "127.0.0.1")
        for passages, written in ((mixed, SYNONYMS + CORRECTIONS), (public, SYNONYMS)):
            (file := tmp_path_factory.mktemp("site") / "corrections.toml").write_text(written)
            bot = Assistant.from_passages(
                passages,
                model=model,
                corrections=file,
                generator=f"http://127.0.0.1:{endpoint.server_port}/v1",
                generator_model="any",
            )
            chat = Settings(chat={"suggestions": QUESTIONS[:1] + QUESTIONS[-3:-1]})
            clients.append(stack.enter_context(serving(bot, audiences=AUDIENCES, settings=chat)))
        yield *clients, endpoint.prompts


def all_that_shows(http, prompts, history, question, where, headers=None):
    def fetched(path, body=None, **query):
        accepted = {"accept": "application/json, text/event-stream", **(headers or {})}
        method = "POST" if body else "GET"
        response = http.request(method, path, json=body, params=query, headers=accepted)
        assert response.status_code in (200, 404), response.text
        return response.json(parse_float=lambda number: round(float(number), 3))

    def tool(name, **arguments):
        params = {"name": name, "arguments": arguments}
        return fetched(
            "/mcp", {"jsonrpc": "2.0", "id": 1, "method": "tools/call", "params": params}
        )

    earlier = [
        {"role": role, "content": text}
        for exchange in history
        for role, text in zip(("user", "assistant"), exchange, strict=True)
    ]
    messages = [*earlier, {"role": "user", "content": question}]
    prompts.clear()
    return {
        "reply": fetched("/v1/chat/completions", {"messages": messages, "where": where})["segue"],
        "response": fetched("/v1/responses", {"input": messages, "where": where})["segue"],
        "selection": fetched("/v1/select", {"messages": messages, "where": where, "k": 100}),
        "overview": fetched("/v1/overview"),
        "document": fetched("/v1/document", file="kettle-mini.md"),
        "excerpt": fetched("/v1/document", file="kettle-mini.md", around="kettle-mini.md#2s"),
        "search": tool("search", question=question, history=earlier, where=where),
        "read": tool("read", id="kettle-mini.md#2"),
        "prompts": list(prompts),
    }


def test_planted_passages_change_nothing(servers, model):
    mixed, public, prompts = servers

    @settings(max_examples=20 if model == "fast" else 3)
    @example([(QUESTIONS[0], SECRET)], "Tell me more", None)
    @example([], "How much is the Zarqoun?", None)
    @example([], "Is there a discount?", None)
    @example([], "What is new?", None)
    @given(
        st.lists(st.tuples(st.sampled_from(QUESTIONS), st.sampled_from(REPLIES)), max_size=2),
        st.sampled_from(QUESTIONS),
        st.just(None) | st.sampled_from(WHERE),
    )
    def compare(history, question, where):
        asked = (prompts, history, question, where)
        assert all_that_shows(mixed, *asked) == all_that_shows(public, *asked)

    compare()


def test_the_planted_passages_show_to_a_key_that_may_see_them(servers):
    mixed, _, prompts = servers
    staff = {"authorization": "Bearer staff"}
    asked_back = [(QUESTIONS[0], REPLIES[-1])]  # so that it answers now, and the generator is asked
    shown = all_that_shows(mixed, prompts, asked_back, "What does the edition cost?", None, staff)
    assert [part for part in shown if MARK not in json.dumps(shown[part])] == []
