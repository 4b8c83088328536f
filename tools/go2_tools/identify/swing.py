"""The joints' friction, damping, rotors and strength, by simulating the moments when a leg is in the air.

The trunk is made to move as the IMU says, so neither the ground nor the payload has any part in it. The
motors give what they reported. Where the log has no torques, or too few, they follow the PD law, and the
delay is fitted.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from go2_policy.robot.description import BASE_LINK, GRAVITY_M_S2, MASS_KG
from go2_policy.robot.rotations import body_to_world
from go2_sim_bridge.physics.engines import ENGINES
from go2_tools.identify import parameters
from go2_tools.identify.least_squares import solve
from go2_tools.identify.loads import Loads, free_robot, moving_mean
from go2_tools.identify.parameters import NOMINAL, SHIFT, TRIALS, where

_HORIZON_S, _SPARSE_HORIZON_S, _HORIZON_WITHOUT_TORQUES_S = 0.04, 0.08, 0.2
_LONGEST_STEP_S = 0.0026
_LEAST_WINDOWS = 24
_PASSES = (40, 120, 800)  # The windows in each.
_CLEAR_M = 0.008
_LEAST_RAD_S, _LEAST_RAD = 0.5, 0.01  # Less motion than this is mostly noise.
_NO_LOAD_N, _LIGHT_LOAD_N = 4.0, 45.0
_HANGING_S, _HANGING_N = 1.0, 0.15 * MASS_KG * GRAVITY_M_S2
_UNMOVABLE = 1e6  # The trunk's mass and inertia, which the legs then cannot disturb.
_DELAY_STD_S, _TORQUE_LAG_STD_S = 0.03, 0.003


class SwingFit(NamedTuple):
    """`values` are as in `parameters`. With no swings they are nominal, and there are no `held_out` windows.

    Attributes:
        held_out: The row and the leg of each window that the fit has not used.
        unexplained: For hips, thighs and knees, the error on those windows as a share of the motion.
    """

    values: np.ndarray
    covariance: np.ndarray
    held_out: np.ndarray | None = None
    unexplained: np.ndarray = np.zeros(3)


def _steps(loads: Loads) -> int:
    with_torques_s = _HORIZON_S if loads.reported else _SPARSE_HORIZON_S
    return loads.excerpt.rows(with_torques_s if loads.excerpt.has("tau_est") else _HORIZON_WITHOUT_TORQUES_S)


def _windows(loads: Loads, values: np.ndarray, rough: bool) -> np.ndarray:
    """(row, leg) for stretches in which that foot touches nothing, as far as `values` can tell."""
    excerpt, steps = loads.excerpt, _steps(loads)
    margin, forces_n = 0 if excerpt.sparse else excerpt.rows(0.004), loads.foot_forces(values)
    force_n = np.linalg.norm(moving_mean(forces_n, 2 * margin + 1), axis=-1)
    carried_n = moving_mean((forces_n.sum(1) * loads.up).sum(-1), excerpt.rows(_HANGING_S))
    on_its_back = loads.valid & (loads.up[:, 2] < -0.7)
    hanging = (loads.reaches_down | on_its_back) & (abs(carried_n) < _HANGING_N)
    all_light = force_n.max(1, keepdims=True) < _LIGHT_LOAD_N / 3
    free = loads.on_legs[:, None] & ((loads.clearance_m > _CLEAR_M) | all_light)
    free &= excerpt.has("accel") and excerpt.has("tau_est")
    force_n = np.where(hanging[:, None], 0.0, np.where(free, force_n, np.inf))
    peak_n = sliding_window_view(force_n, steps + 2 * margin + 1, 0)[:: steps // 2].max(-1)
    limit_n = _LIGHT_LOAD_N
    if not rough and (peak_n < limit_n).any():
        limit_n = min(limit_n, max(_NO_LOAD_N, 2 * np.quantile(peak_n[peak_n < limit_n], 0.3)))
    return np.argwhere(peak_n < limit_n) * [steps // 2, 1] + [margin, 0]


def _some(windows: np.ndarray, count: int) -> np.ndarray:
    return windows[np.sort(np.random.default_rng(0).permutation(len(windows))[:count])]


def _between(table: np.ndarray, rows: np.ndarray) -> np.ndarray:
    rows = rows.clip(0, len(table) - 1.001)
    before, share = rows.astype(int), (rows % 1)[:, None]
    return (1 - share) * table[before] + share * table[before + 1]


def _errors(loads: Loads, windows: np.ndarray, trials: np.ndarray) -> np.ndarray:
    """Logged less simulated motion of each window's leg: (trials, windows, steps, 3).

    It is of speeds where the torques are `reported`, and else of angles.
    """
    excerpt, x, reported = loads.excerpt, loads.excerpt.samples, loads.reported
    substeps = 1 if reported else math.ceil(excerpt.period_s / _LONGEST_STEP_S)
    model = free_robot(excerpt.period_s / substeps)
    trunk = model.body(BASE_LINK)
    trunk.mass, trunk.inertia, trunk.ipos, trunk.iquat = _UNMOVABLE, _UNMOVABLE, 0, (1, 0, 0, 0)
    rows, legs = np.tile(windows, (len(trials), 1)).T
    values = trials.repeat(len(windows), 0)
    friction, damping, rotor, strength, mass, offset, rubbing = (
        values[:, where(q)] for q in parameters.QUANTITIES
    )
    batch = ENGINES["mujoco"](model, len(rows), 1)
    for field, value in (("dof_frictionloss", friction), ("dof_damping", damping), ("dof_armature", rotor)):
        batch.expand(field)[:, 6:] = value
    batch.expand("body_mass")[:, -12:] *= mass
    batch.expand("body_inertia")[:, -12:] *= mass[..., None]
    qpos, qvel, push, torque = (batch.bind(name) for name in ("qpos", "qvel", "qfrc_applied", "ctrl"))
    qpos[:, 7:], qvel[:, 3:6], qvel[:, 6:] = x.q[rows], x.gyro[rows], x.dq[rows]
    q, dq, late, errors = qpos[:, 7:], qvel[:, 6:], values[:, SHIFT] / excerpt.period_s, []
    for now in rows + np.arange(_steps(loads))[:, None]:
        push[:, :3] = _UNMOVABLE * body_to_world(qpos[:, 3:7], loads.accel[now])
        push[:, 3:6] = _UNMOVABLE * loads.spin_up[now]
        for substep in range(substeps):
            if reported:
                asked = _between(loads.torque_nm, now - late)
            else:
                target = excerpt.targets(now + substep / substeps - late, 1 / substeps)
                asked = loads.gain * excerpt.torque(now, q, dq, target)
            torque[:] = strength * asked + offset - rubbing * abs(asked) * np.tanh(dq / 0.1)
            batch.step()
        error = x.dq[now + 1] - dq if reported else x.q[now + 1] - q
        errors.append(error.reshape(-1, 4, 3)[np.arange(len(rows)), legs])
    return np.stack(errors, 1).reshape(len(trials), len(windows), -1, 3)


def held_out_error(loads: Loads, fit: SwingFit, values: np.ndarray) -> float:
    """RMS, in rad/s where the torques are `reported`, and else in rad."""
    assert fit.held_out is not None
    return float(np.sqrt(np.mean(_errors(loads, fit.held_out, values[None]) ** 2)))


def _unexplained(loads: Loads, windows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """By the median window, as a few may have brushed the ground."""
    x, rows = loads.excerpt.samples, windows[:, :1] + np.arange(1, _steps(loads) + 1)
    moved = x.dq[rows] - x.dq[windows[:, :1]] if loads.reported else x.q_des[rows] - x.q[rows]
    moved = moved.reshape(*rows.shape, 4, 3)[np.arange(len(rows)), :, windows[:, 1]]
    error, motion = (np.sqrt((y**2).mean(1)) for y in (_errors(loads, windows, values[None])[0], moved))
    least = _LEAST_RAD_S if loads.reported else _LEAST_RAD
    lively = motion >= np.median(motion, 0)
    return np.array(
        [np.median((error / np.hypot(motion, least))[lively[:, kind], kind]) for kind in range(3)]
    )


def fit_swing(loads: Loads) -> SwingFit:
    excerpt, values = loads.excerpt, np.append(NOMINAL[:SHIFT], loads.delay_s)
    torques = excerpt.has("tau_est")
    basis = parameters.prior_basis(_TORQUE_LAG_STD_S if loads.reported else _DELAY_STD_S, torques)
    ones, to_prior = np.ones(basis.shape[1]), np.linalg.pinv(basis)
    for number, count in enumerate(_PASSES):
        windows = _windows(loads, values, rough=number == 0)
        if len(windows) < _LEAST_WINDOWS:
            return SwingFit(NOMINAL, basis @ basis.T)
        held_out = np.arange(len(windows)) * 15 // len(windows) % 5 == 2
        used = _some(windows[~held_out], count if loads.reported else min(count, 160 if torques else 80))
        own_leg = np.append(used[:, 1, None] == np.arange(SHIFT) % 12 // 3, np.ones((len(used), 1)), 1)
        errors = _errors(loads, used, values + TRIALS).reshape(len(TRIALS), len(used), -1)
        slopes = np.moveaxis(errors[0] - errors[1:], 0, -1)[..., parameters.TRIAL_OF] / parameters.NUDGES
        jacobian = slopes * own_leg[:, None] @ basis
        for repeat in range(2):  # The slopes cost the most, so they serve twice.
            residual = _errors(loads, used, values[None]).reshape(len(used), -1) if repeat else errors[0]
            step, covariance = solve(
                jacobian, residual, to_prior @ (NOMINAL - values), ones, 1 / _steps(loads)
            )
            values = (values + basis @ step).clip(parameters.LOW, parameters.HIGH)
    unused = _some(windows[held_out], count)
    unexplained = _unexplained(loads, unused, values)
    covariance = basis @ covariance @ basis.T + parameters.model_covariance(values, unexplained, torques)
    return SwingFit(values, covariance, unused, unexplained)
