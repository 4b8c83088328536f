"""Clips as rows of numbers: go2-stack's own layout, motion_imitation's and AMP's.

motion_imitation's frame has 19 values. It is a Laikago's if y is its up, and else taken for a Go2's.
AMP's has 31, 49 or 61: those, the feet in the trunk's or the world's frame, and velocities that are not read.
The feet show the order of its legs, its dimensions and its floor.
"""

from __future__ import annotations

import difflib
import itertools
import json
import logging
import math
from dataclasses import replace
from typing import Any, Dict, Literal, Optional, Sequence, Tuple

import numpy as np
from pydantic import Field
from typing_extensions import Annotated

from go2_policy.errors import Go2Error, known
from go2_policy.motion import checks, retarget
from go2_policy.motion.clip import Clip, continuous
from go2_policy.motion.curves import ease
from go2_policy.motion.props import PropSpec
from go2_policy.robot.description import FOOT_RADIUS_M
from go2_policy.robot.joints import JOINT_NAMES, LEGS, Q_MAX_RAD, Q_MIN_RAD, STAND_POSE_RAD, full_name
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import quat_from_rpy, rpy_from_quat, world_to_body
from go2_policy.schema import Schema

Step = Annotated[float, Field(ge=1e-4, le=1)]
Weight = Annotated[float, Field(gt=0, le=1000)]

_WIDEST_SEAM_RAD, _SEAM_S = 0.45, 0.15
_BELOW_M = (0.0, 0.0, -0.3)
_APART_M = (0.05, 0.01)  # The least that tells front feet from rear ones, and right from left.
_POSE = (*"xyz", *["the quaternion"] * 4)
_AMP_REST = (*(f"foot {leg}'s {axis}" for leg in LEGS for axis in "xyz"), *["a velocity"] * 30)

log = logging.getLogger(__name__)


def _rows(frames: Any, names: Sequence[str], what: str = "frame") -> np.ndarray:
    """Finite numbers, one for each of `names` in each frame, the first seven being a pose."""
    if not isinstance(frames, list) or not 2 <= len(frames) <= checks.MAX_FRAMES:
        raise Go2Error(f"a clip needs a list of 2 to {checks.MAX_FRAMES} {what}s")
    for index, frame in enumerate(frames):
        if not isinstance(frame, list) or len(frame) != len(names):
            count = len(frame) if isinstance(frame, list) else 1
            raise Go2Error(f"{what} {index}: wrong length: it has {count} values, and needs {len(names)}")
        if not set(map(type, frame)) <= {int, float}:
            name, value = next(cell for cell in zip(names, frame) if type(cell[1]) not in (int, float))
            raise Go2Error(f"{what} {index}: {name} is {json.dumps(value, default=str):.30}: give a number")
    rows = np.array(frames, float)
    checks.check_finite(rows, names, what)
    checks.check_quaternions(rows[:, 3:7], what)
    return rows


def _by_name(angles: np.ndarray, names: Sequence[str], defaults: dict[str, float], clip: str) -> np.ndarray:
    """The Go2's twelve columns. Joints that the clip lacks keep their defaults, and others are dropped."""
    pose = dict(zip(JOINT_NAMES, STAND_POSE_RAD))
    pose.update({known("joint", full_name(name), JOINT_NAMES): angle for name, angle in defaults.items()})
    columns = dict(zip(map(full_name, names), angles.T))
    if len(columns) < len(names):
        raise Go2Error("joint_names lists a joint twice")
    lacking = [name for name in JOINT_NAMES if name not in columns]
    extra = [name for name in names if full_name(name) not in JOINT_NAMES]
    if len(lacking) == 12:
        raise Go2Error(f"joint_names has none of the Go2's joints: name them as in {JOINT_NAMES[0]}")
    lowered = {name.lower(): name for name in lacking}
    for name in extra:
        for meant in difflib.get_close_matches(full_name(name.strip().lower()), lowered, 1, 0.85):
            raise Go2Error(f"unknown joint {name!r}; did you mean {lowered[meant]!r}?")
    if extra:
        log.warning("go2: %s: the Go2 has no %.200s, so that is left out", clip, ", ".join(map(repr, extra)))
    q = np.stack([columns.get(name, np.full(len(angles), pose[name])) for name in JOINT_NAMES], -1)
    checks.check_radians(q)
    return q


class OwnLayout(Schema):
    """A frame is the trunk's position, its quaternion (w, x, y, z), and an angle for each of `joint_names`.

    Attributes:
        robot: Whose motion it is.
        default_pose: Angles for joints that it lacks, in place of those of standing.
        prop_frames: The prop's position and quaternion in each frame.
    """

    format_version: Literal[1] = 1
    dt: Step
    loop: bool = False
    weight: Weight = 1.0
    robot: str = "go2"
    joint_names: Annotated[Tuple[str, ...], Field(max_length=200)] = JOINT_NAMES
    default_pose: Dict[str, float] = {}
    frames: Any
    prop: Optional[PropSpec] = None
    prop_frames: Any = None

    def clip(self, name: str, robot: str | None) -> Clip:
        rows, prop = _rows(self.frames, (*_POSE, *self.joint_names)), None
        q = _by_name(rows[:, 7:], self.joint_names, self.default_pose, name)
        if self.prop is not None or self.prop_frames is not None:
            if self.prop is None or len(path := _rows(self.prop_frames, _POSE, "prop frame")) != len(rows):
                raise Go2Error(
                    f"a prop needs `prop`, and one of `prop_frames` for each of {len(rows)} frames"
                )
            prop = self.prop.along(path[:, :3], continuous(path[:, 3:]))
        clip = Clip(name, self.dt, rows[:, :3], continuous(rows[:, 3:7]), q, self.loop, self.weight, prop)
        return retarget.from_robot(clip, known("robot", robot or self.robot, retarget.ROBOTS))


class ImitationLayout(Schema):
    """motion_imitation's frames: position, quaternion (x, y, z, w), joints. AMP's go on with the feet."""

    FrameDuration: Step
    Frames: Any
    LoopMode: Literal["Wrap", "Clamp"] = "Clamp"
    EnableCycleOffsetRotation: bool = False
    MotionWeight: Weight = 1.0

    def clip(self, name: str, robot: str | None) -> Clip:
        names: tuple[str, ...] = (*_POSE, *JOINT_NAMES)
        frames = self.Frames if isinstance(self.Frames, list) else []
        lengths = [len(frame) for frame in frames if isinstance(frame, list)]
        usual = np.median(lengths) if lengths else 0
        names += _AMP_REST[: min((0, 12, 30, 42), key=lambda more: abs(len(names) + more - usual))]
        rows = _rows(self.Frames, names)
        checks.check_radians(rows[:, 7:19])
        clip = Clip(name, self.FrameDuration, rows[:, :3], continuous(rows[:, [6, 3, 4, 5]]), rows[:, 7:19])
        if rows[:, 19:31].any():
            feet_m = _in_trunk_frame(clip, rows[:, 19:31].reshape(-1, 4, 3))
            legs = _leg_order(feet_m)
            feet_m = feet_m[:, legs]
            clip = replace(clip, q=_angles_of(feet_m, clip.q, legs))
            clip = retarget.from_robot(clip, robot) if robot else retarget.from_feet(clip, feet_m)
            clip = _grounded(clip)
        else:
            clip = retarget.from_robot(clip, robot or ("laikago" if retarget.is_laikago(clip) else "go2"))
        # AMP's files all say Wrap, whether or not they end anywhere near where they began.
        if self.LoopMode == "Wrap" and checks.seam_rad(clip) < _WIDEST_SEAM_RAD:
            clip = _closed(checks.check_clip(clip), turns=self.EnableCycleOffsetRotation)
        return replace(clip, weight=self.MotionWeight)


def _closed(clip: Clip, turns: bool) -> Clip:
    """A loop: its last moments ease into its first pose, and a drift in heading is taken out."""
    rpy = np.unwrap(rpy_from_quat(clip.quat_wxyz), axis=0)
    rows = np.hstack([clip.position_m, rpy, clip.q])
    seam = rows[-1] - rows[0]
    share = np.linspace(0, 1, len(rows))
    rows[:, 5] -= share * seam[5] * (not turns and abs(seam[5]) < _WIDEST_SEAM_RAD)
    seam[[0, 1, 5]] = 0.0
    rows -= ease((1 - (1 - share) * max(clip.duration_s / _SEAM_S, 1)).clip(0))[:, None] * seam
    q = rows[:, 6:].clip(Q_MIN_RAD, Q_MAX_RAD)
    loop = replace(clip, position_m=rows[:, :3], quat_wxyz=quat_from_rpy(rows[:, 3:6]), q=q, loop=True)
    sunk_m = np.minimum(clip.feet_m[..., 2].min(1), FOOT_RADIUS_M) - loop.feet_m[..., 2].min(1)
    return replace(loop, position_m=loop.position_m + np.outer(sunk_m.clip(0), [0, 0, 1]))


def _in_trunk_frame(clip: Clip, feet_m: np.ndarray) -> np.ndarray:
    """A file does not say its feet's frame. In the right one they hang a leg's length below the trunk."""
    from_world_m = world_to_body(clip.quat_wxyz[:, None], feet_m - clip.position_m[:, None])
    return min(feet_m, from_world_m, key=lambda x: np.linalg.norm(x.mean(1) - _BELOW_M, axis=-1).mean())


def _angles_of(feet_m: np.ndarray, q: np.ndarray, usual: list[int]) -> np.ndarray:
    """Some files list their legs' angles in another order than their feet, which is the `usual` one."""
    legs = q.reshape(-1, 4, 3)
    reached_m = [foot_kinematics(np.tile(legs[:, leg], 4))[0] for leg in range(4)]
    misses_m = abs(reached_m - feet_m).mean((1, 3))
    best = min(itertools.permutations(range(4)), key=lambda order: misses_m[order, range(4)].sum())
    clearly = misses_m[best, range(4)].sum() < misses_m[usual, range(4)].sum() / 2
    return legs[:, best if clearly else usual].reshape(-1, 12)


def _grounded(clip: Clip) -> Clip:
    """A capture's floor need not be at zero."""
    above_m = np.quantile(clip.feet_m[..., 2].min(1), 0.25) - FOOT_RADIUS_M
    return replace(clip, position_m=clip.position_m - [0, 0, above_m]) if 0.01 < abs(above_m) < 0.2 else clip


def _leg_order(feet_m: np.ndarray) -> list[int]:
    """Where FR, FL, RR and RL are in a file, which does not say: the feet's places do."""
    x, y = feet_m.mean(0)[:, :2].T
    pairs = np.argsort(-x).reshape(2, 2)  # Each by itself, as a leaping dog may hold both to one side.
    pairs = np.take_along_axis(pairs, np.argsort(y[pairs]), 1)
    if x[pairs[0]].min() - x[pairs[1]].max() < _APART_M[0] or np.diff(y[pairs]).min() < _APART_M[1]:
        raise Go2Error("values 19 to 30 of a frame are not four feet around a trunk, with x ahead and y left")
    return pairs.ravel().tolist()


def _lines(*columns: np.ndarray) -> str:
    rows = (json.dumps(row, separators=(",", ":")) for row in (np.hstack(columns) + 0.0).tolist())
    return "[\n" + ",\n".join(rows) + "\n]"


def own_text(clip: Clip) -> str:
    """A frame to a line. Frames that are closer get more decimals, so that their velocities are as exact."""
    digits = 3 + max(0, math.ceil(math.log10(0.02 / clip.dt)))
    head = {"format_version": 1, "dt": clip.dt, "loop": clip.loop, "weight": clip.weight}
    text = json.dumps(head)[:-1] + f',\n"joint_names": {json.dumps(JOINT_NAMES)}'
    trunk = np.hstack([clip.position_m, clip.quat_wxyz])
    text += f',\n"frames": {_lines(trunk.round(digits + 1), clip.q.round(digits))}'
    if clip.prop is not None:
        text += f',\n"prop": {PropSpec.of(clip.prop).model_dump_json(exclude_none=True)}'
        box = np.hstack([clip.prop.position_m, clip.prop.quat_wxyz])
        text += f',\n"prop_frames": {_lines(box.round(digits + 1))}'
    return f"{text}}}\n"
