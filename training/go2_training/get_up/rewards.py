"""The reward terms of the task `get_up`. Their symbols are those of docs/terms.md."""

from __future__ import annotations

import math

from torch import Tensor

from go2_policy.arrays import like
from go2_policy.robot.description import LINKS
from go2_training.backends.base import TRUNK
from go2_training.env.config import RewardConfig
from go2_training.env.state import State

_LIDAR = next(shape for shape in LINKS[0].shapes if shape.name == "lidar")


def _level(state: State) -> Tensor:
    """Rises from 0 at 60° of tilt to 1 when level: the legs are of use only within that."""
    return (2 * state.rotation[:, 2, 2] - 1).clamp(min=0)


def upright(state: State) -> Tensor:
    """1 − tilt / π. [1]"""
    return 1 - state.rotation[:, 2, 2].clamp(-1, 1).acos() / math.pi


def risen(state: State, config: RewardConfig) -> Tensor:
    """L max(1 − abs(h / `body_height_m` − 1), 0), where L = max(2 cos tilt − 1, 0). [1]"""
    return _level(state) * (1 - (state.robots.position_m[:, 2] / config.body_height_m - 1).abs()).clamp(min=0)


def posed(state: State, width_rad: float = 1.5) -> Tensor:
    """L exp(−‖q − default pose‖ / `width_rad`). [1]"""
    return _level(state) * (-(state.robots.q - state.default_pose).norm(dim=1) / width_rad).exp()


def joint_overspeed(state: State, allowed_rad_s: float = 4.0) -> Tensor:
    """Σ max(abs(dq) − `allowed_rad_s`, 0)². [rad²/s²]"""
    return (state.robots.dq.abs() - allowed_rad_s).clamp(min=0).square().sum(1)


def trunk_overspeed(state: State, allowed_rad_s: float = 2.0) -> Tensor:
    """max(‖ω‖ − `allowed_rad_s`, 0)². [rad²/s²]"""
    return (state.robots.gyro.norm(dim=1) - allowed_rad_s).clamp(min=0).square()


def trunk_impact(state: State, allowed_n: float = 200.0) -> Tensor:
    """max(force on the trunk, head and lidar − `allowed_n`, 0). [N]"""
    return (state.force_sizes_n[:, TRUNK] - allowed_n).clamp(min=0)


def low_lidar(state: State, clear_m: float = 0.03) -> Tensor:
    """max(1 − the lidar's height above the floor / `clear_m`, 0). [1]"""
    centre_m = state.robots.position_m[:, 2] + state.rotation[:, 2] @ like(_LIDAR.position_m, state.rotation)
    return (1 - (centre_m - _LIDAR.size_m[0]) / clear_m).clamp(min=0)


TERMS = {
    term.__name__: term
    for term in (upright, risen, posed, joint_overspeed, trunk_overspeed, trunk_impact, low_lidar)
}
