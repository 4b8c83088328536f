"""Getting up after a fall, under a policy of its own."""

from __future__ import annotations

from dataclasses import replace

from go2_policy.behaviours.base import Behaviour
from go2_policy.behaviours.policy_runner import PolicyRunner
from go2_policy.pipeline.commands import Command
from go2_policy.robot import falls
from go2_policy.robot.state import LowState, MotorCommand
from go2_policy.safety import lying
from go2_policy.safety.monitor import Need, Stop
from go2_policy.status.modes import Mode
from go2_policy.status.snapshot import PolicyStep

_FADE_IN_S = 0.2


class GetUp(Behaviour):
    """Any tilt is allowed. The motors run their own PD law, whatever the torque mode, as in a stand."""

    mode, stops = Mode.GETTING_UP, frozenset(Stop) - {Stop.TILT}
    needs = frozenset({Need.SOUND, Need.GUARD, Need.ONBOARD_GUARD, Need.REMOTE})

    @property
    def _policy(self) -> PolicyRunner:
        assert self.context.policies.get_up is not None
        return self.context.policies.get_up

    @property
    def last_step(self) -> PolicyStep | None:
        return self._policy.last

    def enter(self, state: LowState, previous: Behaviour) -> None:
        self._policy.reset()
        self.context.footing.forget()
        self._down_s, self._risen = self.context.now_s, False

    def successor(self, state: LowState, goal: Mode) -> Mode | None:
        machine, now_s, most_s = self.context.machine, self.context.now_s, self.limits.get_up_s
        if now_s - self._down_s >= falls.RISEN_FOR_S and goal is not Mode.PASSIVE:
            machine.goal = Mode.STANDING if goal is Mode.GETTING_UP else goal
            return Mode.STANDING
        if now_s - machine.entered_s > most_s:
            machine.give_up(f"the robot did not get up within {most_s:g} s: {lying.CURE}")
            return Mode.PASSIVE
        if goal is Mode.PASSIVE:
            return Mode.LYING_DOWN if now_s > self._down_s + self._policy.spec.dt else Mode.PASSIVE
        return None

    def step(self, state: LowState) -> MotorCommand:
        context, policy = self.context, self._policy
        step = before = policy.last
        if step is None or policy.due(context.now_s):
            step = policy.step(context.now_s, state, Command(), context.odometry)
            context.report_step(step, before, policy.spec.dt)
            self._risen = bool(falls.risen(state.quat_wxyz, state.q, state.dq))
        if not self._risen:
            self._down_s = context.now_s
        share = (context.now_s - context.machine.entered_s) / _FADE_IN_S
        return (
            step.target if share >= 1 else replace(step.target, q=state.q + share * (step.target.q - state.q))
        )
