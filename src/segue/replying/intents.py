"""Whether a message asks anything at all: a small network over its vector."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file

from segue.index.encoder import Floats
from segue.index.search import Match
from segue.language.locale import ENGLISH_LOCALE
from segue.language.text import word_count
from segue.selection.folder import damaged
from segue.selection.network import softmax

WEIGHTS = "intents.safetensors"

COURTESIES = tuple(ENGLISH_LOCALE.small_talk)  # of several at once, the first counts
INTENTS = ("question", "more", *COURTESIES)  # in the order of the network's outputs

MOST_WORDS = 25  # no courtesy is longer
COVERED = 0.75  # a cosine with a passage at which the documents speak of it, whatever it looks like


class Intents:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = weights

    def of(self, text: str, match: Match) -> tuple[str, float]:
        """The message's intent, and its probability."""
        if word_count(text) > MOST_WORDS or match.peaks["dense"] > COVERED:
            return "question", 1.0
        question, more, *courtesies = softmax(logits(self._weights, match.vector)).tolist()
        kind = COURTESIES[int(np.argmax(courtesies))]
        chances = {"question": question, "more": more, kind: sum(courtesies)}
        return max(chances.items(), key=lambda chance: chance[1])

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            return cls(load_file(folder / WEIGHTS))
        except (OSError, SafetensorError) as error:
            raise damaged(folder) from error


def logits(weights: Mapping[str, Any], vectors: Any) -> Any:
    """For NumPy and PyTorch alike."""
    hidden = vectors @ weights["hidden.weight"].T + weights["hidden.bias"]
    return hidden.clip(min=0) @ weights["out.weight"].T + weights["out.bias"]
