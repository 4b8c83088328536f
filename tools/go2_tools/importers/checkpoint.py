"""The actor in an rsl_rl checkpoint, rebuilt from its tensors. No pickle is run."""

from __future__ import annotations

import re
from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor, nn

from go2_policy.errors import Go2Error, known
from go2_tools.importers.torch_file import read_saved

_ACTIVATIONS = {
    "elu": nn.ELU, "selu": nn.SELU, "relu": nn.ReLU, "lrelu": nn.LeakyReLU, "tanh": nn.Tanh,
    "sigmoid": nn.Sigmoid, "softplus": nn.Softplus, "gelu": nn.GELU, "swish": nn.SiLU, "mish": nn.Mish,
}  # fmt: skip
# Each part, under the names that the versions have given it.
_PARTS = {
    "layers": ("actor.", "student.", "mlp."),
    "normaliser": ("actor_obs_normalizer.", "student_obs_normalizer.", "obs_normalizer."),
    "memory": ("memory_a.rnn.", "memory_s.rnn.", "rnn.rnn."),
}
_UNUSED = ("critic", "memory_c.", "teacher", "memory_t.", "std", "log_std", "distribution.")
_EPSILON = 1e-2  # rsl_rl adds it to the deviation.


class _Normaliser(nn.Module):
    def __init__(self, mean: Tensor, std: Tensor) -> None:
        super().__init__()
        self.mean, self.std = mean, std + _EPSILON

    def forward(self, x: Tensor) -> Tensor:
        return (x - self.mean) / self.std


class _Gru(nn.Module):
    def __init__(self, inputs: int, size: int, layers: int) -> None:
        super().__init__()
        self.rnn, self.hidden = nn.GRU(inputs, size, layers), torch.zeros(layers, 1, size)

    def forward(self, x: Tensor) -> Tensor:
        y, self.hidden = self.rnn(x.unsqueeze(0), self.hidden)
        return y.squeeze(0)


class _Lstm(nn.Module):
    def __init__(self, inputs: int, size: int, layers: int) -> None:
        super().__init__()
        self.rnn = nn.LSTM(inputs, size, layers)
        self.hidden, self.cell = torch.zeros(layers, 1, size), torch.zeros(layers, 1, size)

    def forward(self, x: Tensor) -> Tensor:
        y, (self.hidden, self.cell) = self.rnn(x.unsqueeze(0), (self.hidden, self.cell))
        return y.squeeze(0)


def _parts(saved: Any, path: Path) -> dict[str, dict[str, Tensor]]:
    keys = ("actor_state_dict", "student_state_dict", "model_state_dict")
    state = next((saved[key] for key in keys if key in saved), None) if isinstance(saved, dict) else None
    if not isinstance(state, dict):
        raise Go2Error(
            f"{path} is neither TorchScript nor an rsl_rl checkpoint: export it with its own project"
        )
    state = {**state, **{f"obs_normalizer.{k}": v for k, v in saved.get("obs_norm_state_dict", {}).items()}}
    parts: dict[str, dict[str, Tensor]] = {part: {} for part in _PARTS}
    for name, values in state.items():
        owners = [(part, prefix) for part in _PARTS for prefix in _PARTS[part] if name.startswith(prefix)]
        if owners and isinstance(values, np.ndarray):
            parts[owners[0][0]][name[len(owners[0][1]) :]] = torch.tensor(values, dtype=torch.float32)
        elif not name.startswith(_UNUSED):
            raise Go2Error(f"{path} holds {name}, which stock rsl_rl lacks: export it with its own project")
    return parts


def _build(parts: dict[str, dict[str, Tensor]], activation: str) -> nn.Module:
    layers, normaliser, memory = parts["layers"], parts["normaliser"], parts["memory"]
    first: list[nn.Module] = [_Normaliser(normaliser["_mean"], normaliser["_std"])] if normaliser else []
    if memory:
        gates, size = memory["weight_hh_l0"].shape
        count = sum(bool(re.fullmatch(r"weight_hh_l\d+", name)) for name in memory)
        recurrent = (_Lstm if gates == 4 * size else _Gru)(memory["weight_ih_l0"].shape[1], size, count)
        recurrent.rnn.load_state_dict(memory)
        first.append(recurrent)
    modules: list[nn.Module] = []
    for index in range(0, len(layers), 2):
        modules += [nn.Linear(*layers[f"{index}.weight"].shape[::-1]), _ACTIVATIONS[activation]()]
    mlp = nn.Sequential(*modules[:-1])
    mlp.load_state_dict(layers)
    return nn.Sequential(*first, mlp)


def open_actor(path: Path, files: dict[str, bytes], activation: str | None) -> Any:
    """As TorchScript, with its normaliser in front and any recurrent state inside."""
    parts = _parts(read_saved(path, files), path)
    if activation is None:
        raise Go2Error(
            f"{path} does not record its activation: give `activation: elu` in a --description FILE"
        )
    known("activation", activation, _ACTIVATIONS)
    try:
        return torch.jit.script(_build(parts, activation).eval())
    except (KeyError, RuntimeError, TypeError, ValueError):
        raise Go2Error(f"{path}'s actor is not stock rsl_rl's: export it with its own project") from None
