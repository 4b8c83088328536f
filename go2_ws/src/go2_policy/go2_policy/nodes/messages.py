"""Standard messages from plain values. rclpy sends a numpy scalar as garbage, so each is made a float."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Quaternion, TransformStamped, Twist
from go2_msgs.msg import Gait
from nav_msgs.msg import Odometry
from rclpy.qos import QoSDurabilityPolicy, QoSProfile, QoSReliabilityPolicy
from sensor_msgs.msg import BatteryState, Imu, JointState

from go2_policy.pipeline.commands import Command
from go2_policy.robot.description import BASE_LINK
from go2_policy.robot.joints import JOINT_NAMES
from go2_policy.robot.state import LowState
from go2_policy.robot.uncertainty import ACCEL_M_S2, GYRO_RAD_S

PERIOD_S = 0.02
"""Between messages of the sensors, and of the simulator's clock."""

# A reliable writer serves both kinds of reader, and one that keeps only the last few never blocks.
STREAM = QoSProfile(depth=5)
LATCHED = QoSProfile(depth=1, durability=QoSDurabilityPolicy.TRANSIENT_LOCAL)
ALL_LATCHED = QoSProfile(depth=100, durability=QoSDurabilityPolicy.TRANSIENT_LOCAL)
NEWEST_ONLY = QoSProfile(depth=1, reliability=QoSReliabilityPolicy.BEST_EFFORT)


def time_message(nanoseconds: int) -> Time:
    seconds, rest = divmod(max(nanoseconds, 0), 10**9)
    return Time(sec=seconds, nanosec=rest)


def stamp_s(message: Any) -> float:
    return message.header.stamp.sec + message.header.stamp.nanosec / 1e9


def stamped(message: Any, stamp: Time, frame: str) -> Any:
    message.header.stamp, message.header.frame_id = stamp, frame
    return message


def parts(field: Any, names: str = "xyz") -> np.ndarray:
    return np.array([getattr(field, name) for name in names])


def set_xyz(field: Any, values: Any) -> None:
    field.x, field.y, field.z = map(float, values)


def set_rotation(field: Quaternion, quat_wxyz: Any) -> None:
    parts = [float(part) for part in quat_wxyz]
    length = math.hypot(*parts) or 1.0
    field.w, field.x, field.y, field.z = (part / length for part in parts)


def transform(
    parent: str, child: str, stamp: Time, xyz_m: Any, quat_wxyz: Any = (1, 0, 0, 0)
) -> TransformStamped:
    message = TransformStamped(child_frame_id=child)
    set_xyz(message.transform.translation, xyz_m)
    set_rotation(message.transform.rotation, quat_wxyz)
    return stamped(message, stamp, parent)


def gait(command: Command) -> Gait:
    given = command.named()
    return Gait(name=given.pop("gait", ""), parameters=list(given), values=list(map(float, given.values())))


def twist(command: Command) -> Twist:
    message = Twist()
    set_xyz(message.linear, (command.vx or 0, command.vy or 0, 0))
    message.angular.z = float(command.yaw_rate or 0)
    return message


def joint_state(state: LowState, stamp: Time) -> JointState:
    message = JointState(name=JOINT_NAMES)
    message.position, message.velocity, message.effort = (
        values.astype(float).tolist() for values in (state.q, state.dq, state.tau_est)
    )
    return stamped(message, stamp, "")


def covariance(*deviations: float) -> np.ndarray:
    matrix = np.zeros(len(deviations) ** 2)
    matrix[:: len(deviations) + 1] = [x * x for x in deviations]
    return matrix


def imu(state: LowState, stamp: Time, prefix: str, rpy_error_rad: tuple[float, ...]) -> Imu:
    message = Imu(
        orientation_covariance=covariance(*rpy_error_rad),
        angular_velocity_covariance=covariance(*[GYRO_RAD_S] * 3),
        linear_acceleration_covariance=covariance(*[ACCEL_M_S2] * 3),
    )
    set_rotation(message.orientation, state.quat_wxyz)
    set_xyz(message.angular_velocity, state.gyro)
    set_xyz(message.linear_acceleration, state.accel)
    return stamped(message, stamp, f"{prefix}imu_link")


def battery(state: LowState, stamp: Time, prefix: str) -> BatteryState:
    charging = BatteryState.POWER_SUPPLY_STATUS_CHARGING
    draining = BatteryState.POWER_SUPPLY_STATUS_DISCHARGING
    message = BatteryState(
        voltage=float(state.battery_v),
        current=float(state.battery_a),
        percentage=float(state.battery_percent) / 100,
        power_supply_status=charging if state.battery_a > 0 else draining,
        power_supply_technology=BatteryState.POWER_SUPPLY_TECHNOLOGY_LION,
        present=True,
        **dict.fromkeys(("temperature", "charge", "capacity", "design_capacity"), math.nan),
    )
    return stamped(message, stamp, prefix + BASE_LINK)


def set_odometry(
    message: Odometry, position_m: np.ndarray, quat_wxyz: np.ndarray, lin_vel: np.ndarray, ang_vel: np.ndarray
) -> Odometry:
    """The trunk's pose, and its velocity in its own frame. The frames and the stamp are the caller's."""
    pose, twist = message.pose.pose, message.twist.twist
    set_xyz(pose.position, position_m.tolist())
    set_rotation(pose.orientation, quat_wxyz.tolist())
    set_xyz(twist.linear, lin_vel.tolist())
    set_xyz(twist.angular, ang_vel.tolist())
    return message
