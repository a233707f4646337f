"""The reader's network as an int8 ONNX graph for one pair at a time, and back again for tuning.

Each weight keeps its name in PyTorch. The multilingual table of words is left to its publisher.
"""

from pathlib import Path

import numpy as np
import onnx
import torch
from onnx import TensorProto, numpy_helper

from segue.index.hub import SCALES, quantised
from segue.lab.selectors.graphs import FUSED, Graph, Signature
from segue.lab.selectors.reader.network import DEBERTA, XLM_ROBERTA, ReaderNetwork, Shape, bucket_of
from segue.selection.pairs import MOST_TOKENS, VERDICTS
from segue.selection.reader import WORDS, published_vocabulary

WORD_LEVELS = 127


class _Graph(Graph):
    def __init__(self, network: ReaderNetwork) -> None:
        super().__init__()
        self.architecture = network.shape.architecture
        self.heads = network.shape.width // self.architecture.head_width
        for name, tensor in network.state_dict().items():
            weight = tensor.cpu().numpy()
            if name.startswith("layers") and weight.ndim == 2:
                rows, self.stored[name + SCALES] = quantised(weight)
                self.stored[name] = rows.T
            elif name != "words.weight":
                self.stored[name] = weight
            elif self.architecture == DEBERTA:
                self.stored[name], self.stored[name + SCALES] = quantised(weight, WORD_LEVELS)

    def linear(self, name: str, x: str) -> str:
        inputs = f"{name}.weight", f"{name}.weight{SCALES}", "", f"{name}.bias"
        return self.node("DynamicQuantizeMatMul", x, *inputs, domain=FUSED)

    def exact_linear(self, name: str, x: str, out: str = "") -> str:
        return self.node("Gemm", x, f"{name}.weight", f"{name}.bias", transB=1, out=out)

    def norm(self, name: str, x: str, skip: str) -> str:
        # A Sum, since onnxruntime would fuse an Add with the norm, into a kernel that is slower.
        inputs = self.node("Sum", x, skip), f"{name}.weight", f"{name}.bias"
        return self.node("LayerNormalization", *inputs, epsilon=self.architecture.norm_epsilon)

    def words(self) -> str:
        """The vectors of `ids`, from the graph's own table."""
        rows = self.node("Cast", self.node("Gather", "words.weight", "ids"), to=TensorProto.FLOAT)
        scales = self.node("Gather", f"words.weight{SCALES}", "ids")
        return self.node("Mul", rows, self.node("Unsqueeze", scales, [1]))

    def buckets(self, places: str) -> tuple[str, str]:
        """That of the distance from each token to each other, and the reverse: (H, L, L)."""
        distances = self.node("Sub", self.node("Unsqueeze", places, [1]), places)
        table = bucket_of(np.arange(-MOST_TOKENS, MOST_TOKENS)).astype(np.int32)
        onward = self.node("Gather", table, self.node("Add", distances, MOST_TOKENS))
        backward, shape = self.node("Transpose", onward), [self.heads, 1, 1]
        return self.node("Expand", onward, shape), self.node("Expand", backward, shape)

    def against_positions(self, x: str, projection: str, buckets: str) -> str:
        """Each token's product with the position vector of each other token: (H, L, L)."""
        # These nodes depend on no input, so onnxruntime works them out once, on loading.
        weight = self.node("Cast", f"{projection}.weight", to=TensorProto.FLOAT)
        weight = self.node("Mul", weight, f"{projection}.weight{SCALES}")
        positions = self.node("Gemm", "positions", weight, f"{projection}.bias")
        positions = self._split(
            self.node("Mul", positions, np.float32(self.architecture.scale)), [1, 2, 0]
        )
        products = self.node("MatMul", self._split(x, [1, 0, 2]), positions)  # (H, L, B)
        return self.node("GatherElements", products, buckets, axis=2)

    def _split(self, x: str, order: list[int]) -> str:
        heads = self.node("Reshape", x, [-1, self.heads, self.architecture.head_width])
        return self.node("Transpose", heads, perm=order)


def export(network: ReaderNetwork, path: Path) -> None:
    """It takes `role_ids`, `mark_ids`, and `ids` or else `words`, which are their vectors."""
    graph = _Graph(network)
    node, is_deberta = graph.node, graph.architecture == DEBERTA
    places = node("Range", 0, node("Squeeze", node("Shape", "role_ids")), 1)
    added = node("Add", node("Gather", "roles", "role_ids"), node("Gather", "marks", "mark_ids"))
    if is_deberta:
        words, (onward, backward) = graph.words(), graph.buckets(places)
    else:
        words = node("Add", "words", node("Gather", "positions", places))
    x = graph.norm("norm", node("Unsqueeze", words, [0]), node("Unsqueeze", added, [0]))

    for layer in (f"layers.{number}" for number in range(network.shape.layers)):
        inputs = [graph.linear(f"{layer}.{part}", x) for part in ("query", "key", "value")]
        if is_deberta:
            to_position = graph.against_positions(inputs[0], f"{layer}.key", onward)
            from_position = graph.against_positions(inputs[1], f"{layer}.query", backward)
            bias = node("Add", to_position, node("Transpose", from_position, perm=[0, 2, 1]))
            inputs += ["", "", node("Unsqueeze", bias, [0])]
        heads, scale = graph.heads, graph.architecture.scale
        attended = node("MultiHeadAttention", *inputs, num_heads=heads, scale=scale, domain=FUSED)
        x = graph.norm(f"{layer}.attention_norm", graph.linear(f"{layer}.out", attended), x)
        hidden = node("Gelu", graph.linear(f"{layer}.up", x), domain=FUSED)
        x = graph.norm(f"{layer}.norm", graph.linear(f"{layer}.down", hidden), x)

    x = node("Squeeze", x, [0])
    pooled = graph.exact_linear("pooler", node("Gather", x, [0]))
    pooled = node("Gelu", pooled, domain=FUSED) if is_deberta else node("Tanh", pooled)
    node("Squeeze", graph.exact_linear("verdicts", pooled), [0], out="verdicts")
    node("Squeeze", graph.exact_linear("answering", x), [1], out="answering")

    whole, real = (TensorProto.INT64, ["L"]), TensorProto.FLOAT
    first: Signature = (
        {"ids": whole} if is_deberta else {"words": (real, ["L", network.shape.width])}
    )
    graph.save(
        path,
        {**first, "role_ids": whole, "mark_ids": whole},
        {"verdicts": (real, [VERDICTS]), "answering": (real, ["L"])},
    )


def restore(path: Path) -> ReaderNetwork:
    """The network that `export` wrote, to within its rounding."""
    stored = {each.name: numpy_helper.to_array(each) for each in onnx.load(path).graph.initializer}
    architecture = DEBERTA if "words.weight" in stored else XLM_ROBERTA
    if architecture == XLM_ROBERTA:
        stored["words.weight"] = published_vocabulary()[0].rows(WORDS)
    layers = sum(name.endswith(".query.weight") for name in stored)
    vocabulary, width = stored["words.weight"].shape
    network = ReaderNetwork(Shape(vocabulary, width, layers, architecture))
    for name, tensor in network.state_dict().items():
        weight = stored[name]
        if (scales := stored.get(name + SCALES)) is not None:
            weight = (weight.T if name.startswith("layers") else weight) * scales[:, None]
        tensor.copy_(torch.tensor(weight))
    return network
