import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue.replying.units import units_of


@pytest.mark.parametrize(
    "units",
    [
        ["It holds two litres. ", "The lid comes off."],
        ["The fee is\n$5.50 a month. ", "Dr. Lee sets it, e.g. In May.\n\n", "Pay by card"],
        ["Boil water. ", "Bring these:\n\n- A cup. A big one.\n\n- Tea\n\n", "Enjoy it."],
        ["Steps\n1. Open it. Wait.\n2. Close it.\n\n", "All done."],
        ["Run it.\n\n```\nmake. Now\n\nDone. Really\n```\n\n", "Logs are kept."],
        ["Returns are free. However, sale items are final. ", "Refunds take a week."],
        ["Hello. ", "If it leaks, unplug it. You get a new one. ", "Call us."],
        ["Hello. ", "Call us:\n\nPhone: 123\n\nFax: 456"],
        ["Hello. ", "For guests the\n\nfee is $5. ", "Bye."],
        ["Is it safe? Yes. ", "Children may use it."],
    ],
)
def test_nothing_is_cut_from_what_it_governs(units):
    text = "".join(units)
    assert [text[unit.start : unit.stop] for unit in units_of(text)] == units


@given(st.lists(st.sampled_from(["A b. ", "\n", "\n\n", "- x", "```", " ", "But. ", ":", "1. "])))
def test_units_cover_the_text_in_order(parts):
    text = "".join(parts)
    assert [at for unit in units_of(text) for at in unit] == list(range(len(text)))
