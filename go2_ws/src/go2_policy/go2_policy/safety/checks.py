"""The stops that a policy can cause, as pure functions over any leading batch axes. True means stop.

The controller applies them to one robot and `go2 check` to many. NaN stops.
"""

from __future__ import annotations

import math

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD, TORQUE_LIMIT_NM

_UPRIGHTNESS = np.array([1.0, -1.0, -1.0, 1.0])


def tilted(quat_wxyz: np.ndarray, limits: Limits) -> np.ndarray:
    """Whether the trunk leans too far, in any direction; (...)."""
    return ~((quat_wxyz * quat_wxyz) @ (_UPRIGHTNESS - math.cos(limits.tilt_rad)) > 0)


def readable_range(limits: Limits) -> tuple[np.ndarray, np.ndarray]:
    """The lowest and highest angles that a sound leg can read."""
    return Q_MIN_RAD - limits.joint_overtravel_rad, Q_MAX_RAD + limits.joint_overtravel_rad


def out_of_range(q: np.ndarray, limits: Limits) -> np.ndarray:
    """Which joints read further past their stops than a sound leg can; (..., 12)."""
    low, high = readable_range(limits)
    return ~((low <= q) & (q <= high))


def runaway(action: np.ndarray, spec: PolicySpec, limits: Limits) -> np.ndarray:
    """Which of the network's raw outputs are absurd; (..., 12), in the policy's order."""
    reach_rad = abs(action.clip(*spec.action_clip) * spec.action_scale)
    return ~np.isfinite(action) | (reach_rad > limits.action_rad)


def saturation(
    level: np.ndarray,
    torque_nm: np.ndarray,
    dt_s: float,
    limits: Limits,
    torque_limit_nm: np.ndarray = TORQUE_LIMIT_NM,
) -> np.ndarray:
    """The recent share of time that each motor was asked for its limit, `dt_s` after it was `level`."""
    at_limit = abs(torque_nm) >= limits.saturation_share * torque_limit_nm
    return level + (at_limit - level) * -math.expm1(-dt_s / limits.saturation_window_s)


def saturated(level: np.ndarray, limits: Limits) -> np.ndarray:
    """Which motors have been at their limit for too long; (..., 12)."""
    return level > limits.saturation_duty
