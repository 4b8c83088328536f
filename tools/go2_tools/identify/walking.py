"""For a sparse log: the payload, and the joints under load, by simulating short stretches of the walk.

Such a log's torques and accelerations cannot weigh the robot, but how far its legs sag can.
"""

from __future__ import annotations

import numpy as np

from go2_policy.robot.description import MASS_KG
from go2_policy.robot.dynamics import Dynamics
from go2_tools.identify.least_squares import solve
from go2_tools.identify.loads import Loads
from go2_tools.identify.parameters import HIGH, LOW, SHIFT, STORED, where
from go2_tools.identify.payload import PayloadFit
from go2_tools.identify.prediction import Predictor
from go2_tools.identify.swing import SwingFit

_HORIZON_S, _LEAST_STARTS = 0.17, 24
# Friction, damping and rotor of the hips, thighs and knees; then the payload and its offset along x and y.
_KIND_MEANS = np.kron(np.eye(3, SHIFT // 12), np.tile(np.eye(3), 4) / 4) @ np.eye(SHIFT, SHIFT + 1)
_NUDGES = np.array([*[0.15] * 3, *[0.04] * 3, *[0.003] * 3, 0.5, 0.015, 0.015])
# What the model of the feet gets wrong passes for about this much of each.
_FEET_STD = np.repeat([0.08, 0.02, 0.002], 3)
_LOAD_STD, _LOAD_LOW, _LOAD_HIGH = np.array([[10, 0.1, 0.1], [-5, -0.3, -0.3], [29, 0.3, 0.3]])


def fit_walk(loads: Loads, swing: SwingFit) -> tuple[SwingFit, PayloadFit | None]:
    """`swing` is the prior. It is left as it is, with no payload, if the robot hardly walks."""
    predictor, strength = Predictor(loads.excerpt), where("motor_strength")
    rows, ahead_s = predictor.starts, predictor.ahead_s[predictor.ahead_s < _HORIZON_S]
    if len(rows) < _LEAST_STARTS:
        return swing, None
    prior = _KIND_MEANS @ swing.covariance @ _KIND_MEANS.T + np.diag(_FEET_STD**2)
    basis = np.diag([*[0.0] * 9, *_LOAD_STD])
    basis[:9, :9] = np.linalg.cholesky(prior)

    def joints(change: np.ndarray) -> np.ndarray:
        return (swing.values + 4 * change[:9] @ _KIND_MEANS).clip(LOW, HIGH)

    def errors(change: np.ndarray) -> np.ndarray:
        values = {name: joints(change)[where(name)] for name in STORED}
        values["motor_strength"] = (values["motor_strength"] * loads.gain).clip(max=2.0)
        load = {"payload_kg": change[9], "com_offset_m": (*change[10:], 0.0)}
        dynamics = Dynamics.parse({**load, **{name: x.tolist() for name, x in values.items()}}, "the fit")
        joints_rad = predictor.simulate(dynamics, "mujoco", rows, 1e3 * loads.delay_s, ahead_s)[0]
        return joints_rad.reshape(len(rows), -1)

    change = np.zeros(len(_NUDGES))
    for repeat in range(4):  # The slopes cost the most, so they serve twice.
        residual = errors(change)
        if repeat % 2 == 0:
            slopes = np.stack([residual - errors(change + nudge) for nudge in np.diag(_NUDGES)], -1) / _NUDGES
        gap = -np.linalg.solve(basis, change)
        step, covariance = solve(slopes @ basis, residual, gap, np.ones(len(gap)), 1 / len(ahead_s))
        change += basis @ step
        change[:9] = _KIND_MEANS @ (joints(change) - swing.values)
        change[9:] = change[9:].clip(_LOAD_LOW, _LOAD_HIGH)
    covariance = basis @ covariance @ basis.T
    pull = swing.covariance @ _KIND_MEANS.T @ np.linalg.inv(prior)
    refined = swing._replace(
        values=(swing.values + pull @ change[:9]).clip(LOW, HIGH),
        covariance=swing.covariance + pull @ (covariance[:9, :9] - prior) @ pull.T,
    )
    # The motors are the scales, so the whole weight is as doubtful as their strength.
    std, doubt = np.sqrt(covariance.diagonal()[9:]), np.sqrt(swing.covariance[strength, strength].mean())
    mass_std = float(np.hypot(std[0], doubt * (MASS_KG + change[9])))
    return refined, PayloadFit(
        float(change[9]), mass_std, np.append(change[10:], 0.0), np.append(std[1:], np.inf)
    )
