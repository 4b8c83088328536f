"""A depth camera by ray casting, for every robot at once. It sees the floor and boxes, but not the legs."""

from __future__ import annotations

import math
from typing import Sequence

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.robot.rotations import body_to_world, quat_from_rpy, rotation_matrix, world_to_body
from go2_policy.terrain.shapes import Box
from go2_training.env.random import Random
from go2_training.latent.config import DepthConfig


class DepthCamera:
    """`position_m` and `quat_wxyz` are each robot's mounting, in its trunk's frame."""

    def __init__(self, config: DepthConfig, count: int, random: Random) -> None:
        self._config, self._random = config, random
        pixel = 2 * math.tan(config.field_of_view_rad / 2) / config.width
        up, left = (pixel * ((n - 1) / 2 - torch.arange(n)) for n in (config.height, config.width))
        # One unit long along the camera's x, so that a distance along a ray is a depth.
        self._rays = torch.cartesian_prod(up, left, torch.ones(1)).flip(1).to(random.device)
        self.position_m, self.quat_wxyz = (self._rays.new_zeros(count, size) for size in (3, 4))

    def remount(self, ids: Tensor) -> None:
        config, random = self._config, self._random
        moved, turned = (
            random.around_zero(x, len(ids), 3) for x in (config.position_error_m, config.angle_error_rad)
        )
        self.position_m[ids] = like(config.position_m, moved) + moved
        self.quat_wxyz[ids] = quat_from_rpy(like((0.0, config.pitch_rad, 0.0), turned) + turned)

    def picture(self, position_m: Tensor, quat_wxyz: Tensor, boxes: Sequence[Box] = ()) -> Tensor:
        """From trunks at these poses: (N, pixels), row by row from the top left, cut at the range.

        A box's fields have a row for each robot.
        """
        eye_m = position_m + body_to_world(quat_wxyz, self.position_m)
        rays = self._rays @ (rotation_matrix(quat_wxyz) @ rotation_matrix(self.quat_wxyz)).transpose(1, 2)
        depth_m = eye_m[:, 2:] / (-rays[..., 2]).clamp(min=1e-6)
        for box in boxes:
            start_m = world_to_body(box.quat_wxyz, eye_m - box.centre_m)[:, None]
            along = rays @ rotation_matrix(box.quat_wxyz)
            along = along.where(along != 0, 1e-9)
            middle, reach = -start_m / along, box.half_m[:, None] / along.abs()
            enters, leaves = (middle - reach).amax(-1), (middle + reach).amin(-1)
            depth_m = depth_m.minimum(enters.where((enters < leaves) & (leaves > 0), math.inf))
        return depth_m.clamp(0, self._config.range_m)
