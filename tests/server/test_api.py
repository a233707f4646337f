"""The API, through OpenAI's own client where that can say what is meant."""

import json
from dataclasses import asdict

import openai
import pytest
import schemathesis
from hypothesis import HealthCheck, given, settings
from openai.types.chat import ChatCompletion, ChatCompletionChunk
from prometheus_client.parser import text_string_to_metric_families
from schemathesis import GenerationMode, checks

WARRANTY = "How long is the warranty on the Kettle Mini?"


def user(content):
    return {"role": "user", "content": content}


def as_json(value):
    return json.loads(json.dumps(asdict(value)))


@pytest.fixture(scope="module")
def client(http):
    with openai.OpenAI(base_url=f"{http.base_url}/v1", api_key="unused", max_retries=0) as client:
        yield client


def complete(client, *messages, **options):
    return client.chat.completions.create(model="segue", messages=list(messages), **options)


def test_the_model_is_listed(client):
    assert [model.id for model in client.models.list()] == ["segue"]
    assert client.models.retrieve("segue").object == "model"
    with pytest.raises(openai.NotFoundError):
        client.models.retrieve("another")


def test_a_reply_is_cited_in_its_text_and_in_a_field(http, ask, fast_bot):
    completion = ChatCompletion.model_validate(ask(http, WARRANTY).json())
    reply = fast_bot.reply([user(WARRANTY)])
    text, footer = completion.choices[0].message.content.split("\n\nSources:\n")
    assert text == reply.text
    assert "one year" in text
    assert footer.endswith("kettle-mini.md · Kettle Mini › Warranty")
    assert completion.segue == as_json(reply)


def test_a_stream_says_what_the_whole_reply_does(client):
    question = user("How do I descale the Kettle Pro?")
    whole, chunks = complete(client, question), list(complete(client, question, stream=True))
    deltas = [chunk.choices[0].delta for chunk in chunks]
    assert deltas[0].role == "assistant"
    assert len(chunks) > 3
    assert "".join(delta.content or "" for delta in deltas) == whole.choices[0].message.content
    assert [chunk.choices[0].finish_reason for chunk in chunks[-2:]] == [None, "stop"]
    assert chunks[-1].segue == whole.segue
    assert len({chunk.id for chunk in chunks}) == 1


def test_a_stream_has_openais_events(http):
    body = {"messages": [user(WARRANTY)], "stream": True, "stream_options": {"include_usage": True}}
    response = http.post("/v1/chat/completions", json=body)
    *events, done, rest = response.text.split("\n\n")
    chunks = [ChatCompletionChunk.model_validate_json(e.removeprefix("data: ")) for e in events]
    assert response.headers["content-type"].startswith("text/event-stream")
    assert (done, rest) == ("data: [DONE]", "")
    assert chunks[-1].choices == []
    assert chunks[-1].usage.prompt_tokens == len(WARRANTY.split())


@pytest.mark.parametrize("resend", [str, lambda text: " ".join(text.split())])
def test_citations_that_come_back_change_nothing(client, fast_bot, resend):
    cited, plain = [], []
    for question in (WARRANTY, "Thanks!", "How heavy is it?", "Do you ship to Canada?"):
        completion = complete(client, *cited, user(question))
        reply = fast_bot.reply([*plain, user(question)])
        assert completion.segue == as_json(reply)
        text = completion.choices[0].message.content
        cited += [user(question), {"role": "assistant", "content": resend(text)}]
        plain += [user(question), {"role": "assistant", "content": resend(reply.text)}]


def test_what_segue_has_no_use_for_is_tolerated(client):
    call = {"id": "1", "type": "function", "function": {"name": "now", "arguments": "{}"}}
    image = {"type": "image_url", "image_url": {"url": "data:image/png;base64,AAAA"}}
    completion = client.chat.completions.create(
        model="gpt-4o",
        messages=[
            {"role": "system", "content": "Talk about toasters."},
            user([image, {"type": "text", "text": WARRANTY}]),
            {"role": "assistant", "content": None, "tool_calls": [call]},
            {"role": "tool", "tool_call_id": "1", "content": "noon"},
        ],
        temperature=0.2,
        extra_body={"chat_id": 7, "stream": None},
    )
    assert completion.segue == complete(client, user(WARRANTY)).segue


@pytest.mark.parametrize("role", [None, "system", "assistant"])
def test_a_request_for_a_title_cites_nothing(client, role):
    after = [{"role": role, "content": ""}] if role else []
    task = "### Task:\nGenerate a short title.\n<chat_history>\nUSER: Is it heavy?\nASSISTANT: "
    completion = complete(client, user(task + "No. " * 20_000), *after)
    assert completion.choices[0].message.content == "Is it heavy?"
    assert completion.segue["sources"] == []


def test_a_base_url_without_its_version_is_explained(http):
    response = http.post("/chat/completions", json={})
    assert response.status_code == 404
    assert "ends in /v1" in response.json()["error"]["message"]


def test_select_gives_the_ranking_and_the_shift(http, fast_bot):
    earlier = [user(WARRANTY), {"role": "assistant", "content": "The warranty lasts one year."}]
    shifts = []
    for question in ("How heavy is it?", "Which payment methods do you accept?"):
        messages = [*earlier, user(question)]
        selection = http.post("/v1/select", json={"messages": messages, "k": 3}).json()
        assert selection["sources"] == list(map(as_json, fast_bot.select(messages, 3)))
        assert selection["shift"] == fast_bot.reply(messages).shift
        shifts.append(selection["shift"])
    assert shifts[0] < shifts[1]


@pytest.mark.parametrize(
    ("messages", "words", "param"),
    [
        ([], "at least 1", "messages"),
        ([{"role": "robot", "content": "Hi"}], "'user'", "messages[0].role"),
        ([user(7)], "string", "messages[0].content"),
        ([user([{"text": 7}])], "string", "messages[0].content[0].text"),
        ([user(" ")], "empty", None),
        ([{"role": "system", "content": "Hi"}], "from the user", None),
        ([user("a" * 50_001)], "50,000", None),
        ([user([{}] * 10_001)] * 2, "20,000 parts", "messages"),
        ([user("a")] * 10_001, "10000", "messages"),
    ],
)
def test_a_mistake_is_explained_in_openais_shape(client, messages, words, param):
    with pytest.raises(openai.BadRequestError, match=words) as caught:
        client.post("/chat/completions", body={"messages": messages}, cast_to=object)
    assert (caught.value.type, caught.value.param) == ("invalid_request_error", param)


@pytest.mark.parametrize("body", [b"", b"{", b"[]", b"\xff\xfe{", b"[" * 100_000], ids=range(5))
def test_a_body_that_is_no_json_object_is_refused(http, body):
    response = http.post("/v1/select", content=body, headers={"content-type": "application/json"})
    assert (response.status_code, response.json()["error"]["code"]) == (400, "invalid_request")


@pytest.mark.parametrize(
    "text", ["kettle \ud83d", "### Task: title\nUSER: \ud83d", "a\0b"], ids=repr
)
@pytest.mark.parametrize("stream", [False, True])
def test_broken_characters_are_answered(http, text, stream):
    body = json.dumps({"messages": [user(text)], "stream": stream})
    headers = {"content-type": "application/json"}
    assert http.post("/v1/chat/completions", content=body, headers=headers).status_code == 200


def test_metrics_count_requests_and_replies(serve, fast_bot, ask):
    http = serve(fast_bot)
    ask(http, WARRANTY), ask(http, "Hello"), ask(http, ""), http.get("/anything")
    families = text_string_to_metric_families(http.get("/metrics").text)
    counts = {(s.name, *s.labels.values()): s.value for family in families for s in family.samples}
    assert counts["segue_requests_total", "/v1/chat/completions", "200"] == 2
    assert counts["segue_requests_total", "/v1/chat/completions", "400"] == 1
    assert counts["segue_requests_total", "other", "404"] == 1
    assert counts["segue_request_seconds_count", "/v1/chat/completions"] == 3
    assert counts["segue_replies_total", "smalltalk"] == 1


@pytest.mark.parametrize("mode", GenerationMode)
def test_generated_requests_get_responses_that_the_specification_describes(http, mode):
    specification = schemathesis.openapi.from_url(f"{http.base_url}/openapi.json")
    described = [checks.status_code_conformance, checks.response_schema_conformance]

    @given(specification.as_strategy(generation_mode=mode))
    @settings(max_examples=70, suppress_health_check=list(HealthCheck))
    def send(case):
        case.call_and_validate(checks=[checks.not_a_server_error, *described])

    send()
