"""Smooth moves between poses, under the motors' own PD."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.robot.joints import LYING_POSE_RAD
from go2_policy.robot.state import MotorCommand

# Feet under the hips before they take any weight.
_CROUCH_RAD = np.array([[hip, 1.36, -2.65] for hip in (0.0, 0.0, -0.2, 0.2)]).ravel()
_CROUCH_SHARE = 0.4
_MEAN_SPEED_RAD_S = 1.2  # A long way takes longer.
_SETTLE_S = 0.6


class Ramp:
    """From `start` through each (pose, least duration), at rest at each. It then holds the last."""

    def __init__(
        self, now_s: float, start: np.ndarray, stages: Sequence[tuple[np.ndarray, float]], limits: Limits
    ) -> None:
        self._limits = limits
        self._stages = []
        for pose, least_s in stages:
            duration_s = max(least_s, float(abs(pose - start).max()) / _MEAN_SPEED_RAD_S)
            self._stages.append((now_s, duration_s, start, pose - start))
            now_s, start = now_s + duration_s, pose
        self.end_s = now_s

    @classmethod
    def stand_up(cls, now_s: float, start: np.ndarray, pose: np.ndarray, limits: Limits) -> Ramp:
        crouch_s = _CROUCH_SHARE * limits.stand_up_s
        return cls(now_s, start, [(_CROUCH_RAD, crouch_s), (pose, limits.stand_up_s - crouch_s)], limits)

    @classmethod
    def settle(cls, now_s: float, start: np.ndarray, pose: np.ndarray, limits: Limits) -> Ramp:
        return cls(now_s, start, [(pose, _SETTLE_S)], limits)

    @classmethod
    def lie_down(cls, now_s: float, start: np.ndarray, limits: Limits) -> Ramp:
        return cls(now_s, start, [(LYING_POSE_RAD, limits.lie_down_s)], limits)

    def command(self, now_s: float) -> MotorCommand:
        begun = [stage for stage in self._stages if stage[0] <= now_s]
        start_s, duration_s, start, change = begun[-1]
        share = min((now_s - start_s) / duration_s, 1.0)
        q = start + change * (share * share * (3 - 2 * share))
        return MotorCommand.position(q, self._limits.stand_kp, self._limits.stand_kd)
