import pytest

from segue import Assistant, Passage
from segue.operating.settings import Settings
from segue.server.audiences import Audience

STAFF = {"authorization": "Bearer staff"}
OPENING, PAYDAY = "When does the shop open?", "When are salaries paid?"


@pytest.fixture(scope="module")
def mixed():
    def passage(id, text, title, topic, audience):
        return Passage(id, text, title, (topic,), file="faq.md", metadata={"audience": audience})

    passages = [
        passage("a", "The shop opens at nine.", OPENING, "Shop", "public"),
        passage("b", "Salaries are paid on the 25th.", PAYDAY, "Payroll", "staff"),
        passage("c", "You can park behind the shop.", "Where can I park my car?", "Cars", "public"),
    ]
    return Assistant.from_passages(passages, model="fast")


@pytest.fixture
def serve_mixed(serve, mixed):
    audiences = (Audience(where={"audience": "public"}), Audience("staff", "staff"))
    return lambda **chat: serve(mixed, audiences=audiences, settings=Settings(chat=chat))


def test_each_audience_has_its_own_overview(serve_mixed):
    http = serve_mixed()
    staff, public = (http.get("/v1/overview", headers=h).json() for h in (STAFF, {}))
    assert (staff["topics"], public["topics"]) == (["Shop", "Payroll", "Cars"], ["Shop", "Cars"])
    assert set(staff["questions"]) - set(public["questions"]) == {PAYDAY}


def test_the_owner_s_suggestions_show_where_they_are_answered(serve_mixed, ask):
    http = serve_mixed(suggestions=[PAYDAY, OPENING])
    assert http.get("/v1/overview", headers=STAFF).json()["questions"] == [PAYDAY, OPENING]
    assert http.get("/v1/overview").json()["questions"] == [OPENING]
    assert ask(http, "What can I ask?").json()["segue"]["choices"] == [OPENING]
    assert PAYDAY not in http.get("/widget.js").text


def test_a_document_is_only_what_the_audience_may_see_of_the_index(serve_mixed):
    http = serve_mixed()

    def read(headers=None, **query):
        response = http.get("/v1/document", params={"file": "faq.md"} | query, headers=headers)
        return "".join(p["id"] for p in response.json().get("passages", [])) or response.status_code

    assert [read(STAFF), read(), read(around="c", reach=0)] == ["abc", "ac", "c"]
    assert [read(around="b"), read(file=__file__), read(reach=101)] == [404, 404, 400]


def test_the_widget_is_small_and_needs_no_key_but_what_it_reads_does(serve, mixed):
    http = serve(mixed, key="secret", settings=Settings(chat={"name": "Q&A <shop>"}))
    script = http.get("/widget.js")
    assert script.headers["content-encoding"] == "gzip"
    assert script.num_bytes_downloaded < 40_000
    assert "secret" not in script.text
    assert (
        http.get("/widget.js", headers={"if-none-match": script.headers["etag"]}).status_code == 304
    )
    assert "<title>Q&amp;A &lt;shop&gt;</title>" in http.get("/").text
    assert {
        http.get(path).status_code for path in ("/v1/overview", "/v1/document?file=faq.md")
    } == {401}


def test_a_site_may_fix_the_widgets_language(serve, mixed):
    http, french = serve(mixed), {"accept-language": "sv, fr;q=0.8, en;q=0.5"}
    assert "Envoyer" in http.get("/widget.js", headers=french).text
    assert "Verzenden" in http.get("/widget.js?lang=nl", headers=french).text
    assert "LABELS = {}" in http.get("/widget.js?lang=../x").text
    assert "Accept-Language" in http.get("/widget.js").headers["vary"]
