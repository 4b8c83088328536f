"""A trained policy that shows the learner how to catch a kick.

A kick is rare and ends in a fall, so a reward says little of it. An expert's action says it all.
"""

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
    """It keeps the learner's clock and past actions, and has its own defaults for the posture."""

    def __init__(self, bundle: Bundle, env: Go2Env) -> None:
        spec, own = bundle.spec, env.config.policy
        for key in (key for key in _SHARED if getattr(spec, key) != getattr(own, key)):
            raise Go2Error(f"the expert {bundle.path} has another {key} than the policy that it is to teach")
        for sensor in (sensor for sensor in spec.needs() if sensor not in own.needs()):
            raise Go2Error(
                f"the expert {bundle.path} reads {sensor}, and the policy that it is to teach does not"
            )
        if not env.config.randomization.kick_share:
            raise Go2Error("ppo.expert teaches only after a kick: set env.randomization.kick_share")
        self._env, self._actor = env, load_actor(bundle).to(env.device)
        self._pipeline = Pipeline(spec, env.commands.values)
        self._defaults = like(spec.commands.vector(Command()), env.commands.values)

    def advise(self) -> Tensor:
        """Call before each step. Its 12 actions, and then 1 for a robot that should copy them."""
        env, pipeline = self._env, self._pipeline
        asked, commands = env.commands.values, self._defaults.repeat(env.count, 1)
        commands[:, TWIST] = asked[:, TWIST]
        commands[:, COLUMN["duty"]] = asked[:, COLUMN["duty"]]
        pipeline.reset(env.age == 0)
        pipeline.cycle, pipeline.last_action = env.pipeline.cycle.clone(), env.pipeline.last_action.clone()
        action = self._actor(pipeline.observe(env.sensors, commands)).clamp(*pipeline.spec.action_clip)
        same_gait = (asked[:, TIMING] == commands[:, TIMING]).all(1)
        # Only while it can feel the kick, or it would learn to walk like the expert all the time.
        astray = (linear_error(env.state) > _ASTRAY_M_S**2) | (
            env.state.gravity[:, :2].norm(dim=1) > _ASTRAY_TILT
        )
        return torch.cat([action, (same_gait & env.reeling & astray)[:, None]], 1)
