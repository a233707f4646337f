import pytest

from segue import Assistant
from segue.conversation import ABSTENTION, NOTHING_MORE
from segue.errors import InputError

PRICE, HUMAN = "Until Friday the Kettle Mini is $19.", "Call our desk."
WRITTEN = f"""
synonyms = [["limescale removal", "descale"], ["kettle", "boiler"]]

[[corrections]]
question = "How much is the Kettle Mini?"
wordings = ["What is the price of the kettle mini?"]
answer = "{PRICE}"
url = "https://example.com/sale"
metadata = {{ region = "us" }}

[[corrections]]
question = "Can I talk to a human?"
answer = "{HUMAN}"

[[corrections]]
question = "How do I lock the lid?"
answer = "Turn it to the right."

[[corrections]]
question = "Is the kettle okay for a camper van?"
section = "kettle-mini.md#size and weight"

[[corrections]]
question = "Is there an app?"
answer = ""
"""


@pytest.fixture
def file(tmp_path):
    (path := tmp_path / "corrections.toml").write_text(WRITTEN)
    return path


@pytest.fixture
def corrected(handbook, file):
    return Assistant.from_files(handbook, model="fast", corrections=file)


def asking(text):
    return [{"role": "user", "content": text}]


def test_a_correction_wins_what_means_the_same(corrected, converse):
    for questions in (
        ["how much does the kettle mini cost"],
        ["How much is the boiler mini?"],
        ["How heavy is the Kettle Mini?", "How much is it?"],
        ["How much is the Kettle Pro?", "And the Mini?"],
    ):
        assert converse(corrected, *questions)[-1].text == PRICE, questions
    assert converse(corrected, "can i speak to a human")[0].text == HUMAN
    assert "420 g" in converse(corrected, "Is this kettle okay in a camper van?")[0].text
    [source] = corrected.select(asking("How much is the Kettle Mini?"), 1)
    assert (source.quote, source.url) == (PRICE, "https://example.com/sale")


def test_a_correction_takes_over_nothing_else(corrected, converse):
    for questions in (
        ["How much is the Kettle Pro?"],
        ["what is the price of the kettle pro"],
        ["How heavy is the Kettle Mini?"],
        ["How do I unlock the lid?"],
        ["Is there an app?"],
        ["How heavy is the Kettle Pro?", "How much is it?"],
        ["How much is the Kettle Mini?", "How heavy is it?"],
        ["How much is the Kettle Mini?", "And the Pro?"],
    ):
        reply = converse(corrected, *questions)[-1]
        assert all(source.file != "corrections.toml" for source in reply.sources), questions
    more = converse(corrected, "How much is the Kettle Mini?", "Tell me more")[-1]
    assert more.text in NOTHING_MORE


def test_a_synonym_finds_the_documents_word(corrected, converse):
    [reply] = converse(corrected, "Limescale removal for the boiler pro?")
    assert "vinegar" in reply.text


def test_an_edit_counts_at_once_and_a_mistake_changes_nothing(corrected, file, caplog):
    file.write_text(WRITTEN.replace("$19", "$9").replace("size and", "lost"))
    assert "$9." in corrected.reply(asking("How much is the Kettle Mini?")).text
    assert "no section 'kettle-mini.md#lost weight'" in caplog.text
    file.write_text(WRITTEN.replace("answer", "anser"))
    assert "$9." in corrected.reply(asking("How much is the Kettle Mini?")).text
    assert "did you mean 'answer'" in caplog.text
    with pytest.raises(InputError, match="at corrections 1: there is no key 'anser'"):
        Assistant.from_passages([], model="fast", corrections=file)


def test_an_own_refusal_is_known_for_one_in_a_history(handbook, converse):
    own = "No idea.\nAsk about the Toaster Quad, or shipping to Canada."
    worded = Assistant.from_files(handbook, model="fast", refusal=own)
    [refused] = converse(worded, "Who won the world cup?")
    assert (refused.text, refused.action) == (own, "abstain")

    def after(refusal):
        said = [*asking("Is the Kettle Mini blue?"), {"role": "assistant", "content": refusal}]
        return worded.reply([*said, *asking("How much is it?")])

    assert after(own.replace("\n", "\r\n")) == after(ABSTENTION) != after(own.upper())
