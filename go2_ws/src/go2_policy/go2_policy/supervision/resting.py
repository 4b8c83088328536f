"""When a robot that is hot, low on charge or out of reach lies down, and where it may."""

from __future__ import annotations

import math

from go2_policy.behaviours.base import Context
from go2_policy.safety.health import Health
from go2_policy.status.modes import Mode

_ACROSS = "lying down across this slope could tip the robot over: turn it to face up or down, or walk it off"


class Resting:
    """On steep ground it waits, so that the robot can be walked off. `warning` says for how long.

    Attributes:
        insists: There is no more time, so the robot lies down wherever it is, as carefully as it can.
    """

    def __init__(self, context: Context, health: Health) -> None:
        self._context, self._machine, self._health = context, context.machine, health
        self._since_s, self._ordered = math.inf, False
        self.insists, self.warning = False, ""

    def refusal(self) -> str:
        """Why the robot should not lie down just here, or ""."""
        footing, state = self._context.footing, self._health.state
        return _ACROSS if not self.insists and state is not None and footing.leans(state.quat_wxyz) else ""

    def insist(self, reason: str = "") -> None:
        machine, self.insists = self._machine, True
        self._context.player.cancel_loading()
        if machine.goal is not Mode.PASSIVE:
            machine.aim(Mode.PASSIVE, reason)

    def watch(self, lost: str) -> None:
        """Call on every tick. `lost` is what the robot's state needs and no longer has."""
        context, machine = self._context, self._machine
        # Once it waits, it does so until all four feet are well clear of the slope.
        steep, self.warning = context.footing.uneven if self.warning else context.footing.steep, ""
        problem, resting = self._health.must_rest or lost, machine.goal is Mode.PASSIVE
        self.insists &= machine.driving and resting
        self._ordered &= machine.driving and resting
        if not (machine.driving and problem):
            self._since_s = math.inf
            return
        self._since_s = min(self._since_s, context.now_s)
        limits, on_its_feet = context.limits, machine.mode in (Mode.STANDING, Mode.WALKING)
        most_s = limits.walk_off_s if self._health.too_hot or lost else limits.battery_walk_off_s
        left_s = self._since_s + most_s - context.now_s
        if left_s <= 0:
            self.insist(problem)
        elif not (steep and on_its_feet):
            if not resting:
                self._ordered = True
                machine.aim(Mode.PASSIVE, problem)
        elif not self.insists and (self._ordered or not resting):
            self.warning = f"{problem}; it is too steep to lie down: walk it off within {left_s:.0f} s"
            # It may have come onto the slope as it halted.
            if resting or (lost and machine.goal is not Mode.STANDING):
                machine.aim(Mode.STANDING, lost)
