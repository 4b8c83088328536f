"""The room around the robot, and the `obstacles_avoid` service. That has Unitree's calls, and only brakes."""

from __future__ import annotations

import json
from typing import Any

import mujoco
import numpy as np

from go2_policy.link.base import Reply
from go2_policy.link.services import Code, Sport
from go2_policy.operator.sport import MOVE_HOLD_S
from go2_policy.robot.rotations import body_to_world, quat_from_yaw, rpy_from_quat
from go2_sim_bridge.firmware.built_in import Firmware
from go2_sim_bridge.physics.body import Body

CLEAR_M = 2.0  # What a real robot reports with nothing near.
_SIDES = np.array([[1.0, 0, 0], [0, 1, 0], [0, -1, 0], [-1, 0, 0]])
_REACH_M = np.array([0.36, 0.22, 0.22, 0.4])  # Just clear of the head and legs.
_MARGIN_M = 0.15
_SWITCH_SET, _SWITCH_GET, _MOVE, _TAKE_COMMANDS = 1001, 1002, 1003, 1004


def ranges_m(body: Body) -> np.ndarray:
    """From the trunk's centre to what stands at its height in front, to the left, to the right and behind.

    That order is a guess: Unitree does not publish the one of `range_obstacle`.
    """
    heading, data, found = quat_from_yaw(rpy_from_quat(body.quat_wxyz)[2]), body.data, np.full(4, CLEAR_M)
    ways, hit = body_to_world(heading, _SIDES), np.zeros(1, np.int32)
    for side, (way, reach_m) in enumerate(zip(ways, _REACH_M)):
        across_m = np.array([-way[1], way[0], 0.0]) * (0.3 if side in (1, 2) else 0.15)
        for share in (-1, -0.5, 0, 0.5, 1):
            start_m = body.position_m + reach_m * way + share * across_m
            if (free_m := mujoco.mj_ray(body.model, data, start_m, way, None, 1, body.trunk.id, hit)) >= 0:
                found[side] = min(found[side], reach_m + free_m)
    return found


class Avoidance:
    """Its Move is the sport service's, slowed so that it ends short of whatever is in the way."""

    def __init__(self, firmware: Firmware) -> None:
        self._firmware, self._on, self._takes_commands = firmware, False, False

    def call(self, api_id: int, arguments: dict[str, Any]) -> Reply:
        if api_id == _SWITCH_GET:
            return Reply(Code.OK, json.dumps({"enable": self._on}))
        if api_id == _MOVE:
            return self._move(arguments)
        if api_id not in (_SWITCH_SET, _TAKE_COMMANDS):
            return Reply(Code.NOT_IMPLEMENTED)
        value = arguments.get("enable" if api_id == _SWITCH_SET else "is_remote_commands_from_api")
        if value not in (False, True):
            return Reply(Code.BAD_PARAMETER)
        if api_id == _SWITCH_SET:
            self._on = bool(value)
        else:
            self._takes_commands = bool(value)
        return Reply(Code.OK)

    def _move(self, arguments: dict[str, Any]) -> Reply:
        if arguments.get("mode", 0) != 0:  # To a position.
            return Reply(Code.NOT_IMPLEMENTED)
        if not (self._takes_commands and self._firmware.mode):
            return Reply(Code.FAILED)
        vx, vy, yaw_rate = (arguments.get(name) for name in ("x", "y", "yaw"))
        if self._on and isinstance(vx, (int, float)) and isinstance(vy, (int, float)):
            room_m = (ranges_m(self._firmware.body) - _REACH_M - _MARGIN_M).clip(0)
            ahead, left, right, back = (room_m / MOVE_HOLD_S).tolist()
            vx, vy = max(min(vx, ahead), -back), max(min(vy, left), -right)
        return self._firmware.sport.call(Sport.MOVE, json.dumps({"x": vx, "y": vy, "z": yaw_rate}))
