"""What a fall is, wherever a simulation reports one. Arrays may have any leading batch axes."""

from __future__ import annotations

import math

import numpy as np

from go2_policy.robot.description import FOOT_RADIUS_M
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import gravity_in_body

TILT_RAD = 0.8
STANDING_M = 0.3
RISEN_FOR_S = 0.4  # It has got up once it has been `risen` for this long.
_RISEN_TILT_RAD, _RISEN_M, _RISEN_RAD_S = 0.3, 0.22, 2.0
_LEVEL = np.array([1.0, 0.0, 0.0, 0.0])


def _sole_depths_m(quat_wxyz: np.ndarray, q: np.ndarray) -> np.ndarray:
    return (foot_kinematics(q)[0] * gravity_in_body(quat_wxyz)[..., None, :]).sum(-1) + FOOT_RADIUS_M


def trunk_height_m(quat_wxyz: np.ndarray, q: np.ndarray) -> np.ndarray:
    """Above the lowest sole, so that it means the same on any ground."""
    return _sole_depths_m(quat_wxyz, q).max(-1)


def tipped(quat_wxyz: np.ndarray, tilt_rad: float = TILT_RAD, meant_wxyz: np.ndarray = _LEVEL) -> np.ndarray:
    """Whether the trunk leans more than `tilt_rad` away from how it is meant to."""
    return ~((gravity_in_body(quat_wxyz) * gravity_in_body(meant_wxyz)).sum(-1) > math.cos(tilt_rad))


def fallen(
    quat_wxyz: np.ndarray,
    q: np.ndarray,
    tilt_rad: float = TILT_RAD,
    meant_wxyz: np.ndarray = _LEVEL,
    meant_m: float | np.ndarray = STANDING_M,
) -> np.ndarray:
    """Whether the robot has tipped, or has sunk to half of its standing height, or of a lower `meant_m`."""
    sunk = trunk_height_m(quat_wxyz, q) < np.minimum(meant_m, STANDING_M) / 2
    return sunk | tipped(quat_wxyz, tilt_rad, meant_wxyz)


def risen(quat_wxyz: np.ndarray, q: np.ndarray, dq: np.ndarray) -> np.ndarray:
    """Whether the robot is about level and still, with all four feet well below it."""
    high, still = _sole_depths_m(quat_wxyz, q).min(-1) > _RISEN_M, abs(dq).max(-1) < _RISEN_RAD_S
    return high & still & ~tipped(quat_wxyz, _RISEN_TILT_RAD)
