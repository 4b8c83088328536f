"""What an operator asks of a policy: Walk-These-Ways' fifteen commands, and any that a plugin declares."""

from __future__ import annotations

import functools
import math
import sys
from dataclasses import dataclass, replace
from numbers import Real
from typing import Any, Dict, Mapping, NamedTuple, Optional, Sequence, Tuple

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, ValidationInfo, field_validator, model_validator
from typing_extensions import Annotated

from go2_policy.arrays import Array, constant, like, namespace
from go2_policy.errors import Go2Error, known
from go2_policy.registry import PluginError, Registry
from go2_policy.schema import Range, Schema


class Declared(NamedTuple):
    """A command, as `add_command` was given it."""

    default: float
    range: tuple[float, float] | None
    whole: bool
    mirror: int


COMMANDS: Registry[Declared] = Registry("command")


def add_command(
    name: str, default: float, range: tuple[float, float] | None = None, whole: bool = False, mirror: int = 1
) -> None:
    """Declares a command. A policy has it once its observation term `commands` lists it in `fields`.

    Args:
        default: Its value when nobody gives one. At the default, the robot must stand on four feet.
        range: What training draws, unless the config has a range for it.
        whole: It takes whole numbers only, as a switch does.
        mirror: -1 if it changes sign when left and right swap.
    """
    if not isinstance(name, str) or not name.isidentifier() or name in ("gait", "own", "given", "named"):
        raise PluginError(f"{name!r} cannot name a command: use letters, digits and _, and another word")
    ends = range if isinstance(range, (tuple, list)) and len(range) == 2 else (range, range)
    numbers: Any = (default,) if range is None else (ends[0], default, ends[1])
    if not all(isinstance(x, Real) and math.isfinite(x) for x in numbers) or list(numbers) != sorted(numbers):
        raise PluginError(f"command {name}: give a default, and a range (low, high) that holds it")
    if mirror not in (1, -1) or (whole and any(x % 1 for x in numbers)):
        raise PluginError(f"command {name}: mirror is 1 or -1, and a whole command has whole numbers")
    COMMANDS.add(name, Declared(float(default), range, whole, mirror), sys._getframe(1).f_globals["__name__"])


add_command("vx", 0.0)
add_command("vy", 0.0, mirror=-1)
add_command("yaw_rate", 0.0, mirror=-1)
add_command("body_height", 0.0)
add_command("frequency", 3.0)
add_command("phase", 0.5)
add_command("offset", 0.0)
add_command("bound", 0.0)
add_command("duty", 0.5)
add_command("swing_height", 0.08)
add_command("pitch", 0.0)
add_command("roll", 0.0, mirror=-1)
add_command("stance_width", 0.3)
add_command("stance_length", 0.4)
add_command("aux", 0.0)

NEUTRAL = {name: command.default for name, command in COMMANDS.items()}
"""The commands that every policy's vector begins with, and their defaults where its bundle gives none."""

COMMAND_NAMES = tuple(NEUTRAL)
COLUMN = {name: column for column, name in enumerate(COMMAND_NAMES)}
TWIST, TIMING = slice(0, 3), slice(5, 8)
STYLE = tuple(name for name in COMMAND_NAMES if name not in (*COMMAND_NAMES[TWIST], *COMMAND_NAMES[TIMING]))

GAITS = {"trot": (0.5, 0.0, 0.0), "pace": (0.0, 0.0, 0.5), "bound": (0.0, 0.5, 0.0), "pronk": (0.0, 0.0, 0.0)}
"""Phase, offset and bound of each gait, named for what the feet do."""

_OTHER_GAIT = 2.0  # Another gait than the default is as hard as two postures at the ends of their ranges.
_TINY = 1e-9
_FIELDS = dict.fromkeys((*COMMAND_NAMES[TWIST], "gait", *COMMAND_NAMES[TWIST.stop :]))


@dataclass(frozen=True, init=False)
class Command:
    """A field left out takes the bundle's default. Signs follow REP 103.

    A plugin's command is given and read by its name too, as in `Command(rear=1).rear`.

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
        own: The plugins' commands that are given, as (name, value) pairs.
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
    own: tuple[tuple[str, float], ...] = ()

    def __init__(
        self,
        vx: float | None = None,
        vy: float | None = None,
        yaw_rate: float | None = None,
        gait: str | None = None,
        **others: Any,
    ) -> None:
        own = dict(others.pop("own", ()))
        for name in others.keys() - _FIELDS:
            COMMANDS.find(name)
            own[name] = others.pop(name)
        pairs = tuple(sorted(pair for pair in own.items() if pair[1] is not None))
        vars(self).update(_FIELDS, vx=vx, vy=vy, yaw_rate=yaw_rate, gait=gait, own=pairs, **others)

    def __getattr__(self, name: str) -> Any:
        if name not in COMMANDS:
            raise AttributeError(name)
        return dict(self.own).get(name)

    def named(self) -> dict[str, Any]:
        """All that is set, as `Command` takes it."""
        named = {name: value for name, value in vars(self).items() if value is not None}
        named.update(named.pop("own"))
        return named

    def given(self) -> dict[str, float]:
        """The numeric fields that are set, checked, with the gait spelled out."""
        values: dict[str, float] = {}
        if self.gait is not None:
            values.update(zip(COMMAND_NAMES[TIMING], GAITS[known("gait", self.gait, GAITS)]))
        for name, value in self.named().items():
            if name != "gait":
                if not hasattr(value, "__float__") or not math.isfinite(value):
                    raise Go2Error(f"command {name} is {value!r}: give a finite number")
                values[name] = float(value)
        if not 0 < values.get("duty", 0.5) < 1:
            raise Go2Error(f"command duty is {self.duty}: give a share between 0 and 1")
        return values


def gait_command(values: Mapping[str, Any]) -> Command:
    """A gait, a posture and plugins' commands, from plain data. A velocity is given apart from these."""
    for name in values.keys() - {"gait"}:
        COMMANDS.find(name)
        if name in COMMAND_NAMES[TWIST]:
            raise Go2Error(f"{name} is a velocity, and no part of a gait: steer with cmd_vel or the remote")
    command = Command(**values)
    command.given()
    return command


class Together(Schema):
    """How much of their ranges the commands may use at once. What asks for more is scaled down.

    Motion sums the squared shares of their ranges that vx, vy and the yaw rate use. Style does so for
    frequency and posture, counted from their defaults.

    A verdict's hash leaves out default values, so these defaults are part of the bundle's format.

    Attributes:
        stride: The longest step at a chosen frequency, as a multiple of the longest at the default one.
        turn_m_s2: The most for speed × yaw rate.
        budget: The most for motion × (1 + style). Another gait than the default adds 2 to the style.
        other_gaits: The most for style in another gait. There, frequency may also fall by only half
            this share of the way to its lowest.
    """

    stride: PositiveFloat = 1.0
    turn_m_s2: PositiveFloat = 2.0
    budget: PositiveFloat = 3.0
    other_gaits: NonNegativeFloat = 1.0


class TrimLimits(Schema):
    """The most that a trim adds. The speed's fades to nothing at `none_above_m_s`, as fast feet slip."""

    yaw_rad_s: Annotated[float, Field(gt=0, le=1)] = 0.15
    speed_m_s: Annotated[float, Field(gt=0, le=0.5)] = 0.08
    none_above_m_s: PositiveFloat = 0.5


class CommandSpec(Schema):
    """The commands that a policy was trained on.

    Attributes:
        ranges: Trained range of each command that the policy follows.
        gaits: The named gaits that it follows.
        top_speeds_m_s: For a gait that cannot keep up with the whole range of vx.
        together: Which combinations within the ranges it follows.
        defaults: Values for commands that the operator leaves out.
        defaults_by_speed: Defaults that vary, as [speed in m/s, value] points joined by lines.
        timings: Phase, offset and bound of the gaits for which this policy's clock differs from `GAITS`.
        yaw_trim_per_s: The yaw rate that the network is asked for grows by its own error at this rate.
        speed_trim_per_s: Likewise vx and vy, by the speed of the feet that the gait clock has down.
        trim_lags_s: How long the robot takes to answer vx, vy and the yaw rate. The trims expect no more of
            it, or they would overshoot at each change of command.
    """

    ranges: Dict[str, Range] = {"vx": (-1.0, 1.0), "vy": (-0.5, 0.5), "yaw_rate": (-1.0, 1.0)}
    gaits: Tuple[str, ...] = ()
    top_speeds_m_s: Optional[Dict[str, PositiveFloat]] = None
    together: Together = Together()
    defaults: Dict[str, float] = {}
    defaults_by_speed: Dict[str, Tuple[Tuple[float, float], ...]] = {}
    timings: Dict[str, Tuple[float, float, float]] = {}
    yaw_trim_per_s: Optional[Annotated[float, Field(gt=0, le=10)]] = None
    speed_trim_per_s: Optional[Annotated[float, Field(gt=0, le=10)]] = None
    trim_limits: TrimLimits = TrimLimits()
    trim_lags_s: Optional[Tuple[PositiveFloat, PositiveFloat, PositiveFloat]] = None

    @field_validator("ranges", "defaults")
    @classmethod
    def _known_commands(cls, values: dict) -> dict:
        for name in values:
            COMMANDS.find(name)
        return values

    @field_validator("defaults")
    @classmethod
    def _own_defaults(cls, defaults: dict, info: ValidationInfo) -> dict:
        """A bundle keeps the default of a plugin's command, which thereby has a place in its vector."""
        own = [name for name in info.data.get("ranges", ()) if name not in COLUMN]
        return {**{name: COMMANDS[name].default for name in own}, **defaults}

    @field_validator("defaults_by_speed")
    @classmethod
    def _none_of_a_plugin(cls, curves: dict) -> dict:
        return {known("command that may vary with speed", name, COLUMN): x for name, x in curves.items()}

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

    @property
    def has_trims(self) -> bool:
        return bool(self.yaw_trim_per_s or self.speed_trim_per_s)

    def without_trims(self) -> CommandSpec:
        return self.model_copy(update={"yaw_trim_per_s": None, "speed_trim_per_s": None})

    @property
    def own(self) -> tuple[str, ...]:
        """Its commands that come from plugins."""
        return tuple(sorted(self.defaults.keys() - COLUMN))

    @property
    def names(self) -> tuple[str, ...]:
        """Of the values in its vector."""
        return COMMAND_NAMES + self.own

    def top_speed_m_s(self, gait: str | None) -> float:
        return (self.top_speeds_m_s or {}).get(gait or "", math.inf)

    def timing(self, gait: str) -> tuple[float, float, float]:
        return self.timings.get(gait, GAITS[gait])

    def vector(self, command: Command) -> np.ndarray:
        """A value for each of `names`. Nothing is clamped."""
        given = command.given()
        if command.gait in self.timings:
            timing = zip(COMMAND_NAMES[TIMING], self.timings[command.gait])
            given.update({name: value for name, value in timing if getattr(command, name) is None})
        values = {**NEUTRAL, **self.defaults, **given}
        for name, points in self.defaults_by_speed.items():
            if name not in given:
                values[name] = _interpolated(points, math.hypot(values["vx"], values["vy"]))
        return np.array([values[name] for name in self.names])

    def asks(self, command: Command) -> bool:
        """Whether it differs from the defaults."""
        return bool((self.vector(command) != self.vector(Command())).any())

    def twist_bounds(self, gait: str | None = None) -> tuple[np.ndarray, np.ndarray]:
        """The least and most vx, vy and yaw rate, each on its own. Zero is always allowed, trained or not."""
        low, high = np.array(self.twist_limits(gait))
        return low, high

    def twist_limits(
        self, gait: str | None, speed_m_s: float = math.inf, yaw_rate: float = math.inf
    ) -> tuple[tuple[float, ...], ...]:
        """The same in plain floats, and within these top speeds too."""
        ranges = [self.ranges.get(name, (0.0, 0.0)) for name in COMMAND_NAMES[TWIST]]
        tops = zip(ranges, (min(self.top_speed_m_s(gait), speed_m_s), speed_m_s, yaw_rate))
        return tuple(
            zip(*[(min(max(low, -top), 0.0), min(max(high, 0.0), top)) for (low, high), top in tops])
        )

    def loads(self, values: Array, chosen: Array) -> Array:
        """How many times too large each twist is for the rest of its command, (N,); up to 1 is accepted.

        A load is in proportion to its twist. `values` has a vector in each row, and `chosen` is false for
        those left to their defaults. A twist is taken to be within `twist_bounds`.
        """
        xp, twist, rest = namespace(values), values[:, TWIST], self.vector(Command()).tolist()
        limits, shares = self.together, self._shares(values, chosen[:, COLUMN["frequency"], None], rest)
        style = _OTHER_GAIT * ~_is_gait(values, rest[TIMING]) + xp.zeros_like(twist[:, 0])
        for i, reach in self._reaches(rest).items():
            style += chosen[:, i] * ((values[:, i] - rest[i]) / reach) ** 2
        stride = xp.amax(shares, 1) * chosen[:, COLUMN["frequency"]] / limits.stride
        turn = xp.hypot(twist[:, 0], twist[:, 1]) * abs(twist[:, 2]) / limits.turn_m_s2
        return xp.maximum(stride, xp.maximum(turn, (shares**2).sum(1) * (1 + style) / limits.budget) ** 0.5)

    def _reaches(self, rest: Sequence[float]) -> dict[int, float]:
        """For each column of the style, how far its range goes from the default."""
        return {
            COLUMN[name]: max(high - rest[COLUMN[name]], rest[COLUMN[name]] - low)
            for name, (low, high) in self.ranges.items()
            if name in STYLE and low < high
        }

    def _shares(self, values: Array, paced: Array, rest: Sequence[float]) -> Array:
        """Of its range that each part of a twist uses, (N, 3). Slower steps, where `paced`, use more."""
        xp, twist, column = namespace(values), values[:, TWIST], COLUMN["frequency"]
        points = self.defaults_by_speed.get("frequency", ((0.0, rest[column]),))

        def ends(gait: str | None) -> Array:
            """Those that the twist points to, and the default frequency at each: (2, N, 3)."""
            backward, forward = like(_ends(self.twist_limits(gait), points), values)
            return xp.where(twist < 0, backward, forward)

        own = ends(None)
        for gait in self.top_speeds_m_s or {}:
            own = xp.where(_is_gait(values, self.timing(gait))[:, None], ends(gait), own)
        stretch = 1 + paced * (own[1] / values[:, column, None].clip(_TINY) - 1).clip(0)
        return abs(twist) * (own[0] > 0) / own[0].clip(_TINY) * stretch

    def load(self, command: Command) -> float:
        """As `loads`, for one command."""
        chosen = [getattr(command, name) is not None for name in COMMAND_NAMES]
        return float(self.loads(self.vector(command)[None], np.array([chosen]))[0])

    def slowed(self, command: Command) -> Command:
        """`command` with as much of its twist as goes with the rest. The path keeps its curve."""
        load = self.load(command)
        twist: dict = {name: getattr(command, name) for name in COMMAND_NAMES[TWIST]}
        if load <= 1 + _TINY:
            return command
        return replace(command, **{name: value / load for name, value in twist.items() if value})

    def _narrowed(self, command: Command) -> Command:
        """`command` with as much of its style as goes with its gait."""
        values, rest, most = self.vector(command), self.vector(Command()).tolist(), self.together.other_gaits
        if _is_gait(values[None], rest[TIMING])[0]:
            return command
        reaches = {
            i: x for i, x in self._reaches(rest).items() if getattr(command, COMMAND_NAMES[i]) is not None
        }
        if (i := COLUMN["frequency"]) in reaches:
            values[i] = max(values[i], rest[i] - (rest[i] - self.ranges["frequency"][0]) * most / 2)
        style = sum(((values[i] - rest[i]) / reach) ** 2 for i, reach in reaches.items())
        if style > most + _TINY:
            values = rest + (values - rest) * math.sqrt(most / style)
        narrowed: dict = {COMMAND_NAMES[i]: self._inside(COMMAND_NAMES[i], values[i]) for i in reaches}
        return replace(command, **narrowed)

    def _inside(self, name: str, value: float) -> float:
        value = round(value) if COMMANDS[name].whole else value
        return min(max(float(value), self.ranges[name][0]), self.ranges[name][1])

    def clamp(self, command: Command) -> Command:
        """What the policy accepts of `command`: what it was trained to follow, as far as it goes together."""
        given = replace(command, gait=None).given()
        kept: dict = {name: self._inside(name, value) for name, value in given.items() if name in self.ranges}
        if "vx" in kept:
            kept["vx"] = math.copysign(min(abs(kept["vx"]), self.top_speed_m_s(command.gait)), kept["vx"])
        gait = command.gait if command.gait in self.gaits else None
        return self.slowed(self._narrowed(Command(gait=gait, **kept)))


def column_of(name: str, names: tuple[str, ...]) -> int:
    """Where a command is in a vector of these `names`."""
    if name not in names:
        COMMANDS.find(name)
        raise Go2Error(f"this policy lacks the command {name}: give it a range in env.policy.commands.ranges")
    return names.index(name)


def _interpolated(points: Sequence[tuple[float, float]], x: float) -> float:
    """As `np.interp`, which takes ten times as long over one number."""
    for (a, low), (b, high) in zip(points, points[1:]):
        if x < b:
            return low if x <= a else (high - low) / (b - a) * (x - a) + low
    return points[-1][1]


@functools.lru_cache(maxsize=64)
def _ends(bounds: tuple, frequencies: tuple) -> np.ndarray:
    sizes = abs(np.array(bounds))
    return constant(
        np.stack([sizes, np.interp(sizes * (1, 1, 0), *np.transpose(frequencies))], 1)[:, :, None]
    )


def _is_gait(values: Array, timing: Sequence[float]) -> Array:
    return (abs(values[:, TIMING] - like(tuple(timing), values)) < 1e-3).all(1)
