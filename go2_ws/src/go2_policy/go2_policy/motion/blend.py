"""Leads a clip out of standing, and back into it from any frame."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from go2_policy.motion.clip import Clip, joined
from go2_policy.motion.curves import ease
from go2_policy.robot.description import FOOT_RADIUS_M
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD, STAND_POSE_RAD
from go2_policy.robot.kinematics import foot_kinematics, joint_angles
from go2_policy.robot.rotations import body_to_world, quat_from_rpy, quat_from_yaw, rpy_from_quat

_REST_S, _LEAST_S, _JOINT_SPEED_RAD_S = 0.3, 0.5, 1.2
_TRAVELLING_M_S, _TURNING_RAD_S = 0.25, 0.8
_RISING_M_S, _LONGEST_FLIGHT_S, _STEP_S = 0.4, 1.0, 0.25
# The low trot that brakes. A pace or a bound whose steps merely shrink topples the robot.
_JOINING_S, _SETTLING_S, _BRAKING_M_S2, _TROT_HZ, _LIFT_M, _DEPTH_M = 0.25, 0.25, 1.5, 2.8, 0.06, 0.245
_SINKING_M_S = 0.28
_TROT_PHASES = np.array([0.0, 0.5, 0.5, 0.0])
_UNDER_HIPS_M = foot_kinematics(STAND_POSE_RAD)[0][:, :2]


def _frames(clip: Clip, index: np.ndarray) -> Clip:
    index = index.clip(max=len(clip) - 1)
    return Clip(clip.name, clip.dt, clip.position_m[index], clip.quat_wxyz[index], clip.q[index])


def _reversed(clip: Clip) -> Clip:
    return _frames(clip, np.arange(len(clip))[::-1])


def _twist(clip: Clip, frame: int) -> np.ndarray:
    """vx, vy and yaw rate, in the 0.4 s around this frame."""
    reach = round(0.2 / clip.dt)
    frames = clip.frames(np.arange(frame - reach, frame + reach + 1))
    return np.append(frames.lin_vel.mean(0)[:2], frames.ang_vel[:, 2].mean())


def _mixed(source: Clip, share: np.ndarray, q: np.ndarray, twists: np.ndarray) -> Clip:
    """This share of each of `source`'s poses and the rest of a level robot's `q`, moving at `twists`."""
    rpy, steps = rpy_from_quat(source.quat_wxyz), source.dt * twists
    steps[0] = 0.0
    yaw_rad = rpy[0, 2] + steps[:, 2].cumsum()
    path_m = (source.position_m[0] + body_to_world(quat_from_yaw(yaw_rad), steps).cumsum(0)) * [1, 1, 0]
    quat = quat_from_rpy(np.column_stack([share[:, None] * rpy[:, :2], yaw_rad]))
    sunk = Clip(source.name, source.dt, path_m, quat, q + share[:, None] * (source.q - q))
    # The legs set the trunk's height, so that the feet stay on the floor.
    lowest_m = FOOT_RADIUS_M + share * (source.feet_m[..., 2].min(1) - FOOT_RADIUS_M)
    return replace(sunk, position_m=np.column_stack([path_m[:, :2], lowest_m - sunk.feet_m[..., 2].min(1)]))


def _fading(time_s: np.ndarray, length_s: float) -> np.ndarray:
    return ease((1 - time_s / length_s).clip(0, 1))


def _trot(cycles: np.ndarray, twists: np.ndarray) -> np.ndarray:
    """Joint angles (..., T, 12), for the gait's clock (..., T) and twists (T, 3)."""
    phases = (cycles[..., None] + _TROT_PHASES) % 1
    swing = (2 * phases - 1).clip(0)
    strides_m = (twists[:, None, :2] + twists[:, None, 2:] * _UNDER_HIPS_M[:, ::-1] * [-1, 1]) / (
        2 * _TROT_HZ
    )
    xy_m = _UNDER_HIPS_M + strides_m * np.where(swing > 0, ease(swing) - 0.5, 0.5 - 2 * phases)[..., None]
    z_m = _LIFT_M * np.sin(np.pi * swing) - _DEPTH_M
    return joint_angles(np.concatenate([xy_m, z_m[..., None]], -1)).clip(Q_MIN_RAD, Q_MAX_RAD)


def _braked(clip: Clip, frame: int, twist: np.ndarray) -> Clip:
    braking_s = _LEAST_S + np.hypot(*twist[:2]) / _BRAKING_M_S2
    time_s = np.arange(0, braking_s + _SETTLING_S + _REST_S, clip.dt)
    drop_m = abs(clip.position_m[frame, 2] - FOOT_RADIUS_M - _DEPTH_M)
    share = _fading(time_s, min(max(_JOINING_S, drop_m / _SINKING_M_S), _LEAST_S))
    source = _frames(clip, frame + np.arange(len(time_s)))
    twists = twist * _fading(time_s, braking_s)[:, None]
    # Of eight places in the trot's cycle, it joins at the one most like the clip.
    trots = _trot(np.arange(8)[:, None] / 8 + _TROT_HZ * time_s, twists)
    q = trots[(abs(trots - source.q).sum(-1) @ share).argmin()]
    q = STAND_POSE_RAD + _fading(time_s - braking_s, _SETTLING_S)[:, None] * (q - STAND_POSE_RAD)
    return _mixed(source, share, q, twists)


def _relaxed(clip: Clip, frame: int) -> Clip:
    length_s = max(_LEAST_S, abs(clip.q[frame] - STAND_POSE_RAD).max() / _JOINT_SPEED_RAD_S)
    time_s = np.arange(0, length_s + _REST_S, clip.dt)
    held = _frames(clip, np.full(len(time_s), frame))
    return _mixed(held, _fading(time_s, length_s), STAND_POSE_RAD, np.zeros((len(time_s), 3)))


def to_standing(clip: Clip, frame: int) -> Clip:
    """A way to standing that starts with this frame, and ends with a short rest.

    A gait finishes its step and trots to a halt. Anything else leaves its pose at once, but for a jump.
    """
    twist, left = _twist(clip, frame), len(clip) - frame
    ahead = clip.frames(frame + np.arange(min(round(_LONGEST_FLIGHT_S / clip.dt), left)))
    if np.hypot(*twist[:2]) > _TRAVELLING_M_S or abs(twist[2]) > _TURNING_RAD_S:
        wait = int(ahead.contact[: round(_STEP_S / clip.dt) + 1].sum(1).argmax())
        ending = _braked(clip, frame + wait, twist)
    else:
        wait = int((ahead.contact.any(1) & (abs(ahead.lin_vel[:, 2]) < _RISING_M_S)).argmax())
        ending = _relaxed(clip, frame + wait)
    return joined([_frames(clip, frame + np.arange(wait + 1)), ending])


def from_and_to_standing(clip: Clip) -> Clip:
    """The whole of it, without its prop, starting at the origin and facing +x."""
    last = len(clip) - 1
    return joined([_reversed(to_standing(_reversed(clip), last)), clip, to_standing(clip, last)]).placed()
