"""The obstacles in the last half second of clouds, as a flat scan around the robot."""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from go2_policy.lidar.mapper import Sweep
from go2_policy.robot.falls import trunk_height_m
from go2_policy.robot.rotations import rpy_from_quat

BEAMS = 360
RANGE_M = (0.2, 15.0)
FIRST_RAD, STEP_RAD = -math.pi, math.tau / BEAMS

_MERGED_S = 0.5  # One cloud covers only half of the way round.
_LOWEST_M, _HIGHEST_M = 0.1, 0.6
_LOWEST_PER_M = 0.015  # An error of a degree in the tilt lifts a distant floor.
_FLOOR_WITHIN_M, _FLOOR_BANDS_M, _LEAST_FLOOR_POINTS = 2.0, (0.08, 0.06, 0.04), 100
_CLEAR_BEYOND_M, _CLEAR_BESIDE = 1.5, 4


def _above_floor_m(points_m: np.ndarray, ranges_m: np.ndarray) -> np.ndarray:
    """The floor is a plane that starts level with the feet, so a ramp that the robot is on is no obstacle."""
    above_m, terms = points_m[:, 2], np.column_stack([points_m[:, :2], np.ones(len(points_m))])
    for band_m in _FLOOR_BANDS_M:
        floor = np.flatnonzero((abs(above_m) < band_m) & (ranges_m < _FLOOR_WITHIN_M))[::4]
        if len(floor) >= _LEAST_FLOOR_POINTS:
            above_m = (
                points_m[:, 2] - terms @ np.linalg.lstsq(terms[floor], points_m[floor, 2], rcond=None)[0]
            )
    return above_m


def hits_m(ranges_m: np.ndarray, yaw_rad: float) -> np.ndarray:
    """Where a scan's obstacles are from the robot that faces this way, at its height; (n, 3)."""
    beams = np.flatnonzero(np.isfinite(ranges_m))
    angles_rad = yaw_rad + FIRST_RAD + beams * STEP_RAD
    return ranges_m[beams, None] * np.column_stack([np.cos(angles_rad), np.sin(angles_rad), 0 * beams])


class LaserScanner:
    def __init__(self) -> None:
        self._sweeps: deque[Sweep] = deque()

    def add(self, sweep: Sweep) -> None:
        self._sweeps.append(sweep)
        while not 0 <= sweep.pose.time_s - self._sweeps[0].pose.time_s <= _MERGED_S:
            self._sweeps.popleft()

    @property
    def newest(self) -> Sweep | None:
        return self._sweeps[-1] if self._sweeps else None

    def ranges_m(self) -> np.ndarray:
        """From `base_footprint` at the newest sweep. As REP 117 has it, a clear beam is infinite.

        A beam is NaN where the lidar cannot tell: it looks down, and sees only a metre behind it.
        """
        pose = self._sweeps[-1].pose
        points_m = np.concatenate([sweep.points_m for sweep in self._sweeps]) - pose.position_m
        points_m[:, 2] += trunk_height_m(pose.quat_wxyz, pose.q)
        away_m = np.hypot(points_m[:, 0], points_m[:, 1])
        bearings_rad = np.arctan2(points_m[:, 1], points_m[:, 0]) - rpy_from_quat(pose.quat_wxyz)[2]
        beams = np.round((bearings_rad - FIRST_RAD) / STEP_RAD).astype(int) % BEAMS
        above_m = _above_floor_m(points_m, away_m)
        hits = (above_m > _LOWEST_M + _LOWEST_PER_M * away_m) & (above_m < _HIGHEST_M)
        hits = np.flatnonzero(hits & (away_m >= RANGE_M[0]) & (away_m <= RANGE_M[1]))
        hits = hits[np.argsort(-away_m[hits])]

        ranges_m, beside = np.full(BEAMS, np.nan), np.arange(-_CLEAR_BESIDE, _CLEAR_BESIDE + 1)[:, None]
        ranges_m[(np.unique(beams[away_m > _CLEAR_BEYOND_M]) + beside) % BEAMS] = np.inf
        # Between two hits on one wall, a beam that merely had no point must not clear it.
        ranges_m[(np.unique(beams[hits]) + beside) % BEAMS] = np.nan
        ranges_m[beams[hits]] = away_m[hits]
        return ranges_m
