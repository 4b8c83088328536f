"""Gathers the three fits into a dynamics file, leaving out what the log does not determine."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

import numpy as np

from go2_policy.robot.dynamics import Dynamics
from go2_tools.identify.excerpt import Excerpt
from go2_tools.identify.loads import Loads
from go2_tools.identify.parameters import HIGH, LOW, NOMINAL, SHIFT, STORED, sparse_covariance, where
from go2_tools.identify.payload import PayloadFit, fit_payload
from go2_tools.identify.swing import SwingFit, fit_swing, held_out_error
from go2_tools.identify.timing import LAWLESS, Timing
from go2_tools.identify.walking import fit_walk

# The largest standard error at which a value is given.
ENOUGH = {
    "delay_ms": 5.0,
    "joint_friction_nm": 0.1,
    "joint_damping": 0.03,
    "rotor_inertia_kg_m2": 0.003,
    "motor_strength": 0.07,
    "payload_kg": 1.0,  # It is weighed with the robot, by motors that are known to about 4 %.
    "com_offset_m": 0.01,
}
_ENOUGH_SHARE = 0.2  # Of a large friction, damping or payload.
_MOST_UNEXPLAINED = 0.2
_HEALTHY_STD = 0.04  # Of the torque that a healthy motor gives, as a share of what it reports.
_KINDS = ("hips", "thighs", "knees")
_ALIKE = np.tile(np.eye(3, dtype=bool), 4)


@dataclass
class Identified:
    """`undetermined` says why each value that `values` lacks is missing.

    Attributes:
        held_out: The simulation's RMS error on motion that the fit did not use, with the `nominal` robot and
            with the `fitted` values that are given. In rad/s, or in rad for a log without torques.
    """

    values: dict[str, Any] = field(default_factory=dict)
    errors: dict[str, float] = field(default_factory=dict)
    undetermined: dict[str, str] = field(default_factory=dict)
    held_out: dict[str, float] = field(default_factory=dict)

    def offer(self, name: str, value: Any, error: float, otherwise: str) -> None:
        value = (np.round(value, 4 if name == "rotor_inertia_kg_m2" else 3) + 0.0).tolist()
        large = _ENOUGH_SHARE * np.max(value) * name.startswith(("joint", "payload"))
        if not error <= max(ENOUGH[name], large):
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


def _pooled(values: np.ndarray, covariance: np.ndarray, near: float) -> tuple[np.ndarray, float]:
    """One value for each kind of joint, but for a joint that clearly differs; and the largest error."""
    pooling = np.eye(12)
    for kind in _ALIKE:
        contrast = np.eye(12) - kind / 4
        std = np.sqrt((contrast @ covariance @ contrast.T).diagonal())
        alike = kind & (abs(values - np.median(values[kind])) < np.maximum(near, 3 * std))
        pooling[alike] = alike / max(alike.sum(), 1)
    return pooling @ values, float(np.sqrt((pooling @ covariance @ pooling.T).diagonal().max()))


def _explained(swing: SwingFit) -> bool:
    return swing.held_out is not None and swing.unexplained.max() <= _MOST_UNEXPLAINED


def _if_healthy(swing: SwingFit, timing: Timing) -> SwingFit | None:
    """The fit for motors at full strength, if it leaves their strength open and allows that."""
    strength = where("motor_strength")
    gap, own = 1 / timing.gain - swing.values[strength], swing.covariance[strength, strength]
    if _pooled(gap, own, ENOUGH["motor_strength"])[1] <= ENOUGH["motor_strength"]:
        return None
    spread = own + _HEALTHY_STD**2 * (1 + np.eye(12) / 4)
    if not _explained(swing) or (abs(gap) > 3 * np.sqrt(spread.diagonal())).any():
        return None
    pull = swing.covariance[:, strength] @ np.linalg.inv(spread)
    values = (swing.values + pull @ gap).clip(LOW, HIGH)
    return swing._replace(values=values, covariance=swing.covariance - pull @ swing.covariance[strength])


def _offer_joints(found: Identified, swing: SwingFit, timing: Timing | None, healthy: bool) -> None:
    worst = int(swing.unexplained.argmax())
    refusals = dict.fromkeys(STORED, "")
    if timing is None:
        refusals["motor_strength"] = (
            "the log has no torques, and without them a weak motor looks like other gains"
        )
    elif not timing.lawful:
        refusals["motor_strength"] = LAWLESS
    elif healthy:
        refusals["motor_strength"] = (
            "the log allows full strength, and the other values take that for granted"
        )
    if swing.held_out is None:
        reason = "no leg swings clear of the ground, or without an IMU and torques, the robot does not hang"
        refusals = dict.fromkeys(STORED, reason)
    elif swing.unexplained[worst] > _MOST_UNEXPLAINED:
        share = swing.unexplained[worst]
        reason = f"the model leaves {share:.0%} of the {_KINDS[worst]}' held-out motion unexplained"
        refusals = dict.fromkeys(STORED, reason)
    for name, refusal in refusals.items():
        if name == "joint_damping" and "joint_friction_nm" not in found.values:
            refusal = refusal or "it trades off against the dry friction, which is left out"
        values = swing.values[where(name)] * (timing.gain if timing and name == "motor_strength" else 1)
        values, error = _pooled(values, swing.covariance[where(name), where(name)], ENOUGH[name])
        if np.ptp(values) < ENOUGH[name] / 2 and name != "motor_strength":
            values, error = values.mean(), float(np.hypot(error, np.ptp(values) / 2))
        why = refusal or "the legs swing too little, too slowly or too much alike"
        found.offer(name, values, np.inf if refusal else error, why)


def _offer_delay(found: Identified, swing: SwingFit, timing: Timing | None, period_s: float) -> None:
    if timing is None:
        error_s = np.hypot(np.sqrt(swing.covariance[SHIFT, SHIFT]), period_s / 2)
        error_s = error_s if _explained(swing) else np.inf
        why = "without torques it shows only in a hanging robot's fast motion, and else looks like damping"
        found.offer("delay_ms", 1e3 * max(swing.values[SHIFT], 0.0), 1e3 * error_s, why)
    elif timing.lawful:
        why = "the commands change too little to be timed"
        found.offer("delay_ms", 1e3 * timing.delay * period_s, 1e3 * (timing.doubt + 0.5) * period_s, why)
    else:
        found.undetermined["delay_ms"] = LAWLESS


def _offer_payload(found: Identified, payload: PayloadFit | None, why: str, healthy: bool) -> None:
    if not payload:
        found.undetermined["payload_kg"] = found.undetermined["com_offset_m"] = why
        return
    why = f"it is about {payload.mass_kg:.1f} kg, but this log cannot tell a load from weak motors"
    weighed = healthy or "motor_strength" in found.values
    found.offer("payload_kg", payload.mass_kg, payload.mass_std if weighed else np.inf, why)
    # Its height shows only in hard acceleration.
    offset_m = payload.com_offset_m * [1, 1, payload.com_std[2] < ENOUGH["com_offset_m"]]
    error = payload.com_std[:2].max() if "payload_kg" in found.values else np.inf
    found.offer("com_offset_m", offset_m, error, "the payload is not known well enough")


def identify(excerpt: Excerpt, timing: Timing | None) -> Identified:
    """`timing` is None for a log without torques."""
    # Sparse torques show only between which two rows a command took effect.
    guess_s = (timing.delay - 0.5) * excerpt.period_s if timing and excerpt.sparse else 0.0
    loads, found = Loads(excerpt, timing, guess_s), Identified()
    swing = fit_swing(loads)
    healthy = _if_healthy(swing, timing) if timing and timing.lawful else None
    swing = healthy or swing
    measured, payload = excerpt.has("tau_est") and excerpt.has("accel"), None
    why = "the feet never carry the robot" if measured else "it takes the IMU and the motors' torques"
    if not excerpt.sparse:
        _offer_delay(found, swing, timing, excerpt.period_s)
        payload = fit_payload(loads, swing) if measured else None
    else:
        found.undetermined["delay_ms"] = "it takes a state every 5 ms, or more often"
        loads.delay_s = swing.values[SHIFT]
        if measured:
            why = "at this rate it takes a walk on a level floor, whose swings the model explains"
            swing, payload = fit_walk(loads, swing) if _explained(swing) else (swing, None)
        swing = swing._replace(covariance=swing.covariance + sparse_covariance())
    _offer_joints(found, swing, timing, bool(healthy))
    _offer_payload(found, payload, why, bool(healthy))
    found.undetermined["floor_friction"] = "it is never fitted: feet that hold show only that it is enough"
    if swing.held_out is not None:
        given = NOMINAL.copy()
        for name in set(STORED) & set(found.values):
            given[where(name)] = found.values[name] / (
                timing.gain if timing and name == "motor_strength" else np.ones(12)
            )
        nominal = NOMINAL.copy()
        if excerpt.sparse:
            given[SHIFT] = nominal[SHIFT] = loads.delay_s
        elif not timing:
            given[SHIFT] = found.values.get("delay_ms", 0.0) / 1e3
        found.held_out = {
            "nominal": held_out_error(loads, swing, nominal),
            "fitted": held_out_error(loads, swing, given),
        }
    return found
