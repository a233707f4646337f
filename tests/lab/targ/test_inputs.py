from dataclasses import replace

import pytest

from segue import Passage
from segue.conversation import Message
from segue.lab.targ.inputs import document_of, history_of, topic_of

ALDER, BIRCH = "hotel, Alder House", "hotel, Birch House"


@pytest.mark.parametrize(
    ("passage", "topic"),
    [
        (Passage("1", "Pay online.", "Fees", ("Renew a licence", "Fees")), "Fees"),
        (Passage("1", "No.", "Pets?", ("hotel", "Alder House")), ALDER),
        (Passage("1", "No.", "Pets?"), "Pets?"),
        (Passage("1", "No."), ""),
    ],
)
def test_a_topic_is_a_sections_title_or_a_domain_and_a_name(passage, topic):
    assert topic_of(passage) == topic


def test_an_exchange_has_the_topic_of_its_reply(stays, reader):
    history = reader.question(stays.examples[2]).history
    assert [utterance.topic for utterance in history] == [ALDER, ALDER, ALDER, ALDER, None]


def test_the_current_turns_annotation_cannot_reach_the_model(stays, reader, hotels):
    example, other = stays.examples[2], hotels[0]
    annotated = replace(
        example,
        turns=(*example.turns[:-1], example.turns[-1]._replace(passage=other.id)),
        answer=example.answer._replace(text="Woof.", passage=other.id),
        gold=frozenset([other.id]),
        kind="inherited",
    )
    assert reader.question(annotated) == reader.question(example)
    assert reader.prompt(annotated, [other.id]) == reader.prompt(example, [other.id])
    # In a chat every message has a likeliest passage, and the user's must not count.
    assert history_of([Message("user", "Pets?")] * 2, [other] * 2) == [("user", "Pets?", None)] * 2


def test_the_order_of_the_pool_changes_nothing(stays, reader):
    example = stays.examples[2]
    assert reader.question(replace(example, pool=example.pool[::-1])) == reader.question(example)


def test_a_span_runs_on_only_to_the_next_passage_of_the_same_file():
    passages = [Passage(str(n), "Text.", file="ab"[n > 3]) for n in range(6)]
    document = document_of(passages, [0, 1, 3, 4, 5])
    assert document.factoids[0] == (None, None, "")
    assert document.continues == (False, False, True, False, False, True)


def test_a_span_runs_into_the_next_section_but_not_the_next_entry(hotels):
    sections = [Passage(name, "Text.", name, ("Permits", name)) for name in ("Fees", "Forms")]
    bare = [Passage(name, "Text.") for name in "ab"]
    runs_on = [document_of(pair, [0, 1]).continues[-1] for pair in (sections, hotels, bare)]
    assert runs_on == [True, False, False]
