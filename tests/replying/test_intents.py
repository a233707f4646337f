import pytest


def reply(bot, text):
    return bot.reply([{"role": "user", "content": text}])


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("Hi there!", "Hello"),
        ("good morning, how are you?", "Hello"),
        ("OK, thanks so much for your help", "welcome"),
        ("Marvellous, I am most grateful to you", "welcome"),
        ("Thanks, that's all. Bye!", "Goodbye"),
        ("What can you do?", "documents"),
        ("got it", "anything else"),
    ],
)
def test_courtesy_gets_its_own_kind_of_reply(bot, text, words):
    answer = reply(bot, text)
    assert (answer.action, answer.sources) == ("smalltalk", [])
    assert words in answer.text


@pytest.mark.parametrize(
    "text",
    [
        *("Thanks! And how do I descale it?", "thanks, and the price?", "Hello, warranty please"),
        *("hi-fi", "Is it good?", "no", "yes", "and there?"),
    ],
)
def test_anything_more_is_a_question(bot, text):
    assert reply(bot, text).action != "smalltalk"
