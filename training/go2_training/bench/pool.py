"""The pool on one core: points beside mpe2, robots beside bare physics, and both at ten times the size."""

from __future__ import annotations

import time
from typing import Any

import mjbatch
import numpy as np

from go2_policy.errors import MissingExtraError
from go2_policy.team.conventions import STEP_S
from go2_training.pool import make
from go2_training.pool.robots import Robots

_AGENTS, _POINT_ENVS, _ROBOT_ENVS = 3, 1024, 32
_ROUNDS, _EPISODE_STEPS, _ROBOT_STEPS = 8, 25, 8


def _mpe2_per_s(env: Any, random: np.random.Generator) -> float:
    """Agent steps a second, over whole episodes with their resets."""
    actions = random.integers(5, size=(4, _EPISODE_STEPS, _AGENTS)).tolist()
    began_s = time.process_time()
    for episode in actions:
        env.reset()
        for action in episode:
            env.step(dict(zip(env.agents, action)))
    return np.size(actions) / (time.process_time() - began_s)


def _points_per_s(pool: Any, random: np.random.Generator) -> float:
    """The same. The call that resets counts for its time, and not as a step."""
    actions = random.integers(5, size=(_EPISODE_STEPS + 1, _AGENTS * len(pool)))
    began_s = time.process_time()
    for action in actions:
        pool.step(action)
    return actions[1:].size / (time.process_time() - began_s)


def _robots_per_s(count: int, random: np.random.Generator) -> tuple[float, float]:
    """Agent steps a second of the pool, and of bare mjbatch, which repeats each from the pool's states."""
    pool = make("simple_spread", count, _AGENTS, dynamics="go2", num_threads=1)
    pool.reset()
    robots = pool._teams[0].dynamics
    assert isinstance(robots, Robots)
    bare, pool_s, bare_s = mjbatch.Batch(robots.world.model, count, 1), 0.0, 0.0
    for action in random.integers(5, size=(_ROBOT_STEPS, _AGENTS * count)):
        bare.bind("state")[:] = robots.world.engine.bind("state")
        began_s = time.process_time()
        bare.step(nstep=round(STEP_S / bare.model.opt.timestep))
        between_s = time.process_time()
        pool.step(action)
        bare_s, pool_s = bare_s + between_s - began_s, pool_s + time.process_time() - between_s
    steps = _ROBOT_STEPS * _AGENTS * count
    return steps / pool_s, steps / bare_s


def run() -> dict[str, Any]:
    try:
        from mpe2.simple_spread.simple_spread import parallel_env
    except ModuleNotFoundError:
        raise MissingExtraError("mpe2", "dev") from None

    random, oracle = np.random.default_rng(0), parallel_env(N=_AGENTS)
    pools = [make("simple_spread", factor * _POINT_ENVS, _AGENTS) for factor in (1, 10)]
    rounds = [
        [_mpe2_per_s(oracle, random), *(_points_per_s(p, random) for p in pools)] for _ in range(_ROUNDS)
    ]
    mpe2, points, more_points = np.median(rounds, 0).tolist()
    (robots, bare), (more_robots, more_bare) = (_robots_per_s(f * _ROBOT_ENVS, random) for f in (1, 10))
    return {
        "mpe2_agent_steps_per_s": mpe2,
        "point_envs": _POINT_ENVS,
        "point_agent_steps_per_s": points,
        "point_over_mpe2": points / mpe2,
        "point_10x_over_mpe2": more_points / mpe2,
        "point_10x_cost": 10 * points / more_points,
        "go2_envs": _ROBOT_ENVS,
        "go2_agent_steps_per_s": robots,
        "go2_over_bare": robots / bare,
        "go2_10x_over_bare": more_robots / more_bare,
        "go2_10x_cost": 10 * robots / more_robots,
    }
