"""The environment as rsl_rl's `VecEnv`."""

from __future__ import annotations

from typing import Any

import torch
from torch import Tensor

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_training.env.env import Go2Env, Observation
from go2_training.networks.bundles import make_bundle
from go2_training.walk.claims import Claims

try:
    from tensordict import TensorDict
except ModuleNotFoundError:
    raise Go2Error("rsl_rl is not installed: run `pip install rsl-rl-lib`") from None

_STEPS_A_LOOK = 24


class RslRlEnv:
    """Its observation groups are "policy" and "privileged"."""

    num_actions = 12

    def __init__(self, env: Go2Env) -> None:
        self.env, self.num_envs, self.device = env, env.count, env.device
        self.cfg = env.config.model_dump(mode="json")
        self.max_episode_length, self.step_dt = env.episode_steps, env.config.policy.dt
        self._claims, self._steps = Claims(env.config.terrain, env.device), 0

    @property
    def unwrapped(self) -> RslRlEnv:
        return self

    @property
    def episode_length_buf(self) -> Tensor:
        return self.env.age

    @episode_length_buf.setter
    def episode_length_buf(self, lengths: Tensor) -> None:
        """rsl_rl sets random lengths so that episodes end apart. The environment draws its own."""
        self.env.reset(stagger=True)

    def get_observations(self) -> TensorDict:
        return self._groups(self.env.observation)

    def step(self, actions: Tensor) -> tuple[TensorDict, Tensor, Tensor, dict[str, Any]]:
        # Tensors made in rsl_rl's inference mode could not be changed afterwards, by a reset for one.
        with torch.inference_mode(False):
            result = self.env.step(actions.clone())
            log = {f"/{name}": value for name, value in self.env.statistics.take().items()}
            self._steps += 1
            if self._steps % _STEPS_A_LOOK == 0:
                self._claims.observe(self.env.state)
        extras = {"time_outs": result.truncated, "final_obs": self._groups(result.final), "log": log}
        return self._groups(result.observation), result.reward, result.terminated | result.truncated, extras

    def bundle(self, runner: Any) -> Bundle:
        """The policy that an `OnPolicyRunner` has learnt here, with its normaliser."""
        actor = runner.get_inference_policy()
        if actor.is_recurrent or list(actor.obs_groups) != ["policy"]:
            raise Go2Error("a bundle's actor reads only the group `policy`, and here it must be an MLPModel")
        spec, origin = self.env.trained_spec(), {"made_by": "rsl_rl", "samples": self._steps * self.num_envs}
        spec = spec.model_copy(update={"commands": self._claims.of(spec.commands)})
        return make_bundle(spec, actor.as_jit().cpu().eval(), origin).trained_for(self.env.config.hardware)

    def _groups(self, observation: Observation) -> TensorDict:
        return TensorDict(observation._asdict(), batch_size=[self.num_envs], device=self.device)
