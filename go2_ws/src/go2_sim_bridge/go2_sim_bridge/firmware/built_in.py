"""A stand-in for the robot's built-in controller. It damps, stands and lies down; it does not walk."""

from __future__ import annotations

import math

import numpy as np

from go2_policy.link.remote import Key, Remote
from go2_policy.robot import joints
from go2_policy.robot.state import MotorCommand
from go2_sim_bridge.physics.body import STEP_S, Body

DAMPING = MotorCommand.damping(3.0)
_KP, _KD = 60.0, 5.0
_MOVE_S = 1.5
_STOP = Key.L2 | Key.B


class Firmware:
    """`mode` is the motion switcher's name for the controller, and empty while it is released."""

    def __init__(self, body: Body, mode: str, pose_rad: np.ndarray) -> None:
        self.mode = mode
        self.released_for_s = math.inf
        self.goal_rad: np.ndarray | None = pose_rad
        self._body, self._from_rad, self._progress = body, pose_rad, 1.0

    def release(self) -> None:
        if self.mode:
            self.mode, self.released_for_s = "", 0.0

    def select(self, mode: str) -> None:
        """Starting stands the robot up, wherever it lies."""
        if mode != self.mode:
            self.mode = mode
            self.move_to(joints.STAND_POSE_RAD)

    def move_to(self, pose_rad: np.ndarray) -> None:
        self._from_rad, self.goal_rad, self._progress = self._body.q.copy(), pose_rad, 0.0

    def damp(self) -> None:
        self.goal_rad = None

    def step(self, remote: Remote | None) -> MotorCommand | None:
        """What it writes to `rt/lowcmd` in this step. Released, it ignores even the remote's stop."""
        if not self.mode:
            self.released_for_s += STEP_S
            return None
        if remote and remote.pressed(_STOP):
            self.damp()
        if self.goal_rad is None:
            return DAMPING
        self._progress = min(1.0, self._progress + STEP_S / _MOVE_S)
        share = 0.5 - 0.5 * math.cos(math.pi * self._progress)
        return MotorCommand.position(self._from_rad + share * (self.goal_rad - self._from_rad), _KP, _KD)
