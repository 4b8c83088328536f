"""The state machine: which mode the robot is in, and which it is heading for."""

from __future__ import annotations

import math
from typing import Callable

from go2_policy.status.modes import DRIVING, Mode, Transition


class Machine:
    """The only place where the mode changes.

    Attributes:
        goal: The mode that was asked for. A stop forgets it, so a reset resumes nothing.
        reason: Why the robot is not doing what was last asked.
        failed: The way of rising that it has just given up, if any.
    """

    def __init__(self, observe: Callable[[float, Transition], None]) -> None:
        self._observe = observe
        self.mode, self.goal = Mode.WAITING, Mode.PASSIVE
        self.reason = ""
        self.failed: Mode | None = None
        self.entered_s = -math.inf

    @property
    def driving(self) -> bool:
        return self.mode in DRIVING

    def enter(self, now_s: float, mode: Mode) -> None:
        before, self.mode, self.entered_s = self.mode, mode, now_s
        if mode in (Mode.WAITING, Mode.STOPPED):
            self.goal = Mode.PASSIVE
        self._observe(now_s, Transition(before, mode, self.reason))

    def latch(self, now_s: float, reason: str) -> None:
        """The first reason stays: the later ones are usually its effects."""
        if self.mode is not Mode.STOPPED:
            self.reason = reason
            self.enter(now_s, Mode.STOPPED)

    def aim(self, goal: Mode, reason: str = "") -> None:
        self.goal, self.reason, self.failed = goal, reason, None

    def give_up(self, reason: str) -> None:
        self.goal, self.reason, self.failed = Mode.PASSIVE, reason, self.mode
