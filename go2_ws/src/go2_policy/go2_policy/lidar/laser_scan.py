"""What blocks the way in the last half second of clouds, as a flat scan around the robot.

A hit is 0.1 to 0.6 m above the local ground. The scan's frame is 0.3 m above `base_footprint`, which is level
and under the trunk, at the lowest foot.
"""

from __future__ import annotations

import math
from collections import deque

import numpy as np

from go2_policy.lidar.poses import Sweep
from go2_policy.robot.rotations import rpy_from_quat

BEAMS = 360
RANGE_M = (0.2, 5.0)  # The built-in lidar sees little that is further.
FIRST_RAD, STEP_RAD = -math.pi, math.tau / BEAMS

_MERGED_S = 0.5  # One cloud covers only half of the way round.
_LOWEST_M, _HIGHEST_M = 0.1, 0.6
_LOWEST_PER_M = 0.015  # An error of a degree in the tilt lifts a distant floor.
_RIPPLE_M, _BELOW_LIDAR_M = 0.04, 0.7  # There, all of a range's error is one of height.
_SECTOR_BEAMS, _RING_M = 5, 0.1
_SECTORS, _RINGS = BEAMS // _SECTOR_BEAMS, round(RANGE_M[1] / _RING_M) + 1  # The last has all beyond.
_STEEPEST = 0.33  # A ramp of 18°.
_DROPS_WITHIN_M, _HIDDEN_M = 2.0, 0.5
_BESIDE, _BEHIND_M = 4, 0.3


def hits_m(ranges_m: np.ndarray, yaw_rad: float) -> np.ndarray:
    """Where a scan's obstacles are from the robot that faces this way, at its height; (n, 3)."""
    beams = np.flatnonzero(np.isfinite(ranges_m))
    angles_rad = yaw_rad + FIRST_RAD + beams * STEP_RAD
    return ranges_m[beams, None] * np.column_stack([np.cos(angles_rad), np.sin(angles_rad), 0 * beams])


def _follow_ground(lowest_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Outwards from the feet, as steeply as a ramp can go, by the lowest point of each ring and sector.

    Gives the ground's height, and for each sector how far off it drops, and how far off it may.
    """
    ground_m, gaps_m = np.zeros((2, _RINGS + 1, _SECTORS))
    gaps_m[0] = 2 * _RING_M
    for ring, row_m in enumerate(lowest_m):
        rise_m, most_m = row_m - ground_m[ring], _STEEPEST * gaps_m[ring]
        on_it = abs(rise_m) < most_m + _LOWEST_M
        ground_m[ring + 1] = ground_m[ring] + np.where(
            on_it, np.minimum(np.maximum(rise_m, -most_m), most_m), 0
        )
        gaps_m[ring + 1] = np.where(on_it, _RING_M, gaps_m[ring] + _RING_M)
    falls_m, gaps_m = ground_m[:-1] - lowest_m, gaps_m[:-1]
    edges_m = _RING_M * (np.arange(_RINGS)[:, None] + 1.5) - gaps_m
    least_m = _LOWEST_M + _LOWEST_PER_M * (edges_m + gaps_m)
    drops = (falls_m > _STEEPEST * gaps_m + least_m) & (edges_m < _DROPS_WITHIN_M)
    counts = drops.sum(0)
    drops &= counts + np.roll(counts, 1) + np.roll(counts, -1) > 1  # One point may be a stray.
    # From afar, a drop looks like a ramp that is hidden behind its crest.
    hidden = (falls_m > least_m) & (gaps_m > _HIDDEN_M)
    return ground_m[1:], np.where(drops, edges_m, np.inf).min(0), np.where(hidden, edges_m, np.inf).min(0)


def _in_company(beams: np.ndarray, rings: np.ndarray) -> np.ndarray:
    """Which points have another within a beam and a ring."""
    counts = np.bincount(beams * (_RINGS + 1) + rings, minlength=BEAMS * (_RINGS + 1)).reshape(BEAMS, -1)
    for axis in range(2):
        counts = counts + np.roll(counts, 1, axis) + np.roll(counts, -1, axis)
    return counts[beams, rings] > 1


class LaserScanner:
    def __init__(self) -> None:
        self._sweeps: deque[Sweep] = deque()

    def add(self, sweep: Sweep) -> None:
        self._sweeps.append(sweep)
        while abs(sweep.pose.time_s - self._sweeps[0].pose.time_s) > _MERGED_S:
            self._sweeps.popleft()

    @property
    def newest(self) -> Sweep | None:
        return self._sweeps[-1] if self._sweeps else None

    def ranges_m(self) -> np.ndarray:
        """From `base_footprint` at the newest sweep.

        As REP 117 has it, a beam that is clear to the end of its range is infinite. One that has no hit, and
        was not seen that far, is NaN.
        """
        pose = self._sweeps[-1].pose
        points_m = np.concatenate([sweep.points_m for sweep in self._sweeps]) - pose.position_m
        x_m, y_m, z_m = np.ascontiguousarray(points_m.T, np.float32)
        z_m += pose.position_m[2] - pose.soles_m()[:, 2].mean()
        away_m = np.sqrt(x_m * x_m + y_m * y_m)
        first_rad = float(rpy_from_quat(pose.quat_wxyz)[2]) + FIRST_RAD
        beams = ((np.arctan2(y_m, x_m) - first_rad) / STEP_RAD + (BEAMS + 0.5)).astype(int) % BEAMS
        rings = np.minimum((away_m / _RING_M).astype(int), _RINGS - 1)
        places, order = rings * _SECTORS + beams // _SECTOR_BEAMS, np.argsort(-z_m)
        lowest_m = np.full(_RINGS * _SECTORS, np.nan)
        lowest_m[places[order]] = z_m[order]
        ground_m, *edges_m = _follow_ground(lowest_m.reshape(_RINGS, _SECTORS))
        drops_m, hidden_m = np.repeat(edges_m, _SECTOR_BEAMS, 1)

        above_m = z_m - ground_m.take(places)
        low = above_m < _HIGHEST_M
        least_m = _LOWEST_M + np.maximum(_LOWEST_PER_M * away_m, _RIPPLE_M * (away_m < _BELOW_LIDAR_M))
        hits = np.flatnonzero(low & (above_m > least_m) & (away_m >= RANGE_M[0]))
        hits = hits[away_m[hits] < RANGE_M[1]]
        hits = hits[_in_company(beams[hits], rings[hits])]
        hits = hits[np.argsort(-away_m[hits])]
        ranges_m = np.full(BEAMS, np.inf)
        ranges_m[beams[hits]] = away_m[hits]
        ranges_m = np.minimum(ranges_m, drops_m.clip(RANGE_M[0]))

        beside = (np.arange(BEAMS) + np.arange(-_BESIDE, _BESIDE + 1)[:, None]) % BEAMS
        left_m, right_m = ranges_m[beside[:_BESIDE]].min(0), ranges_m[beside[-_BESIDE:]].min(0)
        far = (np.bincount(beams[low & (away_m >= RANGE_M[1])], minlength=BEAMS) > 0)[beside]
        seen_far = far[: _BESIDE + 1].any(0) & far[_BESIDE:].any(0) & np.isinf(np.minimum(left_m, right_m))
        # Between two hits on one wall, a beam that merely had no point on it must not clear it.
        through = ranges_m > np.minimum(np.maximum(left_m, right_m), hidden_m) + _BEHIND_M
        return np.where(through | (np.isinf(ranges_m) & ~seen_far), np.nan, ranges_m)
