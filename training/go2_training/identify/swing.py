"""Joint friction, damping and motor strength, by simulating the moments when a leg is in the air.

The trunk is made to move as the IMU says and the motors to give what they reported, so neither the ground,
the payload nor the delay has any part in it.
"""

from __future__ import annotations

from typing import NamedTuple

import mjbatch
import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from go2_policy.robot.description import BASE_LINK
from go2_policy.robot.rotations import body_to_world
from go2_sim_bridge.physics.model import JOINT_DAMPING, JOINT_FRICTION_NM
from go2_training.identify.least_squares import solve
from go2_training.identify.loads import Joints, Loads, free_robot, moving_mean

NOMINAL = np.array([JOINT_FRICTION_NM, JOINT_DAMPING, *[1.0] * 12])
PRIOR_STD = np.array([0.5, 0.25, *[0.3] * 12])
_LOW, _HIGH = np.array([0.0, 0.0, *[0.05] * 12]), np.array([5.0, 5.0, *[2.0] * 12])
_HORIZON_S = 0.04
_LEAST_WINDOWS = 24
_PASSES = ((80, 2), (120, 1), (300, 2))  # Windows, and Gauss-Newton steps on them.
_CLEAR_M = 0.008
_NO_LOAD_N, _LIGHT_LOAD_N = 4.0, 45.0
_UNMOVABLE = 1e6  # The trunk's mass and inertia, which the legs then cannot disturb.
# The legs do not feel each other, so one trial changes the same joint of all four.
_NUDGE = 0.02
_TRIALS = _NUDGE * np.hstack([np.eye(6)[:, 1:3], np.tile(np.eye(6)[:, 3:], 4)])


class SwingFit(NamedTuple):
    """`values` are friction, damping and twelve strengths.

    The errors are of the simulated joint speeds, RMS in rad/s, over windows that the fit has not used.
    """

    values: np.ndarray
    covariance: np.ndarray
    nominal_error: float | None = None
    fitted_error: float | None = None


def _windows(loads: Loads, values: np.ndarray, steps: int, rough: bool) -> np.ndarray:
    """(row, leg) for stretches in which that foot touches nothing, as far as `values` can tell."""
    margin = loads.excerpt.rows(0.004)
    force_n = np.linalg.norm(moving_mean(loads.foot_forces(Joints.of(values)), 2 * margin + 1), axis=-1)
    all_light = force_n.max(1, keepdims=True) < _LIGHT_LOAD_N / 3
    free = loads.on_legs[:, None] & ((loads.clearance_m > _CLEAR_M) | all_light)
    spans = sliding_window_view(np.where(free, force_n, np.inf), steps + 2 * margin + 1, 0)
    peak_n = spans[:: steps // 2].max(-1)
    limit_n = _LIGHT_LOAD_N
    if not rough and (peak_n < limit_n).any():
        limit_n = min(limit_n, max(_NO_LOAD_N, 2 * np.quantile(peak_n[peak_n < limit_n], 0.3)))
    return np.argwhere(peak_n < limit_n) * [steps // 2, 1] + [margin, 0]


def _some(windows: np.ndarray, count: int) -> np.ndarray:
    return windows[np.sort(np.random.default_rng(0).permutation(len(windows))[:count])]


def _speed_errors(loads: Loads, windows: np.ndarray, trials: np.ndarray, steps: int) -> np.ndarray:
    """Logged less simulated speeds of each window's leg: (trials, windows, steps × 3)."""
    x, model = loads.excerpt.samples, free_robot(loads.excerpt.period_s)
    trunk = model.body(BASE_LINK)
    trunk.mass, trunk.inertia, trunk.ipos, trunk.iquat = _UNMOVABLE, _UNMOVABLE, 0, (1, 0, 0, 0)
    rows, legs = np.tile(windows, (len(trials), 1)).T
    values = trials.repeat(len(windows), 0)
    batch = mjbatch.Batch(model, len(rows), num_threads=1)
    batch.expand("dof_frictionloss")[:, 6:] = values[:, :1]
    batch.expand("dof_damping")[:, 6:] = values[:, 1:2]
    qpos, qvel, push, torque = (batch.bind(name) for name in ("qpos", "qvel", "qfrc_applied", "ctrl"))
    qpos[:, 7:], qvel[:, 3:6], qvel[:, 6:] = x.q[rows], x.gyro[rows], x.dq[rows]
    errors = []
    for now in rows + np.arange(steps)[:, None]:
        push[:, :3] = _UNMOVABLE * body_to_world(qpos[:, 3:7], loads.accel[now])
        push[:, 3:6] = _UNMOVABLE * loads.spin_up[now]
        torque[:] = values[:, 2:] * loads.torque_nm[now]
        batch.step()
        errors.append((x.dq[now + 1] - qvel[:, 6:]).reshape(-1, 4, 3)[np.arange(len(rows)), legs])
    return np.hstack(errors).reshape(len(trials), len(windows), -1)


def fit_swing(loads: Loads) -> SwingFit:
    steps, values = loads.excerpt.rows(_HORIZON_S), NOMINAL
    for number, (count, repeats) in enumerate(_PASSES):
        windows = _windows(loads, values, steps, rough=number == 0)
        if len(windows) < _LEAST_WINDOWS:
            return SwingFit(NOMINAL, np.diag(PRIOR_STD**2))
        held_out = np.arange(len(windows)) * 15 // len(windows) % 5 == 2
        used = _some(windows[~held_out], count)
        own_leg = (used[:, 1, None] == np.arange(12) // 3)[:, None]
        for _ in range(repeats):
            errors = _speed_errors(loads, used, values + _TRIALS, steps)
            slopes = np.moveaxis(errors[0] - errors[1:], 0, -1) / _NUDGE
            jacobian = np.concatenate([slopes[..., :2], np.tile(slopes[..., 2:], 4) * own_leg], -1)
            step, covariance = solve(jacobian, errors[0], NOMINAL - values, PRIOR_STD)
            values = (values + step).clip(_LOW, _HIGH)
    errors = _speed_errors(loads, _some(windows[held_out], count), np.array([NOMINAL, values]), steps)
    return SwingFit(values, covariance, *np.sqrt((errors**2).mean((1, 2))).tolist())
