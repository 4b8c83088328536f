"""One seeded source for all that an environment draws."""

from __future__ import annotations

import torch
from torch import Tensor


class Random:
    def __init__(self, seed: int, device: torch.device) -> None:
        self.device = device
        self.generator = torch.Generator(device).manual_seed(seed)

    def uniform(self, bounds: tuple[float | Tensor, float | Tensor], *shape: int) -> Tensor:
        low, high = bounds
        if isinstance(low, Tensor) or isinstance(high, Tensor):
            return low + (high - low) * torch.rand(shape, generator=self.generator, device=self.device)
        return torch.empty(shape, device=self.device).uniform_(low, high, generator=self.generator)

    def around_zero(self, reach: float | Tensor, *shape: int) -> Tensor:
        return self.uniform((-reach, reach), *shape)

    def chance(self, probability: float, *shape: int) -> Tensor:
        return self.uniform((0.0, 1.0), *shape) < probability

    def choose(self, weights: Tensor) -> Tensor:
        """A column for each row of weights."""
        # torch.multinomial would check them, and a GPU would wait for that.
        ends = weights.cumsum(1)
        drawn = ends[:, -1:] * self.uniform((0.0, 1.0), len(ends), 1)
        return (ends <= drawn).sum(1).clamp_(max=ends.shape[1] - 1)
