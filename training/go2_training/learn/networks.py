"""The actor, which becomes the bundle, and the critic."""

from __future__ import annotations

import math
from typing import Sequence

import torch
from torch import Tensor, nn

from go2_training.learn.config import NetworkConfig

_ACTIVATIONS = {"elu": nn.ELU, "silu": nn.SiLU, "relu": nn.ReLU}


def _linear(inputs: int, outputs: int, gain: float) -> nn.Linear:
    layer = nn.Linear(inputs, outputs)
    nn.init.normal_(layer.weight, std=gain / math.sqrt(inputs))
    nn.init.zeros_(layer.bias)
    return layer


def _mlp(inputs: int, widths: Sequence[int], activation: str, outputs: int = 0) -> nn.Sequential:
    layers: list[nn.Module] = []
    for before, after in zip((inputs, *widths), widths):
        layers += [_linear(before, after, 1.0), _ACTIVATIONS[activation]()]
    return nn.Sequential(*layers, *([_linear(widths[-1], outputs, 0.1)] if outputs else []))


class Actor(nn.Module):
    """Observations to mean actions."""

    def __init__(self, config: NetworkConfig, inputs: int, estimates: int) -> None:
        super().__init__()
        separate = config.estimator if estimates else None
        self.estimator = _mlp(inputs, separate, config.activation, estimates) if separate else None
        self.body = _mlp(inputs + (estimates if separate else 0), config.actor, config.activation)
        self.head = _linear(config.actor[-1], 12, 0.1)

    def features(self, observation: Tensor) -> Tensor:
        if self.estimator is not None:
            observation = torch.cat([observation, self.estimator(observation)], 1)
        return self.body(observation)

    def forward(self, observation: Tensor) -> Tensor:
        return self.head(self.features(observation))


class ActorCritic(nn.Module):
    """`probe` reads the estimate off the actor's features, where there is no adaptation module."""

    def __init__(self, config: NetworkConfig, actor_inputs: int, critic_inputs: int, estimates: int) -> None:
        super().__init__()
        self.actor = Actor(config, actor_inputs, estimates)
        self.probe = _linear(config.actor[-1], estimates, 0.1) if estimates and not config.estimator else None
        self.critic = _mlp(critic_inputs, config.critic, config.activation, 1)
        self.log_std = nn.Parameter(torch.full((12,), math.log(config.initial_std)))


def flatten(module: nn.Module) -> tuple[Tensor, Tensor]:
    """Make the weights views of one vector and their gradients of another, to sum or mirror in one call."""
    weights = nn.utils.parameters_to_vector(module.parameters()).detach()
    gradients, start = torch.zeros_like(weights), 0
    for parameter in module.parameters():
        part = slice(start, start + parameter.numel())
        parameter.data, parameter.grad = weights[part].view_as(parameter), gradients[part].view_as(parameter)
        start = part.stop
    return weights, gradients
