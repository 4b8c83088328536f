"""A trained policy whose actions the learner also copies, where a reward would teach too slowly."""

from __future__ import annotations

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import COLUMN, TIMING, TWIST, Command
from go2_policy.pipeline.pipeline import Pipeline
from go2_training.env.env import Go2Env
from go2_training.env.reward_terms import linear_error
from go2_training.learn.bundles import load_actor

_SHARED = ("dt", "joint_names", "default_pose", "action_scale", "action_relative", "kp", "kd")
_ASTRAY_M_S, _ASTRAY_TILT = 0.5, 0.25


class Expert:
    """It keeps the learner's clock and past actions, and teaches wherever the rewards are not eased."""

    def __init__(self, bundle: Bundle, env: Go2Env) -> None:
        spec, own = bundle.spec, env.config.policy
        if key := next((key for key in _SHARED if getattr(spec, key) != getattr(own, key)), None):
            raise Go2Error(f"the expert {bundle.path} has another {key} than the policy that it is to teach")
        if sensor := next((sensor for sensor in spec.needs() if sensor not in own.needs()), None):
            raise Go2Error(
                f"the expert {bundle.path} reads {sensor}, and the policy that it is to teach does not"
            )
        self._env, self._actor = env, load_actor(bundle).to(env.device)
        self._pipeline = Pipeline(spec, env.commands.values)

    def advise(self) -> Tensor:
        """Call before each step. Its 12 actions, and then 1 for a robot that should copy them."""
        env, pipeline = self._env, self._pipeline
        commands = self._commands(env.pipeline.trimmed(env.commands.values))
        pipeline.reset(env.age == 0)
        pipeline.cycle, pipeline.last_action = env.pipeline.cycle.clone(), env.pipeline.last_action.clone()
        action = self._actor(pipeline.observe(env.sensors, commands)).clamp(*pipeline.spec.action_clip)
        return torch.cat([action, self._applies()[:, None]], 1)

    def _commands(self, asked: Tensor) -> Tensor:
        return asked

    def _applies(self) -> Tensor:
        eased = self._env.state.eased
        return self._env.age >= 0 if eased is None else ~eased


class KickExpert(Expert):
    """It teaches only just after a kick, which is rare and ends in a fall, and in its own posture."""

    def __init__(self, bundle: Bundle, env: Go2Env) -> None:
        super().__init__(bundle, env)
        if not (env.config.randomization.kick_share and env.config.randomization.push_m_s):
            raise Go2Error(
                "ppo.expert teaches only after a kick: set env.randomization's kick_share and push_m_s"
            )
        self._defaults = like(bundle.spec.commands.vector(Command()), env.commands.values)

    def _commands(self, asked: Tensor) -> Tensor:
        commands = self._defaults.repeat(len(asked), 1)
        commands[:, TWIST] = self._env.commands.values[:, TWIST]
        commands[:, COLUMN["duty"]] = asked[:, COLUMN["duty"]]
        return commands

    def _applies(self) -> Tensor:
        env, state = self._env, self._env.state
        same_gait = (env.commands.values[:, TIMING] == self._defaults[TIMING]).all(1)
        # Only while it can feel the kick, or it would learn to walk like the expert all the time.
        astray = (linear_error(state) > _ASTRAY_M_S**2) | (state.gravity[:, :2].norm(dim=1) > _ASTRAY_TILT)
        return same_gait & env.reeling & astray
