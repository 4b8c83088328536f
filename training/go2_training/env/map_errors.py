"""The ground as a lidar's map would show it: slid, tilted, late and with holes."""

from __future__ import annotations

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.pipeline.sources import Scene
from go2_training.env.config import MapErrorConfig
from go2_training.env.random import Random
from go2_training.env.state import State


class MapErrors:
    def __init__(self, config: MapErrorConfig, count: int, random: Random) -> None:
        self._config, self._random = config, random
        self._drawn = torch.zeros(count, 8, device=random.device)

    def redraw(self, ids: Tensor) -> None:
        config, random = self._config, self._random
        reach = like(
            (config.drift_m, config.drift_m, config.floor_m, config.slope, config.slope), self._drawn
        )
        most = like((config.delay_s, config.hole_share), self._drawn)
        blank = random.chance(config.blank_share, len(ids), 1)
        drawn = random.around_zero(reach, len(ids), 5), random.uniform((0.0, most), len(ids), 2), blank
        self._drawn.index_copy_(0, ids, torch.cat(drawn, 1))

    def scene(self, state: State) -> Scene:
        robots, config, random = state.robots, self._config, self._random
        drift_m, floor_m, slope, delay_s, hole_share, blank = self._drawn.split([2, 1, 2, 1, 1, 1], 1)
        position_m = robots.position_m - delay_s * robots.lin_vel_world

        def mapped_height(xy_m: Tensor) -> Tensor:
            points_m = xy_m.flatten(1, -2)
            hole = random.uniform((0.0, 1.0), *points_m.shape[:2]) < hole_share
            astray_m = torch.where(hole, config.hole_m, config.blur_m)[..., None]
            read_m = points_m + drift_m[:, None] + astray_m * random.around_zero(1.0, *points_m.shape)
            tilt_m = ((points_m - position_m[:, None, :2]) * slope[:, None]).sum(-1)
            level_m = robots.position_m[:, 2:] - state.body_height_m[:, None]
            seen_m = state.ground.height(read_m) + floor_m + tilt_m
            return torch.where(blank > 0, level_m, seen_m).view(xy_m.shape[:-1])

        return Scene(position_m, robots.quat_wxyz, mapped_height)
