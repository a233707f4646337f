"""Topics, anchors, menus and the size of passages."""

import re

import pytest

from segue.documents.content import Content
from segue.documents.formats import media_type_of
from segue.documents.links import is_only_links, without_addresses
from segue.documents.packing import LONGEST_CODE_WORDS, PASSAGE_WORDS, WORD_CHARACTERS, pack
from segue.documents.parts import Block
from segue.documents.reading import read_content
from segue.types import Columns


def passages_of(path, text, url=None):
    place = path.rpartition(".")[0].split("/")
    content = Content(path, text.encode(), media_type_of(path), place, url=lambda _: url)
    return read_content(content, Columns()).passages


@pytest.mark.parametrize(
    ("path", "top", "topic"),
    [
        ("country/italy/index.en.md", "---\ntitle: Italy\n---", ("country", "Italy")),
        ("docs/02-guides/01-intro.md", "---\ntitle: First steps\n---", ("guides", "First steps")),
        ("returns/_index.md", "", ("returns",)),
        (f"Team {'1a' * 16}/Leave {'2b' * 16}.md", "# Leave", ("Team", "Leave")),
        ("_posts/2024-05-01-new-prices.md", "", ("new prices",)),
        ("30-day-returns.md", "", ("30 day returns",)),
        ("blender-b200.md", "---\ntitle: Warranty\n---", ("blender b200", "Warranty")),
    ],
)
def test_topics_are_what_a_person_would_say(path, top, topic):
    assert passages_of(path, f"{top}\n\nTwo years.")[0].topic == topic


@pytest.mark.parametrize(
    ("name", "text"),
    [
        ("a.md", "## Sick leave {#sick}\n\nRest."),
        ("a.md", "## Sick leave {: .red #sick }\n\nRest."),
        ("a.md", "(sick)=\n## Sick leave\n\nRest."),
        ("a.md", '<a name="sick"></a>\n\n## Sick leave\n\nRest.'),
        ("a.md", '## Sick leave <a id="sick"></a>\n\nRest.'),
        ("a.mdx", "## Sick leave {/* #sick */}\n\nRest."),
        ("a.adoc", "[[sick]]\n== Sick leave\n\nRest."),
        ("a.html", '<h2 id="sick">Sick leave</h2>Rest.'),
        ("a.html", '<section id="sick"><h2>Sick leave<a href="#sick">¶</a></h2>Rest.</section>'),
    ],
)
def test_a_passage_links_to_the_anchor_that_its_heading_states(name, text):
    [passage] = passages_of(name, text, "https://example.com/a")
    assert (passage.title, passage.text) == ("Sick leave", "Rest.")
    assert passage.url == "https://example.com/a#sick"


def links(count, address="page{}.md"):
    return "".join(f"- [Town {n}]({address.format(n)})\n" for n in range(count))


@pytest.mark.parametrize(
    ("path", "menu"),
    [
        ("index.md", f"## Guides\n\n{links(2)}"),
        ("a.md", f"## See also\n\n{links(2)}"),
        ("a.md", f"On this page:\n\n{links(3, '#part{}')}"),
        ("a.md", f"## Towns\n\n{links(12)}"),
    ],
)
def test_a_menu_is_left_out(path, menu):
    assert [p.text for p in passages_of(path, f"Welcome.\n\n{menu}")] == ["Welcome."]


@pytest.mark.parametrize(
    "text",
    [
        f"Our branches:\n\n{links(3)}",
        f"The firmware has these two parts:\n\n{links(2, '#part{}')}",
        f"## See also\n\n{links(12, 'https://example.com/{}')}",
        f"## Related forms\n\n{links(12, 'form{}.pdf')}",
    ],
)
def test_a_list_of_links_that_may_be_the_answer_stays(text):
    assert "[Town 1](" in passages_of("a.md", text)[0].text


def test_an_index_page_that_is_mostly_text_keeps_its_links():
    [passage] = passages_of("index.md", f"{'Trains run daily. ' * 9}They go to:\n\n{links(3)}")
    assert passage.text.endswith(links(3).strip())


def test_addresses_do_not_count_in_search():
    text = "[Pay [now]](/a_(b)/refund) at https://www.example.com/refund?x=1. Run `f[0](x)`."
    assert without_addresses(text) == "Pay [now] at example.com. Run `f[0](x)`."
    assert is_only_links(links(2))
    assert not is_only_links("Use [this](a) or else use [that](b).")


@pytest.mark.parametrize(
    "text",
    [
        "```\n" + "run this\n" * 9000 + "```",
        "```\n" + "x" * 90_000 + "\n```",
        "- a\n\n  ```\n" + "  run this\n" * 9000 + "  ```",
        "x" * 90_000,
        "水" * 30_000,
        "# " + "tea " * 20_000,
    ],
    ids=range(6),
)
def test_no_passage_is_unbounded_and_code_keeps_its_fences(text):
    passages = passages_of("a.md", text)
    longest = (LONGEST_CODE_WORDS + PASSAGE_WORDS) * WORD_CHARACTERS
    assert all(len(str((p.topic, p.title, p.text))) < longest for p in passages)
    assert all(passage.text.count("```") in (0, 2) for passage in passages)
    assert sum(len(passage.text) for passage in passages) > 0.95 * len(text)


def test_a_long_item_is_cut_between_its_sentences():
    passages = passages_of("a.md", "1. " + "The tea is served in a pot. " * 90)
    assert len(passages) > 1
    assert all(passage.text.endswith("pot.") for passage in passages)


def test_numbered_steps_stay_one_passage_over_the_end_of_a_page():
    first = "".join(f"{n}. {'Stir it. ' * 20}\n" for n in range(1, 5))
    blocks = [Block(first, "lines", 1), Block("If cold:\n", page=2), Block("5. Heat.", "lines", 2)]
    assert list(pack(blocks)) == [(f"{first}If cold:\n5. Heat.", 1)]


def test_a_bold_label_starts_the_passage_that_holds_its_text(read):
    first, second = "It is on. " * 40, "It is off. " * 30
    passages = read("a.md", f"{first}\n\n**Threads**\n\n{second}\n\n**Do not wait.**\n\n{first}")
    assert [p.text.split() for p in passages] == [
        first.split(),
        f"**Threads** {second} **Do not wait.**".split(),
        first.split(),
    ]


def test_no_passage_ends_in_the_number_of_the_next_step():
    steps = (f"**{n}. Turn the dial.** Then wait{' a little' * n} for it." for n in range(1, 40))
    texts = [text for text, _ in pack([Block(" ".join(steps))])]
    assert len(texts) > 5
    assert not [text for text in texts if re.search(r"\d\.$", text)]
