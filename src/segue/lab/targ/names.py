"""An extension: how fully, and how lately, the dialogue has named each factoid's topic."""

from functools import lru_cache

import torch
from torch import Tensor

from segue.index.lexical import trigrams
from segue.lab.targ.inputs import Question
from segue.language.text import words

MATCHES = 4
DECAY = 0.85  # for each utterance further back
CACHED_TEXTS = 2**16


def name_matches(question: Question) -> Tensor:
    """(K, MATCHES). It reads the whole history, also what the encoder has no room for."""
    said = [_trigrams(utterance.text) for utterance in reversed(question.history)]
    topics = [factoid.topic or "" for factoid in question.document.factoids]
    rows = {topic: row for row, topic in enumerate(dict.fromkeys(topics))}
    names = [_trigrams(topic.rpartition(", ")[2]) for topic in rows]  # without the domain
    shares = torch.tensor(
        [[len(name & each) / max(len(name), 1) for each in said] for name in names]
    )
    named = shares**3  # (T, U): high only where most of a name is there
    latest = (named * DECAY ** torch.arange(len(said))).amax(1)
    matches = torch.stack([named[:, 0], named.amax(1), latest, latest == latest.max()], 1)
    return matches[[rows[topic] for topic in topics]]


@lru_cache(CACHED_TEXTS)
def _trigrams(text: str) -> frozenset[str]:
    return frozenset(trigrams(words(text)))
