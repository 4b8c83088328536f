"""The lie of the ground around the robot, from where its feet have lately stood."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from go2_policy.robot.estimator import Estimate
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.odometry import Odometry
from go2_policy.robot.rotations import body_to_world, quat_from_yaw, rpy_from_quat, world_to_body

# Lying on more than this (18°), a robot may slide, and may not get up again.
STEEP = 0.32
# Across more than this (22°), one that lies on its folded legs is close to rolling over.
_MOST_ACROSS = 0.4
_UNEVEN_M, _NEAR_M, _SAME_FOOTHOLD_M = 0.035, 0.45, 0.05
_KEPT = 3  # Of each foot. Four feet can share one tread, and show nothing of the staircase.
_LEAST_SPREAD_M2 = 1e-3  # Footholds in a line say nothing of the slope across it.


def slope_of(points_m: np.ndarray) -> np.ndarray:
    """The rise along x and y of the plane that best fits these points, (n, 3)."""
    offsets_m = points_m - points_m.mean(0)
    xy_m = offsets_m[:, :2]
    return np.linalg.solve(xy_m.T @ xy_m + _LEAST_SPREAD_M2 * np.eye(2), xy_m.T @ offsets_m[:, 2])


class Footing:
    """Update it while the robot is on its feet. Of one that has come down, it tells where that was.

    Attributes:
        uneven: The ground is not level, so no fixed pose will do on it.
        slope: Its rise for each metre along odometry's x and y.
    """

    def __init__(self) -> None:
        self.forget()

    def forget(self) -> None:
        self._footholds_m: list[deque[np.ndarray]] = [deque(maxlen=_KEPT) for _ in range(4)]
        self.uneven, self.slope = False, np.zeros(2)
        self._seen: Estimate | None = None

    @property
    def steep(self) -> bool:
        return math.hypot(*self.slope) > STEEP

    def slope_from(self, quat_wxyz: np.ndarray) -> np.ndarray:
        """Its rise ahead of a trunk, and to its left."""
        return world_to_body(quat_from_yaw(rpy_from_quat(quat_wxyz)[2]), np.append(self.slope, 0.0))[:2]

    def leans(self, quat_wxyz: np.ndarray) -> bool:
        """Whether it falls away too steeply to one side of a trunk for lying down or standing up."""
        ahead, across = abs(self.slope_from(quat_wxyz))
        # Straight up a staircase, one foot on a higher step than its twin passes for some slope across.
        return bool(across > max(_MOST_ACROSS, 1.2 * ahead))

    def update(self, odometry: Odometry, quat_wxyz: np.ndarray, q: np.ndarray) -> None:
        estimate, level = odometry.estimate, odometry.on_level_ground
        if estimate is None or estimate is self._seen or (level and not self.uneven):
            return
        self._seen = estimate
        feet_m = estimate.position + body_to_world(quat_wxyz, foot_kinematics(q)[0])
        # At the top of a slow swing, a foot passes for one that is down.
        top_m = feet_m[:, 2].min() + _UNEVEN_M if level else math.inf
        for kept, foot_m, down in zip(self._footholds_m, feet_m, estimate.foot_contact):
            if down and foot_m[2] < top_m:
                if kept and math.dist(kept[-1], foot_m) < _SAME_FOOTHOLD_M:
                    kept.pop()
                kept.append(foot_m)
        here_m = estimate.position[:2]
        near_m = np.array(
            [p for kept in self._footholds_m for p in kept if math.dist(p[:2], here_m) < _NEAR_M]
        )
        if level and (not len(near_m) or np.ptp(near_m[:, 2]) < _UNEVEN_M):
            self.forget()
        elif len(near_m):
            # All the footholds give the slope's direction. They flatten it, as odometry reads a climb short.
            slope = slope_of(near_m)
            newest = slope_of(np.array([kept[-1] for kept in self._footholds_m if kept]))
            self.uneven, self.slope = True, slope * np.clip(newest @ slope / (slope @ slope + 1e-9), 1.0, 1.3)
