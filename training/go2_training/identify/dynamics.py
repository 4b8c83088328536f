"""Gathers the three fits into a dynamics file, leaving out what the log does not determine."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from go2_policy.robot.dynamics import Dynamics
from go2_training.identify.excerpt import Excerpt
from go2_training.identify.loads import Loads
from go2_training.identify.payload import fit_payload
from go2_training.identify.swing import SwingFit, fit_swing
from go2_training.identify.timing import Timing

# The largest standard error at which a value is given.
ENOUGH = {
    "delay_ms": 5.0,
    "joint_friction_nm": 0.07,
    "joint_damping": 0.025,
    "motor_strength": 0.05,
    "payload_kg": 0.5,
    "com_offset_m": 0.01,
}
_MOST_UNEXPLAINED = 0.4
_OWN_STRENGTH = 0.08  # A motor this far from its three fellows is not averaged with them.


@dataclass
class Identified:
    """`undetermined` says why each value that `values` lacks is missing."""

    swing: SwingFit
    values: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    undetermined: dict[str, str] = field(default_factory=dict)

    def offer(self, name: str, value: Any, error: float, otherwise: str) -> None:
        value = (np.round(value, 3) + 0.0).tolist()
        if error > ENOUGH[name]:
            self.undetermined[name] = otherwise
            return
        try:
            Dynamics.parse({name: value}, "")
        except ValueError:
            self.undetermined[name] = f"the best fit, {value}, is impossible: check the log's units and signs"
        else:
            self.values[name], self.errors[name] = value, round(float(error), 4)

    @property
    def dynamics(self) -> Dynamics:
        return Dynamics(**self.values)


def _strengths(swing: SwingFit, gain: np.ndarray) -> tuple[np.ndarray, float]:
    """One value for each kind of joint, but for a motor that clearly differs; and the largest error."""
    strength, error = swing.values[2:] * gain, 0.0
    for kind in range(3):
        four, covariance = strength[kind::3], swing.covariance[2 + kind :: 3, 2 + kind :: 3]
        alike = abs(four - np.median(four)) < np.maximum(_OWN_STRENGTH, 3 * np.sqrt(covariance.diagonal()))
        if alike.any():
            four[alike] = four[alike].mean()
        error = max(error, np.sqrt(covariance.mean()))
    return strength, error


def identify(excerpt: Excerpt, timing: Timing) -> Identified:
    loads = Loads(excerpt, timing.lag)
    swing = fit_swing(loads)
    found, std = Identified(swing), np.sqrt(swing.covariance.diagonal())

    period_ms = 1e3 * excerpt.period_s
    lawful = timing.unexplained < _MOST_UNEXPLAINED
    lawless = "tau_est does not follow the commands: check the gains, the joints' order and the clocks"
    found.offer(
        "delay_ms",
        timing.delay * period_ms,
        (timing.doubt + 0.5) * period_ms if lawful else np.inf,
        "the commands change too little to be timed" if lawful else lawless,
    )
    grounded = swing.fitted_error is None
    why = "no leg swings clear of the ground" if grounded else "the legs swing too little, or too much alike"
    found.offer("joint_friction_nm", swing.values[0], std[0], why)
    found.offer("joint_damping", swing.values[1], std[1], why)
    strength, error = _strengths(swing, timing.gain)
    found.offer("motor_strength", strength, error if lawful else np.inf, why if lawful else lawless)

    payload = fit_payload(loads, swing)
    if payload is None:
        found.undetermined["payload_kg"] = found.undetermined["com_offset_m"] = (
            "the feet never carry the robot"
        )
    else:
        why = f"it is about {payload.mass_kg:.1f} kg, but this log cannot tell a load from weak motors"
        found.offer("payload_kg", payload.mass_kg, payload.mass_std, why)
        # Its height shows only in hard acceleration.
        offset_m = payload.com_offset_m * [1, 1, payload.com_std[2] < ENOUGH["com_offset_m"]]
        error = payload.com_std[:2].max() if "payload_kg" in found.values else np.inf
        found.offer("com_offset_m", offset_m, error, "the payload is not known well enough")
    found.undetermined["floor_friction"] = "it is never fitted: feet that hold show only that it is enough"
    return found
