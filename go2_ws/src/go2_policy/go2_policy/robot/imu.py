"""The accelerometer of a simulated robot, from how its trunk moved. Numpy or torch, a row for each robot."""

from __future__ import annotations

from go2_policy.arrays import Array, like
from go2_policy.robot.description import IMU_POSITION_M
from go2_policy.robot.rotations import body_to_world, world_to_body

_ARM_X, _ARM_Y, _ARM_Z = IMU_POSITION_M
_CROSS_ARM = ((0.0, -_ARM_Z, _ARM_Y), (_ARM_Z, 0.0, -_ARM_X), (-_ARM_Y, _ARM_X, 0.0))


def imu_velocity(quat_wxyz: Array, lin_vel_world: Array, gyro: Array) -> Array:
    """Of the point where the IMU sits, in the world frame."""
    return lin_vel_world + body_to_world(quat_wxyz, gyro @ like(_CROSS_ARM, gyro))


def accelerometer(quat_wxyz: Array, velocity_change: Array, dt_s: float, gravity_m_s2: Array) -> Array:
    """The reading, in the body frame, over a physics step in which `imu_velocity` changed by this much."""
    return world_to_body(quat_wxyz, velocity_change / dt_s - gravity_m_s2)
