"""`make`."""

from __future__ import annotations

import functools
import numbers
from pathlib import Path
from typing import Any, Callable, Sequence

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error, known
from go2_policy.team.policy import Arena
from go2_training.pool.dynamics import PARTICLE_ARENA, Dynamics, Points
from go2_training.pool.pool import Pool
from go2_training.pool.routing import MAX_SEED, whole
from go2_training.pool.tasks import TASKS
from go2_training.pool.teams import Teams

MAX_ENVS = {"point": 1 << 20, "go2": 1 << 14}
MAX_AGENTS = {"point": 64, "go2": 16}
_MAX_PAIRS = 1 << 24  # Of agents that see each other. Memory grows with it.


def _team_sizes(task: str, dynamics: str, num_envs: int | None, num_agents: Any) -> np.ndarray:
    given: Any = TASKS[task].agents if num_agents is None else num_agents
    listed = isinstance(given, (list, tuple, range)) or (isinstance(given, np.ndarray) and given.ndim > 0)
    default = len(given) if listed else 1
    count = whole("num_envs", default if num_envs is None else num_envs, 1, MAX_ENVS[dynamics])
    if listed and len(given) != count:
        raise Go2Error(f"num_agents lists {len(given)} teams for {count} environments: give one for each")
    checked = [whole("num_agents", size, 1, MAX_AGENTS[dynamics]) for size in (given if listed else [given])]
    if task == "simple" and max(checked) > 1:
        raise Go2Error("`simple` has one agent: leave num_agents out, or use simple_spread")
    sizes = np.array(checked) if listed else np.full(count, checked[0])
    sizes.flags.writeable = False
    return sizes


def make(
    task: str,
    num_envs: int | None = None,
    num_agents: int | Sequence[int] | None = None,
    batch_size: int | None = None,
    seed: int = 42,
    continuous_actions: bool = False,
    local_ratio: float = 0.5,
    dynamics: str = "point",
    *,
    num_landmarks: int | None = None,
    max_num_players: int | None = None,
    action_noise: float = 0.0,
    arena: Arena | None = None,
    policy: str | Path = "default",
    num_threads: int = 0,
) -> Pool:
    """A pool of `simple` or `simple_spread`.

    Args:
        num_envs: By default one, or one for each team that `num_agents` lists.
        num_agents: One size for all teams, or a size for each.
        batch_size: How many environments `recv` returns; by default all.
        seed: Environment i gets seed + i.
        continuous_actions: An action is five weights from 0 to 1, for none, -x, +x, -y and +y.
        local_ratio: The weight of an agent's own collisions, against its team's distance to the landmarks.
        dynamics: `point` or `go2`.
        num_landmarks: By default, as many as the team has agents.
        max_num_players: As in EnvPool, a bound on the teams' sizes.
        action_noise: The standard deviation of noise on a push's x and y, where a full push is 1.
        arena: By default MPE's sizes for points, and `Arena()` for robots.
        policy: The robots' walking bundle.
        num_threads: For the robots' physics; 0 is one for each core.
    """
    sizes = _team_sizes(
        known("task", task, TASKS), known("dynamics", dynamics, MAX_ENVS), num_envs, num_agents
    )
    batch_size = whole("batch_size", len(sizes) if batch_size is None else batch_size, 0, len(sizes))
    seed = whole("seed", seed, 0, MAX_SEED)
    if not isinstance(local_ratio, numbers.Real) or not 0 <= local_ratio <= 1:
        raise Go2Error(f"local_ratio is {local_ratio!r:.60}: give a number from 0 to 1")
    if not isinstance(action_noise, numbers.Real) or not 0 <= action_noise <= 10:
        raise Go2Error(f"action_noise is {action_noise!r:.60}: give a number from 0 to 10")
    if max_num_players is not None:
        whole("max_num_players", max_num_players, int(sizes.max()), MAX_AGENTS[dynamics])
    if num_landmarks is not None:
        whole("num_landmarks", num_landmarks, 1, 1 if task == "simple" else MAX_AGENTS[dynamics])
    if continuous_actions not in (True, False):
        raise Go2Error(f"continuous_actions is {continuous_actions!r:.60}: give True or False")
    arena = Arena.parse(arena or (PARTICLE_ARENA if dynamics == "point" else Arena()), "arena")
    most = max(sizes.max(), num_landmarks or 0)
    if sizes.sum() * most > _MAX_PAIRS:
        raise Go2Error(f"{len(sizes)} teams of up to {most} are too many for one pool: lower num_envs")
    # Beyond this share of the floor, agents that are placed at random may leave no room for the last.
    if most > max(1, ((2 * arena.half_width_m + arena.spacing_m) / (arena.spacing_m or 1e-9)) ** 2 / 3):
        raise Go2Error(
            f"{most} agents or landmarks have too little room: give an arena with a larger half_width_m"
        )
    build: Callable[[int, int, Arena], Dynamics] = Points
    if dynamics == "go2":
        from go2_training.pool.robots import Robots  # Points need no MuJoCo.

        threads = whole("num_threads", num_threads, 0, 1024)
        build = functools.partial(Robots, bundle=Bundle.load(policy), threads=threads)
    teams = []
    for size in np.unique(sizes).tolist():
        seeds = [seed + index for index in np.flatnonzero(sizes == size).tolist()]
        rules = num_landmarks or size, float(local_ratio), float(action_noise)
        teams.append(Teams(TASKS[task], build(len(seeds), size, arena), seeds, *rules))
    return Pool(teams, sizes, batch_size or len(sizes), bool(continuous_actions))
