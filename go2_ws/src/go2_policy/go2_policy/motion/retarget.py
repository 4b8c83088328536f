"""Turns another quadruped's motion into the Go2's, by where its feet are.

The paths of trunk and feet are scaled by leg length, and the feet move out or in with the hips. Timing stays.
A foot may fall a little short, as the Go2 cannot straighten its knees.
"""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from go2_policy.motion.checks import frame_label, reach
from go2_policy.motion.clip import Clip
from go2_policy.robot import description as go2
from go2_policy.robot.rotations import (
    body_to_world,
    quat_conjugate,
    quat_from_yaw,
    quat_multiply,
    rpy_from_quat,
    world_to_body,
)

_FRONT, _LEFT = np.array(go2.FRONT_SIGNS), np.array(go2.LEFT_SIGNS)
_FIT_M = 0.01
_REACH_SLACK_M = 0.08  # A foot that is further out of reach than this is no longer the same motion.


class Build(NamedTuple):
    """The dimensions of a robot whose legs are jointed as the Go2's, in metres.

    Attributes:
        x: The point midway between its hips, in the trunk's frame, with `y` and `z`.
        hip_x: From there to a hip, with `hip_y`.
        offset: From a hip outwards to its leg's plane.
    """

    x: float
    y: float
    z: float
    hip_x: float
    hip_y: float
    offset: float
    thigh: float
    calf: float

    def feet_m(self, q: np.ndarray) -> np.ndarray:
        return _foot_terms(q) @ self

    def shoulders_m(self) -> np.ndarray:
        """Where each leg's plane meets its hip's axis of swing, (4, 3)."""
        return self._replace(thigh=0.0, calf=0.0).feet_m(np.zeros(12))


ROBOTS = {
    "go2": Build(
        0, 0, 0, go2.HIP_X_M, go2.HIP_Y_M, go2.THIGH_OFFSET_Y_M, go2.THIGH_LENGTH_M, go2.CALF_LENGTH_M
    ),
    "go1": Build(0, 0, 0, 0.1881, 0.04675, 0.08, 0.213, 0.213),
    "a1": Build(0, 0, 0, 0.183, 0.047, 0.08505, 0.2, 0.2),
    # PyBullet's model, whose position is that of its trunk's centre of mass.
    "laikago": Build(-0.0196, 0, -0.03, 0.2186, 0.0817, 0.034, 0.2522, 0.251),
}

# That model has y up, right hips that turn the other way, and bent legs at zero.
_LAIKAGO_UPRIGHT = np.full(4, 0.5)
_LAIKAGO_SIGNS = np.array([-1, 1, 1, 1, 1, 1] * 2)
_LAIKAGO_ZERO_RAD = np.array([0.0, 0.599, -0.511] * 4)


def _foot_terms(q: np.ndarray) -> np.ndarray:
    """Foot positions are linear in a build's dimensions; these are the factors, (..., 4, 3, 8)."""
    hip, thigh, calf = q[..., 0::3], q[..., 1::3], q[..., 1::3] + q[..., 2::3]
    zero, one, sin, cos = np.zeros_like(hip), np.ones_like(hip), np.sin(hip), np.cos(hip)
    terms = [(one, zero, zero), (zero, one, zero), (zero, zero, one)]
    terms += [(one * _FRONT, zero, zero), (zero, one * _LEFT, zero), (zero, _LEFT * cos, _LEFT * sin)]
    terms += [(-np.sin(angle), np.cos(angle) * sin, -np.cos(angle) * cos) for angle in (thigh, calf)]
    return np.stack([np.stack(term, -1) for term in terms], -1)


def _from_laikago(quat_wxyz: np.ndarray) -> np.ndarray:
    return quat_multiply(quat_wxyz, quat_conjugate(_LAIKAGO_UPRIGHT))


def is_laikago(clip: Clip) -> bool:
    """Whether the trunk is upright only if y is taken for its up."""
    return bool(np.median(body_to_world(clip.quat_wxyz, np.array([0.0, 1.0, 0.0]))[:, 2]) > 0.8)


def from_robot(clip: Clip, robot: str) -> Clip:
    """`clip` holds the trunk and the angles of one of `ROBOTS`."""
    if robot == "go2":
        return clip
    if robot == "laikago":
        q = clip.q * _LAIKAGO_SIGNS + _LAIKAGO_ZERO_RAD
        clip = replace(clip, quat_wxyz=_from_laikago(clip.quat_wxyz), q=q)
    return _retarget(clip, ROBOTS[robot].feet_m(clip.q), ROBOTS[robot])


def from_feet(clip: Clip, feet_m: np.ndarray) -> Clip:
    """`clip` holds an unknown robot's trunk and angles, and `feet_m` its feet in the trunk's frame."""
    ours = ROBOTS["go2"]
    misses_m = feet_m - ours.feet_m(clip.q)
    if np.median(np.abs(misses_m).max((1, 2))) < _FIT_M:  # One bad frame does not make another robot.
        return clip
    # What the motion does not reveal stays as the Go2 has it.
    change = np.linalg.lstsq(_foot_terms(clip.q).reshape(-1, 8), misses_m.ravel(), rcond=1e-3)[0]
    build = Build(*(ours + change))
    if np.abs(feet_m - build.feet_m(clip.q)).mean() > _FIT_M:
        # Its joints are not as the Go2's, so take it to stand as the Go2 does, with feet under hips.
        mean_m = feet_m.mean(0)
        link_m = -mean_m[:, 2].mean() / 1.4
        hips_m = mean_m[:, 0] @ _FRONT / 4, mean_m[:, 1] @ _LEFT / 4
        build = Build(mean_m[:, 0].mean(), mean_m[:, 1].mean(), 0.0, *hips_m, 0.0, link_m, link_m)
    return _retarget(clip, feet_m, build)


def _retarget(clip: Clip, feet_m: np.ndarray, build: Build) -> Clip:
    """The whole motion is scaled by leg length, so that a foot which stood still does so here too."""
    ours, quat = ROBOTS["go2"], clip.quat_wxyz
    scale = (ours.thigh + ours.calf) / max(build.thigh + build.calf, 0.01)
    middle_m = np.array(build[:3])
    trunk_m = scale * (clip.position_m + body_to_world(quat, middle_m))
    world_m = trunk_m[:, None] + scale * body_to_world(quat[:, None], feet_m - middle_m)
    # The Go2's hips are further apart than the scaled robot's, or nearer, and its feet go with them.
    spread_m = ours.shoulders_m() - scale * (build.shoulders_m() - middle_m)
    world_m += body_to_world(quat_from_yaw(rpy_from_quat(quat)[:, 2:]), spread_m)
    wanted_m = world_to_body(quat[:, None], world_m - trunk_m[:, None])
    q = reach(wanted_m, np.ones(4, bool), frame_label, _REACH_SLACK_M)
    trunk_m[:, 2] += go2.FOOT_RADIUS_M - np.quantile(world_m[..., 2].min(-1), 0.25)
    prop = clip.prop and clip.prop.scaled(scale)
    return replace(clip, position_m=trunk_m, q=q, prop=prop)
