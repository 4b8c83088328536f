"""From a policy's targets to joint torques, for simulations that have no controller or firmware."""

from __future__ import annotations

import numpy as np

from go2_policy.bundle.hardware import Hardware
from go2_policy.pipeline.motors import MotorModel
from go2_policy.pipeline.torque import gate_command

NOMINAL_DELAY_MS = 10.0
"""Of each command, unless the dynamics say otherwise."""


class Drives:
    """The gate, the delay and the motors of a batch of robots. Call `torque` every `step_s`.

    Until the first command arrives, the motors hold `pose_rad` (N, 12) with the gains `kp` and `kd`.
    `delay_ms` and `strength` give each robot its own, in place of the hardware's.

    Attributes:
        gated_nm: The torque that the last command implied as it left the gate.
    """

    def __init__(
        self,
        step_s: float,
        pose_rad: np.ndarray,
        kp: np.ndarray,
        kd: np.ndarray,
        hardware: Hardware,
        delay_ms: np.ndarray | float | None = None,
        strength: np.ndarray | None = None,
        ideal: bool | np.ndarray = False,
    ) -> None:
        known, self.gated_nm = hardware.dynamics, np.zeros(pose_rad.shape)
        self.motors = MotorModel(self.gated_nm, step_s, hardware.actuator_net, ideal)
        self._strength = np.array(known.motor_strength or 1.0) if strength is None else strength
        if delay_ms is None:
            delay_ms = NOMINAL_DELAY_MS if known.delay_ms is None else known.delay_ms
        self._kd, self._rows, self._steps = kd, np.arange(len(pose_rad)), np.zeros(len(pose_rad), int)
        self._lag = np.round(np.asarray(delay_ms) / 1000 / step_s).astype(int)
        self._in_flight = np.zeros((self._lag.max() + 1, len(pose_rad), 3, 12))
        self.reset(self._rows, pose_rad, kp)

    def reset(self, rows: np.ndarray, pose_rad: np.ndarray, kp: np.ndarray) -> None:
        self._in_flight[:, rows] = np.stack(np.broadcast_arrays(pose_rad, kp, self._kd), -2)
        self.motors.reset(rows)

    def torque(
        self,
        q_target: np.ndarray,
        kp: np.ndarray,
        q: np.ndarray,
        dq: np.ndarray,
        rows: np.ndarray | None = None,
    ) -> np.ndarray:
        """With `rows`, of robots that are all alike, the arrays hold only those. The others wait."""
        in_flight, kd, own = self._in_flight, self._kd, self._rows if rows is None else rows
        target, scale, self.gated_nm = gate_command(q_target, q, dq, kp, kd)
        steps, self._steps[own] = self._steps[own], self._steps[own] + 1
        in_flight[steps % len(in_flight), own] = np.stack([target, kp * scale, kd * scale], 1)
        target, kp, kd = in_flight[(steps - self._lag) % len(in_flight), own].swapaxes(0, 1)
        return self.motors.torque(target, q, dq, kp, kd, self._strength, rows=rows)
