"""Walking under a policy."""

from __future__ import annotations

from go2_policy.behaviours.base import Behaviour
from go2_policy.control.status import Mode, PolicyStep
from go2_policy.link.base import LowState
from go2_policy.robot.state import MotorCommand
from go2_policy.safety.monitor import Need

_HALT_S = 0.6  # Of zero command before the policy is switched off.


class Walk(Behaviour):
    mode, needs = Mode.WALKING, frozenset({Need.GUARD, Need.REMOTE})

    @property
    def last_step(self) -> PolicyStep | None:
        return self.context.policy.last

    def enter(self, state: LowState, previous: Behaviour) -> None:
        self._moving_s = self.context.now_s
        self.context.law.reset()

    def successor(self, state: LowState, goal: Mode) -> Mode | None:
        if goal is Mode.WALKING or self.context.mux.moving:
            self._moving_s = self.context.now_s
        if self.context.now_s - self._moving_s < _HALT_S:
            return None
        return Mode.LYING_DOWN if goal is Mode.PASSIVE else Mode.STANDING

    def step(self, state: LowState) -> MotorCommand:
        halt = self.context.machine.goal is not Mode.WALKING
        return self.context.law.apply(self.target(state, halt), state)

    def target(self, state: LowState, halt: bool) -> MotorCommand:
        context, policy = self.context, self.context.policy
        step = before = policy.last
        if step is None or policy.due(context.now_s):
            command = context.mux.step(context.now_s, policy.spec.dt, halt)
            step = policy.step(context.now_s, state, command, context.odometry)
            context.report_step(step, before, policy.spec.dt)
        return step.target

    def leave(self) -> None:
        self.context.policy.reset()
        self.context.mux.reset()
