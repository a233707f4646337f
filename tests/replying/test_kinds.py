"""Kinds of turn that must work. None of these messages is in any training data."""

import pytest

from segue import Assistant
from segue.operating.cases import read_cases
from segue.operating.playing import play

CODES = """# Dryer

## Error codes

| Code | Meaning |
| --- | --- |
| E-1401 | The door is open. |
| E-1410 | The filter is blocked. |
| E-1411 | The tank is full. |

## Cleaning

Wipe the drum once a month.
"""
LEAVE = """# Staff guide

## Overview

Every employee is entitled to paid time off (PTO) and to a pension.

## Allowance

Full-time employees get 24 days of paid time off each year.

## Sick days

You get 10 sick days each year.
"""
SUBSCRIPTIONS = """question,answer
How do I cancel my subscription?,Open Billing and choose Cancel. It ends with the month.
Can I pause my subscription?,Yes. Open Billing and choose Pause for up to three months.
How do I change my plan?,Open Billing and choose another plan.
How do I update my card?,Open Billing and choose Payment method.
"""


@pytest.fixture
def over(tmp_path):
    def over(name, text):
        (tmp_path / name).write_text(text)
        return Assistant.from_files(tmp_path / name)

    return over


def test_a_product_that_the_documents_lack_is_refused(bot, converse):
    [reply] = converse(bot, "What is the warranty on the blender?")
    assert (reply.action, len(reply.related)) == ("abstain", 3)


def test_a_sibling_does_not_answer_and_the_refused_product_stays_the_topic(bot, converse):
    bagels, warranty = converse(bot, "Can the Toaster Duo do bagels?", "And the warranty?")
    assert ("Toaster Quad",) not in [source.topic for source in bagels.sources]
    assert warranty.text == "The warranty lasts two years."


def test_a_property_that_the_page_lacks_is_refused(bot, converse):
    assert converse(bot, "What is the wattage of the Kettle Pro?")[0].action == "abstain"


def test_a_siblings_closer_words_do_not_answer_for_the_named_product(bot, converse):
    [reply] = converse(bot, "Can the Toaster Duo tray go in the dishwasher?")
    assert "wash the tray by hand" in reply.text


def test_an_ambiguous_question_is_asked_back(bot, converse):
    assert converse(bot, "How heavy is the kettle?")[0].choices == ["Kettle Mini", "Kettle Pro"]


@pytest.mark.parametrize(
    ("question", "facts"),
    [
        ("How heavy is the Kettle Pro, and do you ship to Canada?", ["1.3 kg", "ship to Canada"]),
        ("Which is cheaper, the Toaster Duo or the Toaster Quad?", ["$39", "$75"]),
    ],
)
def test_each_part_of_a_question_gets_a_quote(bot, converse, question, facts):
    [reply] = converse(bot, question)
    assert [fact for fact in facts if fact in reply.text] == facts


@pytest.mark.parametrize("question", ["What does E-1410 mean?", "I get error E1410"])
def test_a_code_finds_its_row(over, converse, question):
    assert "filter is blocked" in converse(over("dryer.md", CODES), question)[0].text


def test_an_acronym_finds_what_it_stands_for(over, converse):
    assert "24 days" in converse(over("guide.md", LEAVE), "How many days of PTO do I get?")[0].text


def test_what_is_not_wanted_does_not_win(over, converse):
    question = "I don't want to cancel my subscription, just take a break"
    assert "Pause" in converse(over("faq.csv", SUBSCRIPTIONS), question)[0].text


def test_a_missing_entry_does_not_get_its_neighbours_answer(over, converse):
    [reply] = converse(over("faq.csv", SUBSCRIPTIONS), "How do I give a subscription as a gift?")
    assert reply.action == "abstain"


def test_a_new_question_does_not_get_the_last_answer_again(bot, converse):
    first, second = converse(bot, "How long does delivery take?", "Can I track my delivery?")
    assert second.text != first.text


def test_choosing_a_section_ends_in_an_answer(shared, converse):
    bot = Assistant.from_files(shared / "files" / "Multiturn-ContosoBenefits.pdf")
    options, medical = converse(bot, "What health options are there?", "Medical")
    assert (medical.action, medical.text != options.text) == ("answer", True)


def test_accuracy_on_a_real_set_that_was_not_trained_on(data):
    """A floor, well under what benchmarks/answers.py measures, on a part of a development set."""
    pages = data / "documents" / "openrefine" / "docs"
    cases = read_cases(data / "conversations" / "openrefine.jsonl")[:6]
    files = {file for turns in cases for case in turns for file in case.fields["files"]}
    results = list(
        play(Assistant.from_files([pages / file for file in sorted(files)]).reply, cases)
    )
    asked = [result.is_right for result in results if result.case.expect == "answer"]
    assert len(asked) > 25
    assert sum(asked) / len(asked) > 0.55
