"""The environment as a Gymnasium vector environment."""

from __future__ import annotations

from typing import Any

import numpy as np
import torch
from gymnasium.spaces import Box
from gymnasium.vector import AutoresetMode, VectorEnv
from gymnasium.vector.utils import batch_space
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_training.env.env import Go2Env


class Go2VectorEnv(VectorEnv):
    """A robot restarts in the step that ends its episode, and `info["final_obs"]` holds how that ended.

    `info["privileged"]` is for a critic. An environment with a camera renders its first robot.
    """

    def __init__(self, env: Go2Env) -> None:
        self.env, self.num_envs, spec = env, env.count, env.config.policy
        self.metadata = {
            "autoreset_mode": AutoresetMode.SAME_STEP,
            "render_modes": ["rgb_array"],
            "render_fps": round(1 / spec.dt),
        }
        self.render_mode = "rgb_array" if env.backend.world.camera else None
        self.single_observation_space = Box(-np.inf, np.inf, tuple(env.observation.policy.shape[1:]))
        self.single_action_space = Box(*spec.action_clip, (12,))
        self.observation_space = batch_space(self.single_observation_space, env.count)
        self.action_space = batch_space(self.single_action_space, env.count)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[np.ndarray, dict[str, Any]]:
        if options:
            raise Go2Error(f"reset takes no options, found {', '.join(options)}: it restarts every robot")
        super().reset(seed=seed)
        observation = self.env.reset(seed)
        return _numpy(observation.policy), _info(observation.privileged, np.ones(self.num_envs, bool))

    def step(self, actions: Any) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray, dict[str, Any]]:
        result = self.env.step(torch.from_numpy(np.array(actions, np.float32)).to(self.env.device))
        terminated, truncated = _numpy(result.terminated), _numpy(result.truncated)
        info = _info(result.observation.privileged, np.ones(self.num_envs, bool))
        ended = terminated | truncated
        if ended.any():
            final = np.full(self.num_envs, None, object)
            for robot in np.flatnonzero(ended):
                final[robot] = _numpy(result.final.policy[robot])
            info.update(final_obs=final, _final_obs=ended.copy())
            info.update(final_info=_info(result.final.privileged, ended.copy()), _final_info=ended)
        return _numpy(result.observation.policy), _numpy(result.reward), terminated, truncated, info

    def render(self) -> tuple[Any, ...] | None:
        return (self.env.backend.render(0),) if self.render_mode else None

    def close_extras(self, **kwargs: Any) -> None:
        self.env.close()


def _numpy(values: Tensor) -> np.ndarray:
    return values.cpu().numpy().copy()


def _info(privileged: Tensor, holds: np.ndarray) -> dict[str, Any]:
    return {"privileged": _numpy(privileged), "_privileged": holds}
