"""The delay, from which earlier command explains the torque that each motor reports."""

from __future__ import annotations

from dataclasses import replace
from typing import NamedTuple

import numpy as np

from go2_tools.identify.excerpt import COMMANDED, Excerpt

MOST_DELAY_S = 0.15
_MOST_LAG_S = 0.008
_ROWS = 4000
_GROUPS = 10
_LIGHT_NM = 3.0
_CLEARLY = 3.0  # Standard errors.
_MOST_LAWLESS = 0.4
LAWLESS = "tau_est does not follow the commands: check the gains, the joints' order and the clocks"


class Timing(NamedTuple):
    """In rows of the excerpt.

    Attributes:
        delay: From a command to the motor acting on it.
        lag: From a state to the report of the torque, and of the acceleration, that it had.
        gain: Reported torque over the PD law's, for each joint, under a load too light to saturate it.
        doubt: How far from `delay` another delay fits about as well.
        unexplained: The share of the reported torque, by magnitude, that this leaves over.
    """

    delay: int
    lag: int
    gain: np.ndarray
    doubt: int
    unexplained: float

    @property
    def lawful(self) -> bool:
        return self.unexplained < _MOST_LAWLESS


def asked_torque(excerpt: Excerpt, rows: np.ndarray, delay: int) -> np.ndarray:
    """What the PD law gives in these rows, within the motors' limits."""
    return excerpt.torque(rows - delay, excerpt.samples.q[rows], excerpt.samples.dq[rows])


def in_step(excerpt: Excerpt) -> Excerpt:
    """A sparse log is often joined from streams that were recorded apart. Its commands may then come late."""
    x, most = excerpt.samples, excerpt.rows(MOST_DELAY_S)
    rows = np.flatnonzero(excerpt.inside(most, most))[:_ROWS]
    if not (excerpt.sparse and excerpt.has("tau_est") and len(rows)):
        return excerpt
    costs = [abs(x.tau_est[rows] - asked_torque(excerpt, rows, -k)).mean() for k in range(-most, most + 1)]
    if (late := int(np.argmin(costs)) - most) <= 0:
        return excerpt
    kept = np.flatnonzero(excerpt.inside(0, late))
    samples = replace(x[kept], **{name: getattr(x, name)[kept + late] for name in COMMANDED})
    note = f"the commands are logged {1e3 * late * excerpt.period_s:g} ms after their torques, and were moved"
    return replace(excerpt, samples=samples, run=excerpt.run[kept], warnings=[*excerpt.warnings, note])


def fit_timing(excerpt: Excerpt) -> Timing:
    delays, lags = excerpt.rows(MOST_DELAY_S), 0 if excerpt.sparse else excerpt.rows(_MOST_LAG_S)
    rows = np.flatnonzero(excerpt.inside(delays, lags))
    rows = np.sort(np.random.default_rng(0).permutation(rows)[: min(_ROWS, len(rows) // _GROUPS * _GROUPS)])
    reported = np.array([excerpt.samples.tau_est[rows + lag] for lag in range(lags + 1)])
    costs = []
    for delay in range(delays + 1):
        asked = asked_torque(excerpt, rows, delay)
        gain = ((reported * asked).sum(1) + 1) / ((asked * asked).sum(0) + 1)
        # Magnitudes, not squares: a few saturated or mistimed rows must not decide.
        costs.append(abs(reported - gain[:, None] * asked).reshape(lags + 1, _GROUPS, -1).mean(-1))
    cost = np.array(costs)
    delay, lag = divmod(int(cost.mean(-1).argmin()), lags + 1)
    # Capped, so that a chirp's end is not all that counts.
    excess = (cost / (cost[delay, lag] + 1e-9) - 1).clip(max=0.5)
    as_good = (excess.mean(-1) <= _CLEARLY * excess.std(-1) / np.sqrt(_GROUPS - 1)).any(1)
    doubt = delays if delay == delays else int(abs(np.flatnonzero(as_good) - delay).max())
    asked = asked_torque(excerpt, rows, delay)
    light = asked / (1 + (asked / _LIGHT_NM) ** 4)
    gain = ((reported[lag] * light).sum(0) + 1) / ((asked * light).sum(0) + 1)
    return Timing(delay, lag, gain, doubt, float(cost[delay, lag].mean() / abs(reported).mean()))
