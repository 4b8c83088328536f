"""Watches for everything that stops the robot, or keeps it from starting."""

from __future__ import annotations

import enum
import math

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.control.options import Options
from go2_policy.control.status import Fault
from go2_policy.link.base import Link
from go2_policy.operator.gamepad import Pad
from go2_policy.robot.joints import JOINT_NAMES
from go2_policy.safety import checks
from go2_policy.safety.health import Health
from go2_policy.safety.heartbeat import GuardContact

_RIVAL_S = 0.1  # A writer heard this recently is still there.


class Stop(enum.Enum):
    """The kinds of fault that damp the robot."""

    LOOP = enum.auto()  # The control loop stalled, or a guard has tripped.
    STATE = enum.auto()  # The states are stale or corrupt, or a motor reports an error.
    OTHER_WRITER = enum.auto()
    MOTORS = enum.auto()  # They do not obey: off, not reached, frozen, or damped by another writer.
    TILT = enum.auto()


class Need(enum.Enum):
    FIT_TO_STAND = enum.auto()
    GUARD = enum.auto()
    REMOTE = enum.auto()


class Monitor:
    """Each verdict is a reason, or "" for none."""

    def __init__(self, link: Link, limits: Limits, options: Options, remote: Pad) -> None:
        self._link, self._limits, self._options, self._remote = link, limits, options, remote
        self.health, self.guard = Health(limits), GuardContact(link, limits)
        self.now_s = self._before_s = link.now()
        self._foreign_s = self._rival_s = -math.inf
        self._tripped, self._saturation = "", np.zeros(12)

    def listen(self, now_s: float) -> None:
        self._before_s, self.now_s = self.now_s, now_s
        self._tripped = self.guard.listen(now_s)
        foreign = self._link.foreign_commands()
        if foreign:
            self._foreign_s = now_s
            # A guard's last damping may arrive just after a reset, and does a damped robot no harm.
            if any(command.kp.any() or command.tau.any() for command in foreign):
                self._rival_s = now_s

    def quiet_for_s(self) -> float:
        return self.now_s - self._foreign_s

    def rival(self) -> str:
        return "a second writer is on rt/lowcmd" if self.now_s - self._rival_s < _RIVAL_S else ""

    def fault(self, stops: frozenset[Stop], entered_s: float) -> str:
        health, now_s = self.health, self.now_s
        return (
            (Stop.LOOP in stops and (self.overrun(now_s - self._before_s) or self._tripped))
            or (Stop.STATE in stops and health.broken(now_s))
            or (Stop.OTHER_WRITER in stops and self.rival())
            or (Stop.MOTORS in stops and self._foreign_s == now_s and "a second writer is damping the robot")
            or (Stop.MOTORS in stops and (health.unfit_to_drive() or health.frozen(now_s, entered_s)))
            or (Stop.TILT in stops and health.tilted())
            or ""
        )

    def unmet(self, needs: frozenset[Need]) -> str:
        health = self.health
        if Need.FIT_TO_STAND in needs:
            return health.broken(self.now_s) or self.rival() or health.unfit_to_drive() or health.must_rest
        return self.lost(needs)

    def lost(self, needs: frozenset[Need]) -> str:
        if Need.GUARD in needs and not self.guard.alive:
            return "no guard is running: start `go2 guard`"
        required = self._options.on_robot and self._options.require_remote
        if Need.REMOTE in needs and required and not self._remote.alive(self.now_s):
            return "the remote is off or out of reach"
        return ""

    def overrun(self, duration_s: float) -> str:
        late = duration_s > self._limits.overrun_s
        return f"overrun: the control loop stalled for {duration_s * 1e3:.0f} ms" if late else ""

    def watch_torque(self, torque_nm: np.ndarray, limit_nm: np.ndarray, dt_s: float) -> None:
        level = self._saturation = checks.saturation(
            self._saturation, torque_nm, dt_s, self._limits, limit_nm
        )
        if checks.saturated(level, self._limits).any():
            raise Fault(f"saturation: {JOINT_NAMES[int(level.argmax())]} stays at its torque limit")

    def rest(self) -> None:
        self._saturation = np.zeros(12)
