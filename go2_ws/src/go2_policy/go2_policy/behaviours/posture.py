"""Standing up, standing and lying down: ramps between poses, with no policy."""

from __future__ import annotations

import numpy as np

from go2_policy.behaviours.base import Behaviour, Context
from go2_policy.behaviours.ramp import Ramp
from go2_policy.control.status import Mode
from go2_policy.link.base import LowState
from go2_policy.robot.joints import TORQUE_LIMIT_NM
from go2_policy.robot.state import MotorCommand
from go2_policy.safety.monitor import Need


class _Posture(Behaviour):
    ramp: Ramp

    @property
    def arrived(self) -> bool:
        return self.context.now_s >= self.ramp.end_s

    def step(self, state: LowState) -> MotorCommand:
        return self.ramp.command(self.context.now_s)

    def _holding_pose(self, state: LowState) -> np.ndarray:
        """The measured pose, offset so that the stand gains carry the load that the legs carry now."""
        return state.q + self.context.torque_nm / self.context.limits.stand_kp


class StandUp(_Posture):
    mode, needs = Mode.STANDING_UP, frozenset({Need.FIT_TO_STAND})

    def __init__(self, context: Context) -> None:
        super().__init__(context)
        self.torque_limit_nm = TORQUE_LIMIT_NM * context.limits.stand_up_torque_share

    def enter(self, state: LowState, previous: Behaviour) -> None:
        context = self.context
        self.ramp = Ramp.stand_up(context.now_s, state.q, context.policy.pose_rad, context.limits)

    def successor(self, state: LowState, goal: Mode) -> Mode | None:
        return Mode.LYING_DOWN if goal is Mode.PASSIVE else Mode.STANDING if self.arrived else None


class Stand(_Posture):
    mode = Mode.STANDING

    def enter(self, state: LowState, previous: Behaviour) -> None:
        if isinstance(previous, StandUp):
            self.ramp = previous.ramp
        else:
            context = self.context
            self.ramp = Ramp.settle(
                context.now_s, self._holding_pose(state), context.policy.pose_rad, context.limits
            )

    def successor(self, state: LowState, goal: Mode) -> Mode | None:
        if goal is Mode.PASSIVE:
            return Mode.LYING_DOWN
        return goal if self.arrived and goal is not Mode.STANDING else None


class LieDown(_Posture):
    mode = Mode.LYING_DOWN

    def enter(self, state: LowState, previous: Behaviour) -> None:
        self.ramp = Ramp.lie_down(self.context.now_s, self._holding_pose(state), self.context.limits)

    def successor(self, state: LowState, goal: Mode) -> Mode | None:
        return Mode.PASSIVE if self.arrived else None
