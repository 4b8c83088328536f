"""The states that drive no motor."""

from __future__ import annotations

from go2_policy.behaviours.base import Behaviour
from go2_policy.control.status import Mode
from go2_policy.link.base import LowState
from go2_policy.safety.monitor import Stop

_WAKING_S = 0.3  # Of damping before a stand, for the motors to wake and any other writer to show.


class Waiting(Behaviour):
    mode, stops = Mode.WAITING, frozenset()


class Stopped(Behaviour):
    mode, stops = Mode.STOPPED, frozenset()


class TakingOver(Behaviour):
    mode, stops = Mode.TAKING_OVER, frozenset({Stop.STATE})


class Passive(Behaviour):
    mode, stops = Mode.PASSIVE, frozenset({Stop.STATE, Stop.LOOP, Stop.OTHER_WRITER})

    def successor(self, state: LowState, goal: Mode) -> Mode | None:
        if goal is Mode.PASSIVE or self.context.now_s - self.context.machine.entered_s < _WAKING_S:
            return None
        return goal if goal is Mode.GETTING_UP else Mode.STANDING_UP
