"""The `fast` network, written once: NumPy runs it, and PyTorch trains it.

TARG's three attentions pool the history for each candidate. TAKE's discriminator then mixes a
shifted score, which sees only the last message, with an inherited one, which sees the history too.

Shapes: H earlier messages, C candidates, W = WIDTH. Training adds a leading batch axis.
"""

from collections.abc import Callable, Mapping
from typing import Any, NamedTuple

import numpy as np

from segue.selection.features import (
    HISTORY_FEATURES,
    MESSAGE_FEATURES,
    PAIR_FEATURES,
    PASSAGE_FEATURES,
    Features,
)

Array = Any  # np.ndarray or torch.Tensor

WIDTH = 48
HIDDEN = 64
KEY = 16

# With these two, an untrained network starts from plain search. Trained weights depend on them.
ROUTE_TEMPERATURE = 2
PULL_TO_PLAIN_SEARCH = 6  # logits for each unit of the last message's cosine

# The inputs and outputs of each linear layer.
LAYERS = {
    "last.pair": (PAIR_FEATURES, HIDDEN),
    "last.message": (MESSAGE_FEATURES, HIDDEN),
    "last.passage": (PASSAGE_FEATURES, HIDDEN),
    "last.out": (HIDDEN, WIDTH),
    "earlier.pair": (PAIR_FEATURES, HIDDEN),
    "earlier.message": (MESSAGE_FEATURES, HIDDEN),
    "earlier.passage": (PASSAGE_FEATURES, HIDDEN),
    "earlier.out": (HIDDEN, WIDTH),
    "nothing": (WIDTH, WIDTH),
    "additive.key": (WIDTH, KEY),
    "additive.query": (WIDTH, KEY),
    "additive.out": (KEY, 1),
    "bilinear": (WIDTH, WIDTH),
    "outer": (WIDTH, WIDTH),
    "shifted.hidden": (WIDTH, HIDDEN),
    "shifted.out": (HIDDEN, 1),
    "inherited.in": (4 * WIDTH + HISTORY_FEATURES, 2 * HIDDEN),
    "inherited.hidden": (2 * HIDDEN, HIDDEN),
    "inherited.out": (HIDDEN, 1),
    "turn.hidden": (4 * HIDDEN + MESSAGE_FEATURES, HIDDEN),
    "turn.out": (HIDDEN, 3),
}


class Operations(NamedTuple):
    """What NumPy and PyTorch spell differently. The last two take an axis."""

    relu: Callable[[Array], Array]
    tanh: Callable[[Array], Array]
    softmax: Callable[[Array, int], Array]
    concatenate: Callable[[list[Array], int], Array]


class Output(NamedTuple):
    """All logits."""

    shifted: Array  # (C,)
    inherited: Array  # (C,)
    route: Array  # that the shifted selector is the one to trust
    shift: Array  # that the topic changed: "And the large one?" does, yet needs the history
    answerable: Array


def softmax(logits: Array, axis: int = -1) -> Array:
    exponentials = np.exp(logits - logits.max(axis, keepdims=True))
    return exponentials / exponentials.sum(axis, keepdims=True)


def sigmoid(logit: float) -> float:
    return float(0.5 + 0.5 * np.tanh(logit / 2))


NUMPY = Operations(lambda x: np.maximum(x, 0), np.tanh, softmax, np.concatenate)


def forward(
    weights: Mapping[str, Array], features: Features, ops: Operations = NUMPY, log_counts: Array = 0
) -> Output:
    """`log_counts` is for training, where a candidate may stand for several, or for none."""

    def linear(name: str, x: Array) -> Array:
        return x @ weights[f"{name}.weight"] + weights[f"{name}.bias"]

    def layer(name: str, x: Array) -> Array:
        return ops.relu(linear(name, x))

    def encode(name: str, messages: slice) -> Array:
        """Each (message, candidate) pair, in place of TARG's feature interaction (eq. 4)."""
        hidden = linear(f"{name}.pair", features.pairs[..., messages, :, :]) + (
            linear(f"{name}.message", features.messages[..., messages, None, :])
            + linear(f"{name}.passage", features.passages[..., None, :, :])
        )
        return layer(f"{name}.out", ops.relu(hidden))

    last = encode("last", slice(-1, None))  # (1, C, W)
    # A slot that stands for "nothing earlier matters". On a first turn it is the whole history.
    history = ops.concatenate(
        [encode("earlier", slice(-1)), layer("nothing", last)], -3
    )  # (H+1, C, W)

    # TARG eqs. 1 to 3, each (H+1, C, 1). A projected outer product is a second bilinear form.
    additive = linear("additive.key", history) + linear("additive.query", last)
    attentions = [
        linear("additive.out", ops.tanh(additive)),
        (history * linear("bilinear", last)).sum(-1)[..., None],
        (history * linear("outer", last)).sum(-1)[..., None],
    ]
    pooled = [(ops.softmax(scores, -3) * history).sum(-3) for scores in attentions]  # eq. 5: (C, W)

    # TAKE's two selectors (eqs. 7 and 10). The history corrects the last message's own score.
    last = last[..., 0, :, :]
    shifted_state = layer("shifted.hidden", last)
    inherited_state = layer(
        "inherited.hidden",
        layer("inherited.in", ops.concatenate([last, *pooled, features.history], -1)),
    )
    shifted = linear("shifted.out", shifted_state)[..., 0] + log_counts
    inherited = linear("inherited.out", inherited_state)[..., 0] + shifted

    # TAKE's discriminator (eq. 12) sees each selector's choice as both selectors see it.
    states = ops.concatenate([shifted_state, inherited_state], -1)
    choices = [
        (ops.softmax(scores, -1)[..., None] * states).sum(-2) for scores in (shifted, inherited)
    ]
    turn = ops.concatenate([*choices, features.messages[..., -1, :]], -1)
    verdicts = linear("turn.out", layer("turn.hidden", turn))
    shifted = shifted + PULL_TO_PLAIN_SEARCH * features.pairs[..., -1, :, 0]
    route = verdicts[..., 0] / ROUTE_TEMPERATURE
    return Output(shifted, inherited, route, verdicts[..., 1], verdicts[..., 2])
