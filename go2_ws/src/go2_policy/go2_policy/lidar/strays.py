"""Finds the returns that dust and edges give at a random range."""

from __future__ import annotations

import numpy as np

_OFF_M, _OFF_PER_M = 0.05, 0.02
_FAR_M, _IN_LINE = 5.0, np.cos(np.radians(2))
_COLUMN_RAD = np.radians(2)


def by_columns(beams_m: np.ndarray) -> np.ndarray:
    """An order for beams in the trunk's axes in which each is beside the last, as a lidar's own arcs are."""
    x_m, y_m, z_m = beams_m.T
    columns = np.floor(np.arctan2(y_m, x_m) / _COLUMN_RAD)
    # Up one column and down the next.
    return np.argsort(4 * columns + np.arctan2(z_m, np.hypot(x_m, y_m)) * (columns % 2 * 2 - 1))


def not_stray(beams_m: np.ndarray) -> np.ndarray:
    """Which ranges are near the median of five in a row. That keeps slopes and both sides of an edge."""
    ranges_m = np.sqrt(np.einsum("ij,ij->i", beams_m, beams_m))
    if len(ranges_m) < 5:
        return np.zeros(len(ranges_m), bool)
    row_m = np.concatenate([ranges_m[2:0:-1], ranges_m, ranges_m[-2:-4:-1]])
    a, b, c, d = row_m[:-4], row_m[1:-3], row_m[3:-1], row_m[4:]
    # The middle two of the four neighbours.
    one_m = np.maximum(np.minimum(a, b), np.minimum(c, d))
    other_m = np.minimum(np.maximum(a, b), np.maximum(c, d))
    median_m = ranges_m.clip(np.minimum(one_m, other_m), np.maximum(one_m, other_m))
    kept = abs(ranges_m - median_m) < _OFF_M + _OFF_PER_M * median_m
    # An arc's last points on a distant floor are far apart, and only they show that the way is clear.
    far = np.flatnonzero(~kept[2:-2] & (ranges_m[2:-2] > _FAR_M)) + 2
    for side in (-1, 1):
        step_m, before_m = beams_m[far] - beams_m[far + side], beams_m[far + side] - beams_m[far + 2 * side]
        lengths_m2 = np.linalg.norm(step_m, axis=1) * np.linalg.norm(before_m, axis=1)
        kept[far[np.einsum("ij,ij->i", step_m, before_m) > _IN_LINE * lengths_m2]] = True
    return kept
