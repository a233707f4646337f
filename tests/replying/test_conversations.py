"""Whole conversations, with segue's own replies as history."""

import pytest

from segue import Assistant, Passage, SegueError

TENTS = """# Tents

## Small tent

The small tent sleeps two people. It weighs 1.4 kg. The poles are made of aluminium.

Every tent comes in green or orange, and we can print your club's name on it for a small fee.
A repair kit is in the bag.

## Large tent

The large tent sleeps six people. It weighs 5.2 kg. The poles are made of steel.

## Returns

Our shop is in Leeds, next to the station. To return a tent, send us these:

- the receipt
- the bag

Refunds take five days. However, a used tent is not refunded.
"""


@pytest.fixture(scope="module")
def benefits(shared):
    return Assistant.from_files(shared / "files" / "Multiturn-ContosoBenefits.docx")


@pytest.fixture(scope="module")
def tents(tmp_path_factory):
    (file := tmp_path_factory.mktemp("tents") / "tents.md").write_text(TENTS)
    return Assistant.from_files(file)


def test_a_shift_a_thank_you_and_a_follow_up(benefits, converse):
    *dental, tuition, thanks, part_time = converse(
        benefits,
        "Do you offer dental insurance?",
        "What does it cover?",
        "How much does it cost?",
        "Do you help with tuition?",
        "thanks",
        "and part-time?",
    )
    assert all("dental" in str(reply.sources[0]).lower() for reply in dental)
    assert "Tuition" in tuition.sources[0].title  # one section has the amount, and one the contact
    assert any("$5,250" in source.passage for source in tuition.sources + tuition.related)
    assert "dental" not in tuition.text.lower()
    assert thanks.action == "smalltalk"
    assert "$2,625" in part_time.text


def test_a_follow_up_keeps_its_subject(benefits, converse):
    assert "30 days" in converse(benefits, "Tell me about the 401k", "Who is eligible?")[-1].text


def test_a_refusal_does_not_affect_the_next_question(benefits, converse):
    question = "How much tuition do you pay back?"
    *refusals, after = converse(benefits, "Who won the chess final?", "48213", question)
    assert [(reply.action, reply.sources) for reply in refusals] == [("abstain", [])] * 2
    assert after.action == "answer"
    assert after.text == converse(benefits, question)[0].text


def test_an_answer_is_the_paragraph_that_gives_it(tents, converse):
    small, large = converse(tents, "What does the small tent weigh?", "And the large one?")
    [source] = small.sources
    assert "1.4 kg" in small.text == source.quote
    assert source.quote in source.passage
    assert "repair kit" not in small.text
    assert "5.2 kg" in large.text


@pytest.mark.parametrize(
    ("question", "whole"),
    [
        ("What must I send to return a tent?", "send us these:\n\n- the receipt\n- the bag"),
        ("How long do refunds take?", "five days. However, a used tent is not refunded."),
    ],
)
def test_a_list_and_a_condition_stay_with_what_they_govern(tents, converse, question, whole):
    assert whole in converse(tents, question)[0].text


def test_tell_me_more_gives_what_was_not_said_until_nothing_is_left(tents, converse):
    replies = converse(tents, "What does the small tent weigh?", *["Tell me more"] * 7)
    said = " ".join(reply.text for reply in replies)
    assert replies[1].sources[0].title == "Small tent"
    assert [said.count(fact) for fact in ("1.4 kg", "two people", "repair kit")] == [1, 1, 1]
    assert replies[-1].action == "abstain"


def test_a_second_question_on_one_paragraph_gets_its_own_sentence(tents, converse):
    first, second = converse(
        tents, "What does the large tent weigh?", "What are its poles made of?"
    )
    assert "steel" in first.text != second.text
    assert "steel" in second.text


def test_an_entry_of_an_faq_is_given_whole(tmp_path, converse):
    steps = [f"Step {n} of the reset is to hold the button for {n} seconds." for n in range(15)]
    faq = f"## How do I reset it?\n\n{' '.join(steps)}\n\n## Is it waterproof?\n\nNo.\n"
    (tmp_path / "faq.md").write_text(faq)
    [reply] = converse(Assistant.from_files(tmp_path), "How can I do a reset?")
    assert reply.text.split() == " ".join(steps).split()


def test_one_setting_trades_answers_against_refusals(converse):
    def actions(least):
        bot = Assistant.from_passages([Passage("a", "Dogs stay free.")], min_confidence=least)
        return [reply.action for reply in converse(bot, "Do dogs pay?", "Who won the chess final?")]

    assert actions(0) == ["answer", "answer"]
    assert actions(0.5) == ["answer", "abstain"]
    assert actions(1) == ["abstain", "abstain"]
    with pytest.raises(SegueError, match="from 0 to 1"):
        actions(50)
