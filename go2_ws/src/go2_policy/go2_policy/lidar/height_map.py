"""The ground's height around the robot, on a grid that lies along odometry's axes and rolls with it.

A beam that passes through a surface clears it. A hole takes the height of the nearest cell, but no more than
that of the lowest beam that crossed it, which is how a drop shows.
"""

from __future__ import annotations

import struct
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from go2_policy.lidar.poses import Sweep

CELL_M, CELLS = 0.03, 104
REACH_M = 1.4
"""The map always covers this far from the trunk."""

# Heights from the trunk.
_OVERHEAD_M = 0.35  # The robot walks under what is higher.
_TALL_M = 0.1  # From close by, the lidar sees only the lower part of such a thing.
_EYE_LEVEL_M = -0.19  # Higher ground is seen at too flat an angle, or not at all.
_UNDERFOOT_M = -0.35

_SAME_SURFACE_M = 0.05
_MEMORY_CLOUDS = 12  # A range's error depends on the range, so it averages out as the robot moves.
_STANDS_S = 0.3  # Lower points may be on a wall's face, so a top stands for this long after it was last seen.
_LEAST_OVERLAP = 50
_COMPANY_M = 0.15  # Points on a face are closer than this. The floor under a stray does not count.
_STRAY_M, _OUT_OF_SIGHT_M, _WALL_M = 0.08, 0.07, 0.45
_INFERRED_CELLS, _FILLED_CELLS, _WALLS_LEAD = 5, 16, 3
_MARK_M = 64.0  # Added to a height that is too high, so that it outranks others where holes are filled.
_SECTORS, _RINGS, _RANGE_ERROR_CELLS = 180, 64, 2
_CORNERS = np.array([[0, 0], [0, 1], [1, 0], [1, 1]])
_HEADER = struct.Struct("<dqqH")


class Cell(IntEnum):
    SEEN = 0
    INFERRED = 1  # Close to ground that was seen, or the top of a step above the lidar.
    TOO_HIGH = 2  # A wall, or what goes up out of the lidar's sight, and what lies behind either.
    UNSEEN = 3


def _sector_and_ring(x_m: np.ndarray, y_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """And the distance."""
    away_m = np.sqrt(x_m * x_m + y_m * y_m)
    sectors = (np.arctan2(y_m, x_m) * (_SECTORS / 2 / np.pi) + _SECTORS).astype(int) % _SECTORS
    return sectors, np.minimum((away_m / CELL_M).astype(int), _RINGS - 1), away_m


# For each offset in cells from a sensor.
_SECTOR, _RING, _AWAY_M = _sector_and_ring(*CELL_M * np.mgrid[-CELLS:CELLS, -CELLS:CELLS])
_POLAR = _SECTOR * (_RINGS + _RANGE_ERROR_CELLS) + _RING + _RANGE_ERROR_CELLS


def _around(heights_m: np.ndarray, pick: np.ufunc) -> np.ndarray:
    """The lowest or highest of each cell and its eight neighbours."""
    for _ in range(2):
        rows_m = heights_m.copy()
        pick(rows_m[1:], heights_m[:-1], out=rows_m[1:])
        pick(rows_m[:-1], heights_m[1:], out=rows_m[:-1])
        heights_m = rows_m.T.copy()
    return heights_m


def _spikes(heights_m: np.ndarray) -> np.ndarray:
    """Which cells stand well above all of their neighbours that were seen."""
    wide_m = np.pad(heights_m, 1, constant_values=np.nan)
    beside_m = np.fmax(wide_m[:-2], wide_m[2:])
    rows_m = np.fmax(beside_m, wide_m[1:-1])
    return heights_m > np.fmax(beside_m[:, 1:-1], np.fmax(rows_m[:, :-2], rows_m[:, 2:])) + _STRAY_M


def _trim_edges(heights_m: np.ndarray) -> np.ndarray:
    """A cell that only touches a step has its height, so steps come out a cell too large. Thin rails stay."""
    lowest_m = _around(heights_m, np.fmin)
    thin = heights_m - _around(lowest_m, np.fmax) > _SAME_SURFACE_M
    return np.where((heights_m - lowest_m > _SAME_SURFACE_M) & ~thin, lowest_m, heights_m)


def _spread(heights_m: np.ndarray, ceilings_m: np.ndarray, cells: int) -> np.ndarray:
    """Each hole takes the height of the nearest known cell that is not above its ceiling."""
    # Flat, with a column that stays empty, as shifts along one axis are several times quicker.
    flat_m, most_m = np.full((2, CELLS, CELLS + 1), np.nan, np.float32)
    flat_m[:, :-1], most_m[:, :-1] = heights_m, np.where(np.isnan(heights_m), ceilings_m, np.nan)
    grid_m, flat_m, most_m = flat_m[:, :-1], flat_m.ravel(), most_m.ravel()
    for shift in (CELLS + 1, 1) * cells:
        beside_m = np.fmax(flat_m[: -2 * shift], flat_m[2 * shift :])
        taken = np.flatnonzero(beside_m <= most_m[shift:-shift])
        flat_m[taken + shift], most_m[taken + shift] = beside_m[taken], np.nan
    return grid_m


class MapView(NamedTuple):
    """The map as the controller gets it, with its holes filled.

    Attributes:
        time_s: Of its newest point.
        corner: The first cell's x and y, in cells from odometry's origin.
        heights_m: The best guess, even for a cell that is unseen; NaN where there is none.
        cells: Each one's `Cell`.
        doubt: Why no policy should walk by it.
        warning: What else the operator should know.
    """

    time_s: float
    corner: np.ndarray
    heights_m: np.ndarray
    cells: np.ndarray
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

    def at(self, x_m: np.ndarray, y_m: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """The height and the `Cell` under each point."""
        x, y = np.floor(x_m / CELL_M) - self.corner[0], np.floor(y_m / CELL_M) - self.corner[1]
        inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < CELLS)
        index = ((x * CELLS + y) * inside).astype(int)
        return (
            np.where(inside, self.heights_m.take(index), np.nan),
            np.where(inside, self.cells.take(index), Cell.UNSEEN.value),
        )

    def points(self) -> np.ndarray:
        """The centre and the `Cell` of each cell that has a height, (n, 4)."""
        known = np.isfinite(self.heights_m)
        xy_m = (np.argwhere(known) + self.corner + 0.5) * CELL_M
        return np.column_stack([xy_m, self.heights_m[known], self.cells[known]])

    def to_bytes(self) -> bytes:
        doubt = self.doubt.encode()
        header = _HEADER.pack(self.time_s, *self.corner.tolist(), len(doubt))
        layers = self.heights_m.astype("<f4").tobytes() + self.cells.tobytes()
        return header + layers + doubt + self.warning.encode()

    @classmethod
    def from_bytes(cls, data: bytes) -> MapView | None:
        count, end = CELLS * CELLS, _HEADER.size + 5 * CELLS * CELLS
        if len(data) < end:
            return None
        time_s, x, y, split = _HEADER.unpack_from(data)
        heights_m = np.frombuffer(data, "<f4", count, _HEADER.size).reshape(CELLS, CELLS)
        cells = np.frombuffer(data, np.uint8, count, end - count).reshape(CELLS, CELLS)
        texts = (text.decode(errors="replace") for text in (data[end : end + split], data[end + split :]))
        return cls(time_s, np.array([x, y]), heights_m, cells, *texts)


class HeightMap:
    """One height for each cell: that of the highest surface in it. `heights_m` is NaN where none was seen."""

    def __init__(self) -> None:
        self.corner, self._trunk_m = np.zeros(2, int), 0.0
        self._layers = np.full((5, CELLS, CELLS), np.nan)
        # The lowest beam that has crossed a cell, and the highest that the lidar could have sent there.
        self.heights_m, self._ceilings_m, self._sight_m = self._layers[:3]

    def points_m(self) -> np.ndarray:
        """The centre of each cell that was seen, (n, 3)."""
        cells = np.argwhere(np.isfinite(self.heights_m))
        return np.column_stack([(cells + self.corner + 0.5) * CELL_M, self.heights_m[tuple(cells.T)]])

    def add(self, sweep: Sweep) -> None:
        time_s, trunk_m = sweep.pose.time_s, sweep.pose.position_m
        self._trunk_m = trunk_m[2]
        self._roll_to(np.floor(trunk_m[:2] / CELL_M).astype(int) - CELLS // 2)
        cells, tops_m, counts = self._tops(sweep.points_m)
        heights_m, ceilings_m, sight_m, seen_s, clouds = self._layers.reshape(5, -1)
        rises_m = tops_m - heights_m[cells]
        # Odometry's height drifts on stairs. The whole map follows it, so that old cells fit new ones.
        near = abs(rises_m) < 2 * _SAME_SURFACE_M
        if near.sum() >= _LEAST_OVERLAP:
            drift_m = np.median(rises_m[near])
            self._layers[:3] += drift_m
            rises_m -= drift_m

        # From close by, the top of a post or a bench is out of sight. It stands while its lower part does.
        raised = np.zeros((CELLS, CELLS), bool)
        raised.flat[cells[tops_m > self._trunk_m + _EYE_LEVEL_M]] = True
        seen_s[_around(raised, np.logical_or).ravel() & (heights_m > self._trunk_m)] = time_s + _STANDS_S

        beams_m = self._lowest_beams_m(sweep).ravel()
        heights_m[(beams_m < heights_m - _SAME_SURFACE_M) & (time_s - seen_s > _STANDS_S)] = np.nan
        np.fmin(ceilings_m, beams_m, out=ceilings_m)
        np.fmax(sight_m, self._in_sight_m(sweep).ravel(), out=sight_m)

        old_m = heights_m[cells]
        same = abs(tops_m - old_m) < _SAME_SURFACE_M
        stands = (time_s - seen_s[cells] < _STANDS_S) | (old_m > self._trunk_m + _TALL_M)
        on_a_face = (tops_m < old_m) & stands
        alone_in_the_air = (counts == 1) & (tops_m > np.fmin(old_m, ceilings_m[cells]) + _STRAY_M)
        # One point may be a stray, or the first of something new. The next will tell.
        doubted = cells[alone_in_the_air & ~same]
        heights_m[doubted] = ceilings_m[doubted] = np.nan
        taken = same | ~(on_a_face | alone_in_the_air)
        cells, tops_m, rises_m, same = (values[taken] for values in (cells, tops_m, rises_m, same))
        clouds[cells] = np.where(same, np.minimum(clouds[cells] + 1, _MEMORY_CLOUDS), 1)
        heights_m[cells] = np.where(same, heights_m[cells] + rises_m / clouds[cells], tops_m)
        seen_s[cells], ceilings_m[cells] = np.fmax(seen_s[cells], time_s), np.nan

    def view(self, time_s: float) -> MapView:
        heights_m, ceilings_m, sight_m = (self._layers[:3] - self._trunk_m).astype(np.float32)
        # A low spike that only one cloud has shown is a stray, or a bit of a leg.
        heights_m[_spikes(heights_m) & (heights_m < 0) & (self._layers[4] == 1)] = np.nan
        cells = np.where(np.isnan(heights_m), np.uint8(Cell.UNSEEN), np.uint8(Cell.SEEN))
        foot_m = _around(_around(np.fmin(heights_m, ceilings_m), np.fmin), np.fmin)
        walls = (heights_m > _TALL_M) & (heights_m > foot_m + _WALL_M)
        walls |= (heights_m > _EYE_LEVEL_M) & (heights_m > sight_m - _OUT_OF_SIGHT_M)
        most_m = np.fmin(ceilings_m + _SAME_SURFACE_M / 2, np.inf)
        if walls.any():  # They go first, or the floor would seep through the gaps between their points.
            lead_m = _spread(
                np.where(walls, heights_m + _MARK_M, np.nan), np.where(cells, most_m, np.nan), _WALLS_LEAD
            )
            heights_m = np.fmax(heights_m, lead_m)
        near_m = _spread(heights_m, most_m, _INFERRED_CELLS)
        heights_m = _spread(near_m, most_m, _FILLED_CELLS - _INFERRED_CELLS)
        cells[(cells == Cell.UNSEEN.value) & (np.isfinite(near_m) | (heights_m > _EYE_LEVEL_M))] = (
            Cell.INFERRED
        )
        marked = heights_m > _MARK_M / 2
        cells[marked] = Cell.TOO_HIGH
        heights_m[marked] -= _MARK_M
        # What is lower than all around it can be no higher than the beams that crossed it.
        beside_m = _around(heights_m, np.fmin)
        sunk = np.isnan(heights_m) & (np.isfinite(beside_m) | (ceilings_m < _UNDERFOOT_M))
        np.copyto(heights_m, np.fmin(beside_m, ceilings_m), where=sunk)
        return MapView(time_s, self.corner, _trim_edges(heights_m) + np.float32(self._trunk_m), cells)

    def _roll_to(self, corner: np.ndarray) -> None:
        (x, y), self.corner = (corner - self.corner).clip(-CELLS, CELLS).tolist(), corner
        if x or y:
            kept = self._layers[:, max(x, 0) : CELLS + min(x, 0), max(y, 0) : CELLS + min(y, 0)].copy()
            self._layers[:] = np.nan
            self._layers[:, max(-x, 0) : CELLS + min(-x, 0), max(-y, 0) : CELLS + min(-y, 0)] = kept

    def _tops(self, points_m: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The cells that have points, the mean of those near each one's highest, and how many bear it out."""
        x, y = (np.floor(points_m[:, i] / CELL_M).astype(int) - self.corner[i] for i in range(2))
        inside = (np.minimum(x, y) >= 0) & (np.maximum(x, y) < CELLS)
        inside &= points_m[:, 2] < self._trunk_m + _OVERHEAD_M
        cells, z_m = (x * CELLS + y)[inside], points_m[inside, 2]
        highest_m, order = np.zeros(CELLS * CELLS), np.argsort(z_m)
        highest_m[cells[order]] = z_m[order]
        top = z_m > highest_m[cells] - _SAME_SURFACE_M
        counts = np.bincount(cells[top])
        hit = np.flatnonzero(counts)
        company = np.bincount(cells[z_m > highest_m[cells] - _COMPANY_M])
        return hit, np.bincount(cells[top], z_m[top])[hit] / counts[hit], company[hit]

    def _lowest_beams_m(self, sweep: Sweep) -> np.ndarray:
        """How high the lowest beam crossed each cell on its way further, or NaN."""
        cell = np.floor(sweep.origin_m[:2] / CELL_M).astype(int)
        x_m, y_m, z_m = (sweep.points_m - (*(cell + 0.5) * CELL_M, sweep.origin_m[2])).T
        sectors, rings, away_m = _sector_and_ring(x_m, y_m)
        slopes, lowest = z_m / (away_m + 1e-9), np.full((_SECTORS, _RINGS + _RANGE_ERROR_CELLS), np.nan)
        order = np.argsort(-slopes)
        lowest[sectors[order], rings[order]] = slopes[order]
        lowest = np.fmin.accumulate(lowest[:, ::-1], 1)[:, ::-1]
        x, y = (CELLS + self.corner - cell).clip(0, CELLS).tolist()
        slopes = lowest.take(_POLAR[x : x + CELLS, y : y + CELLS])
        # A beam that only grazes a step's edge must not clear it.
        return sweep.origin_m[2] + slopes * _AWAY_M[x : x + CELLS, y : y + CELLS] + abs(slopes) * 1.5 * CELL_M

    def _in_sight_m(self, sweep: Sweep) -> np.ndarray:
        """The built-in lidar sees what is below a plane. Of another sensor's view, the top is not known."""
        if sweep.axis is None or sweep.axis[2] > -0.1:
            return np.full((CELLS, CELLS), np.nan)
        x_m, y_m = (np.arange(CELLS) + 0.5 + self.corner[:, None]) * CELL_M - sweep.origin_m[:2, None]
        rise = -sweep.axis[:2] / sweep.axis[2]
        return np.add.outer(sweep.origin_m[2] + rise[0] * x_m, rise[1] * y_m)
