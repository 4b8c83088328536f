"""How well the loop keeps time."""

from __future__ import annotations

import numpy as np

_KEPT = 5000


class Samples:
    """The newest few thousand durations, in fixed memory. One thread adds, and any may summarise."""

    def __init__(self) -> None:
        self._values_s = np.zeros(_KEPT)
        self._count = 0

    def add(self, duration_s: float) -> None:
        self._values_s[self._count % _KEPT] = duration_s
        self._count += 1

    def summary(self, name: str) -> dict[str, float]:
        if not self._count:
            return {}
        median, p99 = np.percentile(self._values_s[: self._count] * 1e3, (50, 99))
        return {f"{name}_median_ms": float(median), f"{name}_p99_ms": float(p99)}


class Timing:
    """Durations by the link's clock.

    Attributes:
        latency: From reading a state to having sent its command.
        period_jitter: How far the time between policy steps was from the bundle's.
        state_age: How old each state had grown when the next replaced it.
    """

    def __init__(self) -> None:
        self.latency, self.period_jitter, self.state_age = Samples(), Samples(), Samples()

    def summary(self) -> dict[str, float]:
        return {key: value for name, kept in vars(self).items() for key, value in kept.summary(name).items()}
