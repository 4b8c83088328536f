"""Following a clip under the tracker."""

from __future__ import annotations

from go2_policy.behaviours.base import Behaviour
from go2_policy.control.limits import Limits
from go2_policy.robot.state import LowState, MotorCommand
from go2_policy.safety.monitor import Need
from go2_policy.status.modes import Mode
from go2_policy.status.snapshot import PolicyStep


class Track(Behaviour):
    """A robot that stumbles is handed to the walking policy, which catches it and halts."""

    mode, needs = Mode.PERFORMING, frozenset({Need.GUARD, Need.ONBOARD_GUARD, Need.REMOTE})

    @property
    def limits(self) -> Limits:
        return self.context.player.load_tracker().limits

    @property
    def last_step(self) -> PolicyStep | None:
        return self.context.player.load_tracker().last

    def enter(self, state: LowState, previous: Behaviour) -> None:
        self.context.law.reset()
        self.context.player.begin(state)

    def successor(self, state: LowState, goal: Mode) -> Mode | None:
        context, player = self.context, self.context.player
        if context.footing.uneven:
            player.lose("the ground is not level")
        caught = player.lost and not context.policies.selected.sense()
        if not (caught or player.over):
            return None
        context.machine.goal = Mode.STANDING if goal is Mode.PERFORMING else goal
        player.finish(player.lost)
        return Mode.WALKING if caught else Mode.STANDING

    def step(self, state: LowState) -> MotorCommand:
        context, tracker = self.context, self.context.player.load_tracker()
        step = before = tracker.last
        if step is None or tracker.due(context.now_s):
            step = context.player.step(context.now_s, state, context.odometry)
            context.report_step(step, before, tracker.spec.dt)
        return context.law.apply(step.target, state)
