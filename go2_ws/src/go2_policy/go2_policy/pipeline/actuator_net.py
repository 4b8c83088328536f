"""A learned motor: a joint's last three position errors and velocities give its torque."""

from __future__ import annotations

import math
from typing import Literal, Sequence, Tuple

import numpy as np
from pydantic import PositiveFloat, model_validator

from go2_policy.arrays import Array, like, namespace
from go2_policy.errors import Go2Error
from go2_policy.schema import Schema

MAX_CALLS_PER_STEP = 100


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

    def calls_per_step(self, step_s: float) -> float:
        """How many physics steps of `step_s` make up `dt`."""
        calls = round(self.dt / step_s, 6)
        if not 1 <= calls <= MAX_CALLS_PER_STEP:
            raise Go2Error(
                f"an actuator net with dt {self.dt:g} s cannot run on physics steps of {step_s:.3g} s: "
                f"its dt must be from 1 to {MAX_CALLS_PER_STEP} of them"
            )
        return calls

    def require_gains(self, kp: Sequence[float], kd: Sequence[float]) -> None:
        """Refuse a policy's gains unless they are the net's."""
        if not (np.allclose(kp, self.kp) and np.allclose(kd, self.kd)):
            raise Go2Error(
                f"the actuator net holds kp {self.kp:g} and kd {self.kd:g}, but the policy kp {max(kp):g} "
                f"and kd {max(kd):g}: use a net that was fitted at the policy's gains"
            )


class ActuatorNet:
    """Steps a net for a batch of robots. `template` is any (N, 12) array of the kind to be used.

    It may be called more often than the net's own rate: with `calls_per_step` calls in each `spec.dt`,
    its past inputs are still taken `spec.dt` apart, between two calls if need be.
    """

    def __init__(self, spec: ActuatorNetSpec, template: Array, calls_per_step: float = 1) -> None:
        self.spec = spec
        self._layers = [(like(x.weight, template).T, like(x.bias, template)) for x in spec.layers]
        ages = np.arange(math.ceil(2 * calls_per_step) + 1)
        self._past = like(np.zeros((*template.shape, 2, len(ages))), template)
        self._taps = like((1 - abs(ages[:, None] - calls_per_step * np.arange(3))).clip(0), template)

    def reset(self, rows: Array = slice(None)) -> None:
        self._past[rows] = 0.0

    def torque(self, q_target: Array, q: Array, dq: Array, rows: Array = None) -> Array:
        """With `rows`, the arrays hold only those robots, and time stands still for the others."""
        xp, before = namespace(q), self._past if rows is None else self._past[rows]
        past = xp.concatenate([xp.stack([q - q_target, dq], -1)[..., None], before[..., :-1]], -1)
        if rows is None:
            self._past = past
        else:
            self._past[rows] = past
        values = (past.reshape(-1, len(self._taps)) @ self._taps).reshape(-1, 6)
        for weight, bias in self._layers[:-1]:
            values = values @ weight + bias
            values = values / (1 + abs(values))
        weight, bias = self._layers[-1]
        return (values @ weight + bias).reshape(q.shape)
