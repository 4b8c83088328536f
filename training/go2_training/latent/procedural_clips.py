"""Clips made from formulas: gaits and postures of any style, whose feet do not slip much."""

from __future__ import annotations

import math

import numpy as np

from go2_policy.motion.clip import Clip
from go2_policy.robot.description import FOOT_RADIUS_M, FRONT_SIGNS, HIP_X_M, LEFT_SIGNS
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD
from go2_policy.robot.kinematics import joint_angles
from go2_policy.robot.rotations import body_to_world, quat_from_rpy, quat_from_yaw, world_to_body

_SECONDS = 6.0
_LONGEST_STRIDE_M = 0.3
_TROT, _AMBLE, _PACE = (0.0, 0.5, 0.5, 0.0), (0.0, 0.5, 0.75, 0.25), (0.0, 0.5, 0.0, 0.5)


def _stance_m(half_length_m: float, half_width_m: float) -> np.ndarray:
    x, y = half_length_m * np.array(FRONT_SIGNS), half_width_m * np.array(LEFT_SIGNS)
    return np.column_stack([x, y, np.full(4, FOOT_RADIUS_M)])


def _posed(dt: float, position_m: np.ndarray, rpy_rad: np.ndarray, feet_m: np.ndarray) -> Clip:
    quat = quat_from_rpy(rpy_rad)
    q = joint_angles(world_to_body(quat[:, None], feet_m - position_m[:, None]))
    return Clip("made_up", dt, position_m, quat, q.clip(Q_MIN_RAD + 0.05, Q_MAX_RAD - 0.05))


def _stepping(
    dt: float,
    twist: np.ndarray,
    posture: np.ndarray,
    phase: np.ndarray,
    stance_m: np.ndarray,
    stance_s: float,
    duty: float,
    lift_m: float | np.ndarray,
) -> Clip:
    """Each frame has a `twist` (vx, vy, yaw rate), a `posture` (height, roll, pitch) and four phases."""
    yaw = np.cumsum(twist[:, 2]) * dt
    heading = quat_from_yaw(yaw)
    origin_m = np.cumsum(body_to_world(heading, twist * [1, 1, 0]), 0) * dt
    swing = ((phase - duty) / (1 - duty)).clip(0, 1)
    # A foot leaves and meets the ground at nearly the ground's own speed.
    back = 0.7 * (1 - duty) / duty
    lead = np.where(
        phase < duty, 0.5 - phase / duty, (1 + back) * swing**2 * (3 - 2 * swing) - back * swing - 0.5
    )
    velocity = (twist * [1, 1, 0])[:, None] + np.cross((twist * [0, 0, 1])[:, None], stance_m)
    feet_m = stance_m + velocity * (stance_s * lead)[..., None]
    feet_m[..., 2] += lift_m * np.sin(math.pi * swing) ** 1.5
    feet_m = origin_m[:, None] + body_to_world(heading[:, None], feet_m)
    position_m = origin_m + posture[:, :1] * [0, 0, 1]
    return _posed(dt, position_m, np.column_stack([posture[:, 1:], yaw]), feet_m)


def trot_on_the_spot(dt: float, frequency_hz: float) -> Clip:
    """One cycle, in the phase of the pipeline's trot."""
    cycle = np.linspace(0, 1, round(1 / (frequency_hz * dt)) + 1)[:, None]
    still = np.zeros((len(cycle), 3))
    posture, phase = still + np.array([0.31, 0, 0]), (cycle + _TROT) % 1
    clip = _stepping(dt, still, posture, phase, _stance_m(HIP_X_M, 0.14), 0.0, 0.55, 0.06)
    return Clip("trot_on_the_spot", dt, clip.position_m, clip.quat_wxyz, clip.q, loop=True)


def _wander(
    rng: np.random.Generator, time_s: np.ndarray, low: list, high: list, every_s: float
) -> np.ndarray:
    """A column for each pair of bounds, easing from one random value to the next."""
    knots = rng.uniform(low, high, (int(time_s[-1] / every_s) + 2, len(low)))
    index, share = (time_s / every_s).astype(int), (time_s / every_s % 1)[:, None]
    return knots[index] + (knots[index + 1] - knots[index]) * share**2 * (3 - 2 * share)


def _gait(rng: np.random.Generator, time_s: np.ndarray) -> Clip:
    frequency, duty = rng.uniform(1.5, 3.4), rng.uniform(0.45, 0.68)
    twist = _wander(rng, time_s, [-0.8, -0.5, -1.3], [1.5, 0.5, 1.3], 2.5) * (rng.random(3) < [0.9, 0.5, 0.7])
    top_m_s = _LONGEST_STRIDE_M * frequency / duty
    twist[:, 0] = top_m_s * np.tanh(twist[:, 0] / top_m_s)
    shifts = (_TROT, _AMBLE, _PACE)[rng.choice(3, p=[0.85, 0.1, 0.05])] + rng.uniform(-0.04, 0.04, 4)
    phase = (frequency * time_s[:, None] + shifts) % 1
    posture = _wander(rng, time_s, [-0.015, -0.06, -0.1], [0.015, 0.06, 0.1], 2.0)
    posture[:, 0] += rng.triangular(0.23, 0.35, 0.37)
    stance_m = _stance_m(rng.uniform(0.16, 0.23), rng.uniform(0.09, 0.18))
    stance_m[:, :2] += rng.uniform(-0.02, 0.02, (4, 2))
    stance_m[:, 0] += rng.uniform(-0.04, 0.02)
    lift_m = rng.uniform(0.025, 0.1) * rng.uniform(0.7, 1.3, 4)
    return _stepping(time_s[1], twist, posture, phase, stance_m, duty / frequency, duty, lift_m)


def _posture(rng: np.random.Generator, time_s: np.ndarray) -> Clip:
    """On four feet, or leaning over three with the fourth in the air."""
    reach = [0.05, 0.04, 0.06, 0.25, 0.4, 0.25]
    pose = _wander(rng, time_s, [-x for x in reach], reach, rng.uniform(0.7, 1.5))
    feet_m = np.tile(_stance_m(HIP_X_M, rng.uniform(0.13, 0.16)), (len(time_s), 1, 1))
    if rng.random() < 0.5:
        leg, inside_s = rng.integers(4), np.minimum(time_s, time_s[-1] - time_s)[:, None]
        lean, lift = (0.5 - 0.5 * np.cos(math.pi * (inside_s / 0.8 - k).clip(0, 1)) for k in (0, 1))
        pose *= 0.3
        pose[:, :2] -= lean * [0.06 * FRONT_SIGNS[leg], 0.05 * LEFT_SIGNS[leg]]
        paw_m = _wander(rng, time_s, [-0.03, -0.03, 0.05], [0.22, 0.08, 0.17], 0.7)
        feet_m[:, leg] += lift * paw_m * [FRONT_SIGNS[leg], LEFT_SIGNS[leg], 1]
    return _posed(time_s[1], pose[:, :3] + [0, 0, 0.275], pose[:, 3:], feet_m)


def made_up_clips(count: int, dt: float) -> list[Clip]:
    """The same ones on every call, and so in every process. One in five is a posture."""
    rng, time_s = np.random.default_rng(0), np.arange(0, _SECONDS, dt)
    return [(_posture if index % 5 == 4 else _gait)(rng, time_s) for index in range(count)]
