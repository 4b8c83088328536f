"""The episodes of all the environments whose teams have one size."""

from __future__ import annotations

from typing import NamedTuple, Sequence

import numpy as np

from go2_policy.errors import Go2Error
from go2_training.pool.dynamics import Dynamics
from go2_training.pool.tasks import Task

_DRAWS = 10_000


class Outcome(NamedTuple):
    """The first four have a row for each agent, and the rest one for each environment."""

    observation: np.ndarray
    reward: np.ndarray
    fallen: np.ndarray
    contact: np.ndarray
    terminated: np.ndarray
    truncated: np.ndarray
    elapsed_step: np.ndarray


class Teams:
    """Each world has a generator of its own, so no other's pace can change its episodes."""

    def __init__(
        self,
        task: Task,
        dynamics: Dynamics,
        seeds: Sequence[int],
        landmarks: int,
        local_ratio: float,
        noise: float,
    ) -> None:
        self.task, self.dynamics, self._local_ratio, self._noise = task, dynamics, local_ratio, noise
        self.size = dynamics.position.shape[1]
        self.landmarks = np.zeros((len(seeds), landmarks), complex)
        self._elapsed, self._ended = np.zeros(len(seeds), np.int32), np.ones(len(seeds), bool)
        self._random = [np.random.default_rng(seed) for seed in seeds]

    def seed(self, world: int, seed: int) -> None:
        self._random[world] = np.random.default_rng(seed)

    def advance(self, worlds: np.ndarray, push: np.ndarray, restart: np.ndarray) -> Outcome:
        """Step these worlds; but start anew those that have ended, and those marked `restart`."""
        dynamics, arena = self.dynamics, self.dynamics.arena
        restart = restart | self._ended[worlds]
        if self._noise:
            push = push.astype(complex)
            for row in np.flatnonzero(~restart).tolist():
                push[row] += self._random[worlds[row]].normal(0, self._noise, 2 * self.size).view(complex)
        if restart.any():
            self._start(worlds[restart])
            if not restart.all():
                dynamics.step(worlds[~restart], push[~restart])
        else:
            dynamics.step(worlds, push)
        self._elapsed[worlds] = elapsed = (self._elapsed[worlds] + 1) * ~restart
        position, velocity, landmarks, fallen, contact = (
            values.take(worlds, 0)
            for values in (
                dynamics.position,
                dynamics.velocity,
                self.landmarks,
                dynamics.fallen,
                dynamics.contact,
            )
        )
        reward = self.task.reward(position, landmarks, arena.radius_m, self._local_ratio)
        reward[restart] = 0.0
        terminated = np.logical_or.reduce(fallen, 1)
        truncated = (elapsed >= arena.steps) & ~terminated
        self._ended[worlds] = terminated | truncated
        observation = self.task.observe(position, velocity, landmarks).reshape(position.size, -1)
        per_agent = observation, reward.astype(np.float32).ravel(), fallen.ravel(), contact.ravel()
        return Outcome(*per_agent, terminated, truncated, elapsed)

    def _start(self, worlds: np.ndarray) -> None:
        """Agents and then landmarks, drawn in MPE's order, so that a seed gives MPE's own episode."""
        arena = self.dynamics.arena
        shares = np.empty((len(worlds), 2 * (self.size + self.landmarks.shape[1])))
        for world, row in zip(worlds.tolist(), shares):
            self._random[world].random(out=row)
        points = np.split((arena.half_width_m * (2 * shares - 1)).view(complex), [self.size], 1)
        if arena.spacing_m:
            for world, agents, landmarks in zip(worlds, *points):
                self._spread_out(agents, self._random[world])
                self._spread_out(landmarks, self._random[world])
        self.landmarks[worlds] = points[1]
        self.dynamics.reset(worlds, points[0], self._random)

    def _spread_out(self, points: np.ndarray, random: np.random.Generator) -> None:
        """Draw again whichever point is too near another."""
        arena, index = self.dynamics.arena, 1
        for _ in range(_DRAWS):
            while index < len(points) and abs(points[:index] - points[index]).min() >= arena.spacing_m:
                index += 1
            if index == len(points):
                return
            points[index] = complex(*random.uniform(-arena.half_width_m, arena.half_width_m, 2))
        raise Go2Error(f"{len(points)} find no room {arena.spacing_m} m apart: raise arena.half_width_m")
