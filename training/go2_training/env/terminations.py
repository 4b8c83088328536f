"""What ends an episode as a failure. A term's docstring is its entry in the manual."""

from __future__ import annotations

import math
from functools import reduce
from typing import Sequence

import torch
from torch import Tensor

from go2_policy.plugins import TERMINATIONS, termination_term
from go2_training.backends.base import TRUNK
from go2_training.env.config import EnvConfig
from go2_training.env.state import TOUCH_N, State
from go2_training.env.terms import bind


@termination_term
def trunk_contact(state: State) -> Tensor:
    """The trunk touches anything."""
    return state.force_sizes_n[:, TRUNK] > TOUCH_N


@termination_term
def low_trunk(state: State, config: EnvConfig) -> Tensor:
    """The trunk is lower than `episode.min_height_m`."""
    return state.body_height_m < config.episode.min_height_m


@termination_term
def tilt(state: State, config: EnvConfig) -> Tensor:
    """The trunk tilts by more than `episode.max_tilt_rad`."""
    return state.rotation[:, 2, 2] < math.cos(config.episode.max_tilt_rad)


class Terminations:
    """The task's `usual` terms, with those that `env.terminations` turns on and less those it turns off."""

    def __init__(self, config: EnvConfig, usual: Sequence[str]) -> None:
        self._terms = []
        for name, setting in {**dict.fromkeys(usual, True), **config.terminations}.items():
            function, given = TERMINATIONS.find(name), setting if isinstance(setting, dict) else {}
            if setting is not False:
                self._terms.append(bind(function, f"env.terminations.{name}", given, config))

    def __call__(self, state: State) -> Tensor:
        failed = [term(state) for term in self._terms] or [state.age < 0]
        return reduce(torch.logical_or, failed).bool()
