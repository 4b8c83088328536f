"""What an operator asks of a policy: Walk-These-Ways' fifteen commands, by name."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Dict, Optional, Tuple

import numpy as np
from pydantic import Field, PositiveFloat, field_validator, model_validator
from typing_extensions import Annotated

from go2_policy.errors import Go2Error, known
from go2_policy.schema import Range, Schema

NEUTRAL = {
    "vx": 0.0,
    "vy": 0.0,
    "yaw_rate": 0.0,
    "body_height": 0.0,
    "frequency": 3.0,
    "phase": 0.5,
    "offset": 0.0,
    "bound": 0.0,
    "duty": 0.5,
    "swing_height": 0.08,
    "pitch": 0.0,
    "roll": 0.0,
    "stance_width": 0.3,
    "stance_length": 0.4,
    "aux": 0.0,
}
"""Each command's value where neither the operator nor the bundle gives one, in vector order."""

COMMAND_NAMES = tuple(NEUTRAL)
COLUMN = {name: column for column, name in enumerate(COMMAND_NAMES)}
TWIST, TIMING = slice(0, 3), slice(5, 8)

GAITS = {"trot": (0.5, 0.0, 0.0), "pace": (0.0, 0.0, 0.5), "bound": (0.0, 0.5, 0.0), "pronk": (0.0, 0.0, 0.0)}
"""Phase, offset and bound of each gait, named for what the feet do."""


@dataclass(frozen=True)
class Command:
    """A field left out takes the bundle's default. Signs follow REP 103.

    Attributes:
        vx: Forward speed, m/s.
        vy: Leftward speed, m/s.
        yaw_rate: Anticlockwise turning rate, rad/s.
        gait: trot, pace, bound or pronk; shorthand for `phase`, `offset` and `bound`.
        frequency: Steps of each foot per second.
        body_height: Trunk height above its nominal one, m.
        pitch: Trunk pitch, rad; positive is nose down.
        roll: Trunk roll, rad; positive is right side down.
        swing_height: Peak foot lift, m.
        stance_width: Between left and right feet, m.
        stance_length: Between front and rear feet, m.
        duty: Share of a cycle that a foot spends on the ground.
        phase: Shift of FL and RR, in cycles.
        offset: Shift of the front feet, in cycles.
        bound: Shift of the left feet, in cycles.
        aux: Walk-These-Ways' spare input.
    """

    vx: float | None = None
    vy: float | None = None
    yaw_rate: float | None = None
    gait: str | None = None
    frequency: float | None = None
    body_height: float | None = None
    pitch: float | None = None
    roll: float | None = None
    swing_height: float | None = None
    stance_width: float | None = None
    stance_length: float | None = None
    duty: float | None = None
    phase: float | None = None
    offset: float | None = None
    bound: float | None = None
    aux: float | None = None

    def given(self) -> dict[str, float]:
        """The numeric fields that are set, checked, with the gait spelled out."""
        values: dict[str, float] = {}
        if self.gait is not None:
            values.update(zip(COMMAND_NAMES[TIMING], GAITS[known("gait", self.gait, GAITS)]))
        for name in COMMAND_NAMES:
            value = getattr(self, name)
            if value is not None:
                if not math.isfinite(value):
                    raise Go2Error(f"command {name} is {value}: give a finite number")
                values[name] = float(value)
        if not 0 < values.get("duty", 0.5) < 1:
            raise Go2Error(f"command duty is {self.duty}: give a share between 0 and 1")
        return values


class CommandSpec(Schema):
    """The commands that a policy was trained on.

    Attributes:
        ranges: Trained range of each command that the policy follows.
        gaits: The named gaits that it follows.
        top_speeds_m_s: For a gait that cannot keep up with the whole range of vx.
        defaults: Values for commands that the operator leaves out.
        defaults_by_speed: Defaults that vary, as [speed in m/s, value] points joined by lines.
        timings: Phase, offset and bound of the gaits for which this policy's clock differs from `GAITS`.
        yaw_trim_per_s: The yaw rate that the network is asked for grows by its own error at this rate.
        speed_trim_per_s: Likewise a slow vx and vy, by the speed of the feet that the gait clock has down.
    """

    ranges: Dict[str, Range] = {"vx": (-1.0, 1.0), "vy": (-0.5, 0.5), "yaw_rate": (-1.0, 1.0)}
    gaits: Tuple[str, ...] = ()
    top_speeds_m_s: Optional[Dict[str, PositiveFloat]] = None
    defaults: Dict[str, float] = {}
    defaults_by_speed: Dict[str, Tuple[Tuple[float, float], ...]] = {}
    timings: Dict[str, Tuple[float, float, float]] = {}
    yaw_trim_per_s: Optional[Annotated[float, Field(gt=0, le=10)]] = None
    speed_trim_per_s: Optional[Annotated[float, Field(gt=0, le=10)]] = None

    @field_validator("ranges", "defaults", "defaults_by_speed")
    @classmethod
    def _known_commands(cls, values: dict) -> dict:
        return {known("command", name, COLUMN): value for name, value in values.items()}

    @field_validator("gaits")
    @classmethod
    def _known_gaits(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        return tuple(known("gait", name, GAITS) for name in names)

    @field_validator("defaults_by_speed")
    @classmethod
    def _speeds_rise(cls, curves: dict) -> dict:
        for name, points in curves.items():
            if not points or any(a[0] >= b[0] for a, b in zip(points, points[1:])):
                raise ValueError(f"{name} needs [speed, value] points with rising speeds")
        return curves

    @model_validator(mode="after")
    def _only_other_gaits_are_slower(self) -> CommandSpec:
        for gait in self.top_speeds_m_s or {}:
            if self.timing(known("gait", gait, GAITS)) == tuple(self.vector(Command())[TIMING]):
                raise ValueError(f"{gait} is the default gait: give its top speed in ranges.vx")
        return self

    def top_speed_m_s(self, gait: str | None) -> float:
        return (self.top_speeds_m_s or {}).get(gait or "", math.inf)

    def timing(self, gait: str) -> tuple[float, float, float]:
        return self.timings.get(gait, GAITS[gait])

    def vector(self, command: Command) -> np.ndarray:
        """All fifteen values, in the order of `COMMAND_NAMES`. Nothing is clamped."""
        given = command.given()
        if command.gait in self.timings:
            timing = zip(COMMAND_NAMES[TIMING], self.timings[command.gait])
            given.update({name: value for name, value in timing if getattr(command, name) is None})
        values = {**NEUTRAL, **self.defaults, **given}
        for name, points in self.defaults_by_speed.items():
            if name not in given:
                speeds, levels = zip(*points)
                values[name] = float(np.interp(math.hypot(values["vx"], values["vy"]), speeds, levels))
        return np.array(list(values.values()))

    def clamp(self, command: Command) -> Command:
        """`command` inside the trained ranges, less whatever the policy was not trained to follow."""
        kept: dict = {}
        for name, value in replace(command, gait=None).given().items():
            if name in self.ranges:
                kept[name] = min(max(value, self.ranges[name][0]), self.ranges[name][1])
        if "vx" in kept:
            kept["vx"] = math.copysign(min(abs(kept["vx"]), self.top_speed_m_s(command.gait)), kept["vx"])
        return Command(gait=command.gait if command.gait in self.gaits else None, **kept)
