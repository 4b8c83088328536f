"""A graph from (observation, state) to (action, state), as a TorchScript module that keeps its state."""

from __future__ import annotations

import io
import tempfile
import warnings
from pathlib import Path
from typing import Any, Callable

import onnx
import onnxruntime
import torch
from onnx import helper, numpy_helper
from torch.nn import functional

from go2_tools.exporters.common import refuse


def _gemm(
    a: Any, b: Any, c: Any = 0, alpha: float = 1, beta: float = 1, transA: int = 0, transB: int = 0
) -> Any:
    product = (a.t() if transA else a) @ (b.t() if transB else b)
    return product + c if alpha == beta == 1 else alpha * product + beta * c


def _gather(x: Any, indices: Any, axis: int = 0) -> Any:
    if indices.dim() == 1 and int(indices.min()) >= 0:
        return x.index_select(axis, indices)
    return x[(*[slice(None)] * (axis % x.dim()), indices)]


def _slice(x: Any, starts: Any, ends: Any, axes: Any = None, steps: Any = None) -> Any:
    index = [slice(None)] * x.dim()
    for i, axis in enumerate(range(len(starts)) if axes is None else axes.tolist()):
        index[axis] = slice(int(starts[i]), int(ends[i]), 1 if steps is None else int(steps[i]))
    return x[tuple(index)]


_SAME_NAME = (
    "Abs Add Atan Cos Div Erf Exp Floor Log MatMul Mul Neg Pow Relu Round Sigmoid Sin Sqrt Sub Tanh Where"
)
_OPERATORS: dict[str, Callable[..., Any]] = {
    **{name: getattr(torch, name.lower()) for name in _SAME_NAME.split()},
    "ArgMax": lambda x, axis=0, keepdims=1, select_last_index=0: x.argmax(axis, bool(keepdims)),
    "Cast": lambda x, to: x.to(
        torch.from_numpy(numpy_helper.to_array(helper.make_tensor("", to, [], [0]))).dtype
    ),
    "Clip": lambda x, low=None, high=None: x.clamp(low, high),
    "Concat": lambda *parts, axis: torch.cat(parts, axis),
    "Elu": lambda x, alpha=1.0: functional.elu(x, alpha),
    "Equal": torch.eq,
    "Expand": lambda x, shape: x * torch.ones(shape.tolist()),
    "Gather": _gather,
    "Gemm": _gemm,
    "Identity": lambda x: x,
    "LeakyRelu": lambda x, alpha=0.01: functional.leaky_relu(x, alpha),
    "Less": torch.lt,
    "Max": torch.maximum,
    "Min": torch.minimum,
    "ReduceL2": lambda x, axes, keepdims=1: x.square().sum(axes, bool(keepdims)).sqrt(),
    "Reshape": lambda x, shape, allowzero=0: x.reshape(shape.tolist()),
    "Slice": _slice,
    "Softplus": functional.softplus,
    "Split": lambda x, sizes, axis=0: x.split(sizes.tolist(), axis),
}


def _folded(model: onnx.ModelProto) -> onnx.GraphProto:
    """Without what does not depend on the inputs, such as shapes."""
    options = onnxruntime.SessionOptions()
    options.graph_optimization_level = onnxruntime.GraphOptimizationLevel.ORT_ENABLE_BASIC
    options.log_severity_level = 4
    with tempfile.TemporaryDirectory() as scratch:
        options.optimized_model_filepath = str(Path(scratch, "folded.onnx"))
        onnxruntime.InferenceSession(model.SerializeToString(), options, providers=["CPUExecutionProvider"])
        return onnx.load(options.optimized_model_filepath).graph


class _Graph(torch.nn.Module):
    def __init__(self, graph: onnx.GraphProto) -> None:
        super().__init__()
        self._graph = graph
        self._weights = {x.name: torch.tensor(numpy_helper.to_array(x)) for x in graph.initializer}

    def forward(self, *inputs: torch.Tensor) -> tuple[torch.Tensor, ...]:
        known = {**self._weights, **{tensor.name: x for tensor, x in zip(self._graph.input, inputs)}}
        for node in self._graph.node:
            attributes = {x.name: helper.get_attribute_value(x) for x in node.attribute}
            result = _OPERATORS[node.op_type](*map(known.get, node.input), **attributes)
            known.update(zip(node.output, result if isinstance(result, tuple) else [result]))
        return tuple(known[tensor.name] for tensor in self._graph.output)


class _Stateful(torch.nn.Module):
    def __init__(self, step: torch.nn.Module, state: torch.Tensor) -> None:
        super().__init__()
        self.step, self.state = step, state

    def forward(self, observation: torch.Tensor) -> torch.Tensor:
        action, state = self.step(observation, self.state)
        self.state = state
        return action


def to_script(model: onnx.ModelProto) -> bytes:
    graph, file = _folded(model), io.BytesIO()
    unknown = sorted({node.op_type for node in graph.node} - set(_OPERATORS))
    refuse("the TorchScript for rl_sar", [f"the network's operator {name}" for name in unknown])
    inputs = tuple(torch.zeros([dim.dim_value for dim in x.type.tensor_type.shape.dim]) for x in graph.input)
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")  # TorchScript is deprecated, but it is what rl_sar loads.
        step = torch.jit.trace(_Graph(graph), inputs, check_trace=False)
        torch.jit.save(torch.jit.script(_Stateful(step, inputs[1])).eval(), file)
    return file.getvalue()
