"""One environment of the pool, behind PettingZoo's parallel interface."""

from __future__ import annotations

import copy
from typing import Any

from gymnasium import spaces
from pettingzoo import ParallelEnv

from go2_policy.errors import Go2Error
from go2_training.pool.factory import make


class TeamEnv(ParallelEnv):
    """Takes `make`'s arguments. Agents are named as in MPE, and an episode's end waits for `reset`."""

    render_mode = None

    def __init__(self, task: str, **options: Any) -> None:
        self._pool = pool = make(task, **options)
        if pool.num_envs != 1:
            raise Go2Error("PettingZoo's interface holds one environment: leave num_envs out")
        self.metadata = {"name": task, "render_modes": [], "is_parallelizable": True}
        self.possible_agents = [f"agent_{index}" for index in range(pool.num_agents[0])]
        self.agents: list[str] = []
        self.observation_spaces = {
            name: copy.deepcopy(pool.observation_space) for name in self.possible_agents
        }
        self.action_spaces = {name: copy.deepcopy(pool.action_space) for name in self.possible_agents}

    def observation_space(self, agent: str) -> spaces.Space:
        return self.observation_spaces[agent]

    def action_space(self, agent: str) -> spaces.Space:
        return self.action_spaces[agent]

    def reset(self, seed: int | None = None, options: dict | None = None) -> tuple[dict, dict]:
        observation, info = self._pool.reset(seed=seed)
        self.agents = list(self.possible_agents)
        return dict(zip(self.agents, observation)), self._infos(info)

    def step(self, actions: dict[str, Any]) -> tuple[dict, dict, dict, dict, dict]:
        names = self.agents
        if not names:
            raise Go2Error("no episode is running: call reset first")
        if set(actions) != set(names):
            raise Go2Error(f"the actions are for {list(actions)}: give one for each of {names}")
        observation, reward, terminated, truncated, info = self._pool.step([actions[name] for name in names])
        if terminated[0] or truncated[0]:
            self.agents = []
        return (
            dict(zip(names, observation)),
            dict(zip(names, reward.tolist())),
            dict.fromkeys(names, bool(terminated[0])),
            dict.fromkeys(names, bool(truncated[0])),
            self._infos(info),
        )

    def _infos(self, info: dict[str, Any]) -> dict[str, dict]:
        return {
            name: {key: bool(info["players"][key][row]) for key in ("fallen", "contact")}
            for row, name in enumerate(self.possible_agents)
        }
