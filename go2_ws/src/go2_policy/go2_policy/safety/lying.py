"""How a robot on the ground lies, and whether it can rise from there."""

from __future__ import annotations

import math

import numpy as np

from go2_policy.robot.footing import STEEP, slope_of
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import body_to_world
from go2_policy.robot.state import LowState

# In simulation, gathering the legs has tipped the robot from 0.56 rad, and never from less than 0.5.
SAFE_TILT_RAD = 0.5
# Nose up or down, as it lies on a staircase, it rises from more. It has tipped from 0.64 rad.
_SAFE_PITCH_RAD, _SQUARE_ROLL_RAD = 0.6, 0.2
# A robot on a level floor leans by 0.1 rad on its belly, and not at all on its back. The rest is for the IMU.
FLAT_BELLY_RAD, _FLAT_BACK_RAD = 0.22, 0.12
CURE = "lay it flat on its belly, with its legs folded"
MOVING = "the robot is still moving: wait until it lies still"
_TRAPPED_ROLL_RAD, _TRAPPED_HIP_RAD, _TRAPPED_TILT_RAD = 0.42, 0.7, 0.68
_FOLDED_KNEE_RAD, _SUPPORTED_M_S2, _STANDING_M = -2.4, 5.0, 0.2
_STILL_RAD_S, _TUMBLING_RAD_S, _FLAILING_RAD_S = 0.5, 1.0, 2.0


def tilt_rad(state: LowState) -> float:
    w, x, y, z = state.quat_wxyz.tolist()
    return 2 * math.atan2(math.hypot(x, y), math.hypot(w, z))


def _sine_of_roll(state: LowState) -> float:
    w, x, y, z = state.quat_wxyz.tolist()
    return float(2 * (w * x + y * z))


def lies_flat(state: LowState) -> bool:
    """On its belly or its back, as only level ground lets it."""
    return not FLAT_BELLY_RAD < tilt_rad(state) < math.pi - _FLAT_BACK_RAD


def stands_on_a_slope(state: LowState) -> bool:
    feet_m = body_to_world(state.quat_wxyz, foot_kinematics(state.q)[0])
    return bool(feet_m[:, 2].mean() < -_STANDING_M and math.hypot(*slope_of(feet_m)) > STEEP)


def trapped_side(state: LowState) -> int:
    """1 if it has rolled onto its own right legs, -1 for the left, and otherwise 0."""
    sine_of_roll = _sine_of_roll(state)
    side = 1 if sine_of_roll > 0 else -1
    lower_hips = state.q[0::6] if side > 0 else state.q[3::6]
    rolled = abs(sine_of_roll) > math.sin(_TRAPPED_ROLL_RAD)
    return side if rolled and (side * lower_hips).max() > _TRAPPED_HIP_RAD else 0


def may_rise(state: LowState) -> bool:
    """With its legs under it."""
    square = abs(_sine_of_roll(state)) < math.sin(_SQUARE_ROLL_RAD)
    return tilt_rad(state) <= (_SAFE_PITCH_RAD if square else SAFE_TILT_RAD)


def would_tip(state: LowState) -> str:
    """Why it must not try to stand, or "" if it may."""
    tilt = tilt_rad(state)
    if may_rise(state) or (tilt <= _TRAPPED_TILT_RAD and trapped_side(state)):
        return ""
    return f"the robot lies tilted by {tilt:.1f} rad, and standing up could tip it over: {CURE}"


def tumbling(gyro: np.ndarray, dq: np.ndarray) -> bool:
    """It is still falling, or somebody is turning it."""
    return bool(abs(gyro).max() > _TUMBLING_RAD_S or abs(dq).max() > _FLAILING_RAD_S)


def folded_and_still(state: LowState) -> bool:
    """So that it has nowhere to fall if its motors go limp."""
    return bool(
        state.q[2] < _FOLDED_KNEE_RAD  # First, as it is the cheapest and is asked of every state.
        and state.q[2::3].max() < _FOLDED_KNEE_RAD
        and abs(state.dq).max() < _STILL_RAD_S
        and tilt_rad(state) <= SAFE_TILT_RAD
        and state.accel[2] > _SUPPORTED_M_S2  # In mid-air, its legs are still too.
    )
