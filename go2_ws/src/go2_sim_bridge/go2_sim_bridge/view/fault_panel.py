"""The part of the panel that pushes the simulated robot, breaks it, and mends it."""

from __future__ import annotations

from functools import partial
from typing import Any, Callable

import numpy as np

from go2_policy.files import parse_yaml
from go2_policy.robot.rotations import body_to_world
from go2_sim_bridge.view.panel import Group, buttons, choice, number, text
from go2_sim_bridge.view.source import Report

_DIRECTIONS = {"Left": (0, 1, 0), "Right": (0, -1, 0), "Ahead": (1, 0, 0), "Back": (-1, 0, 0)}

# Each fault, and settings to start from.
EXAMPLES = {
    "delay": "ms: 20",
    "jitter": "ms: 20",
    "loss": "fraction: 1, for_s: 0.5",
    "frozen_state": "for_s: 0.5",
    "corrupt_state": "fraction: 0.5",
    "nan": "field: gyro, for_s: 0.1",
    "imu_bias": "rpy_rad: [0.2, 0, 0]",
    "weak_motor": "joint: FR_calf, strength: 0.5",
    "hot_motor": "joint: RR_thigh",
    "motor_error": "joint: FL_hip",
    "motor_off": "joint: RL_calf",
    "low_battery": "percent: 5",
    "second_writer": "for_s: 1",
    "remote_lost": "for_s: 2",
    "reboot": "off_s: 3",
    "flip": "roll_rad: 3.14",
}


def read_fault(kind: str, settings: str) -> dict[str, Any]:
    return parse_yaml(f"{{kind: {kind}, {settings}}}", "the fault's settings")


class FaultPanel:
    def __init__(self, inject: Callable[[dict[str, Any]], None]) -> None:
        self._inject = inject
        self._push_m_s, self._quat_wxyz = 0.8, np.array([1.0, 0.0, 0.0, 0.0])
        self._choose(next(iter(EXAMPLES)))

    def see(self, report: Report) -> None:
        """A push is in the robot's own frame."""
        if report.samples:
            self._quat_wxyz = report.samples[-1].qpos[3:7]

    def groups(self, report: Report) -> list[Group]:
        disturb = [
            buttons("Push", {name: partial(self._push, way) for name, way in _DIRECTIONS.items()}),
            number("by, m/s", 0.1, 3.0, self._push_m_s, partial(setattr, self, "_push_m_s")),
            choice("Fault", list(EXAMPLES), self._kind, self._choose),
            text("with", self._settings, partial(setattr, self, "_settings")),
            buttons("", {"Inject": lambda: self._inject(read_fault(self._kind, self._settings))}),
        ]
        in_force = [
            buttons(fault, {"Clear": partial(self._inject, {"kind": "clear", "only": fault})})
            for fault in dict.fromkeys(report.faults)
        ]
        if in_force:
            in_force.append(buttons("", {"Clear faults": partial(self._inject, {"kind": "clear"})}))
        return [Group("Disturb", disturb, open=False), Group("Faults in force", in_force)]

    def _choose(self, kind: str) -> None:
        self._kind, self._settings = kind, EXAMPLES[kind]

    def _push(self, direction: tuple[int, int, int]) -> None:
        velocity = body_to_world(self._quat_wxyz, self._push_m_s * np.array(direction, float))
        self._inject({"kind": "push", "velocity_m_s": velocity.tolist()})
