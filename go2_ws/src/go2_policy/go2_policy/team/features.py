"""The team network's input. Each agent works it out from its own observation alone."""

from __future__ import annotations

import itertools
from functools import lru_cache

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.team.conventions import as_pairs, shortened
from go2_policy.team.limits import MAX_ROBOTS

_NEIGHBOURS = 2
_SIGHT_M, _NEAR_M = 2.4, 1.5
SIZE = 6 + 6 * _NEIGHBOURS


@lru_cache(maxsize=None)
def _pairings(n: int) -> tuple[np.ndarray, np.ndarray]:
    """Every order of n landmarks, and which of the n² agent-landmark pairs each one uses."""
    orders = np.array(list(itertools.permutations(range(n))))
    return orders, np.eye(n)[orders].reshape(len(orders), -1).T


def ways_to_go(agents: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """(rows, n): from each agent to its landmark, paired so that the squared distances sum least."""
    ways = landmarks[:, None] - agents[:, :, None]
    orders, used = _pairings(agents.shape[1])
    best = orders[((ways.real**2 + ways.imag**2).reshape(len(ways), -1) @ used).argmin(1)]
    return np.take_along_axis(landmarks, best, 1) - agents


def _parts(observation: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Own velocity; and, from here, the agents with this one first, and the landmarks."""
    widths = (4, *range(6, 6 * MAX_ROBOTS + 1, 6))
    if np.ndim(observation) != 2 or np.shape(observation)[1] not in widths:
        raise Go2Error(
            f"the observations are {np.shape(observation)}: give a row for each agent, "
            f"of a team of at most {MAX_ROBOTS}"
        )
    seen = np.ascontiguousarray(observation, np.float64).view(np.complex128)
    n, here = seen.shape[1] // 3, np.zeros_like(seen[:, :1])
    if n == 0:  # `simple`
        return seen[:, :1], here, seen[:, 1:]
    return seen[:, :1], np.hstack([here, seen[:, 2 + n : 1 + 2 * n]]), seen[:, 2 : 2 + n]


def features(observation: np.ndarray) -> np.ndarray:
    """(rows, SIZE): own velocity and way to go; the nearest team mates' places and their ways to go.

    A team mate fades out with distance, so one that is absent looks like one that is far away.
    """
    velocity, agents, landmarks = _parts(observation)
    ways = ways_to_go(agents, landmarks)
    nearest = 1 + abs(agents[:, 1:]).argsort(1)[:, :_NEIGHBOURS]
    mates, their_ways = (np.take_along_axis(values, nearest, 1) for values in (agents, ways))
    distance_m = np.maximum(abs(mates), 1e-6)
    seen, near = (np.maximum(reach_m - distance_m, 0.0) for reach_m in (_SIGHT_M, _NEAR_M))
    neighbours = np.zeros((len(agents), _NEIGHBOURS, 3), complex)
    neighbours[:, : mates.shape[1]] = np.stack(
        [seen * mates / distance_m, 3 * near * mates / distance_m, seen * shortened(their_ways, 1.0)], -1
    )
    own = [2 * velocity, shortened(ways[:, :1], 3.0) / 2, 2 * shortened(ways[:, :1], 0.5)]
    return as_pairs(np.hstack([*own, neighbours.reshape(len(agents), -1)]))
