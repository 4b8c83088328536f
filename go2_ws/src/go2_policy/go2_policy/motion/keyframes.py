"""Clips written by hand: a few poses in YAML, with smooth curves between them."""

from __future__ import annotations

from typing import Dict, Literal, Optional, Tuple

import numpy as np
from pydantic import Field, field_validator
from typing_extensions import Annotated

from go2_policy.errors import Go2Error, known
from go2_policy.motion.checks import MAX_DURATION_S, check_joints, first, reach
from go2_policy.motion.clip import Clip, Prop
from go2_policy.motion.curves import arch, through
from go2_policy.motion.props import PropSpec
from go2_policy.robot.description import FOOT_RADIUS_M, GRAVITY_M_S2
from go2_policy.robot.joints import JOINT_NAMES, LEGS, STAND_POSE_RAD, full_name
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import body_to_world, quat_from_rpy, quat_from_yaw, world_to_body
from go2_policy.schema import Schema

DT = 0.02
Metres = Annotated[float, Field(ge=-1000, le=1000)]

_STANDING_FEET_M = foot_kinematics(STAND_POSE_RAD)[0]
_STANDING_HEIGHT_M = FOOT_RADIUS_M - _STANDING_FEET_M[0, 2]
_FOOTPRINTS_M = _STANDING_FEET_M + np.array([0.0, 0.0, _STANDING_HEIGHT_M])
_TRUNK = ("x", "y", "height", "roll", "pitch", "yaw")


class Keyframe(Schema):
    """One pose. What it leaves out stays as it was; before the first, the robot stands at the origin.

    Attributes:
        time: In seconds.
        x: The trunk's place in the world, with `y` and `height`, m.
        roll: Its attitude, with `pitch` (positive is nose down) and `yaw`, rad.
        feet: By leg, [x, y, lift] from where that foot stood at the start, m.
        joints: Angles by name, rad. Naming one takes its leg off the floor until `feet` names the leg again.
        flight: Whether the way here from the keyframe before is a free flight.
        prop: [x, y, z, yaw] of the prop's centre.
    """

    time: Annotated[float, Field(ge=0, le=MAX_DURATION_S)]
    x: Optional[Metres] = None
    y: Optional[Metres] = None
    height: Optional[Metres] = None
    roll: Optional[float] = None
    pitch: Optional[float] = None
    yaw: Optional[float] = None
    feet: Dict[str, Tuple[Metres, Metres, Metres]] = {}
    joints: Dict[str, float] = {}
    flight: bool = False
    prop: Optional[Tuple[Metres, Metres, Metres, float]] = None

    @field_validator("feet")
    @classmethod
    def _legs(cls, feet: dict) -> dict:
        return {known("leg", leg, LEGS): place for leg, place in feet.items()}

    @field_validator("joints")
    @classmethod
    def _joints(cls, angles: dict) -> dict:
        return {known("joint", full_name(name), JOINT_NAMES): angle for name, angle in angles.items()}


class Keyframes(Schema):
    """The contents of a keyframe file.

    Attributes:
        step_height: A foot that goes from one place on the floor to another is lifted this high, m.
    """

    format_version: Literal[1] = 1
    keyframes: Annotated[Tuple[Keyframe, ...], Field(min_length=2, max_length=2000)]
    step_height: Annotated[float, Field(ge=0, le=0.3)] = 0.05
    loop: bool = False
    weight: Annotated[float, Field(gt=0, le=1000)] = 1.0
    prop: Optional[PropSpec] = None

    def clip(self, name: str) -> Clip:
        key_s = self._times()
        key_trunk, key_feet, key_q, posed = self._poses()
        times_s = key_s[0] + np.arange(max(round((key_s[-1] - key_s[0]) / DT), 1) + 1) * DT
        # Each frame lies between the keyframes `after - 1` and `after`.
        after = np.searchsorted(key_s, times_s).clip(1, len(key_s) - 1)
        span_s = np.diff(key_s)[after - 1]
        share = ((times_s - key_s[after - 1]) / span_s).clip(0, 1)
        flies = np.array([key.flight for key in self.keyframes])[after]

        trunk = through(key_s, key_trunk, times_s, self._flight_velocities(key_s, key_trunk))
        feet = through(key_s, key_feet, times_s)
        start, end = key_feet[after - 1], key_feet[after]
        steps = (np.maximum(start, end)[..., 2] < FOOT_RADIUS_M + 1e-6) & (np.abs(end - start).max(-1) > 1e-6)
        lift_m = np.where(flies[:, None], (GRAVITY_M_S2 * span_s**2 / 8)[:, None], steps * self.step_height)
        feet[..., 2] += lift_m * arch(share)[:, None]

        quat = quat_from_rpy(trunk[:, 3:])
        wanted_m = world_to_body(quat[:, None], feet - trunk[:, None, :3])
        by_angle = posed[after - 1] | posed[after]
        q = reach(wanted_m, ~by_angle, lambda frame: f"frame {frame} (at {times_s[frame]:.2f} s)")
        q = np.where(by_angle.repeat(3, -1), through(key_s, key_q, times_s), q)
        # With no foot planted, it is the legs' angles that set the trunk's height.
        lowest_m = body_to_world(quat[:, None], foot_kinematics(q)[0])[..., 2].min(-1)
        trunk[:, 2] = np.where(by_angle.all(-1) & ~flies, FOOT_RADIUS_M - lowest_m, trunk[:, 2])
        return Clip(name, DT, trunk[:, :3], quat, q, self.loop, self.weight, self._prop(key_s, times_s))

    def _label(self, index: int) -> str:
        return f"keyframe {index} (at {self.keyframes[index].time:g} s)"

    def _times(self) -> np.ndarray:
        key_s = np.array([key.time for key in self.keyframes])
        if at := first(np.diff(key_s) < DT / 2):
            raise Go2Error(f"{self._label(at[0] + 1)}: its time must be after that of the keyframe before")
        return key_s

    def _poses(self) -> tuple[np.ndarray, ...]:
        """For each keyframe: the trunk's six values, the feet, the joints, and which legs go by angle."""
        trunk = np.array([0.0, 0.0, _STANDING_HEIGHT_M, 0.0, 0.0, 0.0])
        feet, q, posed, poses = _FOOTPRINTS_M.copy(), STAND_POSE_RAD.copy(), np.zeros(4, bool), []
        for index, key in enumerate(self.keyframes):
            where = self._label(index)
            given = [getattr(key, name) for name in _TRUNK]
            before, trunk = trunk, np.array([old if new is None else new for old, new in zip(trunk, given)])
            for name, turn_rad in zip(_TRUNK[3:], np.abs(trunk - before)[3:]):
                if turn_rad > np.pi + 1e-3:
                    raise Go2Error(
                        f"{where}: {name} turns by {turn_rad:g}, which looks like degrees: use radians"
                    )
            for leg, place in key.feet.items():
                slot = LEGS.index(leg)
                feet[slot], posed[slot] = _FOOTPRINTS_M[slot] + place, False
            for joint, angle in key.joints.items():
                slot = JOINT_NAMES.index(joint)
                if LEGS[slot // 3] in key.feet:
                    raise Go2Error(f"{where}: leg {LEGS[slot // 3]} is in both feet and joints: keep one")
                q[slot], posed[slot // 3] = angle, True
            quat = quat_from_rpy(trunk[3:])
            wanted_m = world_to_body(quat, feet - trunk[:3])
            label = [where].__getitem__
            q = np.where(posed.repeat(3), q, reach(wanted_m[None], ~posed, label)[0])
            check_joints(q[None], label)
            offsets_m = body_to_world(quat, foot_kinematics(q)[0])
            if posed.all():
                trunk[2] = FOOT_RADIUS_M - offsets_m[:, 2].min()
            poses.append((trunk, trunk[:3] + offsets_m, q.copy(), posed.copy()))
        return tuple(np.array(column) for column in zip(*poses))

    def _flight_velocities(self, key_s: np.ndarray, trunk: np.ndarray) -> dict[int, np.ndarray]:
        """At each take-off and landing. A cubic between the two is then the parabola of a free flight."""
        velocities = {}
        for index, key in enumerate(self.keyframes):
            if key.flight:
                if index == 0 or index - 1 in velocities:
                    raise Go2Error(f"{self._label(index)}: a flight needs a take-off keyframe before it")
                span_s = key_s[index] - key_s[index - 1]
                mean, fall = (trunk[index] - trunk[index - 1]) / span_s, np.eye(6)[2] * GRAVITY_M_S2 * span_s
                velocities[index - 1], velocities[index] = mean + fall / 2, mean - fall / 2
        return velocities

    def _prop(self, key_s: np.ndarray, times_s: np.ndarray) -> Prop | None:
        places = [key.prop for key in self.keyframes]
        if self.prop is None and not any(places):
            return None
        if self.prop is None or places[0] is None:
            raise Go2Error("a prop needs its size under `prop`, and its place in the first keyframe")
        for index in range(1, len(places)):
            places[index] = places[index] or places[index - 1]
        path = through(key_s, np.array(places), times_s)
        return self.prop.along(path[:, :3], quat_from_yaw(path[:, 3]))
