"""SOAP (Vyas et al., 2024): Adam, run in the eigenbasis of each matrix's gradient covariances."""

from __future__ import annotations

from typing import Any, Iterable

import torch
from torch import Tensor

_MAX_SIDE = 1024  # A longer side keeps its own basis: its eigenvectors would cost more than they give.


class Soap(torch.optim.Optimizer):
    """Vectors get plain Adam. The bases are renewed every `refresh` steps, and sooner at first."""

    def __init__(self, parameters: Iterable[Tensor], lr: float, refresh: int = 48) -> None:
        super().__init__(parameters, {"lr": lr, "betas": (0.9, 0.99), "refresh": refresh})

    @torch.no_grad()
    def step(self, closure: Any = None) -> Any:
        for group in self.param_groups:
            for weight in group["params"]:
                weight.sub_(self._direction(weight.grad, self.state[weight], group), alpha=group["lr"])

    def _direction(self, gradient: Tensor, state: dict, group: dict) -> Tensor:
        (beta1, beta2), step = group["betas"], state.get("count", 0)
        if not step:
            state.update(mean=torch.zeros_like(gradient), square=torch.zeros_like(gradient))
            for side, size in zip(("rows", "columns"), gradient.shape if gradient.ndim == 2 else ()):
                if size <= _MAX_SIDE:
                    state[side] = torch.eye(size, device=gradient.device)
                    state[side + "_covariance"] = gradient.new_zeros(size, size)
        state["count"] = step = step + 1

        # The covariances change slowly, so a share of the gradients is enough.
        if step % 3 == 1 or step < group["refresh"]:
            for side, matrix in (("rows", gradient), ("columns", gradient.t())):
                if side in state:
                    state[side + "_covariance"].addmm_(matrix, matrix.T, beta=0.98, alpha=0.02)
        if step % group["refresh"] == 0 or step in (1, 2, 4, 8, 16, 32):
            self._renew_bases(state)

        rotated = _into_basis(gradient, state)
        state["mean"].lerp_(rotated, 1 - beta1)
        state["square"].lerp_(rotated.square(), 1 - beta2)
        size = (state["square"] / (1 - beta2**step)).sqrt_().add_(1e-8)
        return _out_of_basis(state["mean"] / size, state).div_(1 - beta1**step)

    def _renew_bases(self, state: dict) -> None:
        for side in ("rows", "columns"):
            if side in state:
                covariance = state[side + "_covariance"].double()
                basis = torch.linalg.eigh(covariance / (covariance.trace() + 1e-30))[1].float()
                change = basis.T @ state[side]
                for moment, matrix in (("mean", change), ("square", change.square())):
                    state[moment] = matrix @ state[moment] if side == "rows" else state[moment] @ matrix.T
                state[side] = basis


def _into_basis(matrix: Tensor, state: dict) -> Tensor:
    matrix = state["rows"].T @ matrix if "rows" in state else matrix
    return matrix @ state["columns"] if "columns" in state else matrix


def _out_of_basis(matrix: Tensor, state: dict) -> Tensor:
    matrix = state["rows"] @ matrix if "rows" in state else matrix
    return matrix @ state["columns"].T if "columns" in state else matrix
