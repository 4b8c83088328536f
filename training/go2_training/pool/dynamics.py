"""What moves the agents."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from go2_policy.team.conventions import STEP_S, others
from go2_policy.team.policy import Arena

PARTICLE_ARENA = Arena(half_width_m=1.0, spacing_m=0.0, radius_m=0.15, speed_m_s=2.0, steps=25)
"""MPE's own sizes."""

_DAMPING = 0.25
_CONTACT_N_PER_M, _CONTACT_MARGIN_M = 100.0, 1e-3


class Dynamics(ABC):
    """Worlds with teams of one size. Arrays are (worlds, agents), with points as x + iy.

    Attributes:
        fallen: Lies on the ground, which ends the episode.
        contact: Touched a team mate in the last step.
    """

    def __init__(self, worlds: int, agents: int, arena: Arena) -> None:
        self.arena = arena
        self.position, self.velocity = np.zeros((2, worlds, agents), complex)
        self.fallen, self.contact = np.zeros((2, worlds, agents), bool)

    def reset(self, worlds: np.ndarray, position: np.ndarray, random: list[np.random.Generator]) -> None:
        """Put these worlds' agents at rest. `random` has a generator for every world."""
        self.position[worlds], self.velocity[worlds] = position, 0.0
        self.fallen[worlds] = self.contact[worlds] = False

    @abstractmethod
    def step(self, worlds: np.ndarray, push: np.ndarray) -> None:
        """Advance these worlds, and no other, by `STEP_S`."""


class Points(Dynamics):
    """MPE's particles, of unit mass."""

    def step(self, worlds: np.ndarray, push: np.ndarray) -> None:
        # With the worlds last, numpy's inner loops are long.
        position, velocity = (values.take(worlds, 0).T.copy() for values in (self.position, self.velocity))
        apart = position[:, None] - position[others(len(position))]
        distance_m = abs(apart)
        overlap_m = 2 * self.arena.radius_m - distance_m
        # Further off, the soft contact is below a float's resolution.
        near = overlap_m > -40 * _CONTACT_MARGIN_M
        depth_m = _CONTACT_MARGIN_M * np.logaddexp(0.0, overlap_m[near] / _CONTACT_MARGIN_M)
        stiffness = np.zeros_like(distance_m)
        stiffness[near] = _CONTACT_N_PER_M * depth_m / np.maximum(distance_m[near], 1e-12)
        force = self.arena.speed_m_s * _DAMPING / STEP_S * push.T + (stiffness * apart).sum(1)
        self.position[worlds] = (position + velocity * STEP_S).T
        self.velocity[worlds] = (velocity * (1 - _DAMPING) + force * STEP_S).T
        self.contact[worlds] = (overlap_m > 0).any(1).T
