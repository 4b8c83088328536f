"""The ground's height around the robot, on a grid that lies along odometry's axes and rolls with it."""

from __future__ import annotations

import struct
from typing import NamedTuple

import numpy as np

CELL_M, CELLS = 0.03, 104
REACH_M = 1.4
"""The map always covers this far from the trunk."""

_OVERHEAD_M = 0.35  # Above the trunk. The robot walks under what is higher.
_SAME_SURFACE_M = 0.05
_MEMORY_CLOUDS = 12  # A range's error depends on the range, so it averages out as the robot moves.
_STANDS_S = 0.3  # Lower points may be on a wall's face, so a top stands for this long after it was last seen.
_LEAST_OVERLAP = 50
_FILLED_CELLS = 16
_CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
_HEADER = struct.Struct("<dqqH")


def _around(heights_m: np.ndarray, pick: np.ufunc) -> np.ndarray:
    """The lowest or highest of each cell and its eight neighbours."""
    heights_m = np.pad(heights_m, 1, "edge")
    heights_m = pick(pick(heights_m[:-2], heights_m[1:-1]), heights_m[2:])
    return pick(pick(heights_m[:, :-2], heights_m[:, 1:-1]), heights_m[:, 2:])


def _trim_edges(heights_m: np.ndarray) -> np.ndarray:
    """A cell that only touches a step has its height, so steps come out a cell too large. Thin rails stay."""
    lowest_m = _around(heights_m, np.fmin)
    thin = heights_m - _around(lowest_m, np.fmax) > _SAME_SURFACE_M
    return np.where((heights_m - lowest_m > _SAME_SURFACE_M) & ~thin, lowest_m, heights_m)


class MapView(NamedTuple):
    """The map as the controller gets it, with its holes filled.

    Attributes:
        time_s: Of its newest point.
        corner: The first cell's x and y, in cells from odometry's origin.
        heights_m: NaN where nothing is known.
        doubt: Why no policy should walk by it.
        warning: What else the operator should know.
    """

    time_s: float
    corner: np.ndarray
    heights_m: np.ndarray
    doubt: str = ""
    warning: str = ""

    def height_m(self, xy_m: np.ndarray) -> np.ndarray:
        """At points (..., 2), between the four nearest cells."""
        places = xy_m[..., None, :] / CELL_M - 0.5 - self.corner
        cells = np.floor(places).astype(int) + _CORNERS
        inside = cells.clip(0, CELLS - 1)
        heights_m = np.where(
            (cells == inside).all(-1), self.heights_m[inside[..., 0], inside[..., 1]], np.nan
        )
        return ((1 - abs(places - cells)).prod(-1) * heights_m).sum(-1)

    def to_bytes(self) -> bytes:
        doubt = self.doubt.encode()
        header = _HEADER.pack(self.time_s, *self.corner.tolist(), len(doubt))
        return header + self.heights_m.astype("<f4").tobytes() + doubt + self.warning.encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> MapView | None:
        end = _HEADER.size + 4 * CELLS * CELLS
        if len(data) < end:
            return None
        time_s, x, y, split = _HEADER.unpack_from(data)
        heights_m = np.frombuffer(data, "<f4", CELLS * CELLS, _HEADER.size).reshape(CELLS, CELLS)
        texts = (text.decode(errors="replace") for text in (data[end : end + split], data[end + split :]))
        return cls(time_s, np.array([x, y]), heights_m, *texts)


class HeightMap:
    """One height for each cell: that of the highest surface in it. `heights_m` is NaN where none was seen."""

    def __init__(self) -> None:
        self.corner = np.zeros(2, int)
        self._layers = np.full((3, CELLS, CELLS), np.nan)  # Height, when last seen, and in how many clouds.
        self.heights_m = self._layers[0]

    def points_m(self) -> np.ndarray:
        """The centre of each cell that was seen, (n, 3)."""
        cells = np.argwhere(np.isfinite(self.heights_m))
        return np.column_stack([(cells + self.corner + 0.5) * CELL_M, self.heights_m[tuple(cells.T)]])

    def add(self, time_s: float, points_m: np.ndarray, trunk_m: np.ndarray) -> None:
        self._roll_to(np.floor(trunk_m[:2] / CELL_M).astype(int) - CELLS // 2)
        cells, tops_m = self._tops(points_m[points_m[:, 2] < trunk_m[2] + _OVERHEAD_M])
        heights_m, seen_s, clouds = self._layers.reshape(3, -1)
        rises_m = tops_m - heights_m[cells]
        # Odometry's height drifts on stairs. The whole map follows it, so that old cells fit new ones.
        near = abs(rises_m) < 2 * _SAME_SURFACE_M
        if near.sum() >= _LEAST_OVERLAP:
            drift_m = np.median(rises_m[near])
            heights_m += drift_m
            rises_m -= drift_m
        same = abs(rises_m) < _SAME_SURFACE_M
        on_a_face = (rises_m < 0) & ~same & (time_s - seen_s[cells] < _STANDS_S)
        cells, tops_m, rises_m, same = (values[~on_a_face] for values in (cells, tops_m, rises_m, same))
        clouds[cells] = np.where(same, np.minimum(clouds[cells] + 1, _MEMORY_CLOUDS), 1)
        heights_m[cells] = np.where(same, heights_m[cells] + rises_m / clouds[cells], tops_m)
        seen_s[cells] = time_s

    def filled_m(self) -> np.ndarray:
        """A hole takes the height of the nearest known cell, as does the top of a step too high to see."""
        heights_m = self.heights_m.astype(np.float32)
        for _ in range(_FILLED_CELLS):
            for rows in (heights_m, heights_m.T):
                beside_m = np.full_like(rows, np.nan)
                beside_m[1:] = rows[:-1]
                np.fmax(beside_m[:-1], rows[1:], out=beside_m[:-1])
                np.copyto(rows, beside_m, where=np.isnan(rows))
        return _trim_edges(heights_m)

    def _roll_to(self, corner: np.ndarray) -> None:
        (x, y), self.corner = (corner - self.corner).clip(-CELLS, CELLS).tolist(), corner
        kept = self._layers[:, max(x, 0) : CELLS + min(x, 0), max(y, 0) : CELLS + min(y, 0)].copy()
        self._layers[:] = np.nan
        self._layers[:, max(-x, 0) : CELLS + min(-x, 0), max(-y, 0) : CELLS + min(-y, 0)] = kept

    def _tops(self, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The cells that have points, and the mean of those near each one's highest."""
        xy = np.floor(points_m[:, :2] / CELL_M).astype(int) - self.corner
        inside = ((xy >= 0) & (xy < CELLS)).all(1)
        cells, z_m = xy[inside] @ (CELLS, 1), points_m[inside, 2]
        highest_m, order = np.zeros(CELLS * CELLS), np.argsort(z_m)
        highest_m[cells[order]] = z_m[order]
        top = z_m > highest_m[cells] - _SAME_SURFACE_M
        counts = np.bincount(cells[top])
        hit = np.flatnonzero(counts)
        return hit, np.bincount(cells[top], z_m[top])[hit] / counts[hit]
