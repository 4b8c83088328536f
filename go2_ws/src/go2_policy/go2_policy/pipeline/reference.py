"""What a tracker is told of the motion that it is to follow: a few frames of the near future."""

from __future__ import annotations

from typing import TYPE_CHECKING, Sequence

import numpy as np

from go2_policy.arrays import Array, namespace
from go2_policy.robot.description import FOOT_RADIUS_M
from go2_policy.robot.joints import STAND_POSE_RAD
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import rotation_matrix, rpy_from_quat

if TYPE_CHECKING:
    from go2_policy.motion.clip import Clip, Frames

WIDTH = 22
JOINTS, GRAVITY, HEIGHT, LIN_VEL, ANG_VEL, YAW = (
    slice(*edges) for edges in ((0, 12), (12, 14), (14, 15), (15, 18), (18, 21), (21, 22))
)
"""The columns of a reference frame. Gravity's x and y and the velocities are in the trunk's frame."""

_STAND_HEIGHT_M = FOOT_RADIUS_M - foot_kinematics(STAND_POSE_RAD)[0][0, 2]


def reference_rows(frames: Frames) -> Array:
    """(..., WIDTH). Where the clip is on the floor is left out: the robot does not know where it is."""
    xp, rotation = namespace(frames.q), rotation_matrix(frames.quat_wxyz)
    yaw = xp.arctan2(rotation[..., 1, :1], rotation[..., 0, :1])
    gravity, height = -rotation[..., 2, :2], frames.position_m[..., 2:]
    return xp.concatenate([frames.q, gravity, height, frames.lin_vel, frames.ang_vel, yaw], -1)


def reference_of(clip: Clip, frame: int, future: Sequence[int]) -> np.ndarray:
    """For `Controller.step`. The clip is at the bundle's `dt`, and its yaw is in the IMU's frame."""
    return reference_rows(clip.frames(frame + np.array(future))).astype(np.float32)


def standing_reference(quat_wxyz: np.ndarray, frames: int) -> np.ndarray:
    """For each robot, to stand still facing the way that it does; (N, frames, WIDTH)."""
    rows = np.zeros((len(quat_wxyz), frames, WIDTH), np.float32)
    rows[..., JOINTS], rows[..., HEIGHT] = STAND_POSE_RAD, _STAND_HEIGHT_M
    rows[..., YAW] = rpy_from_quat(quat_wxyz)[:, None, 2:]
    return rows
