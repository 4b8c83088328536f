"""The one way to the motors."""

from __future__ import annotations

from typing import Callable

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.control.status import Fault
from go2_policy.link.base import Link, LowState
from go2_policy.pipeline.torque import gate_command
from go2_policy.robot.joints import LYING_POSE_RAD, Q_MAX_RAD, Q_MIN_RAD
from go2_policy.robot.state import MotorCommand

# Inside the range by more than the wire's float32 can round.
_Q_MIN_RAD, _Q_MAX_RAD = Q_MIN_RAD + 1e-6, Q_MAX_RAD - 1e-6


class Gate:
    """Sends damping, or a command that is finite, inside the joint range and inside a torque limit.

    A `MotorCommand` has no field that can cut motor power or the battery, so neither can be asked for.
    """

    def __init__(self, link: Link, limits: Limits) -> None:
        self._link = link
        self._damping = MotorCommand.position(LYING_POSE_RAD, 0.0, limits.damping_kd)
        self._q_min, self._q_max = _Q_MIN_RAD, _Q_MAX_RAD

    def damp(self) -> MotorCommand:
        """Needs no state, because it is for when the state cannot be trusted. It can only brake."""
        self._link.send(self._damping)
        return self._damping

    def widen_to(self, q: np.ndarray) -> None:
        """Admit a measured pose that is out of range. The range then shrinks behind each target."""
        self._q_min, self._q_max = np.minimum(_Q_MIN_RAD, q), np.maximum(_Q_MAX_RAD, q)

    def drive(
        self,
        command: MotorCommand,
        state: LowState,
        torque_limit_nm: np.ndarray,
        too_late: Callable[[], str] = str,
    ) -> tuple[MotorCommand, np.ndarray]:
        """Send the nearest allowed command. Returns it, and the torque that it implies in `state`.

        `too_late` gives a reason not to. It is asked last of all, as the process may freeze at any point.
        """
        kp, kd, tau = command.kp, command.kd, command.tau
        values = np.concatenate((kp, kd, tau, command.q, command.dq, state.q, state.dq))
        if not np.isfinite(values).all() or values[:24].min() < 0:
            raise Fault("a command held NaN, infinity or a negative gain")
        q, scale, torque = gate_command(
            command.q, state.q, state.dq, kp, kd, command.dq, tau, self._q_min, self._q_max, torque_limit_nm
        )
        sent = MotorCommand(q, command.dq, kp * scale, kd * scale, tau * scale)
        if reason := too_late():
            raise Fault(reason)
        self._link.send(sent)
        self._q_min = np.minimum(_Q_MIN_RAD, np.maximum(self._q_min, q))
        self._q_max = np.maximum(_Q_MAX_RAD, np.minimum(self._q_max, q))
        return sent, torque
