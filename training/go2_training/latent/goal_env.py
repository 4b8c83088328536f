"""Walk to a point, and face a heading there."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from go2_policy.pipeline.goal import goal_offset, twist_to_goal
from go2_training.backends.base import Robots
from go2_training.latent.config import GoalEnvConfig
from go2_training.latent.latent_env import LatentEnv, floor_pose


class GoalEnv(LatentEnv):
    """`goals` holds x, y and yaw. Episodes start at the origin."""

    config: GoalEnvConfig
    misses = ("final_distance_m", "final_heading_rad")

    def _prepare(self) -> None:
        super()._prepare()
        self.tolerances = self.config.goal.within_m, self.config.goal.within_rad
        self.goals = torch.zeros(self.count, 3, device=self.device)

    def _restart(self, ids: Tensor, robots: Robots | None = None) -> None:
        super()._restart(ids, robots)
        distance_m = self.random.uniform(self.config.goal.distance_m, len(ids))
        bearing, heading = self.random.around_zero(math.pi, 2, len(ids))
        self.goals[ids] = torch.stack([distance_m * bearing.cos(), distance_m * bearing.sin(), heading], 1)

    def _aim(self, robots: Robots) -> tuple[Tensor, Tensor, Tensor | None]:
        pose = floor_pose(robots.position_m, robots.quat_wxyz)
        offset = goal_offset(pose, self.goals)
        misses = torch.stack([offset[:, :2].norm(dim=1), offset[:, 2].abs()], 1)
        return twist_to_goal(pose, self.goals), misses, None
