"""When a robot that is hot, low on charge or out of reach lies down, and where it may."""

from __future__ import annotations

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
        self._deadlines_s: dict[str, float] = {}
        self._ordered = False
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

    def _left_s(self, lost: str) -> float:
        """Each cause has its own time, which runs for as long as it lasts."""
        limits, now_s, health = self._context.limits, self._context.now_s, self._health
        causes = (
            ("battery", health.exhausted, limits.battery_walk_off_s),
            ("heat", health.too_hot, limits.walk_off_s),
            ("link", lost, limits.walk_off_s),
        )
        self._deadlines_s = {
            name: self._deadlines_s.get(name, now_s + s) for name, holds, s in causes if holds
        }
        return min(self._deadlines_s.values()) - now_s

    def watch(self, lost: str) -> None:
        """Call on every tick. `lost` is what the robot's state needs and no longer has."""
        context, machine = self._context, self._machine
        # Once it waits, it does so until all four feet are well clear of the slope.
        steep, self.warning = context.footing.uneven if self.warning else context.footing.steep, ""
        problem, resting = self._health.must_rest or lost, machine.goal is Mode.PASSIVE
        self.insists &= machine.driving and resting
        self._ordered &= machine.driving and resting
        if not (machine.driving and problem):
            self._deadlines_s = {}
            return
        left_s, on_its_feet = self._left_s(lost), machine.mode in (Mode.STANDING, Mode.WALKING)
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
