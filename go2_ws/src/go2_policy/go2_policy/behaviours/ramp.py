"""Smooth moves between poses, under the motors' own PD."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.robot.state import MotorCommand

_MEAN_SPEED_RAD_S = 1.2  # A long way takes longer.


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
        self.end_s, self.end_pose = now_s, start
        self._hold = MotorCommand.position(start, limits.stand_kp, limits.stand_kd)

    def command(self, now_s: float) -> MotorCommand:
        if now_s >= self.end_s:
            return self._hold
        begun = [stage for stage in self._stages if stage[0] <= now_s]
        start_s, duration_s, start, change = begun[-1]
        share = min((now_s - start_s) / duration_s, 1.0)
        q = start + change * (share * share * (3 - 2 * share))
        return MotorCommand.position(q, self._limits.stand_kp, self._limits.stand_kd)
