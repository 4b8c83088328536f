"""What a bundle is put through."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import Iterator, Sequence

import numpy as np

from go2_policy.pipeline.commands import COMMAND_NAMES, STYLE, TIMING, TWIST, Command, CommandSpec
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
# Which end of vx, vy and the yaw rate, or neither.
_CORNERS = ((1, 0, 1), (1, 1, -1), (-1, 1, 1), (-1, 1, -1))
_STYLED_CORNERS = ((1, -1, 1), (-1, 0, -1))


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


def _ends(commands: CommandSpec, name: str) -> tuple[float, float]:
    low, high = commands.ranges[name]
    if name in COMMAND_NAMES[TIMING]:
        return low, min(high, low + 0.5)  # A whole cycle later is the same gait.
    return (min(max(low, 0.01), 0.99), min(max(high, 0.01), 0.99)) if name == "duty" else (low, high)


def _range_ends(commands: CommandSpec, walk: Trial) -> Iterator[Trial]:
    """Each claimed command at both ends of its range: a velocity alone, and any other while walking."""
    for name in commands.ranges:
        base = Command(0.0, 0.0, 0.0) if name in COMMAND_NAMES[TWIST] else walk.command
        for value in dict.fromkeys(_ends(commands, name)):
            values: dict = {name: value}
            command = commands.slowed(replace(base, **values))
            yield replace(walk, suite="command", level=value, varied=name, command=command)


def _corners(commands: CommandSpec) -> Iterator[Command]:
    """Several commands at their ends at once, cut to what the bundle accepts of them."""
    rng, styles = np.random.default_rng(0), [name for name in commands.ranges if name in STYLE]

    def corner(signs: Sequence[int], gait: str | None = None, **style: float) -> Command:
        low, high = commands.twist_bounds(gait)
        vx, vy, yaw_rate = np.choose(np.add(signs, 1), [low, np.zeros(3), high]).tolist()
        command = commands.clamp(Command(gait=gait, **style))
        return commands.slowed(replace(command, vx=vx, vy=vy, yaw_rate=yaw_rate))

    yield from map(corner, _CORNERS)
    for gait in commands.gaits or (None,):
        if len(commands.gaits) > 1:
            yield corner((1, 0, 0), gait)
        if "frequency" in styles:
            yield corner((1, 0, 0), gait, frequency=commands.ranges["frequency"][0])
        if styles:
            sides = rng.integers(2, size=len(styles))
            for signs, own in zip(_STYLED_CORNERS, (sides, 1 - sides)):
                yield corner(signs, gait, **{x: _ends(commands, x)[side] for x, side in zip(styles, own)})


def plan(commands: CommandSpec, dynamics: Dynamics) -> list[Trial]:
    """Every command is one that the bundle accepts, as on the robot."""

    def moving(suite: str, *twist: float, gait: str | None = None) -> Trial:
        vx, vy, yaw_rate = np.clip(twist, *commands.twist_bounds(gait)).tolist()
        return replace(
            nominal(dynamics), suite=suite, command=commands.slowed(Command(vx, vy, yaw_rate, gait))
        )

    trials = [moving("track", *twist) for twist in _TWISTS] + [moving("stand", 0, 0, 0)]
    trials += [moving("gait", 0.5, 0, 0, gait=gait) for gait in commands.gaits]
    trials += [replace(moving("ideal", 1.0, 0, 0), ideal_motors=True), moving("real", 1.0, 0, 0)]
    for ms in DELAYS_MS:
        trials += [replace(moving("delay", vx, 0, 0), level=ms, delay_ms=ms) for vx in (0, 0.5, 1.0)]
    speeds = sorted({float(moving("", vx, 0, 0).twist[0]) for vx in (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0)})
    trials += [replace(moving("speed", vx, 0, 0), level=vx) for vx in speeds]
    walk = moving("", 0.5, 0, 0)
    corners = [replace(walk, suite="corner", command=x) for x in dict.fromkeys(_corners(commands))]
    return [*trials, *_range_ends(commands, walk), *_disturbances(walk), *corners]
