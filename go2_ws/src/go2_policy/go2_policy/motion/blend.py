"""Leads a clip out of standing, and back into it from any frame."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from go2_policy.motion.clip import Clip, joined
from go2_policy.motion.curves import ease
from go2_policy.robot.description import FOOT_RADIUS_M
from go2_policy.robot.joints import STAND_POSE_RAD
from go2_policy.robot.rotations import quat_from_rpy, rpy_from_quat

REST_S = 0.3
"""Of plain standing, before and after."""
_LEAST_S, _JOINT_SPEED_RAD_S = 0.5, 1.2
_BRAKING_M_S2 = 1.5
_TRAVELLING_M_S, _TURNING_RAD_S = 0.25, 0.8
_RISING_M_S, _LONGEST_FLIGHT_S = 0.4, 1.0


def _frames(clip: Clip, index: np.ndarray) -> Clip:
    return Clip(clip.name, clip.dt, clip.position_m[index], clip.quat_wxyz[index], clip.q[index])


def _reversed(clip: Clip) -> Clip:
    return _frames(clip, np.arange(len(clip))[::-1])


def _speeds(clip: Clip, frame: int) -> tuple[float, float]:
    """Over the ground and about the vertical, in the 0.4 s around this frame."""
    reach = round(0.2 / clip.dt)
    frames = clip.frames(np.arange(frame - reach, frame + reach + 1))
    return float(np.hypot(*frames.lin_vel.mean(0)[:2])), abs(float(frames.ang_vel[:, 2].mean()))


def _travels(clip: Clip, frame: int) -> bool:
    speed_m_s, turn_rad_s = _speeds(clip, frame)
    return speed_m_s > _TRAVELLING_M_S or turn_rad_s > _TURNING_RAD_S


def _fading_frames(clip: Clip, frame: int) -> int:
    way_s = abs(clip.q[frame] - STAND_POSE_RAD).max() / _JOINT_SPEED_RAD_S
    return round(max(_LEAST_S, way_s, _speeds(clip, frame)[0] / _BRAKING_M_S2) / clip.dt)


def _faded(clip: Clip, index: np.ndarray) -> Clip:
    """These frames, with ever less of their pose and of their travel, and then a rest."""
    rest = round(REST_S / clip.dt)
    share = np.append(ease(np.linspace(1, 0, len(index))), np.zeros(rest))[:, None]
    source = _frames(clip, np.append(index, np.full(rest, index[-1])))
    rpy = np.unwrap(rpy_from_quat(source.quat_wxyz), axis=0)
    path = np.hstack([source.position_m[:, :2], rpy[:, 2:]])
    path = path[0] + np.cumsum(share * np.diff(path, axis=0, prepend=path[:1]), 0)
    quat = quat_from_rpy(np.hstack([share * rpy[:, :2], path[:, 2:]]))
    q = STAND_POSE_RAD + share * (source.q - STAND_POSE_RAD)
    sunk = Clip(clip.name, clip.dt, path * [1, 1, 0], quat, q)
    # The legs set the trunk's height, so that the feet stay on the floor.
    lowest_m = FOOT_RADIUS_M + share[:, 0] * (source.feet_m[..., 2].min(1) - FOOT_RADIUS_M)
    return replace(sunk, position_m=np.column_stack([path[:, :2], lowest_m - sunk.feet_m[..., 2].min(1)]))


def to_standing(clip: Clip, frame: int) -> Clip:
    """A way to standing that starts with this frame.

    A gait goes on with shrinking steps. Anything else leaves its pose at once, but for a jump under way.
    """
    last, start = len(clip) - 1, frame
    if _travels(clip, frame):
        index = frame + np.arange(_fading_frames(clip, frame) + 1)
        return _faded(clip, index.clip(max=last))
    ahead = clip.frames(frame + np.arange(round(_LONGEST_FLIGHT_S / clip.dt)))
    landed = ahead.contact.any(1) & (abs(ahead.lin_vel[:, 2]) < _RISING_M_S)
    frame = min(frame + int(landed.argmax()), last)
    fade = _faded(clip, np.full(_fading_frames(clip, frame) + 1, frame))
    return joined([_frames(clip, np.arange(start, frame + 1)), fade])


def _ending_in_standing(clip: Clip) -> Clip:
    """A clip that ends on the move has no steps left to stop with, so its last ones serve."""
    frame = last = len(clip) - 1
    if _travels(clip, last):
        frame = max(last - _fading_frames(clip, last), 0)
    index = np.arange(frame, last + 1) if frame < last else np.full(_fading_frames(clip, last) + 1, last)
    return joined([_frames(clip, np.arange(frame + 1)), _faded(clip, index)])


def from_and_to_standing(clip: Clip) -> Clip:
    """Without its prop, starting at the origin and facing +x."""
    return _ending_in_standing(_reversed(_ending_in_standing(_reversed(clip)))).placed()
