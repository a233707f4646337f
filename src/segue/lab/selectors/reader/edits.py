"""Passages with an answer taken out or written in.

A question meets the same passage with and without its answer. So the reader cannot tell an open
question by its style, or a passage by its subject, and has to read.
"""

import re
from collections.abc import Iterable
from dataclasses import replace
from random import Random

from segue.lab.datasets.example import Invention
from segue.language.text import is_question
from segue.selection.sentences import sentences_of
from segue.types import Passage

LEAST_LEFT = 0.35  # of a passage's characters, for what is left of it to be worth reading


def answering_sentences(passage: Passage, answers: Iterable[str]) -> list[bool]:
    """Whether each sentence holds some of these words of the passage."""
    spans = [m.span() for words in answers for m in re.finditer(re.escape(words), passage.text)]
    return [
        any(start < end and begin < stop for begin, end in spans)
        for start, stop, _ in sentences_of(passage.text)
    ]


def without_answer(passage: Passage, answering: list[bool]) -> Passage | None:
    """None if too little is left, or if the heading is a question and would still promise it."""
    left = _keeping(passage, [not is_answer for is_answer in answering])
    is_enough = LEAST_LEFT * len(passage.text) <= len(left.text) < len(passage.text.strip())
    return left if is_enough and not is_question(passage.title) else None


def without_another(passage: Passage, answering: list[bool], rng: Random) -> Passage:
    """With a sentence gone that does not answer, so that a gap in the text is no clue."""
    others = [place for place, is_answer in enumerate(answering) if not is_answer]
    if not (others and any(answering)):
        return passage
    gone = rng.choice(others)
    return _keeping(passage, [place != gone for place in range(len(answering))])


def with_invention(passage: Passage, invention: Invention) -> Passage:
    end = passage.text.find(invention.after.text) + len(invention.after.text)
    start, stop, _ = next(s for s in sentences_of(passage.text) if s.stop >= end)
    at = start + len(passage.text[start:stop].rstrip())
    is_prose = passage.text[:at].endswith((".", "!", "?", "。"))
    gap = " " if is_prose else "\n" if invention.sentence.startswith(("|", "-")) else "\n\n"
    return replace(passage, text=passage.text[:at] + gap + invention.sentence + passage.text[at:])


def _keeping(passage: Passage, kept: list[bool]) -> Passage:
    sentences = zip(sentences_of(passage.text), kept, strict=True)
    text = "".join(passage.text[start:stop] for (start, stop, _), is_kept in sentences if is_kept)
    return replace(passage, text=text.strip())
