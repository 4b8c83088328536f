"""The states that drive no motor."""

from __future__ import annotations

from go2_policy.behaviours.base import Behaviour
from go2_policy.robot.state import LowState
from go2_policy.safety import lying
from go2_policy.safety.monitor import Stop
from go2_policy.status.modes import Mode

_WAKING_S = 0.3  # Of damping before a stand, for the motors to wake and any other writer to show.
_LANDING_S = 2.0  # How long a request waits for a robot that is still coming down.


class Waiting(Behaviour):
    mode, stops = Mode.WAITING, frozenset()


class Stopped(Behaviour):
    mode, stops = Mode.STOPPED, frozenset()


class TakingOver(Behaviour):
    mode, stops = Mode.TAKING_OVER, frozenset({Stop.STATE})


class Passive(Behaviour):
    mode, stops = Mode.PASSIVE, frozenset({Stop.STATE, Stop.LOOP, Stop.OTHER_WRITER})

    _unasked_s = 0.0

    def successor(self, state: LowState, goal: Mode) -> Mode | None:
        now_s, machine = self.context.now_s, self.context.machine
        if goal is Mode.PASSIVE or now_s - machine.entered_s < _WAKING_S:
            self._unasked_s = now_s
            return None
        if lying.tumbling(state.gyro, state.dq):
            if now_s - self._unasked_s > _LANDING_S:
                machine.aim(Mode.PASSIVE, lying.MOVING)
            return None
        return goal if goal is Mode.GETTING_UP else Mode.STANDING_UP
