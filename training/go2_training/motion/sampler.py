"""Chooses where episodes start, favouring the stretches of clips in which the tracker fails."""

from __future__ import annotations

from typing import Any, Callable

import torch
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_training.motion.library import MotionLibrary

UNIFORM_SHARE = 0.1
"""Of the draws, so that what has been learnt is not forgotten."""
MAX_RATE_OVER_MEAN = 50.0
_BIN_S = 1.0
_LEAD_S = 1.0  # An episode starts up to this long before the frame drawn, since a failure has a run-up.


class AdaptiveSampler:
    """SONIC's scheme: clips are cut into bins, and a bin is drawn as often as a visit to it fails.

    Args:
        adaptive: Without it, failures are counted but every clip is drawn by its weight alone.
        memory: The share of the counts that outlives a `sync`; below 1, old failures fade.
    """

    def __init__(
        self,
        library: MotionLibrary,
        generator: torch.Generator | None = None,
        adaptive: bool = True,
        memory: float = 0.98,
    ) -> None:
        self._library, self._generator, self._adaptive, self._memory = library, generator, adaptive, memory
        self._lead_frames = round(_LEAD_S / library.dt)
        lengths, device = library.lengths, library.device
        # Bins of one clip are equally long, so that none is a sliver whose few steps count as many visits.
        self._bins = (lengths * library.dt / _BIN_S).round().long().clamp(min=1)
        self._first_bin = self._bins.cumsum(0) - self._bins
        self._clip = torch.repeat_interleave(self._bins)
        self._bin_frames = (lengths / self._bins)[self._clip]
        weights = torch.tensor([clip.weight for clip in library.clips], device=device)
        self._prior = (weights / self._bins)[self._clip]
        # Rows: failures and visits. `_fresh` is what the other ranks have not yet been told.
        self._counts = torch.zeros(2, len(self._clip), device=device)
        self._fresh = torch.zeros_like(self._counts)
        self._dealt: int | None = None

    def evaluate(self, on: bool = True) -> None:
        """While on, `sample` deals every clip in turn from its first frame, and nothing is recorded."""
        self._dealt = 0 if on else None

    @property
    def visited_all(self) -> bool:
        """Whether this evaluation has dealt every clip."""
        return self._dealt is not None and self._dealt >= len(self._library)

    def sample(self, count: int) -> tuple[Tensor, Tensor]:
        """The clips and frames at which `count` episodes start."""
        device = self._library.device
        if self._dealt is not None or count == 0:
            clip = (torch.arange(count, device=device) + (self._dealt or 0)) % len(self._library)
            if self._dealt is not None:
                self._dealt += count
            return clip, torch.zeros_like(clip)
        drawn = torch.multinomial(self._probabilities(), count, replacement=True, generator=self._generator)
        within, lead = torch.rand(2, count, generator=self._generator, device=device)
        clip = self._clip[drawn]
        frame = (drawn - self._first_bin[clip] + within) * self._bin_frames[drawn] - lead * self._lead_frames
        return clip, torch.minimum(frame.long().clamp(min=0), self._library.lengths[clip] - 2)

    def record(self, clip: Tensor, frame: Tensor, failed: Tensor) -> None:
        """One control step of each environment. A time-out or a clip's end is not a failure."""
        if self._dealt is None:
            bins = self._bins[clip]
            within = torch.minimum(frame.clamp(min=0) * bins // self._library.lengths[clip], bins - 1)
            index = self._first_bin[clip] + within
            self._fresh.index_add_(1, index, torch.stack([failed.float(), 1 / self._bin_frames[index]]))

    def sync(self, total: Callable[[Tensor], Tensor] = lambda counts: counts) -> None:
        """Pool what every rank has recorded. `total` sums a tensor over the ranks; each must call this."""
        self._counts = self._memory * self._counts + total(self._fresh)
        self._fresh = torch.zeros_like(self._fresh)

    def clip_shares(self) -> Tensor:
        """The share of the draws that each clip gets now."""
        shares = torch.zeros(len(self._library), device=self._library.device)
        return shares.index_add_(0, self._clip, self._probabilities())

    def clip_rates(self) -> Tensor:
        """Each clip's failures a visit, as the mean over its bins."""
        rates = torch.zeros(len(self._library), device=self._library.device)
        return rates.index_add_(0, self._clip, self._rates()) / self._bins

    def statistics(self) -> dict[str, float]:
        """Failures a visit, and how narrow the draws are: `effective_bins` is 1 / Σp²."""
        rates, probabilities = self._rates(), self._probabilities()
        return {
            "failure_rate_mean": float(rates.mean()),
            "failure_rate_max": float(rates.max()),
            "bins": float(len(rates)),
            "effective_bins": float(1 / probabilities.square().sum()),
            "largest_clip_share": float(self.clip_shares().max()),
        }

    def state_dict(self) -> dict[str, Any]:
        counts = (self._counts + self._fresh).cpu()
        return {"names": list(self._library.names), "bins": self._bins.tolist(), "counts": counts}

    def load_state_dict(self, state: dict[str, Any]) -> None:
        if state["names"] != self._library.names or state["bins"] != self._bins.tolist():
            raise Go2Error("the saved sampler counted other clips: resume with the same ones, or start anew")
        self._counts = state["counts"].to(self._counts).clone()
        self._fresh = torch.zeros_like(self._fresh)

    def _rates(self) -> Tensor:
        # Both start at one, so a bin that has never been seen counts as hard.
        failures, visits = self._counts + self._fresh + 1.0
        return failures / visits

    def _probabilities(self) -> Tensor:
        weights = self._prior
        if self._adaptive:
            rates = self._rates()
            rates = torch.minimum(rates, MAX_RATE_OVER_MEAN * rates.mean())
            weights = weights * ((1 - UNIFORM_SHARE) * rates / rates.sum() + UNIFORM_SHARE / len(rates))
        return weights / weights.sum()
