"""How often a team policy succeeds."""

from __future__ import annotations

from typing import Any

import numpy as np

from go2_policy.team.conventions import ARRIVED_M, STEP_S
from go2_policy.team.policy import TeamPolicy
from go2_training.pool.factory import make


def landmark_gaps_m(observation: np.ndarray, agents: int) -> np.ndarray:
    """(teams, landmarks): from each landmark to the nearest agent, by `simple_spread`'s observations."""
    ways = observation.view(np.complex64)[:, 2 : 2 + agents].reshape(-1, agents, agents)
    return abs(ways).min(1)


def _closest_m(observation: np.ndarray, agents: int) -> float:
    return float(abs(observation.view(np.complex64)[:, 2 + agents : 1 + 2 * agents]).min(initial=np.inf))


def score(team: TeamPolicy, episodes: int, agents: int, seed: int, **options: Any) -> dict[str, Any]:
    """A success ends with a robot at every landmark, after no fall and no contact. `options` go to `make`."""
    pool = make(
        "simple_spread",
        episodes,
        agents,
        seed=seed,
        continuous_actions=True,
        arena=team.spec.arena,
        **options,
    )
    observation, info = pool.reset()
    running, closest_m = info["env_id"], np.inf
    fell, touched = np.zeros((2, episodes), bool)
    gap_m, arrival_s = np.zeros((2, episodes))
    while len(running):
        observation, _, terminated, truncated, info = pool.step(team.act(observation), running)
        fell[running] = terminated
        touched[running] |= info["players"]["contact"].reshape(-1, agents).any(1)
        gap_m[running] = landmark_gaps_m(observation, agents).max(1)
        arrival_s[running[gap_m[running] > ARRIVED_M]] = (info["elapsed_step"][0] + 1) * STEP_S
        closest_m = min(closest_m, _closest_m(observation, agents))
        going = ~(terminated | truncated)
        running, observation = running[going], observation[np.repeat(going, agents)]
    won = (gap_m <= ARRIVED_M) & ~fell & ~touched
    return {
        "episodes": episodes,
        "successes": int(won.sum()),
        "falls": int(fell.sum()),
        "contacts": int(touched.sum()),
        "failed_seeds": [seed + index for index in np.flatnonzero(~won).tolist()],
        "median_gap_m": float(np.median(gap_m)),
        "largest_gap_m": float(gap_m.max()),
        "closest_robots_m": closest_m if agents > 1 else None,
        "median_arrival_s": float(np.median(arrival_s[won])) if won.any() else None,
    }
