"""The pool as a task for PPO. Every agent is a row, so all of them teach the one policy."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import numpy as np
import torch
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_policy.team import features
from go2_policy.team.conventions import action_of
from go2_policy.team.policy import TeamPolicy, TeamSpec, record_vectors
from go2_tools.torch_onnx import to_onnx
from go2_training.config import TrainConfig
from go2_training.env.env import Observation, Transition
from go2_training.env.random import Random
from go2_training.learn.task import Task, Total
from go2_training.networks.bundles import stored_weights
from go2_training.pool.config import TeamConfig
from go2_training.pool.factory import make
from go2_training.pool.score import landmark_gaps_m

_REWARD_SCALE = 0.1  # Keeps returns near one, which a new critic fits soonest.


class TeamRows:
    """An action is a push, x and y. An episode that ends restarts within the same step, as PPO expects."""

    def __init__(self, config: TeamConfig, seed: int, device: str, threads: int) -> None:
        self.config, self.device = config, torch.device(device)
        self.count, self.random = config.count * config.agents, Random(seed, self.device)
        self._pool = make(
            "simple_spread",
            config.count,
            config.agents,
            continuous_actions=True,
            local_ratio=config.local_ratio,
            dynamics=config.dynamics,
            arena=config.arena,
            policy=config.walker,
            num_threads=threads,
        )
        self.sums = np.zeros(5)
        self.reset(seed)

    def reset(self, seed: int | None = None, stagger: bool = False) -> Observation:
        """With `stagger` the first episodes are cut short, so that the later ones do not end together."""
        steps, teams = self.config.arena.steps, self.config.count
        if seed is not None:
            self.random.generator.manual_seed(seed)
        self._cut_at = (
            np.random.default_rng(seed).integers(steps, size=teams) + 1 if stagger else np.zeros(teams)
        )
        self.observation = self._observe(self._pool.reset(seed=seed)[0])
        return self.observation

    def step(self, action: Tensor) -> Transition:
        config, (x, y) = self.config, action.cpu().numpy().T
        seen, reward, fell, timed_out, info = self._pool.step(action_of(x + 1j * y))
        cut = (timed_out | (info["elapsed_step"] == self._cut_at)) & ~fell
        terminated, truncated = np.repeat(fell, config.agents), np.repeat(cut, config.agents)
        gap_m = landmark_gaps_m(seen, config.agents).mean()
        self.sums += (
            1,
            reward.mean(),
            gap_m,
            info["players"]["contact"].mean(),
            info["players"]["fallen"].mean(),
        )
        reward = _REWARD_SCALE * (reward - config.effort * (x * x + y * y) - config.fall * terminated)
        self.observation = final = self._observe(seen)
        if (fell | cut).any():
            self._cut_at[fell | cut] = 0
            fresh = self._observe(self._pool.reset(np.flatnonzero(fell | cut))[0])
            rows = (self._tensor(terminated | truncated),)
            self.observation = Observation(*(old.index_put(rows, new) for old, new in zip(final, fresh)))
        flags = self._tensor(terminated), self._tensor(truncated)
        return Transition(self.observation, self._tensor(reward).float(), *flags, final)

    def state_dict(self) -> dict[str, Any]:
        return {}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        """Nothing outlasts an episode."""

    def close(self) -> None:
        self._pool.close()

    def _observe(self, seen: np.ndarray) -> Observation:
        """The reward is the whole team's, so the critic also sees how far each landmark is from an agent."""
        gaps_m = np.repeat(np.sort(landmark_gaps_m(seen, self.config.agents)), self.config.agents, 0)
        return Observation(self._tensor(features.features(seen)), self._tensor(gaps_m))

    def _tensor(self, values: np.ndarray) -> Tensor:
        return torch.from_numpy(values).to(self.device, non_blocking=True)


class TeamTask(Task):
    action_size = 2
    curves = ("reward", "landmark_gap_m", "contact_share", "fallen_share")
    env: TeamRows

    @classmethod
    def create(cls, config: TrainConfig, seed: int, device: str, threads: int, camera: bool = False) -> Task:
        if config.backend != "mujoco":
            raise Go2Error("teams train on the CPU's MuJoCo alone: leave out --backend")
        return cls(TeamRows(config.env, seed, device, threads), config.network)

    def figures(self, total: Total) -> dict[str, float]:
        steps, *sums = total(torch.tensor(self.env.sums, device=self.env.device)).tolist()
        self.env.sums[:] = 0.0
        return {name: value / max(steps, 1) for name, value in zip(self.curves, sums)}

    def export(self, actor: Any, origin: dict[str, Any]) -> TeamPolicy:
        vectors = record_vectors(lambda inputs: actor(torch.from_numpy(inputs)).detach().numpy())
        config = self.env.config
        spec = TeamSpec(
            arena=config.arena, origin={**origin, "dynamics": config.dynamics, "agents": config.agents}
        )
        return TeamPolicy(spec, to_onnx(actor, features.SIZE), vectors)

    def parent(self, path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
        team = TeamPolicy.load(path)
        return stored_weights(team.model), team.spec.origin
