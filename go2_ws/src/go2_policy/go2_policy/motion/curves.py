"""Smooth curves through a few points."""

from __future__ import annotations

import numpy as np


def through(
    key_s: np.ndarray,
    values: np.ndarray,
    times_s: np.ndarray,
    velocities: dict[int, np.ndarray] | None = None,
) -> np.ndarray:
    """Cubics through `values` (K, ...) that rest at both ends and never overshoot a point.

    `velocities` replaces the curve's own at the points that it lists.
    """
    spans_s = np.diff(key_s).reshape(-1, *[1] * (values.ndim - 1))
    slopes = np.diff(values, axis=0) / spans_s
    product, rates = slopes[:-1] * slopes[1:], np.zeros_like(values)
    np.divide(2 * product, slopes[:-1] + slopes[1:], out=rates[1:-1], where=product > 0)
    for index, velocity in (velocities or {}).items():
        rates[index] = velocity
    i = np.searchsorted(key_s, times_s).clip(1, len(key_s) - 1) - 1
    s = ((times_s - key_s[i]).reshape(spans_s[i].shape) / spans_s[i]).clip(0, 1)
    bend = spans_s[i] * s * (1 - s) * ((1 - s) * rates[i] - s * rates[i + 1])
    return values[i] + ease(s) * (values[i + 1] - values[i]) + bend


def ease(share: np.ndarray) -> np.ndarray:
    """From rest at 0 to rest at 1."""
    return share * share * (3 - 2 * share)


def arch(share: np.ndarray) -> np.ndarray:
    """From rest at 0, up to 1 and back to rest."""
    return (4 * share * (1 - share)) ** 2
