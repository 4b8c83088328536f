"""A grid over some commands, whose bins open as their neighbours are mastered."""

from __future__ import annotations

import itertools
from typing import Callable, Mapping

import torch
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_training.env.config import Axis
from go2_training.env.random import Random


class Curriculum:
    """`weights` has a row for each of `grids` independent grids, and a column for each bin."""

    def __init__(
        self,
        axes: Mapping[str, Axis],
        start: Mapping[str, tuple[float, float]],
        grids: int,
        growth: float,
        random: Random,
    ) -> None:
        self._names, self._growth, self._random = list(axes), growth, random
        widths = [(axis.limit[1] - axis.limit[0]) / axis.bins for axis in axes.values()]
        centres, begun = [], []
        for (name, axis), width in zip(axes.items(), widths):
            centres.append([axis.limit[0] + width * (i + 0.5) for i in range(axis.bins)])
            low, high = start.get(name, axis.limit)
            begun.append([low - 1e-9 <= centre <= high + 1e-9 for centre in centres[-1]])
            if not any(begun[-1]):
                raise Go2Error(f"no curriculum bin of {name} has its centre in [{low}, {high}]: add bins")
        self._widths = torch.tensor(widths, device=random.device)
        self._centres = torch.tensor(list(itertools.product(*centres)), device=random.device)
        self._reach = torch.tensor([axis.reach + 1e-6 for axis in axes.values()], device=random.device)
        first = [float(all(inside)) for inside in itertools.product(*begun)]
        self.weights = torch.tensor([first] * grids, device=random.device)
        self._gained = torch.zeros_like(self.weights)

    def draw(self, grids: Tensor) -> tuple[Tensor, Tensor]:
        """A bin of each named grid, and values inside it."""
        bins = self._random.choose(self.weights[grids])
        within = self._random.around_zero(self._widths / 2, len(bins), len(self._names))
        return bins, self._centres[bins] + within

    def succeed(self, grids: Tensor, bins: Tensor, passed: Tensor | None = None) -> None:
        """Raise these bins twice, and their neighbours once; with `passed`, only those where it is true."""
        near = ((self._centres[bins, None] - self._centres).abs() <= self._reach).all(-1).float()
        near += bins[:, None] == torch.arange(len(self._centres), device=bins.device)
        if passed is not None:
            near *= passed[:, None]
        raised = self.weights.index_add(0, grids, self._growth * near).clamp(max=1)
        self._gained += raised - self.weights
        self.weights = raised

    def share(self, total: Callable[[Tensor], Tensor]) -> None:
        """Add what the other processes have gained since the last call; `total` sums over all of them."""
        ranks = total(self._gained.new_ones(1))
        self.weights = (total(self.weights - self._gained) / ranks + total(self._gained)).clamp(max=1)
        self._gained.zero_()

    def reached(self) -> dict[str, tuple[float, float]]:
        """The extent of the bins that are fully open in every grid."""
        centres = self._centres[(self.weights > 0.999).all(0)]
        lows, highs = centres.amin(0) - self._widths / 2, centres.amax(0) + self._widths / 2
        return {n: (round(a, 3), round(b, 3)) for n, a, b in zip(self._names, lows.tolist(), highs.tolist())}
