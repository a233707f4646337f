"""The `fast` selector, and the folder that holds its weights."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from segue.errors import InputError
from segue.index.encoder import NAME, Floats
from segue.index.outline import Rows
from segue.selection.context import Context
from segue.selection.features import extract
from segue.selection.network import LAYERS, forward, softmax
from segue.selection.selector import Ranking

FORMAT = 1  # covers the features and the network as well as the files
SHIPPED = Path(__file__).with_name("weights")
CONFIG, WEIGHTS = "config.json", "model.safetensors"

# On corpora unlike its own the network is too sure of itself. These two hedge its choice.
ROUTE_TEMPERATURE = 2
PULL_TO_PLAIN_SEARCH = 6  # logits for each unit of the last message's cosine


class FastSelector:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = dict(weights)

    def rank(self, context: Context, candidates: Rows) -> Ranking:
        output = forward(self._weights, extract(context, candidates))
        last = context.matches[-1]
        route = _sigmoid(output.route / ROUTE_TEMPERATURE)
        shifted = output.shifted + PULL_TO_PLAIN_SEARCH * last.dense[candidates]
        probabilities = route * softmax(shifted) + (1 - route) * softmax(output.inherited)
        # To the encoder all numbers are much alike, so digits or signs alone must match exactly.
        is_legible = any(map(str.isalpha, context.messages[-1].text)) or last.bm25.any()
        answerable = _sigmoid(output.answerable) if is_legible else 0.0
        return Ranking(probabilities, _sigmoid(output.shift), answerable)

    @classmethod
    def load(cls, folder: Path) -> Self:
        try:
            config = json.loads((folder / CONFIG).read_bytes())
            kind, version = config["model"], int(config["format"])
            weights = load_file(folder / WEIGHTS)
        except (OSError, ValueError, LookupError, TypeError, SafetensorError) as error:
            raise InputError(
                f"{folder} is not a model: give 'fast' or a folder that `segue train` wrote."
            ) from error
        if kind != "fast" or version > FORMAT:
            raise InputError(f"The model in {folder} needs a newer segue.")
        for name, shape in LAYERS.items():
            found = [np.shape(weights.get(f"{name}.{part}", ())) for part in ("weight", "bias")]
            if found != [shape, shape[1:]]:
                raise InputError(f"The model in {folder} is damaged: train it again.")
        return cls(weights)

    def save(self, folder: Path, training: Mapping[str, Any]) -> None:
        config = {"model": "fast", "format": FORMAT, "encoder": NAME, "training": training}
        folder.mkdir(parents=True, exist_ok=True)
        (folder / WEIGHTS).write_bytes(save(self._weights))  # save_file would make it private
        (folder / CONFIG).write_text(json.dumps(config, indent=2) + "\n", encoding="utf-8")


def _sigmoid(logit: float) -> float:
    return float(0.5 + 0.5 * np.tanh(logit / 2))
