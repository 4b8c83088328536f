"""The scenario file: which robot, where, and what happens to it."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Literal

from pydantic import BeforeValidator, Field, NonNegativeFloat, SerializeAsAny, field_validator
from typing_extensions import Annotated

from go2_policy.pipeline.commands import Command, gait_command
from go2_policy.schema import Schema
from go2_sim_bridge.faults.kinds import Fault, parse_fault
from go2_sim_bridge.firmware.sensors import IdleRemote
from go2_sim_bridge.physics.lidar import LidarSettings
from go2_sim_bridge.physics.range_sensors import RangeSensorSettings

MAX_EVENTS = 1000

FirmwareName = Literal["mcf", "normal", "legacy"]
Silence = Literal["hold", "damp", "limp"]
Event = Annotated[SerializeAsAny[Fault], BeforeValidator(parse_fault)]


class Scenario(Schema):
    """The defaults are a healthy robot on current firmware, lying on a flat floor.

    Attributes:
        scene: `flat`, `stairs`, `staircase`, `slopes`, `rough`, a tile (`stairs_up:7`), or an MJCF file.
        engine: What steps the physics.
        firmware: `mcf` is 1.1.6 and later; `normal` is earlier; `legacy` predates the motion switcher.
        silence: What the motors do when commands stop. Unitree does not say, and owners disagree.
        silence_after_s: How long they first keep to the last command.
        start: The pose in which the built-in controller holds the robot at first.
        released: Start with the built-in controller already off.
        remote: Whether the hand-held remote is switched on.
        idle_remote: How it reads while untouched, which no capture shows: with `centred` sticks, as
            `zeros`, or as zeros with the robot's flag for a remote that has `timed_out`.
        sensor_noise: Readings scatter and come in steps, and gravity reads 3 % low, as on real robots.
        lidar: The built-in one; None if it is switched off.
        range_sensors: Further ones on the trunk. `go2 bridge` refuses these, and `commands`.
        seed: Of the sensors' noise and the network's faults.
        commands: By simulated time, a gait, a posture or a plugin's command to give the controller.
    """

    format_version: Literal[1] = 1
    scene: str = "flat"
    engine: str = "mujoco"
    firmware: FirmwareName = "mcf"
    silence: Silence = "hold"
    silence_after_s: Annotated[float, Field(gt=0)] = 0.4
    start: Literal["lying", "standing"] = "lying"
    released: bool = False
    remote: bool = True
    idle_remote: IdleRemote = "centred"
    battery_percent: Annotated[float, Field(ge=0, le=100)] = 90.0
    sensor_noise: bool = True
    lidar: LidarSettings | None = LidarSettings()
    range_sensors: Annotated[tuple[RangeSensorSettings, ...], Field(max_length=2)] = ()
    seed: Annotated[int, Field(ge=0)] = 0
    events: Annotated[tuple[Event, ...], Field(max_length=MAX_EVENTS)] = ()
    commands: Annotated[dict[NonNegativeFloat, dict[str, Any]], Field(max_length=MAX_EVENTS)] = {}

    @field_validator("commands")
    @classmethod
    def _are_commands(cls, commands: dict) -> dict:
        for values in commands.values():
            gait_command(values)
        return dict(sorted(commands.items()))

    def commands_between(self, after_s: float, until_s: float) -> list[Command]:
        return [gait_command(values) for at_s, values in self.commands.items() if after_s < at_s <= until_s]

    @classmethod
    def of(cls, path: str | Path | None, **overrides: Any) -> Scenario:
        """The file's, if one is named, with each of `overrides` that is neither None nor empty."""
        scenario = cls.read(os.path.expanduser(path)) if path else cls()
        given = {key: value for key, value in overrides.items() if value not in (None, "")}
        return scenario.model_copy(update=cls.parse(given, "").model_dump(exclude_unset=True))

    @classmethod
    def read(cls, path: str | Path) -> Scenario:
        """A scene that the file names is looked for beside it."""
        scenario = super().read(path)
        if "/" not in scenario.scene and not Path(scenario.scene).suffix:
            return scenario
        scene = Path(path).parent / os.path.expanduser(scenario.scene)
        return scenario.model_copy(update={"scene": str(scene)})
