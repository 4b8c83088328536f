"""Where a terrain of boxes is no different from a plane, on which MuJoCo steps twice as fast."""

from __future__ import annotations

import math

import numpy as np
import torch

from go2_policy.terrain.shapes import Terrain

_REACH_M = 0.7  # From the trunk's origin to the end of a stretched leg, and a step's travel.


class LevelGround:
    def __init__(self, terrain: Terrain) -> None:
        (heights_m, self._corner_m, self._cell_m), tops_m = terrain.relief
        uneven, cells = np.maximum(tops_m, heights_m[1:, 1:]) != 0, math.ceil(_REACH_M / self._cell_m)
        near = torch.from_numpy(np.pad(uneven, cells, constant_values=True)).float()
        for axis in 0, 1:
            near = near.unfold(axis, 2 * cells + 1, 1).amax(2)
        self._level = near.numpy() == 0

    def under(self, xy_m: np.ndarray) -> np.ndarray:
        """Whether robots at these places, (N, 2), can touch nothing but ground at z = 0."""
        cells = np.nan_to_num((xy_m - self._corner_m) / self._cell_m).clip(0, np.array(self._level.shape) - 1)
        return self._level[tuple(cells.astype(int).T)]
