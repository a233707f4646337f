import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from segue import Passage
from segue.index.outline import outline_of


def passages(labels):
    return [Passage(str(n), "Text.", *label) for n, label in enumerate(labels)]


def outline(*labels):
    return outline_of(passages(labels))[0]


def subjects(*labels):
    tree, names = outline_of(passages(labels))
    return [names[node] for node in tree.subject]


def test_a_subject_is_the_topic_else_the_title_else_the_passage():
    assert subjects(("Price", ("Kettle",)), ("Price", ("Toaster",))) == ["Kettle", "Toaster"]
    assert subjects(("Price", ("FAQ",)), ("Size", ("FAQ",))) == ["Price", "Size"]
    assert len(set(outline((), (), ()).subject)) == 3


def test_neighbours_share_a_topic():
    tree = outline(("", "Kettle"), ("", "Toaster"), ("", "Kettle"))
    assert (tree.previous.tolist(), tree.next.tolist()) == ([0, 1, 0], [2, 1, 2])


def test_kinship_falls_with_distance_in_the_tree():
    tree = outline(("", ("Kettle", "Care")), ("", ("Kettle", "Use")), ("", ("Toaster", "Care")))
    [[itself, sibling, stranger]] = tree.kinship(np.array([0]), np.arange(3))
    assert itself > sibling > stranger == 0


@given(
    st.lists(st.tuples(st.lists(st.sampled_from("ab"), max_size=6), st.integers(-9, 9)), min_size=1)
)
def test_best_is_each_subjects_highest_score(rows):
    tree = outline(*(("", topic) for topic, _ in rows))
    scores = np.array([score for _, score in rows], np.float32)
    best = tree.best(scores)
    assert all(best[node] == scores[tree.subject == node].max() for node in tree.subject)
