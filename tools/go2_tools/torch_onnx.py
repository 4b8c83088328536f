"""Torch to ONNX, in the form that a bundle holds."""

from __future__ import annotations

import inspect
import io
import warnings
from typing import Any, Sequence

import onnx
import torch

from go2_policy.bundle.network import ONNX_IR_VERSION, ONNX_OPSET


def to_onnx(
    module: torch.nn.Module, observation_size: int, memory_sizes: Sequence[int] = (), latent: bool = False
) -> bytes:
    """A module on the CPU as the contents of policy.onnx, for any number of rows.

    Without memory it maps observations (N, size) to actions (N, 12). With memory it is called as
    `module(observation, *memory)`, each (N, size) and zero after a reset, and returns `(actions, *memory)`.
    With `latent`, it returns its tokens last.
    """
    slots = range(len(memory_sizes))
    inputs = ["obs", *(f"memory_{i}" for i in slots)]
    outputs = ["actions", *(f"next_memory_{i}" for i in slots), *["latent"] * latent]
    # The newer exporter reads no TorchScript, and does not exist on Python 3.8.
    options: dict[str, Any] = {"dynamo": False}
    if "dynamo" not in inspect.signature(torch.onnx.export).parameters:
        options = {}
    file: Any = io.BytesIO()
    with warnings.catch_warnings():
        warnings.simplefilter("ignore")
        torch.onnx.export(
            module,
            tuple(torch.zeros(1, size) for size in (observation_size, *memory_sizes)),
            file,
            input_names=inputs,
            output_names=outputs,
            dynamic_axes={name: {0: "batch"} for name in inputs + outputs},
            opset_version=ONNX_OPSET,
            **options,
        )
    model = onnx.load_from_string(file.getvalue())
    model.ir_version = ONNX_IR_VERSION
    return model.SerializeToString()
