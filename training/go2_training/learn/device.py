"""Which device a run trains on."""

from __future__ import annotations

import sys

import torch

from go2_policy.plugins import BACKENDS
from go2_training.backends.base import select_device
from go2_training.config import TrainConfig
from go2_training.learn.ranks import Ranks

_ROBOTS_FOR_A_GPU = 4096


def choose_device(config: TrainConfig, ranks: Ranks) -> torch.device:
    """With "auto", the first process says what it chose."""
    name, can_use_gpu, has_gpu = config.device, BACKENDS.find(config.backend).gpu, torch.cuda.is_available()
    if name == "auto":
        name = "cuda" if can_use_gpu and has_gpu else "cpu"
    device = select_device(f"cuda:{ranks.local_rank}" if name == "cuda" else name)
    if config.device == "auto" and ranks.rank == 0:
        choice = "the CPU"
        if device.type == "cuda":
            choice = f"{device} ({torch.cuda.get_device_name(device)})"
            if 2 * config.env.count < _ROBOTS_FOR_A_GPU:
                choice += f", which {config.env.count} robots leave mostly idle: try env.count={_ROBOTS_FOR_A_GPU}"
        elif can_use_gpu:
            choice += ", which is slow: torch finds no GPU. Check nvidia-smi, and that torch has CUDA"
        elif has_gpu and config.task != "team":
            choice += ": to use the GPU, add --backend warp"
        print(f"Training with {config.backend} on {choice}.", file=sys.stderr)
    return device
