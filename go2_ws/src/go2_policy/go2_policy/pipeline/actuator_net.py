"""A learned motor: a joint's last three position errors and velocities give its torque."""

from __future__ import annotations

from typing import Literal, Tuple

import numpy as np
from pydantic import PositiveFloat, model_validator

from go2_policy.arrays import Array, like, namespace
from go2_policy.schema import Schema


class Layer(Schema):
    """`weight` has a row for each output."""

    weight: Tuple[Tuple[float, ...], ...]
    bias: Tuple[float, ...]


class ActuatorNetSpec(Schema):
    """An actuator net's file. Softsign joins the layers, and one net serves all joints.

    The inputs are q - q_target now and one and two steps ago (rad), then dq at the same times (rad/s).

    Attributes:
        dt: The step of the data that it was fitted to. It is valid at this step alone.
        kp: The gain in force in that data, which is baked into the net.
        kd: Likewise.
        origin: What it was fitted to.
    """

    format_version: Literal[1] = 1
    dt: PositiveFloat
    kp: PositiveFloat
    kd: PositiveFloat
    origin: str = ""
    layers: Tuple[Layer, ...]

    @model_validator(mode="after")
    def _layers_chain(self) -> ActuatorNetSpec:
        width = 6
        for number, layer in enumerate(self.layers):
            if len(layer.weight) != len(layer.bias) or any(len(row) != width for row in layer.weight):
                raise ValueError(f"layer {number} must have a row of {width} weights for each bias")
            width = len(layer.bias)
        if width != 1:
            raise ValueError(f"the last layer must give one torque, not {width} values")
        return self


class ActuatorNet:
    """Steps a net for a batch of robots. `template` is any (N, 12) array of the kind to be used.

    It may be called more often than the net's own rate: with `calls_per_step` calls in each `spec.dt`,
    its past inputs are still taken `spec.dt` apart.
    """

    def __init__(self, spec: ActuatorNetSpec, template: Array, calls_per_step: int = 1) -> None:
        self.spec = spec
        self._stride = calls_per_step
        self._layers = [(like(x.weight, template).T, like(x.bias, template)) for x in spec.layers]
        self._past = like(np.zeros((*template.shape, 2, 2 * calls_per_step + 1)), template)

    def reset(self, rows: Array = slice(None)) -> None:
        self._past[rows] = 0.0

    def torque(self, q_target: Array, q: Array, dq: Array) -> Array:
        xp = namespace(q)
        now = xp.stack([q - q_target, dq], -1)[..., None]
        self._past = xp.concatenate([now, self._past[..., :-1]], -1)
        values = self._past[..., :: self._stride].reshape(-1, 6)
        for weight, bias in self._layers[:-1]:
            values = values @ weight + bias
            values = values / (1 + abs(values))
        weight, bias = self._layers[-1]
        return (values @ weight + bias).reshape(q.shape)
