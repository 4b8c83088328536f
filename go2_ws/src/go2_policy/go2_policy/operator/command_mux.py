"""Decides whose velocity command the policy gets, and how much of it."""

from __future__ import annotations

import math
from dataclasses import replace
from typing import Any

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.link.remote import Remote
from go2_policy.pipeline.commands import COLUMN, COMMAND_NAMES, TIMING, TWIST, Command, CommandSpec

_STICK_HOLD_S = 0.5  # A stick that passes through its centre does not let a lesser source in.
_EASE_S = 0.5  # For a posture command to cross its whole trained range.
_NOT_EASED = (*COMMAND_NAMES[TWIST], *COMMAND_NAMES[TIMING])


def _shortened(planar: np.ndarray, length: float) -> np.ndarray:
    norm = math.hypot(*planar)
    return planar if norm <= length else planar * (length / norm)


def gait_in_effect(spec: CommandSpec, command: Command) -> str:
    """Its name, also where it is the bundle's default; "" if it has none."""
    timing = tuple(spec.vector(command)[TIMING].tolist())
    return next((name for name in spec.gaits if spec.timing(name) == timing), "")


class CommandMux:
    """The remote outranks a ROS joystick, which outranks cmd_vel. Twists are vx, vy and yaw rate.

    Attributes:
        gait: The gait and posture that were asked for.
        command: What the policy gets, which moves towards what was asked at a limited rate.
    """

    gait: Command
    _posture: dict[str, float] | None  # Values still on their way; None before a first step.

    def __init__(self, spec: CommandSpec, limits: Limits, options: Options) -> None:
        self._limits = limits
        self._top_speed, self._top_yaw_rate = options.top_speeds(limits)
        self._first_top_speed = self._top_speed
        self.ros_allowed = options.shadow or not options.on_robot
        self._spec = spec
        self.forget()

    def follow(self, spec: CommandSpec) -> None:
        """Steer a policy with these trained ranges, and keep what it knows of the gait."""
        self._spec, self.gait, self._posture = spec, spec.clamp(self.gait), None
        self._compose()

    def limit_speed(self, speed_m_s: float) -> None:
        """Never above the limit that the run began with, to which zero returns."""
        if not 0 <= speed_m_s <= self._first_top_speed:
            raise Go2Error(
                f"the top speed can only be lowered from {self._first_top_speed:g} m/s: launch again"
            )
        self._top_speed = speed_m_s or self._first_top_speed

    def within(self, spec: CommandSpec) -> bool:
        """Whether a policy with these ranges was trained for the present twist."""
        low, high = self._bounds(spec)
        return bool(((low <= self._twist) & (self._twist <= high)).all())

    def _bounds(self, spec: CommandSpec) -> tuple[np.ndarray, np.ndarray]:
        """Zero is always allowed, trained or not."""
        low, high = np.array([spec.ranges.get(name, (0.0, 0.0)) for name in COMMAND_NAMES[TWIST]]).T
        ahead_m_s = min(self._top_speed, spec.top_speed_m_s(self.gait.gait))
        top = np.array([ahead_m_s, self._top_speed, self._top_yaw_rate])
        return np.clip(low, -top, 0.0), np.clip(high, 0.0, top)

    def allow_ros(self, allowed: bool) -> None:
        """A gait or posture does not outlast the permission under which it may have been asked."""
        if self.ros_allowed and not allowed:
            self.set_gait(Command())
        self.ros_allowed = allowed

    def reset(self) -> None:
        """The policy has been switched off."""
        self._twist, self.source = np.zeros(3), "none"
        self._posture = None
        self._compose()

    def forget(self) -> None:
        """Drop all that was asked, so that none of it comes back after a stop."""
        self._requests = {source: (-math.inf, np.zeros(3)) for source in ("remote", "joy", "cmd_vel")}
        self.gait = Command()
        self.reset()

    @property
    def moving(self) -> bool:
        return bool(self._twist.any())

    def set_velocity(self, now_s: float, twist: tuple[float, float, float]) -> None:
        if self.ros_allowed:
            asked = np.array(twist, float)
            self._requests["cmd_vel"] = (now_s, asked if np.isfinite(asked).all() else np.zeros(3))

    def set_sticks(self, now_s: float, source: str, remote: Remote | None) -> None:
        """A full stick asks for the most that is allowed."""
        dead, heard_s = self._limits.stick_dead_zone, self._requests[source][0]
        sticks = (remote.ly, -remote.lx, -remote.rx) if remote else (0.0, 0.0, 0.0)
        if max(map(abs, sticks)) > dead and (source == "remote" or self.ros_allowed):
            share = np.clip((np.abs(sticks) - dead) / (1 - dead), 0.0, 1.0)
            low, high = self._bounds(self._spec)
            self._requests[source] = (now_s, share * np.where(np.array(sticks) > 0, high, low))
        elif now_s - heard_s < max(_STICK_HOLD_S, self._limits.command_timeout_s):
            self._requests[source] = (heard_s, np.zeros(3))

    def set_gait(self, command: Command) -> None:
        """Everything but the twist. Raises Go2Error for what the policy was not trained to follow."""
        command = replace(command, vx=None, vy=None, yaw_rate=None)
        command.given()
        if command.gait is not None and command.gait not in self._spec.gaits:
            raise Go2Error(f"this policy cannot {command.gait}; it knows {self._list(self._spec.gaits)}")
        for name in replace(command, gait=None).given():
            if name not in self._spec.ranges:
                raise Go2Error(f"this policy does not follow {name}, only {self._list(self._spec.ranges)}")
        if self._posture is not None:
            self._posture = self._eased_part(self.command)
        self.gait = self._spec.clamp(command)
        self._compose()

    def cycle_gait(self, steps: int) -> None:
        gaits = self._spec.gaits
        if gaits:
            now = gait_in_effect(self._spec, self.gait)
            index = gaits.index(now) if now else 0
            self.set_gait(replace(self.gait, gait=gaits[(index + steps) % len(gaits)]))

    def step(self, now_s: float, dt_s: float, halt: bool) -> Command:
        """The command for the next policy step. With `halt`, the twist falls to zero whoever steers."""
        self.source, asked = ("none", np.zeros(3)) if halt else self._choose(now_s)
        asked = np.clip(asked, *self._bounds(self._spec))
        asked[:2] = _shortened(asked[:2], self._top_speed)
        change, turn = asked - self._twist, self._limits.yaw_acceleration_rad_s2 * dt_s
        change[:2] = _shortened(change[:2], self._limits.acceleration_m_s2 * dt_s)
        change[2] = min(max(change[2], -turn), turn)
        self._twist = np.where(abs(self._twist + change - asked) < 1e-9, asked, self._twist + change)
        self._ease(dt_s)
        self._compose()
        return self.command

    def _ease(self, dt_s: float) -> None:
        if self._posture is None:
            self._posture = self._eased_part(self._with_twist(Command()))
        if self._posture:
            goals, moving = self._eased_part(self._with_twist(self.gait)), {}
            for name, value in self._posture.items():
                low, high = self._spec.ranges[name]
                most = (high - low) * dt_s / _EASE_S
                if abs(goals[name] - value) > most > 0:
                    moving[name] = value + math.copysign(most, goals[name] - value)
            self._posture = moving

    def _eased_part(self, command: Command) -> dict[str, float]:
        values = self._spec.vector(command).tolist()
        return {name: values[COLUMN[name]] for name in self._spec.ranges if name not in _NOT_EASED}

    def _choose(self, now_s: float) -> tuple[str, np.ndarray]:
        for source, (heard_s, asked) in self._requests.items():
            life_s = _STICK_HOLD_S if source == "remote" else self._limits.command_timeout_s
            if now_s - heard_s < life_s and (source == "remote" or self.ros_allowed):
                return source, asked
        return "none", np.zeros(3)

    def _with_twist(self, command: Command, **more: Any) -> Command:
        vx, vy, yaw_rate = self._twist.tolist()
        return replace(command, vx=vx, vy=vy, yaw_rate=yaw_rate, **more)

    def _compose(self) -> None:
        self.command = self._with_twist(self.gait, **(self._posture or {}))
        if abs(self._twist[0]) > self._spec.top_speed_m_s(self.gait.gait):
            self.command = replace(self.command, gait=None)  # The default gait, until it has slowed down.

    @staticmethod
    def _list(names: tuple[str, ...] | dict) -> str:
        return ", ".join(names) or "no named gait"
