from types import SimpleNamespace

import pytest

from segue.conversation import Message
from segue.generation.citing import CitingGenerator
from segue.types import Passage, Source

TEXTS = [
    "The kettle weighs 420 g.",
    "The warranty lasts two years.",
    "The name is in argv[1]. A draft document does not include a signature.",
]
SOURCES = [Source.of(Passage(str(number), text), 0) for number, text in enumerate(TEXTS)]


def draft(written):
    model = SimpleNamespace(write=lambda *_: written)
    return CitingGenerator(model).draft([Message("user", "What about it?")], SOURCES)


@pytest.mark.parametrize(
    ("written", "text", "cited"),
    [
        ("Two years [2]. It is 420 g.[1][2]", "Two years. It is 420 g.", [1, 0]),
        ("420 g, two years [1, 2].", "420 g, two years.", [0, 1]),
        ("420 g, two years [1], [2].", "420 g, two years.", [0, 1]),
        ("[2] Two years.", "Two years.", [1]),
        ("Zwei Jahre【2】.", "Zwei Jahre.", [1]),
        ("Two years.\n\nSource: [Document 2]", "Two years.", [1]),
        ("It is in argv[1], or `a[1]` [3].", "It is in argv[1], or `a[1]`.", [2]),
        ("It is 420 g [1]. NO_ANSWER", "It is 420 g.", [0]),
        ("I don't know why. It is 420 g [1].", "I don't know why. It is 420 g.", [0]),
        ("The document does not include one [3].", "The document does not include one.", [2]),
        ("The warranty is for two years. Enjoy!", "The warranty is for two years. Enjoy!", [1]),
        ("The warranty is for two years [9].", "The warranty is for two years.", [1]),
    ],
)
def test_the_sources_are_those_that_it_cites_or_else_draws_on(written, text, cited):
    assert draft(written) == (text, cited)


@pytest.mark.parametrize(
    "written",
    [
        "NO_ANSWER",
        "**NO\\_ANSWER** [1]",
        "That is about the kettle's colour. NO ANSWER.",
        "The documents do not say.",
        "The provided documents don't explicitly mention the kettle's colour [1][2].",
        "I'm sorry, but the colour is not specified in the documents. Ask the shop.",
        "There is no information about the colour in the provided context.",
        "I can't find that.",
        "I don't know.",
    ],
)
def test_finding_no_answer_cites_nothing(written):
    assert draft(written) == ("", [])


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("It weighs 421 g [1].", "number of its own"),
        ("It weighs 420 g [2].", "number of its own"),
        ("Paris is the capital of France.", "rests on no document"),
        ("[1]", "rests on no document"),
    ],
)
def test_what_its_sources_do_not_bear_out_is_dropped(written, cause, caplog):
    assert draft(written) is None
    assert cause in caplog.text


def test_another_languages_stop_words_support_nothing():
    source = Source.of(Passage("a", "Das ist bei der Fähre auch für den Hund so."), 0)
    model = SimpleNamespace(write=lambda *_: "Das ist bei der Bahn auch für den Koffer gratis.")
    assert CitingGenerator(model).draft([Message("user", "Und?")], [source]) is None
