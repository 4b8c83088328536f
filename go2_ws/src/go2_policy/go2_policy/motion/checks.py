"""What no clip may hold. Each message names the first frame at fault, counted from 0, and the cause."""

from __future__ import annotations

from typing import Callable, Sequence

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.motion.clip import Clip
from go2_policy.robot.description import FOOT_RADIUS_M
from go2_policy.robot.joints import JOINT_NAMES, LEGS, Q_MAX_RAD, Q_MIN_RAD, SPEED_LIMIT_RAD_S
from go2_policy.robot.kinematics import foot_kinematics, joint_angles
from go2_policy.robot.rotations import gravity_in_body

MAX_DURATION_S = 600.0
MAX_FRAMES = 100_000

Label = Callable[[int], str]
"""Names a frame in a message."""

# A simulator's joints and floor are soft, so recordings pass both a little.
_RANGE_SLACK_RAD, _FLOOR_SLACK_M = 0.06, 0.04
_LOWEST_TRUNK_M, _HIGHEST_TRUNK_M, _FASTEST_M_S, _FASTEST_RAD_S = 0.04, 2.0, 10.0, 30.0
_SPEED_SLACK = 1.5
_SEAM_RAD = 0.15


def frame_label(frame: int) -> str:
    return f"frame {frame}"


def first(faults: np.ndarray) -> tuple[int, ...] | None:
    """The index of the first true value."""
    return tuple(int(i) for i in np.unravel_index(faults.argmax(), faults.shape)) if faults.any() else None


def check_finite(rows: np.ndarray, names: Sequence[str], what: str = "frame") -> None:
    if at := first(~np.isfinite(rows)):
        value = "NaN" if np.isnan(rows[at]) else "infinite"
        raise Go2Error(f"{what} {at[0]}: {names[at[1]]} is {value}: mend that frame or cut it out")


def check_quaternions(quat: np.ndarray, what: str = "frame") -> None:
    lengths = np.linalg.norm(quat.clip(-1e6, 1e6), axis=-1)
    if at := first(np.abs(lengths - 1) > 0.1):
        raise Go2Error(f"{what} {at[0]}: the quaternion has length {lengths[at]:.3g}: a rotation's is 1")


def check_radians(q: np.ndarray, label: Label = frame_label) -> None:
    if at := first(np.abs(q) > 2 * np.pi):
        raise Go2Error(
            f"{label(at[0])}: {JOINT_NAMES[at[1]]} is {q[at]:.4g}, which looks like degrees: use radians"
        )


def check_joints(q: np.ndarray, label: Label = frame_label) -> None:
    check_radians(q, label=label)
    if at := first((q < Q_MIN_RAD - _RANGE_SLACK_RAD) | (q > Q_MAX_RAD + _RANGE_SLACK_RAD)):
        low, high = Q_MIN_RAD[at[1]], Q_MAX_RAD[at[1]]
        raise Go2Error(
            f"{label(at[0])}: impossible pose: {JOINT_NAMES[at[1]]} is {q[at]:.2f} rad, "
            f"outside its range of {low:.2f} to {high:.2f}"
        )


def reach(wanted_m: np.ndarray, legs: np.ndarray, label: Label, slack_m: float = 0.005) -> np.ndarray:
    """The angles that put the feet nearest to `wanted_m` (T, 4, 3). Those of `legs` must get there."""
    free = joint_angles(wanted_m)
    q = free.clip(Q_MIN_RAD, Q_MAX_RAD)
    # A leg whose knee is at its stop still points there.
    q[:, 1::3] = free[:, 1::3] + (free - q)[:, 2::3] / 2
    q = q.clip(Q_MIN_RAD, Q_MAX_RAD)
    miss_m = np.linalg.norm(foot_kinematics(q)[0] - wanted_m, axis=-1)
    if at := first(legs & (miss_m > slack_m)):
        raise Go2Error(
            f"{label(at[0])}: impossible pose: foot {LEGS[at[1]]} is {miss_m[at]:.3f} m out of its "
            "leg's reach: move the trunk or the foot"
        )
    return q


def seam_rad(clip: Clip) -> float:
    """How far its last pose is from its first. A centimetre of height counts as 0.05."""
    tilt = gravity_in_body(clip.quat_wxyz[[0, -1]])
    rise_m = clip.position_m[-1, 2] - clip.position_m[0, 2]
    return float(max(*abs(clip.q[-1] - clip.q[0]), *abs(tilt[1] - tilt[0]), 5 * abs(rise_m)))


def check_clip(clip: Clip) -> Clip:
    """`clip`, if a Go2 could be in each of its poses and get from each to the next."""
    check_finite(
        np.hstack([clip.position_m, clip.quat_wxyz, clip.q]), [*"xyz", *["the quaternion"] * 4, *JOINT_NAMES]
    )
    check_quaternions(clip.quat_wxyz)
    check_joints(clip.q)
    height_m = clip.position_m[:, 2]
    if at := first((height_m < _LOWEST_TRUNK_M) | (height_m > _HIGHEST_TRUNK_M)):
        raise Go2Error(
            f"frame {at[0]}: impossible pose: the trunk is {height_m[at]:.3g} m above the floor: "
            "positions are in metres, with z up"
        )
    depth_m = FOOT_RADIUS_M - clip.feet_m[..., 2]
    if at := first(depth_m > _FLOOR_SLACK_M):
        raise Go2Error(
            f"frame {at[0]}: impossible pose: foot {LEGS[at[1]]} is {depth_m[at]:.2f} m under the floor"
        )
    if gravity_in_body(clip.quat_wxyz[0])[2] > 0.5:
        raise Go2Error("frame 0: impossible pose: the robot starts on its back: check the quaternion's order")
    _check_speeds(clip)
    if clip.loop and seam_rad(clip) > _SEAM_RAD:
        raise Go2Error(
            f"frame {len(clip) - 1}: a loop must end in its first pose: add it, or set loop to false"
        )
    return clip


def _check_speeds(clip: Clip) -> None:
    cure = "mend that frame, or the time between frames"
    speeds = np.abs(np.diff(clip.q, axis=0)) / clip.dt
    if at := first(speeds > _SPEED_SLACK * SPEED_LIMIT_RAD_S):
        raise Go2Error(
            f"frame {at[0] + 1}: {JOINT_NAMES[at[1]]} moves at {speeds[at]:.0f} rad/s, and its motor reaches "
            f"{SPEED_LIMIT_RAD_S[at[1]]:.0f}: {cure}"
        )
    speeds = np.linalg.norm(np.diff(clip.position_m.clip(-1e9, 1e9), axis=0), axis=-1) / clip.dt
    if at := first(speeds > _FASTEST_M_S):
        raise Go2Error(f"frame {at[0] + 1}: the trunk jumps there at {speeds[at]:.3g} m/s: {cure}")
    quat = clip.frames(np.arange(len(clip))).quat_wxyz
    speeds = 2 * np.arccos((quat[1:] * quat[:-1]).sum(-1).clip(-1, 1)) / clip.dt
    if at := first(speeds > _FASTEST_RAD_S):
        raise Go2Error(f"frame {at[0] + 1}: the trunk spins there at {speeds[at]:.0f} rad/s: {cure}")
