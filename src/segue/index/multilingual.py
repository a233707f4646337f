"""granite-embedding-97m-multilingual-r2 on onnxruntime, with its publisher's weights.

multilingual.onnx is only its graph, which the lab writes. That ends by taking away the mean of all
vectors, so that unrelated texts have a cosine near 0, as they do with the English encoder.
"""

import math
from collections.abc import Sequence
from functools import cache
from pathlib import Path
from typing import Any

import numpy as np

from segue.documents.links import without_addresses
from segue.index.encoder import Encoder, Floats
from segue.index.hub import SCALES, Published, Weights, quantised
from segue.index.runtime import start_session
from segue.language.analysis import Analyzer
from segue.language.identification import language_of, languages_of
from segue.types import Passage

GRANITE = Published(
    "ibm-granite/granite-embedding-97m-multilingual-r2", "d0638e6c9b1f30388df3fd3187951b547c422883"
)
GRAPH = Path(__file__).with_name("multilingual.onnx")
SAMPLED_PASSAGES = 400
WORDS = "embeddings.tok_embeddings.weight"
OFFLINE = "copy the hub's cache from a machine that has it. For English alone, use --model default"


class MultilingualEncoder(Encoder):
    name = GRANITE.name

    def __init__(self, graph: Path = GRAPH) -> None:
        self._graph = graph
        super().__init__(*files_of_granite())

    def knows(self, word: str) -> bool:
        # Its vocabulary is shared among many languages, so a common word may take two tokens.
        spellings = (f" {word}", f" {word.title()}")
        return any(len(self._tokenizer.encode(s, add_special_tokens=False)) <= 2 for s in spellings)

    def analyzer_for(self, passages: Sequence[Passage]) -> Analyzer:
        return Analyzer(languages_in(passages))

    def _start(self, model: Path) -> Any:
        self._weights = Weights(model)
        return start_session(self._graph, may_use_gpu=False, weights=layer_weights(self._weights))

    def _run(self, tokens: list[list[int]]) -> Floats:
        words = self._weights.rows(WORDS, np.array(tokens, np.int64))
        vectors: Floats = self._session.run(None, {"words": words})[0]
        return vectors


@cache
def load_multilingual() -> MultilingualEncoder:
    return MultilingualEncoder()


def languages_in(passages: Sequence[Passage]) -> tuple[str, ...]:
    sample = passages[:: math.ceil(len(passages) / SAMPLED_PASSAGES) or 1]
    return languages_of(list(map(_prose, sample)))


def language_of_passage(passage: Passage) -> str | None:
    return language_of(_prose(passage))


def _prose(passage: Passage) -> str:
    return f"{passage.title}\n{without_addresses(passage.text)}"


def files_of_granite() -> tuple[Path, Path]:
    weights, tokenizer = (
        GRANITE.fetch(file, "the multilingual encoder", OFFLINE)
        for file in ("model.safetensors", "tokenizer.json")
    )
    return weights, tokenizer


def layer_weights(weights: Weights) -> dict[str, np.ndarray]:
    """All but the table of words, with the matrices in int8."""
    layers = {}
    for name in weights.names() - {WORDS}:
        layers[name] = weight = weights.rows(name)
        if weight.ndim == 2:
            rows, layers[name + SCALES] = quantised(weight)
            layers[name] = np.ascontiguousarray(rows.T)
    return layers
