"""Standing on uneven ground: the feet stay where they are, and the trunk is brought over their middle.

A fixed pose leans the trunk as the ground leans, which topples the robot on a stair. A walking policy
that is told to stand still does the same across a slope.
"""

from __future__ import annotations

import math

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.robot.description import GRAVITY_M_S2, MASS_KG
from go2_policy.robot.footing import slope_of
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD, TORQUE_LIMIT_NM
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.odometry import Odometry
from go2_policy.robot.rotations import (
    body_to_world,
    gravity_in_body,
    quat_from_rpy,
    rpy_from_quat,
    world_to_body,
)
from go2_policy.robot.state import LowState, MotorCommand

_WEIGHT_N = MASS_KG * GRAVITY_M_S2
_HEIGHT_M = 0.275  # Over the feet's middle, which leaves the legs room for a step of 0.2 m either way.
_ROLL_SHARE, _PITCH_SHARE = 0.25, 0.6  # Of the ground's slope.
_PERIOD_S, _GAIN_PER_S, _SHIFT_M_S, _RISE_M_S = 0.01, 4.0, 0.3, 0.12
_LIGHT_N, _REACH_M_S = 0.08 * _WEIGHT_N, 0.25  # A foot that bears less reaches down for the ground.
_RELIEF_PER_S, _SIDEWAYS_SHARE = 8.0, 0.1
_MOST_NM = 0.6 * TORQUE_LIMIT_NM  # So that a leg that is blocked does not push ever harder.
_SETTLE_S, _SETTLED_M, _STILL_RAD_S = 2.0, 0.008, 0.15
_DISTURBED_RAD, _PUSHED_M_S = 0.04, 0.15
_AROUND = [0, 1, 3, 2]  # The feet, anticlockwise.


def _tilt_wxyz(state: LowState) -> np.ndarray:
    return quat_from_rpy(rpy_from_quat(state.quat_wxyz) * (1.0, 1.0, 0.0))


def _times(matrices: np.ndarray, vectors: np.ndarray) -> np.ndarray:
    return (matrices @ vectors[..., None])[..., 0]


def _shared(pushes_n: np.ndarray, feet_m: np.ndarray, down: np.ndarray) -> np.ndarray:
    """Pushes (4, 3) with the same effect on the trunk, but as even and as vertical as they can be."""
    effect = np.hstack([np.vstack([np.eye(3), np.cross(foot_m, np.eye(3)).T]) for foot_m in feet_m])
    ease = np.kron(np.eye(4), _SIDEWAYS_SHARE * np.eye(3) + np.outer(down, down)) @ effect.T
    return (ease @ np.linalg.solve(effect @ ease, effect @ pushes_n.ravel())).reshape(4, 3)


def margin_m(state: LowState, lin_vel: np.ndarray) -> float:
    """How far inside the four feet the trunk would come to rest, at this velocity: its capture point."""
    tilt = _tilt_wxyz(state)
    rest_m = body_to_world(tilt, lin_vel)[:2] * math.sqrt(_HEIGHT_M / GRAVITY_M_S2)
    corners_m = body_to_world(tilt, foot_kinematics(state.q)[0])[_AROUND, :2] - rest_m
    next_m = np.roll(corners_m, -1, 0)
    areas_m2 = corners_m[:, 0] * next_m[:, 1] - corners_m[:, 1] * next_m[:, 0]
    return float((areas_m2 / np.linalg.norm(next_m - corners_m, axis=1).clip(1e-3)).min())


def toppling(state: LowState, odometry: Odometry) -> bool:
    """Only a step can save it."""
    estimate = odometry.estimate
    if estimate is None or math.hypot(*estimate.lin_vel[:2]) < _PUSHED_M_S:
        return False
    return margin_m(state, estimate.lin_vel) < 0


def bearing_pose(state: LowState, limits: Limits) -> np.ndarray:
    """The measured pose, offset so that under the stand gains each leg carries a quarter of the robot."""
    push_n = gravity_in_body(state.quat_wxyz) * _WEIGHT_N / 4
    return state.q + (push_n @ foot_kinematics(state.q)[1]).ravel() / limits.stand_kp


class Stance:
    """It moves only the motors' targets, and slowly, so a network's delay does it no harm.

    Once it has settled the targets are fixed, until the trunk is disturbed.
    """

    def __init__(self, now_s: float, pose_rad: np.ndarray, limits: Limits) -> None:
        self._limits, self._stepped_s, self._until_s = limits, now_s, now_s + _SETTLE_S
        self._down = np.zeros(3)
        self.settled = False
        self._aim(pose_rad)

    def command(self, now_s: float, state: LowState) -> MotorCommand:
        if now_s - self._stepped_s < _PERIOD_S - 1e-3:
            return self._command
        dt_s, self._stepped_s = min(now_s - self._stepped_s, 2 * _PERIOD_S), now_s
        down = gravity_in_body(state.quat_wxyz)
        if self.settled and math.dist(down, self._down) > _DISTURBED_RAD:
            self.settled, self._until_s = False, now_s + _SETTLE_S
        if not self.settled:
            self._down = down
            self.settled = self._adjust(dt_s, state, down) or now_s > self._until_s
        return self._command

    def _aim(self, pose_rad: np.ndarray) -> None:
        limits = self._limits
        self._command = MotorCommand.position(
            pose_rad.clip(Q_MIN_RAD, Q_MAX_RAD), limits.stand_kp, limits.stand_kd
        )

    def _adjust(self, dt_s: float, state: LowState, down: np.ndarray) -> bool:
        """Gives whether it has arrived. Vectors are in the trunk's frame."""
        kp, (feet_m, jacobians) = self._limits.stand_kp, foot_kinematics(state.q)
        inverses = np.linalg.pinv(jacobians)
        pushes_n = _times(inverses.transpose(0, 2, 1), kp * (self._command.q - state.q).reshape(4, 3))
        light = pushes_n @ down < _LIGHT_N

        level_m = body_to_world(_tilt_wxyz(state), feet_m)
        ahead, left = np.arctan(slope_of(level_m))
        lean = quat_from_rpy(np.array([_ROLL_SHARE * left, -_PITCH_SHARE * ahead, 0.0]))
        errors_m = world_to_body(lean, level_m - level_m.mean(0) - (0.0, 0.0, _HEIGHT_M)) - feet_m
        sunk_m, error_m = errors_m.mean(0) @ down, float(np.linalg.norm(errors_m, axis=1).max())

        # Balance is urgent, and height is not. Each moves the feet as one rigid body.
        shifts_m_s = _GAIN_PER_S * (errors_m - sunk_m * down)
        shifts_m_s *= _SHIFT_M_S / max(_SHIFT_M_S, np.linalg.norm(shifts_m_s, axis=1).max())
        downward_m_s = np.clip(_GAIN_PER_S * sunk_m, -_RISE_M_S, _RISE_M_S) + _REACH_M_S * light
        speeds_rad_s = _times(inverses, shifts_m_s + downward_m_s[:, None] * down)
        # Legs that work against each other make the lightest foot slide.
        relief_nm = _times(jacobians.transpose(0, 2, 1), _shared(pushes_n, feet_m, down) - pushes_n)
        pose_rad = self._command.q + dt_s * (speeds_rad_s + _RELIEF_PER_S * relief_nm / kp).ravel()
        self._aim(pose_rad.clip(state.q - _MOST_NM / kp, state.q + _MOST_NM / kp))
        return error_m < _SETTLED_M and not light.any() and abs(state.dq).max() < _STILL_RAD_S
