"""What a bundle is put through."""

from __future__ import annotations

import math
from dataclasses import dataclass, field, replace
from typing import Iterator, Mapping, Sequence

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import COMMAND_NAMES, STYLE, TIMING, TWIST, Command, CommandSpec
from go2_policy.robot.dynamics import Dynamics
from go2_policy.terrain.shapes import Box
from go2_sim_bridge.physics.drives import NOMINAL_DELAY_MS
from go2_sim_bridge.physics.model import FLOOR_FRICTION

SECONDS = 8.0
SETTLE_S = 2.0  # Nothing is measured before this, but a stop counts at any time.
_USUAL = math.nan  # As the dynamics say.
STAIR_STEPS, _FIRST_STEP_M, _TREAD_M = 3, 0.6, 0.3

DELAYS_MS = (0, 10, 20, 30, 40, 50, 60)
TWISTS = (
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
class Start:
    """How a robot starts. The default is at rest on its feet, in the policy's default pose.

    Attributes:
        q: Joint angles in the SDK's order, rad.
        rpy_rad: The trunk's roll, pitch and yaw, against the slope.
        height_m: Of the trunk above the ground. The default puts the lowest foot on it.
        velocity_m_s: The trunk's, in the world's axes.
        gyro_rad_s: Its turning rate, in its own.
    """

    q: Sequence[float] | None = None
    rpy_rad: Sequence[float] = (0.0, 0.0, 0.0)
    xy_m: Sequence[float] = (0.0, 0.0)
    height_m: float | None = None
    velocity_m_s: Sequence[float] = (0.0, 0.0, 0.0)
    gyro_rad_s: Sequence[float] = (0.0, 0.0, 0.0)

    def __post_init__(self) -> None:
        for name, size in (("q", 12), ("rpy_rad", 3), ("xy_m", 2), ("velocity_m_s", 3), ("gyro_rad_s", 3)):
            value = getattr(self, name)
            if value is not None and (np.shape(value) != (size,) or not np.isfinite(value).all()):
                raise Go2Error(f"a start's {name} is {value!r}: give {size} finite numbers")


@dataclass(frozen=True)
class Trial:
    """One robot's run. Its delay, friction, payload and motors' strength are the dynamics', unless given.

    Attributes:
        command: It reaches the policy as it is, but that a velocity ramps up as on the robot.
        then: Later commands, by the time in seconds from which each holds.
        seed: Gives the robot noise of its own, whatever runs beside it, and moves its start a little.
        strength: A share of the nominal torque, for all motors or for each.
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
    then: Mapping[float, Command] = field(default_factory=dict, hash=False)
    start: Start = Start()
    seed: int | None = None
    delay_ms: float = _USUAL
    friction: float = _USUAL
    payload_kg: float = _USUAL
    strength: tuple[float, ...] = ()
    push_m_s: tuple[float, float] = (0.0, 0.0)
    push_at_s: float = 0.0
    slope_deg: float = 0.0
    stair_m: float = 0.0
    course: Sequence[Box] = ()
    heading_deg: float = 0.0
    blanked: bool = False
    ideal_motors: bool = False

    def __post_init__(self) -> None:
        if not isinstance(self.suite, str):
            raise Go2Error("name a trial's fields, as in Trial(command=Command(vx=0.5))")
        for name in ("delay_ms", "friction", "payload_kg", "strength", "seed"):
            if (value := getattr(self, name)) is not None and (np.less(value, 0) | np.isinf(value)).any():
                raise Go2Error(f"a trial's {name} is {value!r}: give 0 or more")
        if np.size(self.strength) not in (0, 1, 12):
            raise Go2Error(f"a trial's strength is {self.strength!r}: give one number, or 12")
        if not isinstance(self.then, Mapping) or not all(at_s >= 0 for at_s in self.then):
            raise Go2Error("a trial's `then` has a command for each time from 0 on, as in {4: Command()}")

    def under(self, dynamics: Dynamics) -> Trial:
        """With what it leaves open filled in."""
        usual: dict = {
            "delay_ms": NOMINAL_DELAY_MS if dynamics.delay_ms is None else dynamics.delay_ms,
            "friction": dynamics.floor_friction or FLOOR_FRICTION,
            "payload_kg": dynamics.payload_kg or 0.0,
        }
        strength = self.strength if np.size(self.strength) else dynamics.motor_strength or 1.0
        left_open = {name: value for name, value in usual.items() if math.isnan(getattr(self, name))}
        return replace(self, strength=tuple(np.resize(strength, 12).tolist()), **left_open)

    @property
    def boxes(self) -> tuple[Box, ...]:
        steps = range(STAIR_STEPS if self.stair_m else 0)
        return (
            *(across(_FIRST_STEP_M + _TREAD_M * i, 20.0, self.stair_m * (i + 1)) for i in steps),
            *self.course,
        )

    @property
    def twist(self) -> np.ndarray:
        return twist_of(self.command)


def twist_of(command: Command) -> np.ndarray:
    return np.array([command.vx or 0.0, command.vy or 0.0, command.yaw_rate or 0.0])


def column(trials: Sequence[Trial] | Sequence[Start], name: str) -> np.ndarray:
    """One attribute, with a row for each trial."""
    return np.array([getattr(trial, name) for trial in trials])


def nominal(dynamics: Dynamics) -> Trial:
    """The conditions that every trial starts from."""
    return Trial().under(dynamics)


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
    for top in (0.05, 0.1, 0.15, 0.2, 0.25, 0.3, 0.35):
        yield replace(walk, suite="platform", level=top, course=(across(1.0, 2.0, top),))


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

    trials = [moving("track", *twist) for twist in TWISTS] + [moving("stand", 0, 0, 0)]
    trials += [moving("gait", 0.5, 0, 0, gait=gait) for gait in commands.gaits]
    trials += [replace(moving("ideal", 1.0, 0, 0), ideal_motors=True), moving("real", 1.0, 0, 0)]
    for ms in DELAYS_MS:
        trials += [replace(moving("delay", vx, 0, 0), level=ms, delay_ms=ms) for vx in (0, 0.5, 1.0)]
    speeds = sorted({float(moving("", vx, 0, 0).twist[0]) for vx in (0.5, 1.0, 1.5, 2.0, 2.5, 3.0, 4.0)})
    trials += [replace(moving("speed", vx, 0, 0), level=vx) for vx in speeds]
    walk = moving("", 0.5, 0, 0)
    corners = [replace(walk, suite="corner", command=x) for x in dict.fromkeys(_corners(commands))]
    return [*trials, *_range_ends(commands, walk), *_disturbances(walk), *corners]
