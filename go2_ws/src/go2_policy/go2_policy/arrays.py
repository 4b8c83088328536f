"""The little that differs between numpy and torch, so that one function serves both."""

from __future__ import annotations

import sys
from typing import Any

import numpy as np

Array = Any
"""A numpy array or a torch tensor."""


def namespace(array: Array) -> Any:
    """`numpy` or `torch`, whichever made `array`. Never imports torch."""
    return np if isinstance(array, (np.ndarray, np.generic)) else sys.modules["torch"]


def like(values: Any, array: Array) -> Array:
    """`values` in the library, dtype and device of `array`."""
    if isinstance(array, np.ndarray):
        return np.asarray(values, dtype=array.dtype)
    return namespace(array).as_tensor(values, dtype=array.dtype, device=array.device)


def indices_like(values: Any, array: Array) -> Array:
    """Integer indices that live where `array` does."""
    values = np.asarray(values, dtype=np.int64)
    return (
        values if isinstance(array, np.ndarray) else namespace(array).as_tensor(values, device=array.device)
    )


def clip(array: Array, low: Array, high: Array) -> Array:
    """Clip between arrays. On small arrays this is several times faster than `np.clip`."""
    xp = namespace(array)
    return xp.minimum(xp.maximum(array, low), high)


def to_numpy(array: Array) -> np.ndarray:
    return array if isinstance(array, np.ndarray) else array.detach().cpu().numpy()
