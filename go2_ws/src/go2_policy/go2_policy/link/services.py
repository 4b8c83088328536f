"""The robot's remote calls. An api id means something only within its own service."""

from __future__ import annotations

import enum
import json
from typing import Any

from go2_policy.link.base import Reply

MOTION_SWITCHER, SPORT, ROBOT_STATE = "motion_switcher", "sport", "robot_state"
SIMULATED_SOURCES = "go2_stack_sources"
"""Only the simulator has this one. It reads a bundle's further sensors."""

MODE_SERVICES = {"normal": "sport_mode", "ai": "ai_sport", "advanced": "advanced_sport", "mcf": "mcf"}
"""The motion switcher's name for each built-in controller, and `robot_state`'s name for the same."""


class Switcher(enum.IntEnum):
    CHECK_MODE = 1001
    SELECT_MODE = 1002  # {"name": "mcf"}
    RELEASE_MODE = 1003
    SET_SILENT = 1004
    GET_SILENT = 1005


class Sport(enum.IntEnum):
    DAMP = 1001
    BALANCE_STAND = 1002
    STOP_MOVE = 1003
    STAND_UP = 1004
    STAND_DOWN = 1005
    RECOVERY_STAND = 1006
    EULER = 1007  # {"x": roll, "y": pitch, "z": yaw}
    MOVE = 1008  # {"x": vx, "y": vy, "z": yaw rate}
    SPEED_LEVEL = 1015  # {"data": -1, 0 or 1}


class RobotStateApi(enum.IntEnum):
    SERVICE_SWITCH = 1001  # {"name": "sport_mode", "switch": 0}
    SERVICE_LIST = 1003  # Status 0 means running.


class Code(enum.IntEnum):
    OK = 0
    FAILED = 3202
    NOT_IMPLEMENTED = 3203
    BAD_PARAMETER = 3204
    SERVICE_SWITCH_FAILED = 5201
    SWITCHER_BAD_PARAMETER = 7001
    BUSY = 7002
    UNKNOWN_NAME = 7004


VERSION_API, VERSION_REPLY = 1, Reply(Code.OK, "1.0.0.1")
"""Every service answers this one."""


def arguments_of(parameter: str) -> dict[str, Any]:
    """Empty for what is no JSON object."""
    try:
        arguments = json.loads(parameter)
    except (ValueError, RecursionError):
        return {}
    return arguments if isinstance(arguments, dict) else {}


def mode_name(reply: Reply) -> str | None:
    """The active mode in an answer to CHECK_MODE: empty once released, None if the answer does not say."""
    try:
        name = json.loads(reply.data)["name"]
    except (ValueError, KeyError, TypeError, RecursionError):
        return None
    return name if reply.code == Code.OK and isinstance(name, str) else None
