"""The pool, as EnvPool offers it for dm_env."""

from __future__ import annotations

from typing import Any, NamedTuple

import numpy as np
from gymnasium import spaces

from go2_policy.errors import Go2Error
from go2_training.pool.factory import make
from go2_training.pool.pool import Step

try:
    from dm_env import StepType, TimeStep, specs
except ModuleNotFoundError:
    raise Go2Error("dm_env is not installed: run `pip install dm-env`") from None


class Players(NamedTuple):
    """A row for each agent."""

    env_id: np.ndarray
    fallen: np.ndarray
    contact: np.ndarray


class State(NamedTuple):
    """`obs` has a row for each agent, and `env_id` and `elapsed_step` one for each environment."""

    obs: np.ndarray
    env_id: np.ndarray
    elapsed_step: np.ndarray
    players: Players


class DmPool:
    """Takes `make`'s arguments. A step type is an environment's; a reward or discount is an agent's."""

    def __init__(self, task: str, **options: Any) -> None:
        self._pool = pool = make(task, **options)
        self.async_reset, self.send, self.close = pool.async_reset, pool.send, pool.close

    def __len__(self) -> int:
        return len(self._pool)

    def observation_spec(self) -> specs.Array:
        """Of one agent's row of `obs`."""
        return specs.Array(self._pool.observation_space.shape, np.float32, "obs")

    def action_spec(self) -> specs.BoundedArray:
        space = self._pool.action_space
        if isinstance(space, spaces.Discrete):
            return specs.DiscreteArray(int(space.n), name="action")
        return specs.BoundedArray(space.shape, np.float32, 0.0, 1.0, "action")

    def reset(self, env_id: Any = None, *, seed: int | None = None) -> TimeStep:
        self._pool.send_reset(env_id, seed=seed)
        return self.recv()

    def step(self, action: Any, env_id: Any = None) -> TimeStep:
        return self._time_step(self._pool.step(action, env_id))

    def recv(self) -> TimeStep:
        return self._time_step(self._pool.recv())

    def _time_step(self, step: Step) -> TimeStep:
        observation, reward, terminated, truncated, info = step
        env_id, elapsed = info["env_id"], info["elapsed_step"]
        kind = np.select(
            [terminated | truncated, elapsed == 0], [StepType.LAST, StepType.FIRST], StepType.MID
        )
        discount = np.repeat(~terminated, self._pool.num_agents[env_id]).astype(np.float32)
        return TimeStep(
            kind, reward, discount, State(observation, env_id, elapsed, Players(**info["players"]))
        )
