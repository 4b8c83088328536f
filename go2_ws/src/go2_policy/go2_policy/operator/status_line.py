"""What a terminal or a view shows of the controller, and the calls by which it drives."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Protocol

from go2_policy.operator.command_mux import gait_in_effect
from go2_policy.pipeline.commands import Command
from go2_policy.status.modes import Answer
from go2_policy.status.snapshot import Snapshot

GUIDANCE = ("next_request", "advice", "fallen", "policy")
"""Named alike in a `Snapshot`, in `status` and here."""


class Steered(Protocol):
    def request(self, name: str) -> Answer: ...

    def set_velocity(self, vx: float, vy: float, yaw_rate: float) -> None: ...

    def set_gait(self, command: Command) -> Answer: ...


class Driver(Steered, Protocol):
    def select_policy(self, policy: str) -> Answer: ...


@dataclass(frozen=True)
class StatusLine:
    """`velocity` is the commanded vx, vy and yaw rate, and `speed_m_s` is measured."""

    mode: str
    reason: str = ""
    warnings: tuple[str, ...] = ()
    velocity: tuple[float, float, float] = (0.0, 0.0, 0.0)
    speed_m_s: float | None = None
    gait: str = ""
    gaits: tuple[str, ...] = ()
    battery_percent: int | None = None
    next_request: str = ""
    advice: str = ""
    fallen: bool = False
    policy: str = ""
    policies: tuple[str, ...] = ()

    @classmethod
    def of(cls, snapshot: Snapshot) -> StatusLine:
        command, estimate, state = snapshot.command, snapshot.estimate, snapshot.state
        return cls(
            mode=snapshot.mode.value,
            reason=snapshot.reason,
            warnings=snapshot.warnings,
            velocity=(command.vx or 0.0, command.vy or 0.0, command.yaw_rate or 0.0),
            speed_m_s=math.hypot(*estimate.lin_vel[:2]) if estimate else None,
            gait=gait_in_effect(snapshot.trained, command),
            gaits=snapshot.trained.gaits,
            battery_percent=state.battery_percent if state else None,
            **{name: getattr(snapshot, name) for name in GUIDANCE},
            policies=snapshot.policies,
        )

    def headline(self) -> str:
        return ": ".join(filter(None, (self.mode.replace("_", " "), self.reason)))

    def figures(self) -> list[str]:
        vx, vy, yaw_rate = self.velocity
        return [
            f"vx {vx:+.2f} vy {vy:+.2f} yaw {yaw_rate:+.2f}",
            "" if self.speed_m_s is None else f"{self.speed_m_s:.2f} m/s",
            self.gait,
            "" if self.battery_percent is None else f"battery {self.battery_percent} %",
        ]
