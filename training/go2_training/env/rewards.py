"""Weighs the reward terms and combines them."""

from __future__ import annotations

from typing import Callable, Mapping

import torch
from torch import Tensor

from go2_policy.errors import Go2Error, known
from go2_policy.plugins import REWARDS
from go2_policy.registry import PluginError, load_plugins
from go2_training.env import reward_terms  # noqa: F401 (It registers ours.)
from go2_training.env.config import RewardConfig
from go2_training.env.state import State
from go2_training.env.terms import bind


class Rewards:
    """`names` are the terms in use, and `weights` their weights for one step. `own` are the task's terms."""

    def __init__(
        self,
        config: RewardConfig,
        dt_s: float,
        device: torch.device,
        own: Mapping[str, Callable] | None = None,
    ) -> None:
        load_plugins()
        table = {**REWARDS, **(own or {})}
        for name in (*config.weights, *config.ramped, *config.params, *config.eased):
            if known("reward term", name, table) in REWARDS and name in (own or {}):
                raise PluginError(
                    f"this task and {REWARDS.plugin(name)} both define the reward term {name!r}"
                )
        for section in ("params", "eased"):
            for name in (name for name in getattr(config, section) if name not in config.weights):
                raise Go2Error(f"env.rewards.{section}.{name} has no effect: give {name} a weight")
        # A plugin's term is logged even at no weight, as the baseline for a run that gives it one.
        plugged = {name for name in config.weights if name in REWARDS and REWARDS.plugin(name)}
        eased = {**config.weights, **config.eased}
        self.names = [name for name in eased if config.weights[name] or eased[name] or name in plugged]
        if not any(config.weights.values()):
            raise Go2Error("env.rewards.weights gives no term a weight")
        self.from_plugins = bool(plugged)
        self._config, self._dt_s = config, dt_s
        self._terms = [
            bind(table[name], f"env.rewards.params.{name}", config.params.get(name, {}), config)
            for name in self.names
        ]
        self._full = torch.tensor([config.weights[name] * dt_s for name in self.names], device=device)
        self._ramped = torch.tensor([name in config.ramped for name in self.names], device=device)
        self._eased = torch.tensor([eased[name] * dt_s for name in self.names], device=device)
        self.weights, self._eased_weights = self._full, self._eased

    def ramp(self, time_s: float) -> None:
        """Set the ramped weights for this much simulated time."""
        share = 0.1 + 0.9 * time_s / self._config.ramp_s if time_s < self._config.ramp_s else 1.0
        self.weights = self._full if share == 1 else torch.where(self._ramped, self._full * share, self._full)
        if self._config.eased:
            self._eased_weights = torch.where(self._ramped, self._eased * share, self._eased)

    def weights_for(self, eased: Tensor | None) -> Tensor:
        """`weights`, or a row of them for each robot if some are eased."""
        return (
            self.weights if eased is None else torch.where(eased[:, None], self._eased_weights, self.weights)
        )

    def terms(self, state: State) -> Tensor:
        """Unweighted, (N, terms)."""
        return torch.stack([term(state) for term in self._terms], 1)

    def total(self, terms: Tensor, fell: Tensor, eased: Tensor | None = None) -> Tensor:
        # Sorted for each robot by itself, so that no robot's reward depends on the rest of the batch.
        weighted = terms * self.weights_for(eased)
        gains, costs = weighted.clamp(min=0).sum(1), weighted.clamp(max=0).sum(1)
        if self._config.combine == "exponential":
            total = gains * torch.exp(costs / self._config.sigma)
        else:
            total = (gains + costs).clamp(min=0) if self._config.combine == "positive" else gains + costs
        return total + fell * (self._config.termination * self._dt_s)


def centered(reward: Tensor, fell: Tensor, eased: Tensor | None) -> Tensor:
    """Less the mean of the robots that are under the same weights and did not fall."""
    kinds = torch.ones_like(reward)[None] if eased is None else torch.stack([eased, ~eased]).float()
    counted = kinds * ~fell
    return reward - (counted @ reward / counted.sum(1).clamp(min=1)) @ kinds
