"""Buttons that push the simulated robot, or break it."""

from __future__ import annotations

import functools
from typing import Any, Callable

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.files import parse_yaml
from go2_policy.robot.rotations import body_to_world
from go2_sim_bridge.view.widgets import Widgets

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
    "flip": "roll_rad: 3.14",
}


def read_fault(kind: str, settings: str) -> dict[str, Any]:
    return parse_yaml(f"{{kind: {kind}, {settings}}}", "the fault's settings")


def add_mishaps(
    widgets: Widgets,
    inject: Callable[[dict[str, Any]], None],
    refuse: Callable[[str], None],
    quat_wxyz: np.ndarray,
) -> None:
    """`quat_wxyz` is a live view of the trunk's, as a push is in the robot's own frame."""
    gui = widgets.gui

    def push(direction: tuple[int, int, int]) -> None:
        velocity = body_to_world(quat_wxyz, strength.value * np.array(direction, float))
        inject({"kind": "push", "velocity_m_s": velocity.tolist()})

    def strike() -> None:
        try:
            inject(read_fault(kind.value, settings.value))
        except Go2Error as error:
            refuse(str(error))

    with gui.add_folder("Disturb"):
        widgets.buttons("Push", {name: functools.partial(push, way) for name, way in _DIRECTIONS.items()})
        strength = gui.add_slider("by, m/s", 0.1, 3.0, 0.1, 0.8, marks=())
        kind = gui.add_dropdown("Fault", list(EXAMPLES))
        settings = gui.add_text("with", EXAMPLES[kind.value])
        widgets.on(kind, lambda name: setattr(settings, "value", EXAMPLES[name]))
        widgets.buttons("", {"Inject": strike, "Clear faults": lambda: inject({"kind": "clear"})})
