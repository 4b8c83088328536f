"""The observation terms: each a small function of one control step's inputs, before scaling."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Callable

from go2_policy.arrays import Array, namespace
from go2_policy.pipeline import reference
from go2_policy.pipeline.gait import GaitState
from go2_policy.robot.joints import LEGS
from go2_policy.robot.rotations import body_to_world, gravity_in_body, rpy_from_quat


@dataclass
class Sensors:
    """A batch of `RobotState`s, one a row, with what only a simulator can add.

    Attributes:
        gravity: The direction of gravity in the body frame, where it is not the world's -z.
        height_scan: Trunk height above the ground at points around it, m.
        reference: The frames of a clip that a tracker is to follow; see `pipeline.reference`.
        prop: Where a prop is, where it is to go and which way it faces, as in the term `prop`.
        depth: A depth camera's picture, row by row, m.
    """

    quat_wxyz: Array
    gyro: Array
    q: Array
    dq: Array
    lin_vel: Array | None = None
    foot_contact: Array | None = None
    gravity: Array | None = None
    height_scan: Array | None = None
    reference: Array | None = None
    prop: Array | None = None
    depth: Array | None = None


@dataclass
class Frame:
    """One step's inputs. Unlike `sensors`, its own joint arrays are in the policy's order."""

    sensors: Sensors
    commands: Array
    gait: GaitState
    q_from_default: Array
    dq: Array
    last_action: Array
    second_last_action: Array
    reference_from_default: Array = None


@dataclass(frozen=True)
class Term:
    """An observation term.

    Attributes:
        compute: Its values, (N, size).
        parts: A name for each value. "joints", "fields" and "points" stand for those that the spec lists.
        needs: The optional field of `Sensors` that it reads.
        ahead: Whether it has its parts once for each of the observation's `future` frames.
    """

    compute: Callable[[Frame], Array]
    parts: tuple[str, ...] | str
    needs: str | None = None
    ahead: bool = False


ESTIMATED = ("lin_vel", "foot_contact")
"""The optional sensors that can be estimated on the robot. The others exist only in a simulator."""


def _gravity(frame: Frame) -> Array:
    sensors = frame.sensors
    return gravity_in_body(sensors.quat_wxyz) if sensors.gravity is None else sensors.gravity


def _cycle_sin_cos(frame: Frame) -> Array:
    xp, angle = namespace(frame.gait.cycle), 2 * math.pi * frame.gait.cycle
    return xp.concatenate([xp.sin(angle), xp.cos(angle)], -1) * frame.gait.stepping


def heading_error(quat_wxyz: Array, frames: Array) -> Array:
    """How far the robot must turn left to face as the reference's first frame does; (N, 1)."""
    turn = frames[:, 0, reference.YAW] - rpy_from_quat(quat_wxyz)[:, 2:]
    return (turn + math.pi) % (2 * math.pi) - math.pi


def _future(columns: slice, parts: tuple[str, ...]) -> Term:
    def compute(frame: Frame) -> Array:
        assert frame.sensors.reference is not None
        return frame.sensors.reference[..., columns].reshape(len(frame.dq), -1)

    return Term(compute, parts, "reference", ahead=True)


_XYZ = ("x", "y", "z")

TERMS = {
    "ang_vel": Term(lambda f: f.sensors.gyro, _XYZ),
    "gravity": Term(_gravity, _XYZ),
    "yaw": Term(lambda f: rpy_from_quat(f.sensors.quat_wxyz)[:, 2:], ("yaw",)),
    "commands": Term(lambda f: f.commands, "fields"),
    "joint_pos": Term(lambda f: f.q_from_default, "joints"),
    "joint_vel": Term(lambda f: f.dq, "joints"),
    "last_action": Term(lambda f: f.last_action, "joints"),
    "second_last_action": Term(lambda f: f.second_last_action, "joints"),
    "cycle": Term(lambda f: f.gait.cycle * f.gait.stepping, ("cycle",)),
    "cycle_sin_cos": Term(_cycle_sin_cos, ("sin", "cos")),
    "clock": Term(lambda f: f.gait.wave(), LEGS),
    "clock_cos": Term(lambda f: f.gait.wave(lead_cycles=0.25), LEGS),
    "clock_double": Term(lambda f: f.gait.wave(2.0), LEGS),
    "clock_half": Term(lambda f: f.gait.wave(0.5), LEGS),
    "lin_vel": Term(lambda f: f.sensors.lin_vel, _XYZ, "lin_vel"),
    "lin_vel_world": Term(lambda f: body_to_world(f.sensors.quat_wxyz, f.sensors.lin_vel), _XYZ, "lin_vel"),
    "foot_contact": Term(lambda f: f.sensors.foot_contact, LEGS, "foot_contact"),
    "height_scan": Term(lambda f: f.sensors.height_scan, "points", "height_scan"),
    "reference_joint_pos": Term(
        lambda f: f.reference_from_default.reshape(len(f.dq), -1), "joints", "reference", ahead=True
    ),
    "reference_gravity": _future(reference.GRAVITY, _XYZ[:2]),
    "reference_height": _future(reference.HEIGHT, ("z",)),
    "reference_lin_vel": _future(reference.LIN_VEL, _XYZ),
    "reference_ang_vel": _future(reference.ANG_VEL, _XYZ),
    "reference_heading": Term(
        lambda f: heading_error(f.sensors.quat_wxyz, f.sensors.reference), ("yaw",), "reference"
    ),
    "prop": Term(lambda f: f.sensors.prop, ("x", "y", "mark_x", "mark_y", "yaw"), "prop"),
    "depth": Term(lambda f: f.sensors.depth, "points", "depth"),
}
