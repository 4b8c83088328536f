"""The payload and where it sits: what the trunk must carry for the feet's forces to explain its motion."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

from go2_policy.robot.description import GRAVITY_M_S2, LINKS, MASS_KG
from go2_tools.identify.least_squares import Solution, solve
from go2_tools.identify.loads import Loads, moving_mean
from go2_tools.identify.swing import SwingFit

_SMOOTHING_S = 0.04
_LEAST_WINDOWS = 32
_ROLLING_RAD_S = 0.1
_DRAWS = 8
# Added mass, its first moment, the trunk's added inertia, and the feet's resistance to rolling and turning.
_PRIOR_STD = np.array([10.0, *[1.0] * 3, *[0.1] * 3, 0.02, 0.02])


class PayloadFit(NamedTuple):
    mass_kg: float
    mass_std: float
    com_offset_m: np.ndarray
    com_std: np.ndarray


def _wrench(loads: Loads, force: np.ndarray, moment: np.ndarray | float = 0.0) -> np.ndarray:
    return np.hstack([force.sum(1), (np.cross(loads.soles, force) + moment).sum(1)])


def _balance(loads: Loads, joints: np.ndarray, rows: np.ndarray) -> Solution:
    x, force, up = loads.excerpt.samples, loads.foot_forces(joints), loads.up[:, None]
    zero = np.zeros_like(loads.accel)
    columns = [np.hstack([loads.accel, zero])]
    columns += [np.hstack([loads.swirl(axis), np.cross(axis, loads.accel)]) for axis in np.eye(3)]
    columns += [np.hstack([zero, loads.spin_up * axis]) for axis in np.eye(3)]
    # A rubber foot resists rolling, and the torque that it takes would otherwise be read as weight.
    spin = x.gyro[:, None] + (loads.axes * x.dq.reshape(-1, 4, 3, 1)).sum(-2)
    turning = (spin * up).sum(-1, keepdims=True) * up
    load_n = np.maximum((force * up).sum(-1, keepdims=True), 0)
    speed = np.hypot(np.linalg.norm(spin, axis=-1, keepdims=True), _ROLLING_RAD_S)
    for part in (spin - turning, turning):
        moment = -load_n * part / speed
        columns.append(_wrench(loads, loads.force_for((loads.axes * moment[:, :, None]).sum(-1)), -moment))
    table = np.stack([_wrench(loads, force) - loads.needed[:, :6], *columns], -1)
    table = moving_mean(table, loads.excerpt.rows(_SMOOTHING_S))[rows]
    return solve(table[..., 1:], table[..., 0], 0 * _PRIOR_STD, _PRIOR_STD)


def fit_payload(loads: Loads, swing: SwingFit) -> PayloadFit | None:
    """None if the robot is hardly ever on its feet. The errors include those of `swing`."""
    joints, span = swing.values, loads.excerpt.rows(_SMOOTHING_S)
    carried_n = (loads.foot_forces(joints).sum(1) * loads.up).sum(-1)
    standing = loads.feet_only & (moving_mean(carried_n, 10 * span) > 0.3 * GRAVITY_M_S2 * MASS_KG)
    rows = np.flatnonzero(moving_mean(standing, span + 2) == 1)[:: span // 2]
    if len(rows) < _LEAST_WINDOWS:
        return None
    step, covariance = _balance(loads, joints, rows)
    draws = np.random.default_rng(0).multivariate_normal(
        swing.values, swing.covariance, _DRAWS, method="eigh"
    )
    others = np.array([_balance(loads, draw, rows).step for draw in draws])
    std = np.sqrt(covariance.diagonal() + ((others - step) ** 2).mean(0))
    trunk_kg = max(LINKS[0].mass_kg + step[0], 1.0)
    offset_m = (step[1:4] - step[0] * np.array(LINKS[0].com_m)) / trunk_kg
    return PayloadFit(float(step[0]), float(std[0]), offset_m, std[1:4] / trunk_kg)
