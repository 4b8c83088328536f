"""What a bundle is put through."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Iterator, Sequence

import numpy as np

from go2_policy.pipeline.commands import COMMAND_NAMES, TIMING, TWIST, Command, CommandSpec
from go2_policy.robot.dynamics import Dynamics
from go2_policy.terrain.shapes import Box
from go2_sim_bridge.physics.drives import NOMINAL_DELAY_MS
from go2_sim_bridge.physics.model import FLOOR_FRICTION

SECONDS = 8.0
SETTLE_S = 2.0  # Nothing is measured before this, but a stop counts at any time.
STAIR_STEPS, _FIRST_STEP_M, _TREAD_M = 3, 0.6, 0.3

DELAYS_MS = (0, 10, 20, 30, 40, 50, 60)
_TWISTS = (
    (0.25, 0, 0), (0.5, 0, 0), (1.0, 0, 0), (-0.5, 0, 0), (0, 0.35, 0), (0, -0.35, 0),
    (0, 0, 0.8), (0, 0, -0.8), (0.5, -0.25, 0.5), (-0.35, 0.2, -0.5),
)  # fmt: skip


def across(start_m: float, end_m: float, top_m: float) -> Box:
    """A box that lies across the robot's way, from one x to another."""
    half_m = (end_m - start_m) / 2, 10.0, (max(top_m, 0.0) + 0.2) / 2
    return Box((start_m + half_m[0], 0.0, top_m - half_m[2]), half_m)


@dataclass(frozen=True)
class Trial:
    """One robot's run.

    Attributes:
        suite: The group that it is judged in.
        level: Its step on the suite's ladder, in that suite's unit.
        varied: In the suite `command`, the command that `level` is the value of.
        push_m_s: A shove that would change the robot's velocity by this much, in world x and y.
        slope_deg: Positive is uphill.
        stair_m: The rise of each step of a flight ahead.
        course: What else stands on the floor ahead.
        heading_deg: How far to the left of straight at those the robot sets out.
        blanked: Its height scan shows level ground, whatever the lidar sees.
        ideal_motors: Peak torque at any speed, in place of the torque-speed curve.
    """

    suite: str = ""
    level: float = 0.0
    varied: str = ""
    command: Command = Command()  # noqa: RUF009
    delay_ms: float = NOMINAL_DELAY_MS
    friction: float = FLOOR_FRICTION
    payload_kg: float = 0.0
    strength: tuple[float, ...] = (1.0,) * 12
    push_m_s: tuple[float, float] = (0.0, 0.0)
    push_at_s: float = 0.0
    slope_deg: float = 0.0
    stair_m: float = 0.0
    course: Sequence[Box] = ()
    heading_deg: float = 0.0
    blanked: bool = False
    ideal_motors: bool = False

    @property
    def boxes(self) -> tuple[Box, ...]:
        steps = range(STAIR_STEPS if self.stair_m else 0)
        return (
            *(across(_FIRST_STEP_M + _TREAD_M * i, 20.0, self.stair_m * (i + 1)) for i in steps),
            *self.course,
        )

    @property
    def twist(self) -> np.ndarray:
        return np.array([self.command.vx or 0.0, self.command.vy or 0.0, self.command.yaw_rate or 0.0])


def column(trials: Sequence[Trial], name: str) -> np.ndarray:
    """One attribute, with a row for each trial."""
    return np.array([getattr(trial, name) for trial in trials])


def nominal(dynamics: Dynamics) -> Trial:
    """The conditions that every trial starts from."""
    return Trial(
        delay_ms=NOMINAL_DELAY_MS if dynamics.delay_ms is None else dynamics.delay_ms,
        friction=dynamics.floor_friction or FLOOR_FRICTION,
        payload_kg=dynamics.payload_kg or 0.0,
        strength=dynamics.motor_strength or (1.0,) * 12,
    )


def _disturbances(walk: Trial) -> Iterator[Trial]:
    """Each ladder from its easiest level up."""
    for push in (0.5, 1.0, 1.5, 2.0, 2.5, 3.0):
        for i, (x, y) in enumerate([(1, 0), (0, 1), (-1, 0), (0, -1)]):
            at_s = 3.0 + 0.09 * i  # In different parts of a stride.
            yield replace(walk, suite="push", level=push, push_m_s=(push * x, push * y), push_at_s=at_s)
    for friction in (0.6, 0.4, 0.3, 0.2, 0.1):
        yield replace(walk, suite="friction", level=friction, friction=friction)
    for kg in (2, 4, 6, 9, 12):
        yield replace(walk, suite="payload", level=kg, payload_kg=walk.payload_kg + kg)
    for share in (0.9, 0.8, 0.7, 0.6, 0.5):
        yield replace(walk, suite="strength", level=share, strength=tuple(share * x for x in walk.strength))
    for degrees in (5, 10, 15, 20, 25):
        yield from (replace(walk, suite="slope", level=degrees, slope_deg=way * degrees) for way in (1, -1))
    for rise in (0.02, 0.05, 0.08, 0.12, 0.16, 0.2):
        yield replace(walk, suite="stairs", level=rise, stair_m=rise)


def _range_ends(commands: CommandSpec, walk: Trial) -> Iterator[Trial]:
    """Each claimed command at both ends of its range: a velocity alone, and any other while walking."""
    for name, (low, high) in commands.ranges.items():
        if name in COMMAND_NAMES[TIMING]:
            high = min(high, low + 0.5)  # A whole cycle later is the same gait.
        if name == "duty":
            low, high = np.clip((low, high), 0.01, 0.99).tolist()
        base = Command(0.0, 0.0, 0.0) if name in COMMAND_NAMES[TWIST] else walk.command
        for value in dict.fromkeys((low, high)):
            values: dict = {name: value}
            yield replace(walk, suite="command", level=value, varied=name, command=replace(base, **values))


def plan(commands: CommandSpec, dynamics: Dynamics) -> list[Trial]:
    """No command is outside the trained ranges, as on the robot; but zero is always allowed."""
    low, high = np.array([commands.ranges.get(name, (0.0, 0.0)) for name in ("vx", "vy", "yaw_rate")]).T

    def moving(suite: str, *twist: float, gait: str | None = None) -> Trial:
        vx, vy, yaw_rate = np.clip(twist, np.minimum(low, 0.0), np.maximum(high, 0.0)).tolist()
        return replace(nominal(dynamics), suite=suite, command=Command(vx, vy, yaw_rate, gait))

    trials = [moving("track", *twist) for twist in _TWISTS] + [moving("stand", 0, 0, 0)]
    trials += [moving("gait", 0.5, 0, 0, gait=gait) for gait in commands.gaits]
    trials += [replace(moving("ideal", 1.0, 0, 0), ideal_motors=True), moving("real", 1.0, 0, 0)]
    for ms in DELAYS_MS:
        trials += [replace(moving("delay", vx, 0, 0), level=ms, delay_ms=ms) for vx in (0, 0.5, 1.0)]
    speeds = sorted({min(vx, float(high[0])) for vx in (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0)})
    trials += [replace(moving("speed", vx, 0, 0), level=vx) for vx in speeds]
    walk = moving("", 0.5, 0, 0)
    return [*trials, *_range_ends(commands, walk), *_disturbances(walk)]
