"""Decides whose velocity command the policy gets, and how much of it."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.lidar.lookout import Way
from go2_policy.pipeline.commands import COLUMN, STYLE, TIMING, Command, CommandSpec
from go2_policy.robot.estimator import Estimate
from go2_policy.wire.remote import Remote

_STICK_HOLD_S = 0.5  # A stick that passes through its centre does not let a lesser source in.
_EASE_S = 0.5  # For a posture command to cross its whole trained range.
_BODY_S = 0.1  # Odometry is smoothed over this long, as the trunk surges with each step.
_SLACK_M_S = 0.2  # A body that follows its command may be this much faster.
# Stepping on the spot, a policy sidles downhill, so it is steered against its drift.
_AGAINST_DRIFT, _MOST_AGAINST_M_S = 3.0, 0.5


def _shortened(planar: np.ndarray, length: float) -> np.ndarray:
    norm = math.hypot(*planar)
    return planar if norm <= length else planar * (length / norm)


def _with(command: Command, twist: np.ndarray, **more: Any) -> Command:
    vx, vy, yaw_rate = twist.tolist()
    return Command(**{**vars(command), "vx": vx, "vy": vy, "yaw_rate": yaw_rate, **more})


def _accepts(spec: CommandSpec, gait: Command, twist: np.ndarray) -> bool:
    low, high = spec.twist_bounds(gait.gait)
    return bool(((low <= twist) & (twist <= high)).all()) and spec.load(_with(gait, twist)) <= 1 + 1e-6


def gait_in_effect(spec: CommandSpec, command: Command) -> str:
    """Its name, also where it is the bundle's default; "" if it has none."""
    timing = tuple(spec.vector(command)[TIMING].tolist())
    return next((name for name in spec.gaits if spec.timing(name) == timing), "")


class CommandMux:
    """The remote outranks a ROS joystick, which outranks cmd_vel. Twists are vx, vy and yaw rate.

    Attributes:
        gait: The gait and posture that were asked for. If the robot is too fast for them, it brakes in
            the ones that it has until it is not.
        command: What the policy gets, which moves towards what was asked at a limited rate.
        course: The last twist that was asked for and would take the robot anywhere.
        way: What the lidar allows along it. Turning on the spot is always allowed.
        ignores_obstacles: The operator's override of `way`, until the robot stops or lies down.
    """

    gait: Command
    _wish: Command  # Before it was narrowed for its gait, so that the next gait starts from all of it.
    _given: np.ndarray  # The policy's twist. It differs from the operator's only to mark time.
    _taken: Command  # The gait and posture in force.
    _posture: dict[str, float] | None  # Values still on their way; None before a first step.

    def __init__(self, spec: CommandSpec, limits: Limits, options: Options) -> None:
        self._limits = limits
        self._top_speed, self._top_yaw_rate = options.top_speeds(limits)
        self._first_top_speed = self._top_speed
        self.ros_allowed = options.shadow or not options.on_robot
        self._spec = spec
        self._allowance: tuple[tuple, np.ndarray] = (), np.zeros(3)
        self._stick_twist: tuple[tuple, np.ndarray] = self._allowance
        self._usual_gait: tuple[tuple, bool] = (), True
        self.course, self.way = np.array([1.0, 0.0, 0.0]), Way()
        self.forget()

    def follow(self, spec: CommandSpec) -> None:
        """Steer a policy with these trained ranges, and keep what it knows of the gait."""
        self._spec, self.gait, self._posture = spec, spec.clamp(self.gait), None
        self._wish = self._taken = self.gait
        self._compose()

    def limit_speed(self, speed_m_s: float) -> None:
        """Never above the limit that the run began with, to which zero returns."""
        if not 0 <= speed_m_s <= self._first_top_speed:
            raise Go2Error(
                f"the top speed can only be lowered from {self._first_top_speed:g} m/s: launch again"
            )
        self._top_speed = speed_m_s or self._first_top_speed

    def within(self, spec: CommandSpec, slack_m_s: float = _SLACK_M_S) -> bool:
        """Whether a policy with this spec follows the present twist: the command's, and the body's."""
        gait = spec.clamp(self.gait)
        planar = _shortened(self._body_m_s, max(math.hypot(*self._body_m_s) - slack_m_s, 0.0))
        low, high = spec.twist_bounds(gait.gait)
        sideways = min(max(planar[1], low[1]), high[1])  # A fast turn slips outwards.
        body = np.array([planar[0], sideways, 0.0])
        return _accepts(spec, gait, self._twist) and _accepts(spec, gait, body)

    def _bounds(self) -> tuple[tuple[float, ...], ...]:
        return self._spec.twist_limits(self._taken.gait, self._top_speed, self._top_yaw_rate)

    def allow_ros(self, allowed: bool) -> None:
        """A gait or posture does not outlast the permission under which it may have been asked."""
        if self.ros_allowed and not allowed:
            self.set_gait(Command())
        self.ros_allowed = allowed

    def reset(self) -> None:
        """The policy has been switched off."""
        self._twist, self._body_m_s, self.source = np.zeros(3), np.zeros(2), "none"
        self._taken, self._posture = self.gait, None
        self._given = self._given_before = self._twist
        self._held_back = False
        self._compose()

    def take_up(self, lin_vel: np.ndarray) -> None:
        """The policy is switched on in mid-stride, so its command starts from the body's velocity."""
        low, high = self._bounds()
        twist = np.clip([*_shortened(lin_vel[:2], self._top_speed), 0.0], low, high)
        self._given = self._twist = twist / max(self._spec.load(_with(self._taken, twist)), 1.0)
        self._compose()

    def forget(self) -> None:
        """Drop all that was asked, so that none of it comes back after a stop."""
        self._requests = {source: (-math.inf, np.zeros(3)) for source in ("remote", "joy", "cmd_vel")}
        self._wish = self.gait = Command()
        self.ignores_obstacles = False
        self.reset()

    @property
    def moving(self) -> bool:
        return any(self._twist.tolist())

    @property
    def usual_gait(self) -> bool:
        """Whether the feet keep the timing that they have when no gait is asked for."""
        question = self._spec, self._taken
        if question != self._usual_gait[0]:  # It is asked at every estimate of odometry.
            asked, usual = (self._spec.vector(command)[TIMING] for command in (self._taken, Command()))
            self._usual_gait = question, bool((asked == usual).all())
        return self._usual_gait[1]

    def drives(self, stand_below: float | None) -> bool:
        """A policy that takes no velocity goes by something else, and so is never taken to have halted."""
        return abs(self._twist).max() > (stand_below or 0.0) or not self._spec.ranges

    def set_velocity(self, now_s: float, twist: tuple[float, float, float]) -> None:
        if self.ros_allowed:
            asked = np.array(twist, float)
            self._requests["cmd_vel"] = (now_s, asked if np.isfinite(asked).all() else np.zeros(3))

    def set_sticks(self, now_s: float, source: str, remote: Remote | None) -> None:
        """A full stick asks for the most that is allowed."""
        dead, heard_s = self._limits.stick_dead_zone, self._requests[source][0]
        sticks = (remote.ly, -remote.lx, -remote.rx) if remote else (0.0, 0.0, 0.0)
        if max(map(abs, sticks)) > dead and (source == "remote" or self.ros_allowed):
            question = sticks, self._spec, self._taken.gait, self._top_speed
            if question != self._stick_twist[0]:  # Every state repeats the sticks.
                shares = [min(max(abs(stick) - dead, 0.0) / (1 - dead), 1.0) for stick in sticks]
                ends = [high if stick > 0 else low for stick, low, high in zip(sticks, *self._bounds())]
                self._stick_twist = question, np.multiply(shares, ends)
            self._requests[source] = (now_s, self._stick_twist[1])
        elif now_s - heard_s < max(_STICK_HOLD_S, self._limits.command_timeout_s):
            self._requests[source] = (heard_s, np.zeros(3))

    def set_gait(self, command: Command) -> None:
        """Everything but the twist. Raises Go2Error for what the policy was not trained to follow."""
        command = replace(command, vx=None, vy=None, yaw_rate=None)
        command.given()
        if command.gait is not None and command.gait not in self._spec.gaits:
            gaits = ", ".join(self._spec.gaits) or "no named gait"
            raise Go2Error(f"this policy cannot {command.gait}; it knows {gaits}")
        for name in replace(command, gait=None).given():
            if name not in self._spec.ranges:
                followed = ", ".join(self._spec.ranges) or "its own defaults"
                raise Go2Error(f"this policy does not follow {name}, only {followed}")
        self._wish, self.gait = command, self._spec.clamp(command)
        self._take_gait(_SLACK_M_S)
        self._compose()

    def _take_gait(self, slack_m_s: float) -> None:
        if self._taken is self.gait:  # As at nearly every step, where comparing them would delay the command.
            return
        if self._taken.own != self.gait.own:  # It may be what ends a skill, so it waits for nothing.
            self._taken = replace(self._taken, own=self.gait.own)
        if self._taken != self.gait and self.within(self._spec, slack_m_s):
            if self._posture is not None:
                self._posture = self._eased_part(self.command)
            self._taken = self.gait

    def cycle_gait(self, steps: int) -> None:
        gaits = self._spec.gaits
        if gaits:
            now = gait_in_effect(self._spec, self.gait)
            index = gaits.index(now) if now else 0
            self.set_gait(replace(self._wish, gait=gaits[(index + steps) % len(gaits)]))

    def step(self, now_s: float, dt_s: float, halt: bool, estimate: Estimate | None = None) -> Command:
        """The command for the next policy step. With `halt`, the twist falls to zero whoever steers.

        Without odometry's `estimate`, the body is taken to move as it is told.
        """
        measured, share = self._twist if estimate is None else estimate.lin_vel, min(dt_s / _BODY_S, 1.0)
        pairs = zip(self._body_m_s.tolist(), measured.tolist())
        self._body_m_s = np.array([old + (new - old) * share for old, new in pairs])
        self._take_gait(0.0 if self.moving else _SLACK_M_S)  # Once it brakes, it does so all the way.
        self.source, asked = ("none", np.zeros(3)) if halt else self._choose(now_s)
        in_force = self._taken is self.gait or self._taken == self.gait
        asked = self._within_way(self._allowed(asked) if in_force else np.zeros(3))
        self._twist = self._approach(self._twist, asked, dt_s)
        self._given_before, self._given = self._given, self._approach(self._given, self._twist, dt_s)
        self._ease(dt_s)
        self._compose()
        return self.command

    def mark_time(self, dt_s: float, stand_below: float | None) -> None:
        """For this step, keep the policy stepping on the spot in place of standing, within every limit."""
        against = _shortened(-_AGAINST_DRIFT * self._body_m_s, _MOST_AGAINST_M_S)
        wanted = self._allowed(np.array([*against, 1.5 * (stand_below or 0.0)]))
        self._given = self._approach(self._given_before, wanted, dt_s)
        self._compose()

    def _within_way(self, twist: np.ndarray) -> np.ndarray:
        speed_m_s = math.hypot(twist[0], twist[1])
        self.course = twist if speed_m_s else self.course
        self._held_back = speed_m_s > self.way.speed_m_s and not self.ignores_obstacles
        return np.append(_shortened(twist[:2], self.way.speed_m_s), twist[2]) if self._held_back else twist

    @property
    def warning(self) -> str:
        if self.ignores_obstacles:
            return "it does not halt at drops or walls: call heed_obstacles"
        if not self._held_back:
            return ""
        if self.way.speed_m_s:
            return f"slowed before {self.way.obstacle}"
        return f"halted before {self.way.obstacle}: turn, back away, or call ignore_obstacles"

    def _allowed(self, twist: np.ndarray) -> np.ndarray:
        """The answer is kept, as it costs more than the policy's step and the question seldom changes."""
        question = self._spec, self._taken, self._top_speed, twist.tolist()
        if question != self._allowance[0]:
            low, high = self._bounds()
            twist = np.clip(twist, low, high)
            twist[:2] = _shortened(twist[:2], self._top_speed)
            load = self._spec.load(_with(self._taken, twist)) if twist.any() else 0.0
            self._allowance = question, twist / max(load, 1.0)
        return self._allowance[1]

    def _approach(self, start: np.ndarray, asked: np.ndarray, dt_s: float) -> np.ndarray:
        if asked.tolist() == start.tolist():
            return asked
        change, turn = asked - start, self._limits.yaw_acceleration_rad_s2 * dt_s
        change[:2] = _shortened(change[:2], self._limits.acceleration_m_s2 * dt_s)
        change[2] = min(max(change[2], -turn), turn)
        twist = np.where(abs(start + change - asked) < 1e-9, asked, start + change)
        # Between two accepted commands may lie others, as from a sprint to a spin: what falls goes first.
        if self._spec.load(_with(self._taken, twist, **(self._posture or {}))) > 1 + 1e-6:
            twist = twist.clip(np.minimum(start, 0.0), np.maximum(start, 0.0))
        return twist

    def _ease(self, dt_s: float) -> None:
        if self._posture is None:
            self._posture = self._eased_part(_with(Command(), self._twist))
        if self._posture:
            goals, moving = self._eased_part(_with(self._taken, self._twist)), {}
            for name, value in self._posture.items():
                low, high = self._spec.ranges[name]
                most = (high - low) * dt_s / _EASE_S
                if abs(goals[name] - value) > most > 0:
                    moving[name] = value + math.copysign(most, goals[name] - value)
            self._posture = moving

    def _eased_part(self, command: Command) -> dict[str, float]:
        values = self._spec.vector(command).tolist()
        return {name: values[COLUMN[name]] for name in self._spec.ranges if name in STYLE}

    def _choose(self, now_s: float) -> tuple[str, np.ndarray]:
        for source, (heard_s, asked) in self._requests.items():
            life_s = _STICK_HOLD_S if source == "remote" else self._limits.command_timeout_s
            if now_s - heard_s < life_s and (source == "remote" or self.ros_allowed):
                return source, asked
        return "none", np.zeros(3)

    def _compose(self) -> None:
        self.command = _with(self._taken, self._given, **(self._posture or {}))
