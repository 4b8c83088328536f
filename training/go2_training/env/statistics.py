"""Running totals of what the robots did, for logs."""

from __future__ import annotations

import math
from typing import Callable

import torch
from torch import Tensor

from go2_training.env.reward_terms import linear_error, yaw_error
from go2_training.env.state import State


class Statistics:
    def __init__(self, terms: list[str], device: torch.device) -> None:
        self._terms = terms
        self._totals = torch.zeros(8 + 2 * len(terms), dtype=torch.float64, device=device)

    def add(
        self,
        state: State,
        terms: Tensor,
        weights: Tensor,
        reward: Tensor,
        fell: Tensor,
        truncated: Tensor,
        diverged: Tensor,
    ) -> None:
        matched = ((state.desired_contact > 0.5) == (state.foot_contact > 0)).float().mean(1)
        errors = linear_error(state), yaw_error(state)
        columns = [torch.full_like(reward, state.dt_s), reward, *errors, matched, fell, truncated, diverged]
        self._totals += torch.cat([torch.stack(columns, 1), terms * weights, terms], 1).sum(0)
        self._dt_s = state.dt_s

    def take(self, total: Callable[[Tensor], Tensor] = lambda sums: sums) -> dict[str, float]:
        """Figures since the last call; rewards are for each second. `total` sums over processes."""
        seconds, reward, linear, yaw, matched, falls, truncated, diverged, *terms = total(
            self._totals
        ).tolist()
        self._totals.zero_()
        if not seconds:
            return {}
        steps = seconds / self._dt_s
        return {
            "reward": reward / seconds,
            "linear_rmse_m_s": math.sqrt(linear / steps),
            "yaw_rmse_rad_s": math.sqrt(yaw / steps),
            "gait_match": matched / steps,
            "falls_per_minute": 60 * falls / seconds,
            "episodes": falls + truncated,
            "diverged": diverged,
            **{f"terms/{name}": value / seconds for name, value in zip(self._terms, terms)},
            **{f"unweighted/{name}": x / steps for name, x in zip(self._terms, terms[len(self._terms) :])},
        }
