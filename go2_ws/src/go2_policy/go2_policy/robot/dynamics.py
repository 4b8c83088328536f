"""The dynamics file: how one particular robot differs from the description."""

from __future__ import annotations

from dataclasses import replace
from typing import Any, Literal, Optional, Tuple

import numpy as np
from pydantic import Field, ValidationInfo, field_serializer, field_validator
from typing_extensions import Annotated

from go2_policy.robot.description import LINKS, Link, Shape
from go2_policy.schema import PerJoint, Schema

PER_JOINT_RANGES = {
    "joint_friction_nm": (0.0, 5.0),
    "joint_damping": (0.0, 5.0),
    "rotor_inertia_kg_m2": (0.001, 0.2),
    "motor_strength": (0.0, 2.0),
}
MAX_LOAD_KG = 30.0

_Coordinate = Annotated[float, Field(ge=-1, le=1)]
_Edge = Annotated[float, Field(ge=0.001, le=1.5)]


class Payload(Schema):
    """Something fixed to the trunk, taken as a solid box whose edges lie along the trunk's axes.

    Attributes:
        position_m: Of the box's centre in `base_link`: ahead of, left of and above the middle of the hips.
        size_m: Its length, width and height.
    """

    name: str = ""
    mass_kg: Annotated[float, Field(gt=0, le=MAX_LOAD_KG)]
    position_m: Tuple[_Coordinate, _Coordinate, _Coordinate]
    size_m: Tuple[_Edge, _Edge, _Edge]


class Dynamics(Schema):
    """A value left out is unknown: a simulator keeps its nominal one, and training randomises it.

    A joint's values are one number for all joints, or twelve in the SDK's order.

    Attributes:
        delay_ms: From a command being sent to the motor acting on it.
        joint_friction_nm: Dry friction.
        joint_damping: Viscous friction, N·m·s/rad.
        rotor_inertia_kg_m2: The motor's inertia as the joint feels it, which MuJoCo calls armature.
        motor_strength: Torque delivered over torque asked for.
        payloads: What the trunk carries.
        payload_kg: More mass, added at the centre of mass of the trunk and its `payloads`.
        com_offset_m: A shift of that centre of mass, in the body frame.
        floor_friction: Between the robot and the ground.
    """

    format_version: Literal[1] = 1
    delay_ms: Optional[Annotated[float, Field(ge=0, le=200)]] = None
    joint_friction_nm: Optional[PerJoint] = None
    joint_damping: Optional[PerJoint] = None
    rotor_inertia_kg_m2: Optional[PerJoint] = None
    motor_strength: Optional[PerJoint] = None
    payloads: Annotated[Tuple[Payload, ...], Field(max_length=32)] = ()
    payload_kg: Optional[Annotated[float, Field(ge=-5, le=MAX_LOAD_KG)]] = None
    com_offset_m: Optional[Tuple[float, float, float]] = None
    floor_friction: Optional[Annotated[float, Field(gt=0, le=5)]] = None

    @field_validator(*PER_JOINT_RANGES)
    @classmethod
    def _plausible(cls, values: tuple[float, ...] | None, info: ValidationInfo) -> tuple[float, ...] | None:
        low, high = PER_JOINT_RANGES[str(info.field_name)]
        for value in values or ():
            if not low <= value <= high:
                raise ValueError(f"expected values from {low:g} to {high:g}, found {value:g}")
        return values

    @field_validator("payloads", mode="before")
    @classmethod
    def _listed(cls, payloads: Any) -> Any:
        if isinstance(payloads, dict):
            raise ValueError("expected a list: begin each payload with a dash, as in `- mass_kg: 3`")
        return () if payloads is None else payloads

    @field_validator("payloads")
    @classmethod
    def _bearable(cls, payloads: tuple[Payload, ...]) -> tuple[Payload, ...]:
        if (total_kg := sum(payload.mass_kg for payload in payloads)) > MAX_LOAD_KG:
            raise ValueError(f"together they weigh {total_kg:g} kg, and the limit is {MAX_LOAD_KG:g}")
        return payloads

    @field_serializer("joint_friction_nm", "joint_damping", "rotor_inertia_kg_m2")
    def _one_if_alike(self, values: tuple[float, ...] | None) -> Any:
        return values[0] if values and len(set(values)) == 1 else values

    def structure(self) -> Dynamics:
        """Only the payloads and the rotors: what all robots of a batch share, while the rest varies."""
        return Dynamics(payloads=self.payloads, rotor_inertia_kg_m2=self.rotor_inertia_kg_m2)

    def trunk(self) -> Link:
        """The trunk with all that it carries, as one rigid body."""
        bare = LINKS[0]
        xx, yy, zz, xy, xz, yz = bare.inertia_kg_m2
        inertia = np.array([[xx, xy, xz], [xy, yy, yz], [xz, yz, zz]])
        for payload in self.payloads:
            squares = np.square(payload.size_m)
            inertia += np.diag(payload.mass_kg / 12 * (squares.sum() - squares))
        masses_kg = np.array([bare.mass_kg, *(payload.mass_kg for payload in self.payloads)])
        centres_m = np.array([bare.com_m, *(payload.position_m for payload in self.payloads)])
        com_m = (masses_kg / masses_kg.sum()) @ centres_m
        for mass_kg, arm_m in zip(masses_kg, centres_m - com_m):  # The parallel-axis theorem.
            inertia += mass_kg * (arm_m @ arm_m * np.eye(3) - np.outer(arm_m, arm_m))
        x_m, y_m, z_m = (com_m + (self.com_offset_m or 0.0)).tolist()
        boxes = (Shape(f"payload_{i}", "box", x.size_m, x.position_m) for i, x in enumerate(self.payloads))
        return replace(
            bare,
            mass_kg=float(masses_kg.sum()) + (self.payload_kg or 0.0),
            com_m=(x_m, y_m, z_m),
            inertia_kg_m2=tuple(inertia[[0, 1, 2, 0, 0, 1], [0, 1, 2, 1, 2, 2]].tolist()),
            shapes=(*bare.shapes, *boxes),
        )
