"""A trace, with the network inside, as an ONNX graph. Like operations that can run together share a node."""

from __future__ import annotations

from collections import defaultdict
from typing import Any, Iterator, Mapping, Sequence

import numpy as np
import onnx
from onnx import TensorProto, compose, helper, numpy_helper, version_converter

from go2_policy.bundle.network import ONNX_IR_VERSION, ONNX_OPSET
from go2_policy.pipeline.trace import Value, flat, needed

_RENAMED = {
    "subtract": "Sub", "multiply": "Mul", "divide": "Div", "maximum": "Max", "minimum": "Min",
    "absolute": "Abs", "power": "Pow", "arctan": "Atan",
}  # fmt: skip


def _batches(values: list[Value]) -> Iterator[list[Value]]:
    """In an order that works: always all that are ready of the kind that the longest chain waits for."""
    users, lacking, height = defaultdict(list), {}, dict.fromkeys(values, 0)
    for value in reversed(values):
        args = dict.fromkeys(arg for arg in value.args if isinstance(arg, Value))
        lacking[value] = len(args)
        for arg in args:
            users[arg].append(value)
            height[arg] = max(height[arg], height[value] + 1)
    ready = [value for value in values if not lacking[value]]
    while ready:
        op = max(ready, key=lambda value: (value.op in ("input", "item"), height[value])).op
        batch = sorted((value for value in ready if value.op == op), key=lambda value: value.number)
        ready = [value for value in ready if value.op != op]
        yield batch
        for user in (user for value in batch for user in users[value]):
            lacking[user] -= 1
            ready += [] if lacking[user] else [user]


class _Writer:
    """All tensors outside the network are flat."""

    def __init__(self) -> None:
        self.nodes: list[onnx.NodeProto] = []
        self.weights: list[onnx.TensorProto] = []
        self._sizes: dict[str, int] = {}
        self._places: dict[Value, tuple[str, int]] = {}

    def node(self, op: str, *inputs: str, output: str = "", **attributes: Any) -> str:
        output = output or f"step/{op}_{len(self.nodes)}"
        self.nodes.append(helper.make_node(op, inputs, [output], **attributes))
        return output

    def constant(self, values: Any, dtype: type = np.float32) -> str:
        name = f"step/constant_{len(self.weights)}"
        self.weights.append(numpy_helper.from_array(np.array(values, dtype), name))
        return name

    def holds(self, tensor: str, size: int, values: Mapping[Value, int]) -> None:
        self._sizes[tensor] = size
        self._places.update({value: (tensor, i) for value, i in values.items()})

    def tensor(self, values: Sequence[Any]) -> str:
        numbers = list(dict.fromkeys(x for x in values if not isinstance(x, Value)))
        sources = list(dict.fromkeys(self._places[x][0] for x in values if isinstance(x, Value)))
        if not sources:
            return self.constant(values)
        *starts, end = np.cumsum([0, *(self._sizes[source] for source in sources)]).tolist()
        start = dict(zip(sources, starts))
        indices = [
            start[self._places[x][0]] + self._places[x][1] if isinstance(x, Value) else end + numbers.index(x)
            for x in values
        ]
        sources += [self.constant(numbers)] if numbers else []
        joined = self.node("Concat", *sources, axis=0) if len(sources) > 1 else sources[0]
        whole = indices == list(range(end + len(numbers)))
        return joined if whole else self.node("Gather", joined, self.constant(indices, np.int64))

    def compute(self, batch: list[Value]) -> None:
        op, columns = batch[0].op, zip(*(value.args for value in batch))
        inputs = [self.tensor(column[:1] if len(set(column)) == 1 else column) for column in columns]
        if op == "where":
            inputs[0] = self.node("Cast", inputs[0], to=TensorProto.BOOL)
        result = self.node(_RENAMED.get(op, op.capitalize()), *inputs)
        if op in ("less", "equal"):
            result = self.node("Cast", result, to=TensorProto.FLOAT)
        self.holds(result, len(batch), {value: i for i, value in enumerate(batch)})

    def run(self, network: onnx.GraphProto, args: Sequence[Any]) -> tuple[str, int]:
        """`args` are the observation and the memory. Gives the tensor, and size, of action and memory."""
        sizes = [tensor.type.tensor_type.shape.dim[1].dim_value for tensor in network.input]
        for tensor, size, end in zip(network.input, sizes, np.cumsum(sizes)):
            shape = self.constant([1, size], np.int64)
            self.node("Reshape", self.tensor(args[end - size : end]), shape, output=tensor.name)
        self.nodes += network.node
        self.weights += network.initializer
        joined = self.node("Concat", *(tensor.name for tensor in network.output[: len(sizes)]), axis=1)
        return self.node("Reshape", joined, self.constant([-1], np.int64)), 12 + sum(sizes[1:])


def _network(model: bytes) -> onnx.GraphProto:
    proto = onnx.load_from_string(model)
    if all(entry.version != ONNX_OPSET for entry in proto.opset_import):
        proto = version_converter.convert_version(proto, ONNX_OPSET)
    graph = compose.add_prefix_graph(proto.graph, "network/")
    weights = {tensor.name for tensor in graph.initializer}
    inputs = [tensor for tensor in graph.input if tensor.name not in weights]
    return helper.make_graph(graph.node, "network", inputs, graph.output, graph.initializer)


def to_graph(network: bytes, inputs: Mapping[str, Any], outputs: Mapping[str, Any]) -> onnx.ModelProto:
    """`inputs` and `outputs` are traced arrays by name, and give the graph's their shapes."""
    writer = _Writer()
    for name, array in inputs.items():
        tensor = name if array.ndim == 1 else writer.node("Reshape", name, writer.constant([-1], np.int64))
        writer.holds(tensor, array.size, {value: i for i, value in enumerate(flat(array))})
    for batch in _batches(needed(flat(*outputs.values()))):
        if batch[0].op == "call":
            results = writer.run(_network(network), batch[0].args)
        elif batch[0].op == "item":
            writer.holds(*results, {item: item.label for item in batch})
        elif batch[0].op != "input":
            writer.compute(batch)
    for name, array in outputs.items():
        writer.node(
            "Reshape", writer.tensor(flat(array)), writer.constant(array.shape, np.int64), output=name
        )
    given, returned = (
        [helper.make_tensor_value_info(name, TensorProto.FLOAT, array.shape) for name, array in x.items()]
        for x in (inputs, outputs)
    )
    graph = helper.make_graph(writer.nodes, "go2", given, returned, writer.weights)
    opsets = [helper.make_opsetid("", ONNX_OPSET)]
    return helper.make_model(
        graph, opset_imports=opsets, ir_version=ONNX_IR_VERSION, producer_name="go2-stack"
    )
