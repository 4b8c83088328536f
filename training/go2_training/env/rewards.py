"""Weighs the reward terms and combines them."""

from __future__ import annotations

from typing import Callable, Mapping

import torch
from torch import Tensor

from go2_policy.errors import Go2Error, known
from go2_training.env.config import RewardConfig
from go2_training.env.reward_terms import REWARD_TERMS
from go2_training.env.state import State


class Rewards:
    """`names` are the terms in use, and `weights` their weights for one step."""

    def __init__(
        self,
        config: RewardConfig,
        dt_s: float,
        device: torch.device,
        table: Mapping[str, Callable] = REWARD_TERMS,
    ) -> None:
        for name in (*config.weights, *config.ramped):
            known("reward term", name, table)
        self.names = [name for name, weight in config.weights.items() if weight]
        if not self.names:
            raise Go2Error("env.rewards.weights gives no term a weight")
        self._config, self._dt_s, self._table = config, dt_s, table
        self._full = torch.tensor([config.weights[name] * dt_s for name in self.names], device=device)
        self._ramped = torch.tensor([name in config.ramped for name in self.names], device=device)
        self.weights = self._full

    def ramp(self, time_s: float) -> None:
        """Set the ramped weights for this much simulated time."""
        share = 0.1 + 0.9 * time_s / self._config.ramp_s if time_s < self._config.ramp_s else 1.0
        self.weights = torch.where(self._ramped, self._full * share, self._full)

    def terms(self, state: State) -> Tensor:
        """Unweighted, (N, terms)."""
        return torch.stack([self._table[name](state, self._config) for name in self.names], 1)

    def total(self, terms: Tensor, fell: Tensor) -> Tensor:
        # Sorted for each robot by itself, so that no robot's reward depends on the rest of the batch.
        weighted = terms * self.weights
        gains, costs = weighted.clamp(min=0).sum(1), weighted.clamp(max=0).sum(1)
        if self._config.combine == "exponential":
            total = gains * torch.exp(costs / self._config.sigma)
        else:
            total = (gains + costs).clamp(min=0) if self._config.combine == "positive" else gains + costs
        return total + fell * (self._config.termination * self._dt_s)
