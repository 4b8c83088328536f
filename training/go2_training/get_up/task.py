"""Getting up from the back, a side or the belly."""

from __future__ import annotations

import numpy as np
import torch

from go2_policy.arrays import to_numpy
from go2_policy.robot.falls import risen
from go2_training.get_up.env import GetUpEnv
from go2_training.learn.task import Task, Total
from go2_training.walk.task import WalkTask


class GetUpTask(WalkTask):
    env_class = GetUpEnv
    curves = ("reward", "standing_share")

    def figures(self, total: Total) -> dict[str, float]:
        """`standing_share` is of the robots late in their episodes. Exploration keeps none of them still."""
        env, robots = self.env, self.env.state.robots
        late = 3 * env.age > 2 * env.episode_steps
        up = torch.tensor(
            risen(to_numpy(robots.quat_wxyz), to_numpy(robots.q), np.zeros(12)), device=env.device
        )
        standing, judged = total(torch.stack([up & late, late]).float().sum(1)).tolist()
        return {**env.statistics.take(total), "standing_share": standing / max(judged, 1)}

    def guide(self) -> torch.Tensor:
        return Task.guide(self)

    def progress(self, figures: dict[str, float]) -> str:
        return Task.progress(self, figures)
