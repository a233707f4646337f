"""The `fast` selector, and the folder that holds its weights."""

from collections.abc import Mapping
from pathlib import Path
from typing import Any, Self

import numpy as np
from safetensors import SafetensorError
from safetensors.numpy import load_file, save

from segue.index.encoder import Floats
from segue.index.outline import Rows
from segue.selection.context import Context
from segue.selection.features import extract
from segue.selection.folder import WEIGHTS, damaged, read_config, write_config
from segue.selection.network import LAYERS, forward, sigmoid, softmax
from segue.selection.selector import Ranking

FORMAT = 1  # covers the features and the network as well as the files
SHIPPED = Path(__file__).with_name("weights") / "fast"


class FastSelector:
    def __init__(self, weights: Mapping[str, Floats]) -> None:
        self._weights = dict(weights)

    def rank(self, context: Context, candidates: Rows) -> Ranking:
        output = forward(self._weights, extract(context, candidates))
        last = context.matches[-1]
        route = sigmoid(output.route)
        probabilities = route * softmax(output.shifted) + (1 - route) * softmax(output.inherited)
        # To the encoder all numbers are much alike, so digits or signs alone must match exactly.
        is_legible = any(map(str.isalpha, context.messages[-1].text)) or last.bm25.any()
        answerable = sigmoid(output.answerable) if is_legible else 0.0
        return Ranking(probabilities, sigmoid(output.shift), answerable)

    @classmethod
    def load(cls, folder: Path) -> Self:
        read_config(folder, "fast", FORMAT)
        try:
            weights = load_file(folder / WEIGHTS)
        except (OSError, SafetensorError) as error:
            raise damaged(folder) from error
        for name, shape in LAYERS.items():
            found = [np.shape(weights.get(f"{name}.{part}", ())) for part in ("weight", "bias")]
            if found != [shape, shape[1:]]:
                raise damaged(folder)
        return cls(weights)

    def save(self, folder: Path, encoder: str, training: Mapping[str, Any]) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / WEIGHTS).write_bytes(save(self._weights))  # save_file would make it private
        write_config(folder, "fast", FORMAT, encoder=encoder, training=training)
