"""The dynamics file: how one particular robot differs from the description."""

from __future__ import annotations

from typing import Literal, Optional, Tuple

from pydantic import Field, field_validator
from typing_extensions import Annotated

from go2_policy.schema import PerJoint, Schema


class Dynamics(Schema):
    """A value left out is unknown: a simulator keeps its nominal one, and training randomises it.

    Attributes:
        delay_ms: From a command being sent to the motor acting on it.
        joint_friction_nm: Dry friction in each joint.
        joint_damping: Viscous friction in each joint, N·m·s/rad.
        motor_strength: Torque delivered over torque asked for; one value, or twelve in the SDK's order.
        payload_kg: Mass added to the trunk.
        com_offset_m: Shift of the trunk's centre of mass, in the body frame.
        floor_friction: Between the robot and the ground.
    """

    format_version: Literal[1] = 1
    delay_ms: Optional[Annotated[float, Field(ge=0, le=200)]] = None
    joint_friction_nm: Optional[Annotated[float, Field(ge=0, le=5)]] = None
    joint_damping: Optional[Annotated[float, Field(ge=0, le=5)]] = None
    motor_strength: Optional[PerJoint] = None
    payload_kg: Optional[Annotated[float, Field(ge=-5, le=30)]] = None
    com_offset_m: Optional[Tuple[float, float, float]] = None
    floor_friction: Optional[Annotated[float, Field(gt=0, le=5)]] = None

    @field_validator("motor_strength")
    @classmethod
    def _plausible(cls, factors: tuple[float, ...] | None) -> tuple[float, ...] | None:
        if factors and not 0 <= min(factors) <= max(factors) <= 2:
            raise ValueError("expected factors from 0 to 2, where 1 is a healthy motor")
        return factors
