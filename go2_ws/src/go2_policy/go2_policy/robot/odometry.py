"""The estimator in the control loop: it hears every state, and works no more often than is asked for."""

from __future__ import annotations

import math

import numpy as np

from go2_policy.robot.estimator import Estimate, Estimator
from go2_policy.robot.state import LowState

_EARLY_S = 0.001  # Half a state period: an update takes the state nearest its time.
_LONGEST_GAP_S = 0.1


class Odometry:
    def __init__(self) -> None:
        self._estimator, self._updated_s = Estimator(), -math.inf
        self._heard: LowState | None = None
        self._accels: list[np.ndarray] = []
        self.estimate: Estimate | None = None

    @property
    def on_level_ground(self) -> bool:
        return self._estimator.on_level_ground()

    def update(self, now_s: float, state: LowState, period_s: float = 0.01) -> None:
        if state is not self._heard:
            self._heard = state
            self._accels.append(state.accel)
        dt_s = min(now_s - self._updated_s, _LONGEST_GAP_S)
        if dt_s > max(period_s - _EARLY_S, 0.0):
            accel = sum(self._accels, np.zeros(3)) / len(self._accels) if self._accels else state.accel
            self._updated_s, self._accels = now_s, []
            self.estimate = self._estimator.update(
                dt_s, state.quat_wxyz, state.gyro, state.q, state.dq, accel, state.tau_est
            )
