"""Which device a run trains on."""

from __future__ import annotations

import torch

from go2_policy.plugins import BACKENDS
from go2_training.backends.base import select_device
from go2_training.config import TrainConfig
from go2_training.learn.ranks import Ranks

_ROBOTS_FOR_A_GPU = 4096


def choose_device(config: TrainConfig, ranks: Ranks) -> torch.device:
    name = config.device
    if name == "auto":
        name = "cuda" if BACKENDS.find(config.backend).gpu and torch.cuda.is_available() else "cpu"
    return select_device(f"cuda:{ranks.local_rank}" if name == "cuda" else name)


def describe_device(config: TrainConfig, device: torch.device) -> str:
    """A run's first line: where it trains, and how it might train faster."""
    where, advice = "the CPU", ""
    if device.type == "cuda":
        where = f"{device} ({torch.cuda.get_device_name(device)})"
        if 2 * config.env.count < _ROBOTS_FOR_A_GPU:
            advice = f" {config.env.count} robots leave it mostly idle: try env.count={_ROBOTS_FOR_A_GPU}."
    elif config.device == "auto" and BACKENDS.find(config.backend).gpu:
        advice = " This is slow, but torch finds no GPU: check nvidia-smi, and that torch has CUDA."
    elif config.device == "auto" and config.task != "team" and torch.cuda.is_available():
        advice = " To use the GPU, add --backend warp."
    return f"Training with {config.backend} on {where}.{advice}"
