"""The safety limits. Their values, and what each means, are in config/safety.yaml."""

from __future__ import annotations

import os
from pathlib import Path
from typing import TYPE_CHECKING, Any, Literal, Tuple

from pydantic import BeforeValidator, Field, PositiveFloat, ValidationInfo, field_validator, model_validator
from typing_extensions import Annotated

from go2_policy.errors import BundleError
from go2_policy.files import read_yaml
from go2_policy.resources import shipped
from go2_policy.schema import Schema

if TYPE_CHECKING:
    from go2_policy.bundle.bundle import BundleSpec

# The bounds catch a value in the wrong unit, which would otherwise switch a check off.
Share = Annotated[float, Field(gt=0, lt=1)]
Percent = Annotated[float, Field(ge=0, le=100)]
Celsius = Annotated[float, Field(gt=0, le=120)]
Deadline = Annotated[float, Field(ge=0.03, le=2)]
Duration = Annotated[float, Field(ge=0.5, le=10)]
Damping = Annotated[float, Field(ge=0.1, le=10)]
Tilt = Annotated[float, Field(gt=0, le=1.6)]
EachKind = BeforeValidator(lambda value: value if isinstance(value, (list, tuple)) else [value] * 3)


class Limits(Schema):
    format_version: Literal[1] = 1

    stale_state_s: Deadline
    overrun_s: Deadline
    policy_rate_share: Share
    tilt_rad: Tilt
    tilt_ceiling_rad: Tilt
    joint_overtravel_rad: Annotated[float, Field(gt=0, le=1)]
    action_rad: PositiveFloat
    saturation_share: Share
    saturation_duty: Share
    saturation_window_s: Annotated[float, Field(ge=0.1, le=10)]
    stop_on_command_timeout: bool
    damping_kd: Annotated[Tuple[Damping, Damping, Damping], EachKind]
    max_kp: Annotated[float, Field(gt=0, le=500)]
    max_kd: Annotated[float, Field(gt=0, le=20)]

    motor_warn_c: Celsius
    motor_lie_down_c: Celsius
    motor_cooling_c: Annotated[float, Field(ge=0, le=30)]
    battery_warn_percent: Percent
    battery_lie_down_percent: Percent
    remote_lost_s: Deadline
    guard_lost_s: Deadline
    walk_off_s: Annotated[float, Field(ge=0, le=120)]
    battery_walk_off_s: Annotated[float, Field(ge=0, le=600)]

    controller_lost_s: Deadline
    guard_damping_s: Duration

    command_timeout_s: Deadline
    robot_speed_m_s: Annotated[float, Field(gt=0, le=5)]
    robot_yaw_rate_rad_s: Annotated[float, Field(gt=0, le=10)]
    acceleration_m_s2: Annotated[float, Field(ge=0.5, le=20)]
    yaw_acceleration_rad_s2: Annotated[float, Field(ge=0.5, le=40)]
    stick_dead_zone: Share

    stand_kp: Annotated[float, Field(ge=10, le=150)]
    stand_kd: Damping
    stand_up_s: Annotated[float, Field(ge=2, le=10)]
    lie_down_s: Duration
    get_up_s: Annotated[float, Field(ge=6, le=30)]  # `go2 check` gives a policy the least of this.
    stand_up_torque_share: Share

    host_motor_kd: Damping

    @field_validator("*", mode="before")
    @classmethod
    def _no_switches(cls, value: Any, info: ValidationInfo) -> Any:
        """YAML reads `off` and `yes` as booleans, which would pass for 0 and 1."""
        values = value if isinstance(value, list) else [value]
        if any(isinstance(each, bool) for each in values) and info.field_name != "stop_on_command_timeout":
            raise ValueError("must be a number; it cannot be switched on or off")
        return value

    @model_validator(mode="after")
    def _warnings_come_first(self) -> Limits:
        if self.motor_warn_c > self.motor_lie_down_c:
            raise ValueError(f"motor_warn_c must not be above motor_lie_down_c, {self.motor_lie_down_c:g}")
        if self.battery_warn_percent < self.battery_lie_down_percent:
            raise ValueError("battery_warn_percent must not be below battery_lie_down_percent")
        return self

    def for_bundle(self, spec: BundleSpec) -> Limits:
        """With the bundle's own tilt limit. Raises BundleError if it asks for more than these allow."""
        for name, asked, most in (
            ("max_kp", max(spec.kp) * spec.kp_boost, self.max_kp),
            ("max_kd", max(spec.kd), self.max_kd),
            ("tilt_ceiling_rad", spec.tilt_limit_rad or 0.0, self.tilt_ceiling_rad),
        ):
            if asked > most:
                raise BundleError(
                    f"the bundle needs a {name} of {asked:g}, and the safety limits allow {most:g}: "
                    "train it within that, or raise it in a limits file"
                )
        return self.model_copy(update={"tilt_rad": spec.tilt_limit_rad or self.tilt_rad})


def load_limits(path: str | Path | None = None) -> Limits:
    """The shipped limits, with whatever the file at `path` changes."""
    default = shipped("config", "safety.yaml")
    changes = read_yaml(os.path.expanduser(path)) if path else {}
    return Limits.parse({**read_yaml(default), **changes}, str(path or default))
