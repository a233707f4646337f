from dataclasses import replace

import pytest

from segue import Assistant, Passage
from segue.generation.endpoint import Endpoint
from segue.language.locale import ENGLISH_LOCALE
from segue.replying.overview import main_topics


def asking(text):
    return [{"role": "user", "content": text}]


@pytest.fixture(scope="module")
def fast(handbook):
    return Assistant.from_files(handbook, model="fast")


@pytest.mark.parametrize(
    "text",
    [
        *("What can I ask?", "What topics do you cover?", "which topics are covered"),
        *("What sort of things can I ask here?", "Hi! What subjects can you help with?"),
    ],
)
def test_asking_what_can_be_asked_gets_the_overview(fast, text):
    reply = fast.reply(asking(text))
    assert (reply.action, reply.choices) == ("smalltalk", fast.overview().questions)
    assert all(words in reply.text for words in ["Kettle Pro", "Orders", *reply.choices])


@pytest.mark.parametrize(
    "text",
    [
        *("What does the warranty cover?", "What can the Kettle Pro do?", "Who are you?"),
        *("What do you know about descaling?", "Who should I ask?", "Can I ask for a refund?"),
    ],
)
def test_a_look_alike_does_not(fast, text):
    assert ENGLISH_LOCALE.overview not in fast.reply(asking(text)).text


def test_the_topic_outlives_the_overview(fast, converse):
    first, second = "How much is the Toaster Quad?", "How much does it weigh?"
    assert converse(fast, first, "What can I ask?", second)[-1] == converse(fast, first, second)[-1]


def test_its_questions_are_answered_and_come_from_several_files(fast):
    replies = [fast.reply(asking(question)) for question in fast.overview().questions]
    assert [reply.action for reply in replies] == ["answer"] * 4
    assert len({reply.sources[0].file for reply in replies}) > 1


def test_a_suggestion_that_is_refused_is_left_out(fast):
    answered, refused = "Do you ship to Canada?", "Who won the cup in 1966?"
    assert fast.overview([refused, answered]).questions == [answered]
    assert fast.overview(["What can I ask?"]).questions == ["What can I ask?"]
    assert fast.overview([refused]) == fast.overview()


def test_no_generator_is_asked(handbook, monkeypatch):
    monkeypatch.setattr(Endpoint, "write", lambda *_: pytest.fail("It was asked."))
    options = {"generator": "http://generator.invalid/v1", "generator_model": "any"}
    assert Assistant.from_files(handbook, model="fast", **options).overview().questions


def test_it_shows_nothing_outside_the_filter(hotels):
    passages = [replace(p, metadata={"house": p.topic[-1]}) for p in hotels[:27]]
    bot = Assistant.from_passages(passages, model="fast")
    assert "Cedar House" in bot.reply(asking("What can I ask?")).text
    text = bot.reply(
        asking("What can I ask?"), where={"house": ["Alder House", "Birch House"]}
    ).text
    assert "Birch House" in text
    assert "Cedar" not in text
    assert bot.overview(where={"house": "none"}).as_reply().text == ENGLISH_LOCALE.overview


def test_it_follows_the_index(tmp_path):
    page, index = tmp_path / "faq.md", tmp_path / "kb.segue"
    page.write_text("## When does the shop open?\n\nThe shop opens at nine.")
    Assistant.index(page, index)
    bot = Assistant.open(index, model="fast")
    assert bot.overview().questions == ["When does the shop open?"]
    page.write_text("## Where can I park my car?\n\nYou can park behind the shop.")
    Assistant.index(page, index)
    assert bot.overview().questions == ["Where can I park my car?"]


def test_a_broad_folder_is_named_by_its_pages_and_a_single_page_by_its_headings():
    topics = [("site", "guides", name) for name in ("Install", "Upgrade", "1.2.0")]
    topics += [("site", "billing")]
    passages = [Passage(t[-1], "Text.", "Cost", t, file=t[-1]) for t in topics]
    assert main_topics(passages) == ["Install", "Upgrade", "Billing"]
    assert main_topics(passages[:1]) == ["Cost"]
