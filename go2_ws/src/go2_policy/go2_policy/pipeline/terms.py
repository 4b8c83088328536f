"""The observation terms: each a small function of one control step's inputs, before scaling."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from functools import wraps
from typing import Any, Callable, Mapping, Sequence

from go2_policy.arrays import Array, like, namespace
from go2_policy.pipeline import reference
from go2_policy.pipeline.commands import COMMAND_NAMES, COMMANDS, column_of
from go2_policy.pipeline.gait import GaitState
from go2_policy.pipeline.symmetry import FEET, JOINTS, ROTATION, VECTOR, Images, images
from go2_policy.registry import PluginError, Registry, checked
from go2_policy.robot.joints import JOINT_NAMES, LEGS
from go2_policy.robot.rotations import body_to_world, gravity_in_body, rpy_from_quat

XYZ = ("x", "y", "z")
_NAMED = {"joints": JOINT_NAMES, "points": ()}


@dataclass
class Sensors:
    """A batch of `RobotState`s, one a row, with what only a simulator can add.

    Attributes:
        gravity: The direction of gravity in the body frame, where it is not the world's -z.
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
    accel: Array | None = None
    tau_est: Array | None = None
    foot_force: Array | None = None
    sources: dict[str, Array] = field(default_factory=dict)
    gravity: Array | None = None
    reference: Array | None = None
    prop: Array | None = None
    depth: Array | None = None

    @classmethod
    def of(cls, readings: Mapping[str, Array]) -> Sensors:
        """From fields and sources alike, by name."""
        sensors = cls(*(readings[name] for name in ALWAYS))
        for name in readings.keys() - ALWAYS:
            sensors.supply(name, readings[name])
        return sensors

    def supply(self, name: str, values: Array) -> None:
        """Set an optional field, or a source's readings."""
        if name in OPTIONAL:
            setattr(self, name, values)
        else:
            self.sources[name] = values


@dataclass
class Frame:
    """One step's inputs. Unlike `sensors`, its own joint arrays are in the policy's order.

    `values[:, policy_order]` puts a joint array of `sensors` in that order.
    """

    sensors: Sensors
    commands: Array
    gait: GaitState
    q_from_default: Array
    dq: Array
    last_action: Array
    second_last_action: Array
    policy_order: Array
    command_names: tuple[str, ...] = COMMAND_NAMES
    reference_from_default: Array = None

    def command(self, name: str) -> Array:
        """One command, (N, 1)."""
        return self.commands[:, column_of(name, self.command_names), None]


Compute = Callable[[Frame], Array]


@dataclass(frozen=True)
class Term:
    """An observation term. Its function's docstring is its entry in the manual.

    Attributes:
        compute: Its values, (N, size).
        parts: A name for each value. "joints" are the spec's joints, and "points" are numbered.
        images: Its mirror image; empty if it has none.
        needs: The optional fields of `Sensors`, and the sources, that it reads.
        ahead: Whether it has its parts once for each of the observation's `future` frames.
    """

    compute: Compute
    parts: tuple[str, ...] | str
    images: Images
    needs: tuple[str, ...] = ()
    ahead: bool = False


TERMS: Registry[Term] = Registry("observation term")

ALWAYS = ("quat_wxyz", "gyro", "q", "dq")
ESTIMATED = ("lin_vel", "foot_contact")
"""The optional sensors that leg odometry estimates on the robot."""
MEASURED = ("accel", "tau_est", "foot_force")
"""The optional sensors that are in `rt/lowstate`."""
OPTIONAL = (*ESTIMATED, *MEASURED, "reference", "prop", "depth")
"""The fields of `Sensors` that a term can need. Whatever else it needs is a source."""
_UNSAID: Any = object()


def _of_a_plugin(compute: Compute, row: tuple[int] | None) -> Compute:
    label = f"observation term {compute.__name__}"
    advice = "list each optional sensor that it reads in `needs`"
    run = checked(compute, label, lambda frame: (frame.dq, row), advice)
    return wraps(compute)(lambda frame: like(run(frame), frame.dq))


def observation_term(
    parts: Sequence[str] | str = _UNSAID,
    *,
    mirror: Sequence[float | str] | None = _UNSAID,
    needs: Sequence[str] | str = (),
    ahead: bool = False,
) -> Callable[[Compute], Compute]:
    """Registers a function from a `Frame` to (N, len(parts)) values, under the function's name.

    It is given numpy arrays on the robot and torch tensors in training. `mirror` is as in
    `symmetry.images`, or None for a term that has no mirror image.
    """

    def register(compute: Compute) -> Compute:
        name = compute.__name__
        try:
            if parts is _UNSAID or callable(parts) or (isinstance(parts, str) and parts not in _NAMED):
                raise ValueError('give `parts`, a name for each value, as in parts=("x", "y", "z")')
            if mirror is _UNSAID:
                raise ValueError("give `mirror`, each part's sign in a left-right mirror, or mirror=None")
            names = _NAMED[parts] if isinstance(parts, str) else tuple(parts)
            if len(set(names)) != len(names) or not all(isinstance(part, str) for part in names):
                raise ValueError(f"its parts must be different names, found {parts!r}")
            mirrored = {} if mirror is None else images(names, mirror)
        except (ValueError, TypeError) as error:
            raise PluginError(f"observation term {name}: {error}") from None
        needed = (needs,) if isinstance(needs, str) else tuple(needs)
        row = None if ahead or not names else (len(names),)
        run = compute if compute.__module__ == __name__ else _of_a_plugin(compute, row)
        term = Term(run, parts if isinstance(parts, str) else names, mirrored, needed, ahead)
        TERMS.add(name, term, compute.__module__)
        return compute

    return register(parts) if callable(parts) else register


@observation_term(XYZ, mirror=ROTATION)
def ang_vel(frame: Frame) -> Array:
    """The gyroscope: angular velocity in the body frame. [rad/s]"""
    return frame.sensors.gyro


@observation_term(XYZ, mirror=VECTOR)
def gravity(frame: Frame) -> Array:
    """Projected gravity: the downward direction in the body frame, (0, 0, -1) when level. [1]"""
    sensors = frame.sensors
    return gravity_in_body(sensors.quat_wxyz) if sensors.gravity is None else sensors.gravity


@observation_term(("yaw",), mirror=(-1,))
def yaw(frame: Frame) -> Array:
    """The IMU's heading. [rad]"""
    return rpy_from_quat(frame.sensors.quat_wxyz)[:, 2:]


@observation_term(COMMAND_NAMES, mirror=[COMMANDS[name].mirror for name in COMMAND_NAMES])
def commands(frame: Frame) -> Array:
    """The commands named in `fields`; without it vx, vy and yaw_rate. [each command's]"""
    return frame.commands


@observation_term("joints", mirror=JOINTS)
def joint_pos(frame: Frame) -> Array:
    """q − default pose. [rad]"""
    return frame.q_from_default


@observation_term("joints", mirror=JOINTS)
def joint_vel(frame: Frame) -> Array:
    """dq. [rad/s]"""
    return frame.dq


@observation_term("joints", mirror=JOINTS)
def last_action(frame: Frame) -> Array:
    """The network's last output, clipped. [1]"""
    return frame.last_action


@observation_term("joints", mirror=JOINTS)
def second_last_action(frame: Frame) -> Array:
    """The output before that. [1]"""
    return frame.second_last_action


@observation_term(XYZ, mirror=VECTOR, needs="accel")
def accel(frame: Frame) -> Array:
    """The accelerometer, in the body frame: (0, 0, 9.81) at rest. [m/s²]"""
    return frame.sensors.accel


@observation_term("joints", mirror=JOINTS, needs="tau_est")
def joint_torque(frame: Frame) -> Array:
    """The torque that each motor reports. [N·m]"""
    assert frame.sensors.tau_est is not None
    return frame.sensors.tau_est[:, frame.policy_order]


@observation_term(LEGS, mirror=FEET, needs="foot_force")
def foot_force(frame: Frame) -> Array:
    """Each foot's force sensor. Simulated: 0.7 counts a newton. Real ones differ. [counts]"""
    return frame.sensors.foot_force


@observation_term(("cycle",), mirror=None)
def cycle(frame: Frame) -> Array:
    """The gait clock, from 0 to 1. Every clock term is 0 while the robot is to stand. [cycles]"""
    return frame.gait.cycle * frame.gait.stepping


@observation_term(("sin", "cos"), mirror=None)
def cycle_sin_cos(frame: Frame) -> Array:
    """sin and cos of 2π cycle. [1]"""
    xp, angle = namespace(frame.gait.cycle), 2 * math.pi * frame.gait.cycle
    return xp.concatenate([xp.sin(angle), xp.cos(angle)], -1) * frame.gait.stepping


@observation_term(LEGS, mirror=FEET)
def clock(frame: Frame) -> Array:
    """sin 2πφ of each foot. [1]"""
    return frame.gait.wave()


@observation_term(LEGS, mirror=FEET)
def clock_cos(frame: Frame) -> Array:
    """cos 2πφ of each foot. [1]"""
    return frame.gait.wave(lead_cycles=0.25)


@observation_term(LEGS, mirror=FEET)
def clock_double(frame: Frame) -> Array:
    """sin 4πφ of each foot. [1]"""
    return frame.gait.wave(2.0)


@observation_term(LEGS, mirror=None)
def clock_half(frame: Frame) -> Array:
    """sin πφ of each foot. [1]"""
    return frame.gait.wave(0.5)


@observation_term(XYZ, mirror=VECTOR, needs="lin_vel")
def lin_vel(frame: Frame) -> Array:
    """The trunk's velocity in the body frame. On the robot, leg odometry estimates it. [m/s]"""
    return frame.sensors.lin_vel


@observation_term(XYZ, mirror=VECTOR, needs="lin_vel")
def lin_vel_world(frame: Frame) -> Array:
    """The same in the world frame. [m/s]"""
    return body_to_world(frame.sensors.quat_wxyz, frame.sensors.lin_vel)


@observation_term(LEGS, mirror=FEET, needs="foot_contact")
def foot_contact(frame: Frame) -> Array:
    """1 for a foot on the ground, else 0. Estimated on the robot. [1]"""
    return frame.sensors.foot_contact


@observation_term("points", mirror=None, needs="height_scan")
def height_scan(frame: Frame) -> Array:
    """The trunk's height above each point of the source `height_scan`, row by row. [m]"""
    return frame.sensors.sources["height_scan"].reshape(len(frame.dq), -1)


def _of_reference(frame: Frame, columns: slice) -> Array:
    assert frame.sensors.reference is not None
    return frame.sensors.reference[..., columns].reshape(len(frame.dq), -1)


@observation_term("joints", mirror=JOINTS, needs="reference", ahead=True)
def reference_joint_pos(frame: Frame) -> Array:
    """A tracker's clip: q − default pose, in each `future` frame. [rad]"""
    return frame.reference_from_default.reshape(len(frame.dq), -1)


@observation_term(XYZ[:2], mirror=VECTOR[:2], needs="reference", ahead=True)
def reference_gravity(frame: Frame) -> Array:
    """The clip's projected gravity, x and y. [1]"""
    return _of_reference(frame, reference.GRAVITY)


@observation_term(("z",), mirror=(1,), needs="reference", ahead=True)
def reference_height(frame: Frame) -> Array:
    """The clip's trunk height. [m]"""
    return _of_reference(frame, reference.HEIGHT)


@observation_term(XYZ, mirror=VECTOR, needs="reference", ahead=True)
def reference_lin_vel(frame: Frame) -> Array:
    """The clip's velocity, in its body frame. [m/s]"""
    return _of_reference(frame, reference.LIN_VEL)


@observation_term(XYZ, mirror=ROTATION, needs="reference", ahead=True)
def reference_ang_vel(frame: Frame) -> Array:
    """The clip's angular velocity, in its body frame. [rad/s]"""
    return _of_reference(frame, reference.ANG_VEL)


def heading_error(quat_wxyz: Array, frames: Array) -> Array:
    """How far the robot must turn left to face as the reference's first frame does; (N, 1)."""
    turn = frames[:, 0, reference.YAW] - rpy_from_quat(quat_wxyz)[:, 2:]
    return (turn + math.pi) % (2 * math.pi) - math.pi


@observation_term(("yaw",), mirror=(-1,), needs="reference")
def reference_heading(frame: Frame) -> Array:
    """The clip's heading − the robot's. [rad]"""
    return heading_error(frame.sensors.quat_wxyz, frame.sensors.reference)


@observation_term(("x", "y", "mark_x", "mark_y", "yaw"), mirror=(1, -1, 1, -1, -1), needs="prop")
def prop(frame: Frame) -> Array:
    """Where the box and its mark are from the robot, and the box's heading. Training only. [m, rad]"""
    return frame.sensors.prop


@observation_term("points", mirror=None, needs="depth")
def depth(frame: Frame) -> Array:
    """A depth camera's picture, row by row. Training only. [m]"""
    return frame.sensors.depth
