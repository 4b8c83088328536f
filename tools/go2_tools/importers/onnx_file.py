"""An ONNX file from elsewhere, brought into the form that a bundle holds."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import numpy as np
import onnx
from onnx import TensorProto, external_data_helper, helper, numpy_helper, version_converter

from go2_policy.bundle.bundle import MAX_FILE_BYTES
from go2_policy.bundle.network import ONNX_IR_VERSION, ONNX_OPSET, open_session
from go2_policy.errors import Go2Error
from go2_policy.files import read_bytes


def _shape(tensor: onnx.ValueInfoProto) -> list[int]:
    """For one robot."""
    return [dim.dim_value or 1 for dim in tensor.type.tensor_type.shape.dim]


def _rows(name: str, size: int, rows: int | str = 1) -> onnx.ValueInfoProto:
    return helper.make_tensor_value_info(name, TensorProto.FLOAT, [rows, size])


class OnnxPolicy:
    """The first input and output are observation and action. Each further input is recurrent state, fed from
    the output at the same position; outputs beyond those are dropped."""

    def __init__(self, model: onnx.ModelProto, path: Path) -> None:
        self._model, self._path = model, path
        self.metadata = {entry.key: entry.value for entry in model.metadata_props}
        weights = {tensor.name for tensor in model.graph.initializer}
        self._inputs = [tensor for tensor in model.graph.input if tensor.name not in weights]
        self._outputs = list(model.graph.output)[: len(self._inputs)]
        if not self._inputs:
            raise Go2Error(f"{path} is not an ONNX network: it has no input")
        self.input_size = math.prod(_shape(self._inputs[0]))
        self.output_names = [tensor.name for tensor in model.graph.output]
        self._session: Any = None
        self.reset()

    def reset(self) -> None:
        self._state = [np.zeros(_shape(tensor), np.float32) for tensor in self._inputs[1:]]

    def __call__(self, observation: np.ndarray) -> np.ndarray:
        self._session = self._session or open_session(self._model.SerializeToString())
        values = [observation.reshape(_shape(self._inputs[0])), *self._state]
        feed = {tensor.name: value for tensor, value in zip(self._inputs, values)}
        action, *self._state = self._session.run([tensor.name for tensor in self._outputs], feed)
        return action.reshape(1, -1)

    def convert(self) -> bytes:
        for position, tensor in list(enumerate(self._inputs))[1:]:
            if position >= len(self._outputs) or _shape(self._outputs[position]) != _shape(tensor):
                raise Go2Error(f"{self._path}: input {tensor.name!r} is neither the observation nor a state")
        model = self._at_bundle_opset()
        graph, nodes = model.graph, list(model.graph.node)

        def reshape(source: str, target: str, shape: list[int]) -> onnx.NodeProto:
            graph.initializer.append(numpy_helper.from_array(np.array(shape, np.int64), f"{target}/shape"))
            return helper.make_node("Reshape", [source, f"{target}/shape"], [target])

        inputs: list[onnx.ValueInfoProto] = []
        outputs: list[onnx.ValueInfoProto] = []
        for given, returned in zip(self._inputs, self._outputs):
            shape = _shape(given)
            size = math.prod(shape)
            inputs.append(_rows(f"{given.name}/rows", size))
            nodes.insert(0, reshape(inputs[-1].name, given.name, [-1, size] if shape == [1, size] else shape))
            outputs.append(_rows(f"{returned.name}/rows", size if outputs else 12))
            nodes.append(reshape(returned.name, outputs[-1].name, [-1, _shape(outputs[-1])[1]]))
        model.graph.CopyFrom(helper.make_graph(nodes, graph.name, inputs, outputs, list(graph.initializer)))
        return model.SerializeToString()

    def _at_bundle_opset(self) -> onnx.ModelProto:
        model = onnx.ModelProto()
        model.CopyFrom(self._model)
        opset = next((entry.version for entry in model.opset_import if entry.domain in ("", "ai.onnx")), 0)
        if opset > ONNX_OPSET:
            try:
                model = version_converter.convert_version(model, ONNX_OPSET)
            except Exception:  # Its errors share no base class.
                raise Go2Error(
                    f"{self._path} needs opset {opset}: export it again with opset_version={ONNX_OPSET}, "
                    "or import the TorchScript file"
                ) from None
        model.ir_version = ONNX_IR_VERSION
        return model


def _external_bytes(model: onnx.ModelProto, folder: Path) -> int:
    tensors = filter(external_data_helper.uses_external_data, external_data_helper._get_all_tensors(model))
    places = map(external_data_helper.ExternalDataInfo, tensors)
    return sum(abs(place.length or 0) or (folder / place.location).stat().st_size for place in places)


def load(path: Path) -> OnnxPolicy:
    data = read_bytes(path, MAX_FILE_BYTES)
    try:
        model = onnx.load_from_string(data)
    except Exception:  # protobuf's.
        hint = "; it is a Git LFS pointer: run `git lfs pull`" if data.startswith(b"version http") else ""
        raise Go2Error(f"{path} is not an ONNX file{hint}") from None
    try:
        if len(data) + _external_bytes(model, path.parent) > MAX_FILE_BYTES:
            raise Go2Error(f"{path} and its weights are larger than the limit of {MAX_FILE_BYTES >> 20} MiB")
        onnx.load_external_data_for_model(model, str(path.parent))
    except Go2Error:
        raise
    except Exception as error:
        raise Go2Error(
            f"{path} keeps its weights in a second file, which must lie beside it: {error}"
        ) from None
    return OnnxPolicy(model, path)


def with_rows(model: bytes, rows: int | str) -> bytes:
    """The same network, declared for this many rows; a name stands for any number."""
    proto = onnx.load_from_string(model)
    del proto.graph.value_info[:]
    for position, (given, returned) in enumerate(zip(proto.graph.input, proto.graph.output)):
        width = _shape(given)[1]
        given.CopyFrom(_rows(given.name, width, rows))
        returned.CopyFrom(_rows(returned.name, width if position else 12, rows))
    return proto.SerializeToString()
