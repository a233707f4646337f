import bm25s
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from segue.index.lexical import K1, B, Postings
from segue.index.search import top
from segue.language.analysis import ENGLISH
from segue.language.text import words

text = st.lists(st.sampled_from("abcdefg"), min_size=1, max_size=12)


@given(st.lists(text, min_size=1, max_size=15), text)
def test_bm25_agrees_with_an_independent_implementation(corpus, query):
    reference = bm25s.BM25(k1=K1, b=B, method="lucene")
    reference.index(corpus, show_progress=False)
    expected = reference.get_scores(sorted(set(query)))
    np.testing.assert_allclose(Postings.of(corpus).find(query).bm25(), expected, rtol=1e-4)


@given(st.lists(text, min_size=1, max_size=15))
def test_a_text_holds_all_of_itself(corpus):
    hits = Postings.of(corpus).find(corpus[0])
    assert hits.share_of_query()[0] == pytest.approx(1, abs=1e-3)
    assert hits.share_of_text()[0] == pytest.approx(1, abs=1e-3)
    assert hits.unseen_share == 0


def test_position_tells_a_start_from_an_end():
    start, end, absent = Postings.of(["abcd", "dcba", "bc"]).find("a").position()
    assert (start, end, absent) == pytest.approx((-0.375, 0.375, 0), abs=1e-4)


def test_spellings_of_one_word_meet():
    assert (
        ENGLISH.stems(words("Where are the CAFÉS?"))
        == ENGLISH.stems(words("cafe\u0301"))
        == ["cafe"]
    )


@given(st.integers(1, 3000), st.integers(1, 3000), st.integers(1, 40))
def test_top_is_a_stable_sort(length, distinct, count):
    scores = np.random.default_rng(length).integers(distinct, size=length).tolist()
    expected = sorted(range(len(scores)), key=lambda at: -scores[at])[:count]
    assert top(np.array(scores), count).tolist() == expected
