"""Robust least squares, with errors that allow for a log's rows not being independent."""

from __future__ import annotations

from typing import NamedTuple

import numpy as np

_GROUPS = 16


class Solution(NamedTuple):
    step: np.ndarray
    covariance: np.ndarray


def solve(
    jacobian: np.ndarray,
    residual: np.ndarray,
    prior_gap: np.ndarray,
    prior_std: np.ndarray,
    worth: float = 1.0,
) -> Solution:
    """The step for which `jacobian @ step` best matches `residual`.

    Args:
        jacobian: (cases, values, parameters), with the cases in order of time.
        residual: (cases, values). A case that fits far worse than most counts for little.
        prior_gap: The step that would be expected without any data.
        prior_std: How loosely. A parameter that the data say nothing of keeps this error.
        worth: Of each value, as a share of an independent measurement.
    """
    step, prior = np.zeros(len(prior_std)), np.diag(prior_std**-2.0)
    for _ in range(6):
        left = residual - jacobian @ step
        scale = np.median(abs(left), 0) / 0.6745 + 1e-4
        weight = worth / (1 + ((left / scale) ** 2).mean(1, keepdims=True) / 4) / scale**2
        weighted = jacobian * weight[..., None]
        inverse = np.linalg.inv(np.tensordot(weighted, jacobian, ((0, 1), (0, 1))) + prior)
        step = inverse @ (np.tensordot(residual, weighted, 2) + prior @ prior_gap)
    scores = (weighted * (residual - jacobian @ step)[..., None]).sum(1)
    groups = np.array([group.sum(0) for group in np.array_split(scores, _GROUPS)])
    return Solution(step, inverse @ groups.T @ groups @ inverse + inverse)
