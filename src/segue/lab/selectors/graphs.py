"""ONNX graphs, written node by node, so that they can use onnxruntime's fused operators."""

from collections.abc import Iterable, Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, helper, numpy_helper

OPSET, IR_VERSION, FUSED = 18, 8, "com.microsoft"

Signature = Mapping[str, tuple[int, Sequence[int | str]]]  # by name, a type and a shape


class Graph:
    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.stored: dict[str, np.ndarray] = {}

    def node(self, operator: str, *inputs: Any, out: str = "", **attributes: Any) -> str:
        """Adds a node, and returns its output's name. An input that is no name is a constant."""
        names = [each if isinstance(each, str) else self.constant(each) for each in inputs]
        out = out or f"{operator}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(operator, names, [out], **attributes))
        return out

    def split(self, x: str, count: int) -> list[str]:
        """Into equal parts, along the last axis."""
        parts = [f"Split_{len(self.nodes)}_{number}" for number in range(count)]
        self.nodes.append(helper.make_node("Split", [x], parts, axis=-1, num_outputs=count))
        return parts

    def constant(self, value: Any) -> str:
        name = f"constant_{len(self.stored)}"
        self.stored[name] = np.asarray(value)
        return name

    def save(
        self, path: Path, inputs: Signature, outputs: Signature, left_out: Iterable[str] = ()
    ) -> None:
        """The weights in `left_out` are only named, and must be given when it is loaded."""
        weights = {name: numpy_helper.from_array(each, name) for name, each in self.stored.items()}
        for name in left_out:
            weights[name].ClearField("raw_data")
            weights[name].data_location = TensorProto.EXTERNAL
            weights[name].external_data.add(key="location", value="published")
        taken, given = (
            [helper.make_tensor_value_info(name, *kind) for name, kind in each.items()]
            for each in (inputs, outputs)
        )
        graph = helper.make_graph(self.nodes, path.stem, taken, given, list(weights.values()))
        opsets = [helper.make_opsetid("", OPSET), helper.make_opsetid(FUSED, 1)]
        model = helper.make_model(graph, opset_imports=opsets, ir_version=IR_VERSION)
        path.write_bytes(model.SerializeToString())
