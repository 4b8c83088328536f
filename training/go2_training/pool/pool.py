"""The queue of environments, and the flat rows that go in and come out."""

from __future__ import annotations

from typing import Any, Dict, Tuple

import numpy as np
from gymnasium import spaces

from go2_policy.errors import Go2Error
from go2_policy.team.conventions import MOVES
from go2_training.pool import routing
from go2_training.pool.teams import Outcome, Teams

Step = Tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, Dict[str, Any]]


class Pool:
    """Made by `make`. A call that is refused changes nothing.

    `async_reset` and `send` queue work, and `recv` does it as one batch. `step` is `send` and then `recv`.
    With the same seed and actions, an environment gives the same results whatever else is in the batch,
    but for the last digits with robots.

    Attributes:
        num_agents: Each environment's team size.
        observation_space: One agent's, as is `action_space`.
    """

    def __init__(self, teams: list[Teams], sizes: np.ndarray, batch_size: int, continuous: bool) -> None:
        self.num_envs, self.num_agents, self.batch_size = len(sizes), sizes, batch_size
        self.arena = teams[0].dynamics.arena
        self._width = max(each.task.width(each.size, each.landmarks.shape[1]) for each in teams)
        self.observation_space = spaces.Box(-np.inf, np.inf, (self._width,), np.float32)
        self.action_space: spaces.Space = (
            spaces.Box(0.0, 1.0, (len(MOVES),), np.float32) if continuous else spaces.Discrete(len(MOVES))
        )
        self._teams, self._continuous = teams, continuous
        self._world = np.empty_like(sizes)  # Each environment's place among those of its size.
        for each in teams:
            self._world[sizes == each.size] = np.arange(len(each.landmarks))
        # Every agent has one slot for its action, so the order of calls cannot mix them up.
        self._first_slot, self._push = sizes.cumsum() - sizes, np.zeros(sizes.sum(), complex)
        self._queue = np.empty(0, np.intp)
        self._queued, self._restart = np.zeros((2, len(sizes)), bool)

    def __len__(self) -> int:
        return self.num_envs

    def reset(self, env_id: Any = None, *, seed: int | None = None) -> tuple[np.ndarray, dict[str, Any]]:
        """`send_reset`, and then `recv`."""
        self.send_reset(env_id, seed=seed)
        observation, *_, info = self.recv()
        return observation, info

    def send_reset(self, env_id: Any = None, *, seed: int | None = None) -> None:
        """Queue a new episode in these environments, by default all. With `seed`, number i gets seed + i."""
        ids = routing.checked_ids(env_id, self.num_envs)
        if seed is not None:
            seed = routing.whole("seed", seed, 0, routing.MAX_SEED)
            for each in self._teams:
                for index in ids[self.num_agents[ids] == each.size].tolist():
                    each.seed(self._world[index], seed + index)
        # A reset takes the place of a step that is still queued.
        self._queue = np.concatenate([self._queue[~np.isin(self._queue, ids)], ids])
        self._queued[ids] = self._restart[ids] = True

    def async_reset(self) -> None:
        """Queue a new episode in every environment."""
        self.send_reset()

    def step(self, action: Any, env_id: Any = None) -> Step:
        self.send(action, env_id)
        return self.recv()

    def send(self, action: Any, env_id: Any = None) -> None:
        """Queue a step. The rows are the teams of `env_id`, by default all, one after another.

        Or give a dict of `action`, `env_id` and `players.env_id`, whose rows may be in any order.
        """
        action, env_id, owners = routing.unpack(action, env_id)
        ids = routing.checked_ids(env_id, self.num_envs)
        sizes = self.num_agents[ids]
        push = routing.pushes(action, int(sizes.sum()), self._continuous)
        if owners is not None:
            push = push[routing.rows_in_order(owners, np.repeat(ids, sizes))]
        if self._queued[ids].any():
            raise Go2Error(
                f"environment {ids[self._queued[ids]][0]} is still queued: send to the env_id that recv gave"
            )
        self._push[routing.spans(self._first_slot[ids], sizes)] = push
        self._queue, self._queued[ids] = np.concatenate([self._queue, ids]), True

    def recv(self) -> Step:
        """Run the `batch_size` environments that have waited longest, or all that wait if they are fewer."""
        if not len(self._queue):
            raise Go2Error("no environment is queued: call async_reset or send before recv")
        ids, self._queue = self._queue[: self.batch_size], self._queue[self.batch_size :]
        self._queued[ids] = False
        result = self._advance(self._teams[0], ids) if len(self._teams) == 1 else self._advance_mixed(ids)
        self._restart[ids] = False
        env_id = ids.astype(np.int32)
        owners = np.repeat(env_id, self.num_agents[ids])
        players = {"env_id": owners, "fallen": result.fallen, "contact": result.contact}
        info = {"env_id": env_id, "elapsed_step": result.elapsed_step, "players": players}
        return result.observation, result.reward, result.terminated, result.truncated, info

    def close(self) -> None:
        """There is nothing to release."""

    def _advance(self, teams: Teams, ids: np.ndarray) -> Outcome:
        push = self._push[(self._first_slot[ids] + np.arange(teams.size)[:, None]).T]
        return teams.advance(self._world[ids], push, self._restart[ids])

    def _advance_mixed(self, ids: np.ndarray) -> Outcome:
        sizes, parts, places = self.num_agents[ids], [], []
        for teams in self._teams:
            (place,) = np.nonzero(sizes == teams.size)
            if len(place):
                part = self._advance(teams, ids[place])
                padding = (0, 0), (0, self._width - part.observation.shape[1])
                parts.append(part._replace(observation=np.pad(part.observation, padding)))
                places.append(place)
        place = np.concatenate(places)
        by_env, by_agent = place.argsort(), np.repeat(place, sizes[place]).argsort(kind="stable")
        orders = 4 * [by_agent] + 3 * [by_env]
        return Outcome(*(np.concatenate(column)[order] for column, order in zip(zip(*parts), orders)))
