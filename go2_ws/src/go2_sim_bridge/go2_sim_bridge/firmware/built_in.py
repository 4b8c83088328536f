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
_STOP, _UP_OR_DOWN = Key.L2 | Key.B, Key.L2 | Key.A


class Firmware:
    """`mode` is the motion switcher's name for the controller, and empty while it is released."""

    def __init__(self, body: Body, mode: str, pose_rad: np.ndarray) -> None:
        self.mode = mode
        self.released_for_s = math.inf
        self.goal_rad: np.ndarray | None = pose_rad
        self._body, self._from_rad, self._progress = body, pose_rad, 1.0
        self._off_s = 0.0
        self._starting: tuple[float, str] | None = None
        self._key_held = False

    @property
    def powered(self) -> bool:
        return self._off_s <= 0

    def reboot(self, mode: str, off_s: float, late_s: float) -> None:
        """The power is off for `off_s`, and this controller starts `late_s` after it is back."""
        self.mode, self.released_for_s = "", math.inf
        self._off_s, self._starting = off_s, (off_s + late_s, mode)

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

    def step(self, remote: Remote | None, dt_s: float = STEP_S) -> MotorCommand | None:
        """What it writes to `rt/lowcmd` in this step. Released, it ignores even the remote's stop."""
        if self._starting:
            wait_s, mode = self._starting
            self._off_s, self._starting = self._off_s - dt_s, (wait_s - dt_s, mode)
            if wait_s <= dt_s:
                self._off_s, self._starting = 0.0, None
                self.select(mode)
        if not self.mode:
            self.released_for_s += dt_s
            return None
        if remote and remote.pressed(_STOP):
            self.damp()
        was_held, self._key_held = self._key_held, bool(remote and remote.pressed(_UP_OR_DOWN))
        if self._key_held and not was_held:
            up = self.goal_rad is joints.STAND_POSE_RAD
            self.move_to(joints.LYING_POSE_RAD if up else joints.STAND_POSE_RAD)
        if self.goal_rad is None:
            return DAMPING
        self._progress = min(1.0, self._progress + dt_s / _MOVE_S)
        share = 0.5 - 0.5 * math.cos(math.pi * self._progress)
        return MotorCommand.position(self._from_rad + share * (self.goal_rad - self._from_rad), _KP, _KD)
