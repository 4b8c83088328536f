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
        return low + (high - low) * torch.rand(shape, generator=self.generator, device=self.device)

    def around_zero(self, reach: float | Tensor, *shape: int) -> Tensor:
        return self.uniform((-reach, reach), *shape)

    def chance(self, probability: float, *shape: int) -> Tensor:
        return self.uniform((0.0, 1.0), *shape) < probability

    def choose(self, weights: Tensor) -> Tensor:
        """A column for each row of weights."""
        return torch.multinomial(weights, 1, generator=self.generator)[:, 0]
