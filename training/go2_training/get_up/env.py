"""Robots that start each episode fallen."""

from __future__ import annotations

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD
from go2_training.backends.base import Robots
from go2_training.env.env import Go2Env
from go2_training.get_up.config import GetUpEnvConfig
from go2_training.get_up.rewards import TERMS

_DROP_M, _LANDING_S = 0.5, 0.4
_POSE_SPREAD_RAD = (0.9, 1.6, 1.1) * 4
# A robot that has lain for long under high damping looks like one that has just fallen under little.
_DAMPING = (0.3, 2.0)


def _joined(parts: list[Robots]) -> Robots:
    return Robots(*map(torch.cat, zip(*(vars(part).values() for part in parts))))


class GetUpEnv(Go2Env):
    config: GetUpEnvConfig
    reward_terms = TERMS
    terminations = ()

    def _prepare(self) -> None:
        tumbling, lying = zip(*(self._fall() for _ in range(self.config.falls.drops)))
        self._starts = _joined([*tumbling, *lying])

    def _fall(self) -> tuple[Robots, Robots]:
        """Every robot just after it has hit the floor, and at rest."""
        ids = torch.arange(self.count, device=self.device)
        random = self.random
        dt_s = self.config.physics_dt_s
        robots = super()._starting_state(ids)
        robots.position_m[:, 2] = _DROP_M
        attitude = torch.randn(self.count, 4, generator=random.generator, device=self.device)
        robots.quat_wxyz = attitude / attitude.norm(dim=1, keepdim=True)
        q = robots.q + random.around_zero(like(_POSE_SPREAD_RAD, robots.q), self.count, 12)
        robots.q = q.clamp(like(Q_MIN_RAD, q), like(Q_MAX_RAD, q))
        self.backend.write(ids, robots)
        damping, seen = random.uniform(_DAMPING, self.count, 1), []
        landing_s = min(_LANDING_S, self.config.falls.settle_s)
        for duration_s in (landing_s, self.config.falls.settle_s - landing_s):
            for _ in range(round(duration_s / dt_s)):
                self.backend.step(-damping * self.backend.joints()[1])
            seen.append(self.backend.read())
        return seen[0], seen[1]

    def _starting_state(self, ids: Tensor) -> Robots:
        falls, count, each = self.config.falls, len(ids), len(self._starts.q) // 2
        rows = self.random.uniform((0, each), count).long().clamp(max=each - 1)
        fallen = self._starts.rows(rows + each * ~self.random.chance(falls.tumbling_share, count))
        standing = super()._starting_state(ids)
        fallen.position_m[:, :2] = standing.position_m[:, :2]
        # A fall whose simulation diverged is of no use.
        stands = self.random.chance(falls.standing_share, count, 1) | ~fallen.q.isfinite().all(
            1, keepdim=True
        )
        return Robots(*(a.where(stands, b) for a, b in zip(vars(standing).values(), vars(fallen).values())))
