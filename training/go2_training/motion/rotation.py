"""Which part of a large library is in memory."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_training.motion.sampler import UNIFORM_SHARE


class Rotation:
    """Draws up to `most` of `names`, favouring those that failed when last loaded, or never were.

    The draws are seeded by their number, so every process of a run loads the same clips.
    """

    def __init__(self, names: list[str], most: int | None) -> None:
        self.names, self.most = names, min(most or len(names), len(names))
        self._rates, self._round = torch.ones(len(names)), 0
        self._draw()

    @property
    def partial(self) -> bool:
        return self.most < len(self.names)

    @property
    def loaded(self) -> list[str]:
        return [self.names[index] for index in self._chosen.tolist()]

    def advance(self, failure_rates: Tensor) -> None:
        """Draw anew, given how each of the loaded clips has gone."""
        self._rates[self._chosen] = failure_rates.cpu()
        self._round += 1
        self._draw()

    def state_dict(self) -> dict[str, Any]:
        return {"rates": self._rates, "round": self._round}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        if len(saved["rates"]) != len(self.names):
            raise Go2Error("the saved run had other clips: resume with the same ones, or start anew")
        self._rates, self._round = saved["rates"].cpu(), saved["round"]
        self._draw()

    def _draw(self) -> None:
        weights = (1 - UNIFORM_SHARE) * self._rates / self._rates.sum() + UNIFORM_SHARE / len(self.names)
        generator = torch.Generator().manual_seed(self._round)
        self._chosen = torch.multinomial(weights, self.most, generator=generator).sort().values
