"""The particle tasks' observations and actions, and what an action asks of a robot."""

from __future__ import annotations

import numpy as np

STEP_S = 0.1
ARRIVED_M = 0.3

MOVES = np.array([0, -1, 1, -1j, 1j])
"""Where each discrete action pushes. A continuous action holds a weight for each."""


def as_pairs(points: np.ndarray) -> np.ndarray:
    """(..., k) complex as (..., 2k) float32: x, y, x, y and so on."""
    return np.ascontiguousarray(points, np.complex64).view(np.float32)


def others(agents: int) -> np.ndarray:
    """(agents, agents - 1): each agent's team mates, in order."""
    column = np.arange(agents - 1)
    return column + (column >= np.arange(agents)[:, None])


def spread_observation(position: np.ndarray, velocity: np.ndarray, landmarks: np.ndarray) -> np.ndarray:
    """n agents and m landmarks as `simple_spread` shows them: (teams, n, 4n + 2m), silent messages last."""
    (teams, n), m = position.shape, landmarks.shape[1]
    seen, own = np.zeros((teams, n, 2 * n + m), np.complex64), position[:, :, None]
    seen[:, :, 0], seen[:, :, 1] = velocity, position
    seen[:, :, 2 : 2 + m] = landmarks[:, None] - own
    seen[:, :, 2 + m : 1 + m + n] = position[:, others(n)] - own
    return as_pairs(seen)


def push_of(action: np.ndarray) -> np.ndarray:
    """Continuous actions, (rows, 5) from 0 to 1, as pushes."""
    return (action[:, 2] - action[:, 1]) + 1j * (action[:, 4] - action[:, 3])


def action_of(push: np.ndarray) -> np.ndarray:
    """The continuous actions that give these pushes, each cut to unit length."""
    return np.maximum((shortened(push, 1.0)[:, None] * MOVES.conj()).real, 0.0).astype(np.float32)


def shortened(vector: np.ndarray, length: float) -> np.ndarray:
    return vector * (length / np.maximum(abs(vector), length))


def body_velocity(push: np.ndarray, yaw_rad: np.ndarray, speed_m_s: float) -> np.ndarray:
    """The command vx + i·vy of a robot that heads `yaw_rad`. It walks in any direction without turning."""
    return speed_m_s * shortened(push, 1.0) * np.exp(-1j * yaw_rad)
