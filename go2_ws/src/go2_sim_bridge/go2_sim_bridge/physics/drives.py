"""From a policy's targets to joint torques, for simulations that have no controller or firmware."""

from __future__ import annotations

import numpy as np

from go2_policy.pipeline.actuator_net import ActuatorNetSpec
from go2_policy.pipeline.motors import MotorModel
from go2_policy.pipeline.torque import gate_command


class Drives:
    """The gate, the delay and the motors of a batch of robots. Call `torque` every `step_s`.

    Until the first command arrives, the motors hold `pose_rad` (N, 12) with the gains `kp` and `kd`.

    Attributes:
        gated_nm: The torque that the last command implied as it left the gate.
    """

    def __init__(
        self,
        step_s: float,
        pose_rad: np.ndarray,
        kp: np.ndarray,
        kd: np.ndarray,
        delay_ms: float | np.ndarray,
        strength: np.ndarray | None = None,
        net: ActuatorNetSpec | None = None,
        ideal: bool | np.ndarray = False,
    ) -> None:
        self.gated_nm = np.zeros(pose_rad.shape)
        self.motors = MotorModel(self.gated_nm, step_s, net, ideal)
        self._kd, self._strength, self._rows = kd, strength, np.arange(len(pose_rad))
        self._lag = np.round(np.asarray(delay_ms) / 1000 / step_s).astype(int)
        self._in_flight = np.zeros((self._lag.max() + 1, len(pose_rad), 3, 12))
        self._in_flight[:] = np.stack(np.broadcast_arrays(pose_rad, kp, kd), 1)
        self._steps = 0

    def torque(self, q_target: np.ndarray, kp: np.ndarray, q: np.ndarray, dq: np.ndarray) -> np.ndarray:
        in_flight, kd = self._in_flight, self._kd
        sent = in_flight[self._steps % len(in_flight)]
        sent[:, 0], scale, self.gated_nm = gate_command(q_target, q, dq, kp, kd)
        sent[:, 1], sent[:, 2] = kp * scale, kd * scale
        arrived = in_flight[(self._steps - self._lag) % len(in_flight), self._rows]
        self._steps += 1
        return self.motors.torque(arrived[:, 0], q, dq, arrived[:, 1], arrived[:, 2], self._strength)
