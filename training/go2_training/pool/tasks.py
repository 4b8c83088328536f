"""The particle tasks' observations and rewards. Points are x + iy, in arrays of (environments, agents)."""

from __future__ import annotations

from typing import Callable, NamedTuple

import numpy as np

from go2_policy.team.conventions import as_pairs, others, spread_observation


class Task(NamedTuple):
    """`observe` takes positions, velocities and landmarks; `agents` is the default team, or the only one."""

    observe: Callable[[np.ndarray, np.ndarray, np.ndarray], np.ndarray]
    reward: Callable[[np.ndarray, np.ndarray, float, float], np.ndarray]
    width: Callable[[int, int], int]
    agents: int


def _simple_observation(position: np.ndarray, velocity: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    return as_pairs(np.stack([velocity, landmarks - position], -1))


def _simple_reward(position: np.ndarray, landmarks: np.ndarray, radius_m: float, ratio: float) -> np.ndarray:
    """A lone agent's own reward is its team's too, so `ratio` has nothing to weigh."""
    return -(abs(landmarks - position) ** 2)


def _spread_reward(position: np.ndarray, landmarks: np.ndarray, radius_m: float, ratio: float) -> np.ndarray:
    # With the environments last, numpy's inner loops are long.
    agents, goals = position.T.copy(), landmarks.T.copy()
    uncovered_m = abs(goals - agents[:, None]).min(0).sum(0)
    crowding = (abs(agents[others(len(agents))] - agents[:, None]) < 2 * radius_m).sum(1)
    return (-(1 - ratio) * uncovered_m - ratio * crowding).T


TASKS = {
    "simple": Task(_simple_observation, _simple_reward, lambda agents, landmarks: 4, 1),
    "simple_spread": Task(
        spread_observation, _spread_reward, lambda agents, landmarks: 4 * agents + 2 * landmarks, 3
    ),
}
