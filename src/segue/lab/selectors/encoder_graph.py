"""The graph of the multilingual encoder, a ModernBERT (Warner et al., 2024), without its weights.

Shapes: B texts, L tokens, W width.
"""

from collections.abc import Sequence
from pathlib import Path

import numpy as np
from onnx import TensorProto

from segue.index.encoder import DIMENSIONS, MAX_TOKENS, Floats
from segue.index.hub import SCALES, Weights
from segue.index.multilingual import MultilingualEncoder, files_of_granite, layer_weights
from segue.lab.selectors.graphs import FUSED, Graph

# From the model's config.json.
LAYERS, HEADS, NORM_EPSILON = 12, 12, 1e-5
GLOBAL_EVERY, LOCAL_REACH = 3, 64
GLOBAL_THETA, LOCAL_THETA = 150_000.0, 160_000.0

STEP, ZERO = np.float32(1 / 127), np.uint8(128)  # of a quantised activation


def write_encoder(path: Path, texts: Sequence[str]) -> None:
    """Writes the graph, centred on the mean vector of the texts. Every index depends on that."""
    _write(path, np.zeros(DIMENSIONS, np.float32))
    _write(path, MultilingualEncoder(path).embed(texts).mean(axis=0))


class _Graph(Graph):
    def linear(self, name: str, x: str) -> str:
        """In int8, with a scale for each token, so that no vector depends on its batch."""
        largest = self.node("ReduceMax", self.node("Abs", x), [-1])
        largest = self.node("Max", largest, np.float32(1e-9))
        whole = self.node("QuantizeLinear", self.node("Div", x, largest), STEP, ZERO)
        inputs = whole, f"{name}.weight", STEP, f"{name}.weight{SCALES}", ZERO
        return self.node("Mul", self.node("MatMulIntegerToFloat", *inputs, domain=FUSED), largest)

    def norm(self, name: str, x: str) -> str:
        return self.node("LayerNormalization", x, f"{name}.weight", epsilon=NORM_EPSILON)

    def unit(self, x: str, out: str = "") -> str:
        return self.node("Div", x, self.node("ReduceL2", x, [-1]), out=out)

    def rotation(self, theta: float) -> list[str]:
        """The cosines and sines of the rotary position embedding."""
        half = DIMENSIONS // HEADS // 2
        angles = np.outer(np.arange(MAX_TOKENS), theta ** (-np.arange(half) / half))
        return [self.constant(table(angles).astype(np.float32)) for table in (np.cos, np.sin)]


def _write(path: Path, centre: Floats) -> None:
    graph, published = _Graph(), layer_weights(Weights(files_of_granite()[0]))
    graph.stored |= dict(sorted(published.items()))
    node = graph.node
    places = node("Range", 0, node("Gather", node("Shape", "words"), 1), 1)
    distances = node("Abs", node("Sub", node("Unsqueeze", places, [1]), places))
    too_far = node(
        "Where", node("Greater", distances, LOCAL_REACH), np.float32(-1e4), np.float32(0)
    )
    local = ["", "", node("Unsqueeze", too_far, [0, 1])]  # attention's bias, (1, 1, L, L)
    rotations = {True: graph.rotation(GLOBAL_THETA), False: graph.rotation(LOCAL_THETA)}

    x = graph.norm("embeddings.norm", "words")  # (B, L, W)
    for number in range(LAYERS):
        layer, is_global = f"layers.{number}", number % GLOBAL_EVERY == 0
        normed = graph.norm(f"{layer}.attn_norm", x) if number else x
        *turned, value = graph.split(graph.linear(f"{layer}.attn.Wqkv", normed), 3)
        query, key = (
            node("RotaryEmbedding", each, [0], *rotations[is_global], num_heads=HEADS, domain=FUSED)
            for each in turned
        )
        inputs = query, key, value, *([] if is_global else local)
        attended = node("MultiHeadAttention", *inputs, num_heads=HEADS, domain=FUSED)
        x = node("Sum", x, graph.linear(f"{layer}.attn.Wo", attended))
        normed = graph.norm(f"{layer}.mlp_norm", x)
        hidden, gate = graph.split(graph.linear(f"{layer}.mlp.Wi", normed), 2)
        gated = node("Mul", node("Mul", hidden, node("Sigmoid", hidden)), gate)
        x = node("Sum", x, graph.linear(f"{layer}.mlp.Wo", gated))

    first = graph.unit(graph.norm("final_norm", node("Gather", x, 0, axis=1)))
    graph.unit(node("Sub", first, centre), out="vectors")
    graph.save(
        path,
        {"words": (TensorProto.FLOAT, ["B", "L", DIMENSIONS])},
        {"vectors": (TensorProto.FLOAT, ["B", DIMENSIONS])},
        left_out=published,
    )
