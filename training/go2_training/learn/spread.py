"""How widely the advantages scatter in each state."""

from __future__ import annotations

import torch
from torch import Tensor

_RIDGE = 0.01
_FLOOR = 0.1  # Of the mean size: the logarithm of a chance near-zero says nothing.
_WIDEST = 4.0


def relative_spread(features: Tensor, advantage: Tensor) -> Tensor:
    """For each sample, as a factor on the batch's usual spread.

    It is a fit to the state's `features`, and not the sample's own size, which would shrink rare falls.
    """
    size = (advantage - advantage.mean()).abs()
    log_size = (size + _FLOOR * size.mean() + 1e-12).log()
    features = (features - features.mean(0)) / (features.std(0, unbiased=False) + 1e-6)
    ridge = _RIDGE * len(features) * torch.eye(features.shape[1], device=features.device)
    weights = torch.linalg.solve(features.T @ features + ridge, features.T @ (log_size - log_size.mean()))
    return (features @ weights).exp().clamp(1 / _WIDEST, _WIDEST)
