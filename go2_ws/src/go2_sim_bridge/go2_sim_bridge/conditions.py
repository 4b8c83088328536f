"""How the faults in force, taken together, leave the robot. The defaults are a healthy one."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Literal

import numpy as np

from go2_policy.wire.remote import Remote

CloudFault = Literal["silent", "empty", "huge", "malformed", "nan"]


@dataclass
class Route:
    """One direction of the network."""

    delay_s: float = 0.0
    jitter_s: float = 0.0
    loss: float = 0.0


@dataclass
class Conditions:
    states: Route = field(default_factory=Route)
    commands: Route = field(default_factory=Route)
    sensors_frozen: bool = False
    tick_frozen: bool = False
    corrupt_share: float = 0.0
    nan_fields: list[str] = field(default_factory=list)
    rpy_bias_rad: np.ndarray | None = None
    gyro_bias_rad_s: np.ndarray = field(default_factory=lambda: np.zeros(3))
    accel_bias_m_s2: np.ndarray = field(default_factory=lambda: np.zeros(3))
    motor_strength: np.ndarray = field(default_factory=lambda: np.ones(12))
    motor_on: np.ndarray = field(default_factory=lambda: np.ones(12))
    motor_error: np.ndarray = field(default_factory=lambda: np.zeros(12, np.uint32))
    least_temperature_c: np.ndarray = field(default_factory=lambda: np.zeros(12))
    most_battery_percent: float = 100.0
    second_writer: bool = False
    services_silent: bool = False
    remote: Remote | None = None
    remote_lost: bool = False
    clouds: CloudFault | None = None
