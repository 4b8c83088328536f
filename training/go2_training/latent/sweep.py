"""Tries a tracker on every clip of its library, from start to end, in its training environment."""

from __future__ import annotations

from typing import Callable

import torch
from torch import Tensor

from go2_training.latent.track_env import TrackEnv
from go2_training.learn.ranks import Ranks


def _play(env: TrackEnv, actor: Callable[[Tensor], Tensor]) -> Tensor:
    """Over the loaded clips: their number, how many were finished, and the sum of their joint errors."""
    count = len(env.library)
    playing = torch.ones(count, dtype=torch.bool, device=env.device)
    lost, error_rad, steps = torch.zeros(3, count, device=env.device)
    while playing.any():
        error_rad += env.state.joint_rms_rad[:count] * playing
        steps += playing
        result = env.step(actor(env.observation.policy))
        lost += result.terminated[:count] & playing
        playing &= ~(result.terminated | result.truncated)[:count]
    return torch.stack([torch.ones_like(lost), 1 - lost, error_rad / steps]).sum(1)


@torch.no_grad()
def sweep(env: TrackEnv, actor: Callable[[Tensor], Tensor], ranks: Ranks) -> dict[str, float]:
    """Each process takes its share of the clips, a batch at a time. Each must call this."""
    names, batch = env.rotation.names[ranks.rank :: ranks.size], min(env.count, env.rotation.most)
    sums = torch.zeros(3, device=env.device)
    for first in range(0, len(names), batch):
        with env.playing_once(names[first : first + batch]):
            sums += _play(env, actor)
    clips, finished, error_rad = ranks.total(sums).tolist()
    return {
        "clips/count": clips,
        "clips/finished": finished / clips,
        "clips/joint_error_rad": error_rad / clips,
    }
