"""Leg odometry: the trunk's velocity and position, and which feet are down, from the robot's own sensors.

A foot that rests on the ground tells the trunk's velocity through its leg's kinematics. A Kalman filter
weighs each foot by the load that its motors' torques imply and by how well it agrees with the prediction,
so a foot that slips or lands counts for little. The foot force sensors are not used: their scale differs
from robot to robot and drifts.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from go2_policy.robot.description import FOOT_RADIUS_M, GRAVITY_M_S2, IMU_POSITION_M, MASS_KG
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import rotation_matrix

_GRAVITY_M_S2 = np.array([0.0, 0.0, -GRAVITY_M_S2])
_IMU_M = np.array(IMU_POSITION_M)
_CENTRE_TO_SOLE_M = np.array([0.0, 0.0, -FOOT_RADIUS_M])

# Tuned on four simulated policies, on flat ground and on stairs.
_FOOT_NOISE = 2e-5  # Variance of a firm foot's velocity times the step, m²/s.
_DRIFT_WITH_ACCEL, _DRIFT_WITHOUT = 0.02, 0.16  # Growth of the velocity's variance, m²/s³.
_SURPRISE_PER_S = 0.15  # Feet that all disagree with the accelerometer discredit it this fast.
_SLIP_M_S = 0.04  # A foot that disagrees by this much counts half.
_BIAS_GAIN_PER_S = 0.5
_LIGHT_LOAD = 0.05  # Of the robot's weight; a foot that bears this much counts half.
_FRICTION = 0.45  # Likewise for one whose sideways force is this share of its load.
_LIFTED_M = 0.03  # Without torques, a foot this far above the lowest counts a quarter.
_LEVEL_M, _LEVELLING_S = 0.025, 0.04
_CLIMB_GAIN_PER_S = 1.0


@dataclass
class Estimate:
    """Each array has the leading axes of the readings.

    Attributes:
        lin_vel: Velocity of the trunk in the body frame, m/s.
        position: Of the trunk, m, along the IMU's world axes. It starts above the origin at the trunk's
            height over its lowest foot, and drifts. A step of under 2.5 cm is taken for level ground.
        foot_contact: FR, FL, RR, RL; 1 on the ground and 0 in the air.
    """

    lin_vel: np.ndarray
    position: np.ndarray
    foot_contact: np.ndarray


_NEXT, _LAST = np.array([1, 2, 0]), np.array([2, 0, 1])


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Several times faster than `np.cross` on small arrays."""
    return a.take(_NEXT, -1) * b.take(_LAST, -1) - a.take(_LAST, -1) * b.take(_NEXT, -1)


def _square(vector: np.ndarray) -> np.ndarray:
    return (vector * vector).sum(-1)


def _ground_forces(jacobian: np.ndarray, tau: np.ndarray) -> np.ndarray:
    """On each foot, in the body frame and in robot weights. Finite even where a leg is singular."""
    columns = jacobian.swapaxes(-1, -2)
    cofactors = _cross(columns.take(_NEXT, -2), columns.take(_LAST, -2))
    determinant = (columns[..., 0, :] * cofactors[..., 0, :]).sum(-1, keepdims=True)
    force = (cofactors * tau.reshape(*jacobian.shape[:-1], 1)).sum(-2) * determinant / (determinant**2 + 1e-7)
    return force / (MASS_KG * _GRAVITY_M_S2[2])


def _support_from_forces(force: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """How far to trust each foot, from 0 to 1, and whether it bears a fair part of the load."""
    load = np.maximum(force[..., 2], 1e-6)
    trust = load / (load + _LIGHT_LOAD) / (1 + _square(force[..., :2]) / (_FRICTION * load) ** 2)
    return trust, load > 0.15 * load.max(-1, keepdims=True) + _LIGHT_LOAD / 2


def _support_from_heights(height_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    lift = (height_m - height_m.min(-1, keepdims=True)) / _LIFTED_M
    return 1 / (1 + lift**2) ** 2, lift < 0.4


class Estimator:
    """Tracks one robot, or with `count` a batch whose readings have a row for each."""

    def __init__(self, count: int | None = None) -> None:
        shape = () if count is None else (count,)
        # In world axes. The velocity is the IMU's, so that turning does not read as acceleration.
        self._velocity, self._position, self._accel = np.zeros((3, *shape, 3))
        self._accel_bias = np.zeros((*shape, 3))
        self._ground_m = np.zeros((*shape, 4))
        self._false_climb_m_s = np.zeros((*shape, 1))
        self._variance = np.ones((*shape, 1))
        self._fresh = np.ones((*shape, 1), bool)

    def reset(self, rows: Any = slice(None)) -> None:
        for memory in (self._velocity, self._position, self._accel, self._accel_bias, self._ground_m):
            memory[rows] = 0.0
        self._false_climb_m_s[rows] = 0.0
        self._variance[rows] = self._fresh[rows] = 1

    def update(
        self,
        dt_s: float,
        quat_wxyz: np.ndarray,
        gyro: np.ndarray,
        q: np.ndarray,
        dq: np.ndarray,
        accel: np.ndarray | None = None,
        tau: np.ndarray | None = None,
    ) -> Estimate:
        """Take in finite readings made `dt_s` after the last.

        Without the accelerometer the estimate lags in flight, and without the motors' torques `tau`
        the lowest feet are taken to be down, which is wrong on stairs.
        """
        rotation = rotation_matrix(quat_wxyz)
        to_world = rotation.swapaxes(-1, -2)
        feet, jacobian = foot_kinematics(q)
        height_m = (feet @ to_world)[..., 2] - FOOT_RADIUS_M
        if tau is None:
            trust, down = _support_from_heights(height_m)
        else:
            trust, down = _support_from_forces(_ground_forces(jacobian, tau) @ to_world)

        # What stands still is the sole: the foot is a ball, and rolls as the calf turns.
        spin, hip, bend = gyro[..., None, :], q[..., 0::3], dq[..., 1::3] + dq[..., 2::3]
        calf_spin = spin + np.stack([dq[..., 0::3], bend * np.cos(hip), bend * np.sin(hip)], -1)
        centre = (jacobian * dq.reshape(*feet.shape[:-1], 1, 3)).sum(-1) + _cross(spin, feet - _IMU_M)
        sole = centre @ to_world + _cross(calf_spin @ to_world, _CENTRE_TO_SOLE_M)

        drift = _DRIFT_WITHOUT
        if accel is not None:
            last = self._accel
            self._accel = (rotation * (accel - self._accel_bias)[..., None, :]).sum(-1) + _GRAVITY_M_S2
            self._velocity += (last + self._accel) * (dt_s / 2)
            surprise = _square(sole + self._velocity[..., None, :]).min(-1) * trust.max(-1) ** 2
            drift = _DRIFT_WITH_ACCEL + _SURPRISE_PER_S * surprise[..., None]
        self._variance += dt_s * drift
        correction = self._correct(-sole, trust, dt_s)
        if accel is not None:
            self._accel_bias -= _BIAS_GAIN_PER_S * (rotation * correction[..., None]).sum(-2) * ~self._fresh

        lin_vel = (rotation * self._velocity[..., None]).sum(-2) - _cross(gyro, _IMU_M)
        lin_vel -= self._false_climb_m_s * rotation[..., 2, :]
        self._position += (rotation * lin_vel[..., None, :]).sum(-1) * dt_s
        self._level(height_m, down & (trust > 0.5), dt_s)
        self._fresh[...] = False
        return Estimate(lin_vel, self._position.copy(), down.astype(float))

    def _correct(self, measured: np.ndarray, trust: np.ndarray, dt_s: float) -> np.ndarray:
        """Fold in the velocity that each foot implies, (..., 4, 3), and return the change."""
        error = measured - self._velocity[..., None, :]
        weight = trust * (dt_s / _FOOT_NOISE) / (1 + _square(error) / (_SLIP_M_S**2 + self._variance / 2))
        self._variance = 1 / (1 / self._variance + weight.sum(-1, keepdims=True))
        correction = self._variance * (weight[..., None] * error).sum(-2)
        self._velocity += correction
        return correction

    def _level(self, height_m: np.ndarray, firm: np.ndarray, dt_s: float) -> None:
        """Feet sink and rebound, which would read as a steady climb; hold them to the last ground."""
        trunk_m = np.where(self._fresh, -height_m.min(-1, keepdims=True), self._position[..., 2:])
        rise_m = trunk_m + height_m - self._ground_m
        level = firm & (abs(rise_m) < _LEVEL_M)
        self._ground_m += rise_m * (firm & ~level)
        mean_m = (rise_m * level).sum(-1, keepdims=True) / np.maximum(level.sum(-1, keepdims=True), 1)
        drop_m = mean_m * min(dt_s / _LEVELLING_S, 1.0)
        self._position[..., 2:] = trunk_m - drop_m
        self._false_climb_m_s += _CLIMB_GAIN_PER_S * drop_m
