"""Where each robot is on the terrain: its level, its starting place, and the ground under it."""

from __future__ import annotations

import math

import numpy as np
import torch
from torch import Tensor

from go2_policy.robot.rotations import rotation_matrix
from go2_policy.terrain.shapes import FLAT
from go2_training.env.random import Random
from go2_training.env.terrain import TerrainConfig

_EDGE_M = 0.1  # A robot this near the edge is teleported.
_LEAST_ASKED_M = 1.0  # A shorter walk says nothing about a robot's skill.


def _grid(counts: tuple[int, int], spacing_m: float) -> Tensor:
    """Points around the origin, from the rear right to the front left; y changes fastest."""
    return torch.cartesian_prod(*((torch.arange(n) - (n - 1) / 2) * spacing_m for n in counts))


class Ground:
    """A robot keeps its column of tiles, and its entry in `levels` picks the tile where it next starts."""

    def __init__(self, config: TerrainConfig, count: int, random: Random) -> None:
        self._config, self._random, device = config, random, random.device
        self.terrain, self.tiled = config.build(), bool(config.columns)
        self.levels = torch.zeros(count, dtype=torch.long, device=device)
        self.uneven = torch.full((count,), self.terrain is not FLAT, device=device)
        self.scan_points_m = _grid(config.scan_points, config.scan_spacing_m).to(device)
        if self.terrain is FLAT:
            return
        self._field, tops = self.terrain.relief
        heights = self._field.heights_m
        corners = heights[:-1, :-1], heights[1:, :-1], heights[:-1, 1:], heights[1:, 1:]
        self._cells_m = torch.from_numpy(np.stack([*corners, tops], -1)).float().to(device)
        self._corner_m = self._cells_m.new_tensor(self._field.corner_m)
        self._footprint_m = _grid((9, 9), 0.1).to(device)
        if not self.tiled:
            return
        levels, shares = config.start_levels, torch.tensor([config.shares[name] for name in config.columns])
        if config.center_span:
            middle, span = len(shares) // 2, config.center_span
            shares[: middle - span] = shares[middle + span :] = 0
            levels = config.levels // 2 - span, config.levels // 2 + span - 1
        self.levels, shares = self._draw_levels(*levels, count), shares.cumsum(0)
        self._columns = torch.bucketize((torch.arange(count) + 0.5) / count * shares[-1], shares).to(device)
        self.uneven = torch.tensor([name != "flat" for name in config.columns], device=device)[self._columns]
        self._tiles = torch.tensor([config.levels, len(config.columns)], device=device)
        self._tile_m = config.cells(config.tile_m) * config.cell_m

    def limit(self, on_uneven: float | None) -> Tensor:
        """A bound for each robot, (N, 1): this one, or none for those on flat tiles."""
        bound = math.inf if on_uneven is None else on_uneven
        return torch.where(self.uneven, bound, math.inf)[:, None]

    def mean_levels(self) -> dict[str, float]:
        """For each kind of tile that has robots."""
        if not self.tiled:
            return {}
        kinds = np.array(self._config.columns)[self._columns.cpu().numpy()]
        levels = self.levels.cpu().numpy()
        return {str(kind): float(levels[kinds == kind].mean()) for kind in np.unique(kinds)}

    def height(self, xy_m: Tensor) -> Tensor:
        """The ground's z at world points (..., 2)."""
        if self.terrain is FLAT:
            return torch.zeros_like(xy_m[..., 0])
        rows, columns = self._cells_m.shape[:2]
        x, y = ((xy_m.nan_to_num() - self._corner_m) / self._field.cell_m).unbind(-1)
        x, y = x.clamp(0, rows - 0.01), y.clamp(0, columns - 0.01)
        cell = x.long() * columns + y.long()
        found_m = self._cells_m.view(-1, 5).index_select(0, cell.flatten()).view(*cell.shape, 5)
        start, along_x, along_y, end, top = found_m.unbind(-1)
        x, y = x.frac(), y.frac()
        middle = torch.where(x > y, along_x, along_y)
        return (start + x.maximum(y) * (middle - start) + x.minimum(y) * (end - middle)).maximum(top)

    def scan(self, position_m: Tensor, quat_wxyz: Tensor) -> Tensor:
        """The trunk's height above `scan_points_m`, which turn with its heading; (N, points)."""
        if self.terrain is FLAT:
            return position_m[:, 2:].expand(-1, len(self.scan_points_m))
        return position_m[:, 2:] - self.height(self.scan_points(position_m, quat_wxyz))

    def scan_points(self, position_m: Tensor, quat_wxyz: Tensor) -> Tensor:
        """Where those points are in the world; (N, points, 2)."""
        ahead = torch.nn.functional.normalize(rotation_matrix(quat_wxyz)[:, :2, 0])
        (cos, sin), (x_m, y_m) = ahead.T[..., None], self.scan_points_m.T
        return position_m[:, None, :2] + torch.stack([cos * x_m - sin * y_m, sin * x_m + cos * y_m], -1)

    def spawn(self, ids: Tensor) -> Tensor:
        """Where these robots start: x, y, and the highest ground under a robot there; (n, 3)."""
        if self.terrain is FLAT:
            return torch.zeros(len(ids), 3, device=ids.device)
        xy_m = self._random.around_zero(self._config.start_within_m, len(ids), 2)
        if self.tiled:
            tiles = torch.stack([self.levels[ids].clamp(max=self._config.levels - 1), self._columns[ids]], 1)
            xy_m += (tiles + 0.5) * self._tile_m
        return torch.cat([xy_m, self.height(xy_m[:, None] + self._footprint_m).amax(1, keepdim=True)], 1)

    def grade(self, ids: Tensor, walked_m: Tensor, asked_m: Tensor, fell: Tensor) -> None:
        """Move robots whose episode has ended up or down a level, by their progress along the command."""
        config = self._config
        if not self.tiled or not config.curriculum:
            return
        judged = asked_m > _LEAST_ASKED_M
        down = fell | judged & (walked_m < config.demote_below * asked_m)
        up = ~down & judged & (walked_m >= config.promote_above * asked_m)
        levels = (self.levels[ids] + up.long() - down.long()).clamp(min=0)
        # One that has beaten the hardest level goes to any, so that the easy ones are not forgotten.
        anywhere = self._draw_levels(0, config.levels - 1, len(ids))
        self.levels[ids] = torch.where(levels < config.levels, levels, anywhere)

    def teleport_m(self, position_m: Tensor) -> Tensor | None:
        """How far to move the robots that are about to leave their tile or the terrain; (N, 2).

        They go from one level margin to another, so their feet notice nothing. Only tiles have an edge.
        """
        if not self.tiled:
            return None
        xy_m, tile_m = position_m[:, :2], self._tile_m
        span_m: Tensor | float = self._tiles * tile_m
        if self._config.teleport == "tile":
            tiles = (xy_m / tile_m).floor().clamp(min=0).minimum(self._tiles - 1)
            xy_m, span_m = xy_m - tiles * tile_m, tile_m
        way = (xy_m < _EDGE_M).float() - (xy_m > span_m - _EDGE_M).float()
        return way * (span_m - 2 * _EDGE_M)

    def _draw_levels(self, lowest: int, highest: int, count: int) -> Tensor:
        return self._random.uniform((lowest, highest + 1), count).long().clamp(max=highest)
