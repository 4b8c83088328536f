"""Decides whose velocity command the policy gets, and how much of it."""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.link.remote import Remote
from go2_policy.pipeline.commands import COMMAND_NAMES, TWIST, Command, CommandSpec

_STICK_HOLD_S = 0.5  # A stick that passes through its centre does not let a lesser source in.


def _shortened(planar: np.ndarray, length: float) -> np.ndarray:
    norm = math.hypot(*planar)
    return planar if norm <= length else planar * (length / norm)


class CommandMux:
    """The remote outranks a ROS joystick, which outranks cmd_vel. Twists are vx, vy and yaw rate."""

    def __init__(self, spec: CommandSpec, limits: Limits, options: Options) -> None:
        self._limits = limits
        self._top_speed, self._top_yaw_rate = options.top_speeds(limits)
        self._wishes = {source: (-math.inf, np.zeros(3)) for source in ("remote", "joy", "cmd_vel")}
        self.ros_allowed = options.shadow or not options.on_robot
        self.follow(spec)

    def follow(self, spec: CommandSpec) -> None:
        """Steer a policy with these trained ranges. Zero is always allowed, trained or not."""
        self._spec, self._gait = spec, Command()
        low, high = np.array([spec.ranges.get(name, (0.0, 0.0)) for name in COMMAND_NAMES[TWIST]]).T
        top = np.array([self._top_speed, self._top_speed, self._top_yaw_rate])
        self._low, self._high = np.clip(low, -top, 0.0), np.clip(high, 0.0, top)
        self.reset()

    def reset(self) -> None:
        self._twist, self.source = np.zeros(3), "none"
        self.command = replace(self._gait, vx=0.0, vy=0.0, yaw_rate=0.0)

    @property
    def moving(self) -> bool:
        return bool(self._twist.any())

    def set_velocity(self, now_s: float, twist: tuple[float, float, float]) -> None:
        if self.ros_allowed:
            wish = np.array(twist, float)
            self._wishes["cmd_vel"] = (now_s, wish if np.isfinite(wish).all() else np.zeros(3))

    def set_sticks(self, now_s: float, source: str, remote: Remote | None) -> None:
        """A full stick asks for the most that is allowed."""
        dead, (heard_s, wish) = self._limits.stick_dead_zone, self._wishes[source]
        sticks = (remote.ly, -remote.lx, -remote.rx) if remote else (0.0, 0.0, 0.0)
        if max(map(abs, sticks)) > dead and (source == "remote" or self.ros_allowed):
            share = np.clip((np.abs(sticks) - dead) / (1 - dead), 0.0, 1.0)
            self._wishes[source] = (now_s, share * np.where(np.array(sticks) > 0, self._high, self._low))
        elif wish.any():
            self._wishes[source] = (heard_s, np.zeros(3))

    def set_gait(self, command: Command) -> None:
        """Everything but the twist. Raises Go2Error for what the policy was not trained to follow."""
        command = replace(command, vx=None, vy=None, yaw_rate=None)
        command.given()
        if command.gait is not None and command.gait not in self._spec.gaits:
            raise Go2Error(f"this policy cannot {command.gait}; it knows {self._list(self._spec.gaits)}")
        for name in replace(command, gait=None).given():
            if name not in self._spec.ranges:
                raise Go2Error(f"this policy does not follow {name}, only {self._list(self._spec.ranges)}")
        self._gait = self._spec.clamp(command)
        self._compose()

    def cycle_gait(self, steps: int) -> None:
        gaits = self._spec.gaits
        if gaits:
            index = gaits.index(self._gait.gait) if self._gait.gait in gaits else 0
            self.set_gait(replace(self._gait, gait=gaits[(index + steps) % len(gaits)]))

    def step(self, now_s: float, dt_s: float, halt: bool) -> Command:
        """The command for the next policy step. With `halt`, the twist falls to zero whoever steers."""
        self.source, wish = ("none", np.zeros(3)) if halt else self._choose(now_s)
        wish = np.clip(wish, self._low, self._high)
        wish[:2] = _shortened(wish[:2], self._top_speed)
        change, turn = wish - self._twist, self._limits.yaw_acceleration_rad_s2 * dt_s
        change[:2] = _shortened(change[:2], self._limits.acceleration_m_s2 * dt_s)
        change[2] = min(max(change[2], -turn), turn)
        self._twist = np.where(abs(self._twist + change - wish) < 1e-9, wish, self._twist + change)
        self._compose()
        return self.command

    def _choose(self, now_s: float) -> tuple[str, np.ndarray]:
        for source, (heard_s, wish) in self._wishes.items():
            life_s = _STICK_HOLD_S if source == "remote" else self._limits.command_timeout_s
            if now_s - heard_s < life_s and (source == "remote" or self.ros_allowed):
                return source, wish
        return "none", np.zeros(3)

    def _compose(self) -> None:
        vx, vy, yaw_rate = self._twist.tolist()
        self.command = replace(self._gait, vx=vx, vy=vy, yaw_rate=yaw_rate)

    @staticmethod
    def _list(names: tuple[str, ...] | dict) -> str:
        return ", ".join(names) or "no named gait"
