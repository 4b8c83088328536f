"""Everything that runs beside a Unitree Go2. Needs neither torch nor MuJoCo."""

from __future__ import annotations

import importlib
from typing import TYPE_CHECKING, Any

from go2_policy.version import __version__

if TYPE_CHECKING:
    from go2_policy.api.robot import Go2
    from go2_policy.bundle.controller import Controller
    from go2_policy.errors import Go2Error
    from go2_policy.pipeline.commands import Command
    from go2_policy.robot.state import MotorCommand, RobotState

__all__ = ["Command", "Controller", "Go2", "Go2Error", "MotorCommand", "RobotState", "__version__"]

# Resolved on first use, so that `go2 --help` and the guard do not pay for onnxruntime.
_HOMES = {
    "Command": "pipeline.commands",
    "Controller": "bundle.controller",
    "Go2": "api.robot",
    "Go2Error": "errors",
    "MotorCommand": "robot.state",
    "RobotState": "robot.state",
}


def __getattr__(name: str) -> Any:
    if name not in _HOMES:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    return getattr(importlib.import_module(f"{__name__}.{_HOMES[name]}"), name)
