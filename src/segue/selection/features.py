"""What the `fast` selector sees: match scores and a few function words, never the subject's words.

That is why it carries over to new corpora. Trained weights depend on the order and the meaning of
every column here, so a change needs a new model format (see fast.py).
"""

from collections.abc import Iterable
from typing import Any, NamedTuple

import numpy as np

from segue.conversation import Message
from segue.index.encoder import Floats
from segue.index.outline import Rows
from segue.index.search import Match
from segue.language.analysis import ENGLISH
from segue.language.text import is_question, word_count
from segue.selection.context import Context

PAIR_FEATURES, MESSAGE_FEATURES, PASSAGE_FEATURES, HISTORY_FEATURES = 35, 25, 11, 9
SHARPNESS = 12

# fmt: off
POINTING = frozenset([
    "it", "its", "they", "them", "their", "this", "that", "these", "those", "there", "he", "she",
    "him", "his", "her", "one", "ones",
])
CONTINUING = frozenset(["and", "but", "so", "then", "also", "or", "else", "more", "other", "too"])
AFFIRMING = frozenset(["yes", "yeah", "yep", "sure", "right", "correct", "exactly"])
DENYING = frozenset(["no", "nope", "not"])
ASKING = frozenset(["what", "how", "why", "when", "where", "which", "who"])
# fmt: on


class Features(NamedTuple):
    """NumPy arrays for one turn, or tensors with a leading batch axis."""

    pairs: Any  # (messages, candidates, PAIR_FEATURES)
    messages: Any  # (messages, MESSAGE_FEATURES)
    passages: Any  # (candidates, PASSAGE_FEATURES)
    history: Any  # (candidates, HISTORY_FEATURES)


def extract(context: Context, rows: Rows) -> Features:
    return Features(
        _pairs(context, rows), _messages(context), _passages(context, rows), _history(context, rows)
    )


def _pairs(context: Context, rows: Rows) -> Floats:
    index, outline, matches = context.index, context.index.outline, context.matches
    subjects, lineage = outline.subject[rows], outline.lineage[rows]
    before, after = outline.previous[rows], outline.next[rows]

    def at(field: str, places: Rows) -> Floats:
        return np.stack([getattr(match, field)[places] for match in matches])

    def peak(field: str) -> Floats:
        return np.array([[match.peaks[field]] for match in matches], np.float32)

    def below_best(scores: Floats) -> Floats:
        gap: Floats = scores - scores.max(axis=1, keepdims=True)
        return gap

    def nearness(gap: Floats) -> Floats:
        """1 for the best, falling quickly: close rivals differ more than distant ones."""
        return np.exp(SHARPNESS * gap)

    vectors = np.stack([match.vector for match in matches])  # (messages, dimensions)
    best = np.array([match.best for match in matches])
    dense, bm25, hybrid = at("dense", rows), at("bm25", rows), at("hybrid", rows)
    best_hybrid, best_phrases = peak("hybrid"), peak("phrase_coverage") + 0.05
    subject_best, phrases = at("subject_best", subjects), at("phrase_coverage", rows)
    passage_vectors = index.vectors[rows]
    title_vectors, name_vectors = index.titles.vectors(rows), index.names.vectors(subjects)
    title, name = vectors @ title_vectors.T, vectors @ name_vectors.T

    def beyond_name(cosine: Floats, others: Floats) -> Floats:
        """The cosine once the subject's name is projected out: what is asked, not of whom."""
        overlap = (others * name_vectors).sum(axis=1)
        partial: Floats = (cosine - name * overlap) / np.sqrt(
            (1.05 - name**2) * (1.05 - overlap**2)
        )
        return partial

    asked, asked_by_title = beyond_name(dense, passage_vectors), beyond_name(title, title_vectors)
    name_coverage, letters_held = (
        at("name_coverage", subjects),
        at("name_letter_coverage", subjects),
    )
    branch = lineage[:, 1:]
    same_subject = subjects[:, None] == subjects
    best_title_of_subject = np.where(same_subject, asked_by_title[:, None, :], -1).max(axis=2)

    # fmt: off
    return _columns([
        # The passage itself.
        dense, dense - peak("dense"), np.log1p(bm25) / 2, bm25 / (peak("bm25") + 1),
        nearness(hybrid - best_hybrid), asked, below_best(asked),
        at("query_coverage", rows), phrases, phrases / best_phrases, at("phrase_position", rows),
        # Its title.
        title, below_best(title), asked_by_title, at("title_held", rows), at("held_by_title", rows),
        # Its subject, and the topics above that.
        name, name_coverage, name_coverage - peak("name_coverage"),
        letters_held, nearness((letters_held - peak("name_letter_coverage")) / 2),
        (at("name_coverage", branch) * (outline.specificity[branch] > 0)).max(axis=2),
        subject_best - best_hybrid, nearness(subject_best - best_hybrid),
        # Its standing within its subject.
        nearness(hybrid - subject_best), dense - at("subject_mean", subjects),
        nearness(asked_by_title - best_title_of_subject),
        # Its place beside the passage that the message matches best.
        subjects == outline.subject[best][:, None], outline.kinship(best, rows),
        index.vectors[best] @ passage_vectors.T, index.titles.vectors(best) @ title_vectors.T,
        nearness(at("hybrid", before) - best_hybrid) * (before != rows),
        nearness(at("hybrid", after) - best_hybrid) * (after != rows),
        at("phrase_coverage", before) / best_phrases * (before != rows),
        at("phrase_position", before) * (before != rows),
    ])
    # fmt: on


def _messages(context: Context) -> Floats:
    last, count = context.matches[-1], len(context.matches)
    earlier = [context.matches[0], *context.matches]
    return np.array(
        [
            [
                *_wording(message, match, context.index.analyzer == ENGLISH),
                *_fit(match),
                np.log1p(count - 1 - position) / 2,
                position == count - 2,
                position == count - 3,
                position == 0,
                match.vector @ last.vector,
                match.vector @ earlier[position].vector,
                len(set(match.terms) & set(last.terms)) / (len(set(last.terms)) + 1),
            ]
            for position, (message, match) in enumerate(
                zip(context.messages, context.matches, strict=True)
            )
        ],
        np.float32,
    )


def _wording(message: Message, match: Match, is_english: bool) -> list[float]:
    """Whether the message stands on its own, or leans on what came before."""
    words = match.words if is_english else []  # the lists of words say nothing of other languages
    opening = words[:2]
    return [
        message.role == "user",
        np.log1p(min(len(match.words) if is_english else word_count(message.text), 150)) / 3,
        1 / (1 + len(match.terms)),
        message.role == "assistant" and is_question(message.text),
        not POINTING.isdisjoint(words),
        not CONTINUING.isdisjoint(words),
        not CONTINUING.isdisjoint(opening) or "about" in words[:3],
        not AFFIRMING.isdisjoint(opening),
        not DENYING.isdisjoint(opening),
        not ASKING.isdisjoint(words),
    ]


def _fit(match: Match) -> list[float]:
    """How well, and how singly, the message matches the corpus."""
    rivals, peaks = match.hybrid[match.leaders[:5]], match.peaks
    return [
        peaks["dense"],
        match.mean_dense,
        *(
            peaks[name]
            for name in (
                "query_coverage",
                "phrase_coverage",
                "name_coverage",
                "name_letter_coverage",
            )
        ),
        match.unseen_share,
        rivals.max() - rivals.mean(),
    ]


def _passages(context: Context, rows: Rows) -> Floats:
    index, outline = context.index, context.index.outline
    subjects, titles = outline.subject[rows], index.titles.ids(rows)
    is_first = outline.previous[rows] == rows
    # fmt: off
    return _columns([
        index.tables.is_only_heading[rows], index.tables.is_titled_by_question[rows],
        titles > 0, index.names.ids(subjects) > 0,
        is_first, is_first | (titles != index.titles.ids(outline.previous[rows])),
        1 / (1 + outline.position[rows]), np.log(np.minimum(outline.sizes[subjects], 60)) / 3,
        outline.specificity[subjects], outline.specificity[outline.lineage[rows, 1]],
        np.full(len(rows), outline.has_topics),
    ])
    # fmt: on


def _history(context: Context, rows: Rows) -> Floats:
    """Plain search with the whole conversation: all of it alike, recent first, the user's part."""
    hybrid = np.stack([match.hybrid[rows] for match in context.matches])
    back = np.arange(len(hybrid))[::-1]
    by_user = np.array([message.role == "user" for message in context.messages])
    weights = np.stack([np.ones(len(hybrid)), 0.6**back, by_user * 0.8**back])
    scores = weights @ hybrid / weights.sum(axis=1, keepdims=True)
    gaps = scores - scores.max(axis=1, keepdims=True)
    return _columns([*scores, *(2 * gaps), *np.exp(SHARPNESS * gaps)])


def _columns(columns: Iterable[np.ndarray]) -> Floats:
    return np.stack(list(columns), axis=-1, dtype=np.float32)
