"""What the robot reports, what a policy reads and what it writes. Joint arrays are in the SDK's order."""

from __future__ import annotations

from dataclasses import dataclass, field

import numpy as np
from numpy.typing import ArrayLike

FOOT_COUNTS_PER_N = 0.7
"""What every simulator here reads for a newton on a foot. Real sensors differ from foot to foot."""


@dataclass
class LowState:
    """One `rt/lowstate` message whose checksum was right. Motor arrays hold twelve, in the SDK's order."""

    tick_ms: int  # Wraps at 2**32, and does not start at zero.
    quat_wxyz: np.ndarray
    gyro: np.ndarray  # Body frame, rad/s.
    accel: np.ndarray  # Body frame, m/s², gravity included.
    q: np.ndarray
    dq: np.ndarray
    tau_est: np.ndarray
    motor_mode: np.ndarray  # 1 driven, 0 standby.
    motor_error: np.ndarray  # Flags; 0 is healthy.
    motor_temperature_c: np.ndarray
    foot_force: np.ndarray  # Raw counts, whose scale differs from robot to robot.
    battery_percent: int
    battery_v: float
    battery_a: float  # Negative when discharging.
    bit_flag: int
    remote: bytes  # 40 bytes, all zero without a remote.


@dataclass
class RobotState:
    """One reading of the robot's sensors.

    Attributes:
        quat_wxyz: Body-to-world rotation.
        gyro: Angular velocity in the body frame, rad/s.
        q: Joint angles, rad.
        dq: Joint velocities, rad/s.
        lin_vel: Estimated velocity of the trunk in the body frame, m/s.
        foot_contact: Estimated contact of FR, FL, RR, RL; 1 on the ground and 0 in the air.
        accel: The accelerometer, in the body frame, m/s²; (0, 0, 9.81) at rest.
        tau_est: The torque that each motor reports, N·m.
        foot_force: Each foot's force sensor, in counts as `rt/lowstate` has them.
        sources: The newest reading of each further sensor that the bundle describes.
    """

    quat_wxyz: ArrayLike
    gyro: ArrayLike
    q: ArrayLike
    dq: ArrayLike
    lin_vel: ArrayLike | None = None
    foot_contact: ArrayLike | None = None
    accel: ArrayLike | None = None
    tau_est: ArrayLike | None = None
    foot_force: ArrayLike | None = None
    sources: dict[str, ArrayLike] = field(default_factory=dict)


@dataclass
class MotorCommand:
    """Twelve motors' set points. Each motor applies tau + kp (q - its angle) + kd (dq - its speed)."""

    q: np.ndarray
    dq: np.ndarray
    kp: np.ndarray
    kd: np.ndarray
    tau: np.ndarray

    @classmethod
    def position(cls, q: ArrayLike, kp: ArrayLike, kd: ArrayLike) -> MotorCommand:
        """Hold angles `q`. Gains are one value or twelve."""
        return cls(*(np.full(12, values, float) for values in (q, 0.0, kp, kd, 0.0)))

    @classmethod
    def damping(cls, kd: float) -> MotorCommand:
        """Resist motion and drive nothing."""
        return cls.position(0.0, 0.0, kd)
