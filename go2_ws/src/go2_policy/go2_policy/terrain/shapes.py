"""A terrain is a floor, boxes and a height field. Every simulator builds it from this."""

from __future__ import annotations

import itertools
import math
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple, Sequence

import numpy as np

from go2_policy.arrays import Array
from go2_policy.robot.rotations import body_to_world, rotation_matrix, world_to_body

MAX_CELLS = 4_000_000
_AROUND_M = 2.0  # Of the floor around the boxes, this much is in a relief.
# A box's corners; then its faces, anticlockwise from outside.
_CORNERS = np.array(list(itertools.product((-1, 1), repeat=3)))
_FACES = np.array([[1, 5, 7, 3], [0, 1, 3, 2], [4, 6, 7, 5], [0, 4, 5, 1], [2, 3, 7, 6], [0, 2, 6, 4]])


class Box(NamedTuple):
    centre_m: Array
    half_m: Array
    quat_wxyz: Array = (1.0, 0.0, 0.0, 0.0)

    def corners_m(self) -> np.ndarray:
        return self.centre_m + body_to_world(np.array(self.quat_wxyz), _CORNERS * self.half_m)

    def top_m(self, xy_m: np.ndarray) -> np.ndarray:
        """Its z over points (..., 2), or minus infinity beside it. The fields may be arrays of many boxes."""
        quat = np.asarray(self.quat_wxyz)
        start_m = world_to_body(quat, xy_m @ np.eye(2, 3) - self.centre_m)
        up = rotation_matrix(quat)[..., 2, :]
        # A line going up is in the box from its last entry between two faces to its first exit.
        with np.errstate(divide="ignore", invalid="ignore"):
            enters, exits = ((side * np.copysign(self.half_m, up) - start_m) / up for side in (-1, 1))
        top_m = np.fmin.reduce(exits, -1)
        return np.where(np.fmax.reduce(enters, -1) <= top_m, top_m, -np.inf)


class HeightField(NamedTuple):
    """`heights_m` are at the cells' corners, indexed [x, y] from `corner_m`.

    Each cell is two triangles, which meet on the diagonal from its lowest x and y to its highest.
    """

    heights_m: np.ndarray
    corner_m: np.ndarray
    cell_m: float

    def nodes_m(self) -> np.ndarray:
        return self.corner_m + self.cell_m * np.indices(self.heights_m.shape).transpose(1, 2, 0)


@dataclass(frozen=True)
class Terrain:
    """The `floor` is an endless plane at z = 0. No side of a box needs cells finer than `cell_m`."""

    boxes: Sequence[Box] = ()
    field: HeightField | None = None
    floor: bool = True
    cell_m: float = 0.02

    @cached_property
    def relief(self) -> tuple[HeightField, np.ndarray]:
        """For looking heights up: a field, and the highest box over each of its cells."""
        corners_m = np.reshape([box.corners_m() for box in self.boxes], (-1, 8, 3))
        field = self.field or self._level_field(corners_m.reshape(-1, 3))
        centres_m = field.nodes_m()[:-1, :-1] + field.cell_m / 2
        tops_m = np.full(centres_m.shape[:2], -np.inf)
        for box, cells in zip(self.boxes, (corners_m[..., :2] - field.corner_m) / field.cell_m):
            under = tuple(map(slice, cells.min(0).astype(int), cells.max(0).astype(int) + 1))
            tops_m[under] = np.maximum(tops_m[under], box.top_m(centres_m[under]))
        return field, tops_m.round(9)

    def _level_field(self, points_m: np.ndarray) -> HeightField:
        low_m, high_m = points_m.min(0, initial=0.0), points_m.max(0, initial=0.0)
        level_m, around_m = (0.0, _AROUND_M) if self.floor else (low_m[2], 0.0)
        size_m = (high_m - low_m)[:2] + 2 * around_m
        cell_m = max(self.cell_m, math.sqrt(size_m.prod() / MAX_CELLS))
        nodes = (size_m / cell_m).round().astype(int) + 1
        return HeightField(np.full(nodes, level_m), low_m[:2] - around_m, cell_m)

    def triangles(self) -> tuple[np.ndarray, np.ndarray]:
        """All but the floor: vertices, (n, 3) float32, and triangles that face outwards, (m, 3) uint32."""
        points_m = [box.corners_m() for box in self.boxes]
        faces = [8 * index + _FACES for index in range(len(self.boxes))]
        if self.field:
            heights_m = self.field.heights_m
            points_m.append(np.dstack([self.field.nodes_m(), heights_m]).reshape(-1, 3))
            node = 8 * len(self.boxes) + np.arange(heights_m.size).reshape(heights_m.shape)
            faces.append(np.dstack([node[:-1, :-1], node[1:, :-1], node[1:, 1:], node[:-1, 1:]]))
        triangles = np.concatenate(faces, None).reshape(-1, 4)[:, [0, 1, 2, 0, 2, 3]].reshape(-1, 3)
        return np.concatenate(points_m).astype(np.float32), np.ascontiguousarray(triangles, np.uint32)


FLAT = Terrain()
