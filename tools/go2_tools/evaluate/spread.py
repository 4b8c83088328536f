"""A figure's mean over seeds, and how sure that is."""

from __future__ import annotations

from dataclasses import dataclass
from typing import Iterable

import numpy as np

CONFIDENCE = 0.95


@dataclass(frozen=True)
class Spread:
    """Of `values`. One value has no `std` or `interval`, and none has no `mean`.

    Attributes:
        std: The sample's standard deviation.
        interval: Half the width of the mean's 95 % confidence interval, by Student's t.
    """

    values: tuple[float, ...]
    mean: float | None = None
    std: float | None = None
    interval: float | None = None

    @classmethod
    def of(cls, values: Iterable[float | None]) -> Spread:
        """Any that is None is left out."""
        from scipy.special import stdtrit

        kept = tuple(float(value) for value in values if value is not None)
        if len(kept) < 2:
            return cls(kept, *kept)
        std, quantile = float(np.std(kept, ddof=1)), float(stdtrit(len(kept) - 1, (1 + CONFIDENCE) / 2))
        return cls(kept, float(np.mean(kept)), std, quantile * std / len(kept) ** 0.5)

    def __str__(self) -> str:
        if self.mean is None:
            return "–"
        if not self.interval or not np.isfinite(self.interval):
            return f"{self.mean:.4g}" + " ± 0" * (self.interval == 0)
        decimals = max(0, 1 - int(np.floor(np.log10(self.interval))))  # Two digits of the interval.
        return f"{self.mean:.{min(decimals, 6)}f} ± {self.interval:.{min(decimals, 6)}f}"
