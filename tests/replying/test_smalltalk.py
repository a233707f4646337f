import pytest

from segue.replying.smalltalk import smalltalk_reply


@pytest.mark.parametrize(
    ("text", "reply"),
    [
        ("Hi there!", "Hello"),
        ("good morning, how are you?", "Hello"),
        ("OK, thanks so much for your help", "welcome"),
        ("Thanks, that's all. Bye!", "Goodbye"),
        ("What can you do?", "documents"),
        ("got it", "anything else"),
    ],
)
def test_courtesy_gets_its_own_kind_of_reply(text, reply):
    assert reply in smalltalk_reply(text)


@pytest.mark.parametrize(
    "text", ["Thanks! And how do I descale it?", "hi-fi", "Is it good?", "no", "yes", "and there?"]
)
def test_anything_more_is_a_question(text):
    assert smalltalk_reply(text) is None
