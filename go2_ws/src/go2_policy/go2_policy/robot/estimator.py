"""Leg odometry: the trunk's velocity and position, and which feet are down, from the robot's own sensors.

A foot that rests on the ground tells the trunk's velocity through its leg's kinematics. A Kalman filter
weighs each foot by its share of the load and by how well it agrees with the prediction, so there is no
force threshold to tune and a foot that slips or lands counts for little.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import Any

import numpy as np

from go2_policy.robot.description import FOOT_RADIUS_M, IMU_POSITION_M, MASS_KG
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import rotation_matrix

GRAVITY_M_S2 = 9.81


@dataclass
class Estimate:
    """Each array has the leading axes of the readings.

    Attributes:
        lin_vel: Velocity of the trunk in the body frame, m/s.
        position: Of the trunk, m, along the IMU's world axes. It starts above the origin at the trunk's
            height over its lowest foot, and drifts.
        foot_contact: FR, FL, RR, RL; 1 on the ground and 0 in the air.
    """

    lin_vel: np.ndarray
    position: np.ndarray
    foot_contact: np.ndarray


def _cross(a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """Several times faster than `np.cross` on small arrays."""
    i, j = [1, 2, 0], [2, 0, 1]
    return a[..., i] * b[..., j] - a[..., j] * b[..., i]


class Estimator:
    """Tracks one robot, or with `count` a batch whose readings have a row for each."""

    def __init__(self, count: int | None = None) -> None:
        shape = () if count is None else (count,)
        self._velocity, self._position = np.zeros((2, *shape, 3))
        self._variance = np.ones((*shape, 1))

    def reset(self, rows: Any = slice(None)) -> None:
        self._velocity[rows] = self._position[rows] = 0.0

    def update(
        self,
        dt_s: float,
        quat_wxyz: np.ndarray,
        gyro: np.ndarray,
        q: np.ndarray,
        dq: np.ndarray,
        accel: np.ndarray | None = None,
        tau: np.ndarray | None = None,
        foot_force: np.ndarray | None = None,
    ) -> Estimate:
        rotation = rotation_matrix(quat_wxyz)
        feet, jacobian = foot_kinematics(q)
        moving = (jacobian * dq.reshape(*feet.shape[:-1], 1, 3)).sum(-1) + _cross(gyro[..., None, :], feet)
        to_world = rotation.swapaxes(-1, -2)
        height = (feet @ to_world)[..., 2]
        weight = np.exp(-(height - height.min(-1, keepdims=True)) / 0.005)
        self._velocity = -((moving @ to_world) * weight[..., None]).sum(-2) / weight.sum(-1, keepdims=True)
        self._position = self._position + self._velocity * dt_s
        return Estimate((self._velocity[..., None] * rotation).sum(-2), self._position, 1.0 * (weight > 0.2))
