"""How wrong odometry and the IMU may be, as standard deviations for a filter that fuses them.

Those of odometry cover its simulated errors in each gait and on stairs. The IMU's are from one real robot's
readings at rest, but for the heading's drift, which nobody has published.
"""

from __future__ import annotations

import math

import numpy as np

from go2_policy.robot.estimator import Estimate

GYRO_RAD_S = 0.02
ACCEL_M_S2 = 0.3  # That robot read gravity 0.25 m/s² low.
_TILT_RAD = 0.02
_HEADING_DRIFT_RAD_S = 0.001
_POSITION_M, _DRIFT_PER_M = 0.02, 0.05
_VELOCITY_M_S, _VELOCITY_SHARE = 0.04, 0.1


class Uncertainty:
    """Of the pose since the first estimate, which grows without bound; and of the newest velocity."""

    def __init__(self) -> None:
        self._last: Estimate | None = None
        self._first_s, self._walked_m, self._turned_m = math.inf, 0.0, 0.0
        self.position_m, self.velocity_m_s = _POSITION_M, _VELOCITY_M_S
        self.rpy_rad = (_TILT_RAD,) * 3

    def update(self, now_s: float, estimate: Estimate) -> None:
        self._first_s = min(self._first_s, now_s)
        heading_rad = min(_TILT_RAD + _HEADING_DRIFT_RAD_S * (now_s - self._first_s), math.pi)
        moved_m = math.dist(estimate.position, (self._last or estimate).position)
        self._last, self._walked_m = estimate, self._walked_m + moved_m
        self._turned_m += moved_m * heading_rad
        self.position_m = math.hypot(_POSITION_M + _DRIFT_PER_M * self._walked_m, self._turned_m)
        self.velocity_m_s = _VELOCITY_M_S + _VELOCITY_SHARE * float(np.linalg.norm(estimate.lin_vel))
        self.rpy_rad = (_TILT_RAD, _TILT_RAD, heading_rad)
