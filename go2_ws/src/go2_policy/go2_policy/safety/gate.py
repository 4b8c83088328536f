"""The one way to the motors.

Damping is exempt from the torque limit: it can only brake, and must not depend on a state that may be wrong.
"""

from __future__ import annotations

from operator import le
from typing import Callable

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.link.base import Link
from go2_policy.pipeline.torque import gate_command, pd_torque
from go2_policy.robot.joints import LYING_POSE_RAD, Q_MAX_RAD, Q_MIN_RAD
from go2_policy.robot.state import LowState, MotorCommand
from go2_policy.status.modes import Fault

# Inside the range by more than the wire's float32 can round.
_Q_MIN_RAD, _Q_MAX_RAD = Q_MIN_RAD + 1e-6, Q_MAX_RAD - 1e-6
_SOFT_SHARE = 0.4


def is_our_damping(command: MotorCommand) -> bool:
    """As `Gate.damp` writes it. Its target moves nothing, and so serves as a signature."""
    return not (command.kp.any() or command.tau.any()) and bool(abs(command.q - LYING_POSE_RAD).max() < 1e-6)


def _floats(x: MotorCommand) -> list[list[float]]:
    """In `pd_torque`'s order. For twelve values, plain floats are quicker than numpy."""
    return [x.q.tolist(), x.kp.tolist(), x.kd.tolist(), x.dq.tolist(), x.tau.tolist()]


class Gate:
    """Sends damping, or a command that is finite and within the limits of range, gain and torque.

    A `MotorCommand` has no field that can cut motor power or the battery, so neither can be asked for.
    """

    def __init__(self, link: Link, limits: Limits) -> None:
        self._link = link
        self._damping = MotorCommand.position(LYING_POSE_RAD, 0.0, limits.damping_kd * 4)
        self._soft_damping = MotorCommand.position(LYING_POSE_RAD, 0.0, _SOFT_SHARE * self._damping.kd)
        most = max(limits.max_kp, limits.stand_kp), max(limits.max_kd, limits.stand_kd, limits.host_motor_kd)
        self._most_gains = np.repeat(most, 12) * (1 + 1e-6)
        self._least = _Q_MIN_RAD.tolist() + [0.0] * 24
        self._most = _Q_MAX_RAD.tolist() + self._most_gains.tolist()
        self._judged: list[list[float]] = []
        self._plain: MotorCommand | None = None
        self._q_min, self._q_max = _Q_MIN_RAD, _Q_MAX_RAD

    def damp(self, softly: bool = False) -> MotorCommand:
        """Needs no state, because it is for when the state cannot be trusted. It can only brake."""
        damping = self._soft_damping if softly else self._damping
        self._link.send(damping)
        return damping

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
        values = _floats(command)
        if values != self._judged:  # A policy's command is sent ten times. Only its torque can change.
            self._judged, self._plain = values, self._copy_if_plain(values)
        if self._plain:
            torques = list(map(pd_torque, values[0], state.q.tolist(), state.dq.tolist(), *values[1:]))
            if all(map(le, map(abs, torques), torque_limit_nm.tolist())):
                self._q_min, self._q_max = _Q_MIN_RAD, _Q_MAX_RAD
                return self._send(self._plain, too_late), np.array(torques)
        sent, torque = self._limit(command, state, torque_limit_nm)
        self._send(sent, too_late)
        self._q_min = np.minimum(_Q_MIN_RAD, np.maximum(self._q_min, sent.q))
        self._q_max = np.maximum(_Q_MAX_RAD, np.minimum(self._q_max, sent.q))
        return sent, torque

    def _copy_if_plain(self, values: list[list[float]]) -> MotorCommand | None:
        """If it has only targets and gains, all in range. `_limit` could then cut only its torque."""
        q, kp, kd, dq, tau = values
        given = q + kp + kd
        if any(dq + tau) or not all(map(le, self._least + given, given + self._most)):
            return None
        return MotorCommand(*map(np.array, (q, dq, kp, kd, tau)))

    def _limit(
        self, command: MotorCommand, state: LowState, torque_limit_nm: np.ndarray
    ) -> tuple[MotorCommand, np.ndarray]:
        kp, kd, tau = command.kp, command.kd, command.tau
        values = np.concatenate((kp, kd, tau, command.q, command.dq, state.q, state.dq))
        if not np.isfinite(values).all() or values[:24].min() < 0:
            raise Fault("a command held NaN, infinity or a negative gain")
        if (values[:24] > self._most_gains).any():
            raise Fault(f"a command held a gain over the limit: kp {kp.max():g}, kd {kd.max():g}")
        q, scale, torque = gate_command(
            command.q, state.q, state.dq, kp, kd, command.dq, tau, self._q_min, self._q_max, torque_limit_nm
        )
        return MotorCommand(q, command.dq.copy(), kp * scale, kd * scale, tau * scale), torque

    def _send(self, command: MotorCommand, too_late: Callable[[], str]) -> MotorCommand:
        if reason := too_late():
            raise Fault(reason)
        self._link.send(command)
        return command
