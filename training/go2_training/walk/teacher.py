"""A trained policy that runs beside the learner, and the rules for where it teaches a Go2."""

from __future__ import annotations

from functools import partial

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import COLUMN, TIMING, TWIST, Command
from go2_policy.pipeline.pipeline import Pipeline
from go2_training.env.env import Go2Env
from go2_training.env.reward_terms import linear_error
from go2_training.learn.task import Lesson
from go2_training.networks.bundles import load_actor

_SHARED = ("dt", "joint_names", "default_pose", "action_scale", "action_relative", "kp", "kd")
_ASTRAY_M_S, _ASTRAY_TILT = 0.5, 0.25


class Teacher:
    """It has its own observations, but keeps the learner's clock and past actions."""

    def __init__(self, bundle: Bundle, env: Go2Env, actions: int = 12) -> None:
        self._env, self._actor = env, load_actor(bundle, actions).to(env.device)
        self._pipeline = Pipeline(bundle.spec, env.commands.values)

    @torch.no_grad()
    def act(self, commands: Tensor | None = None) -> Tensor:
        """Call this once before each step. Without `commands`, it gets the learner's."""
        env, pipeline = self._env, self._pipeline
        pipeline.reset(env.age == 0)
        for name in ("cycle", "last_action", "second_last_action"):
            setattr(pipeline, name, getattr(env.pipeline, name).clone())
        commands = env.pipeline.trimmed(env.commands.values) if commands is None else commands
        return self._actor(pipeline.observe(env.sensors, commands))


def joint_lesson(rule: str, bundle: Bundle, env: Go2Env) -> Lesson:
    """From a teacher whose actions are the joints'."""
    spec, own = bundle.spec, env.config.policy
    for key in (key for key in _SHARED if getattr(spec, key) != getattr(own, key)):
        raise Go2Error(f"the teacher {bundle.path} has another {key} than the policy that it is to teach")
    for sensor in (sensor for sensor in spec.needs() if sensor not in own.needs()):
        raise Go2Error(
            f"the teacher {bundle.path} reads {sensor}, and the policy that it is to teach does not"
        )
    teacher = Teacher(bundle, env)
    if rule == "after_kick":
        return _after_kick(teacher, bundle, env)
    return Lesson(lambda: teacher.act().clamp(*spec.action_clip), partial(_undisturbed, env))


def _undisturbed(env: Go2Env) -> Tensor:
    return env.age >= 0 if env.state.eased is None else ~env.state.eased


def _after_kick(teacher: Teacher, bundle: Bundle, env: Go2Env) -> Lesson:
    if not (env.config.randomization.kick_share and env.config.randomization.push_m_s):
        raise Go2Error("imitation.after_kick needs kicks: set env.randomization's kick_share and push_m_s")
    defaults = like(bundle.spec.commands.vector(Command()), env.commands.values)

    def in_its_own_posture() -> Tensor:
        commands = defaults.repeat(env.count, 1)
        for columns in (TWIST, COLUMN["duty"]):
            commands[:, columns] = env.commands.values[:, columns]
        return teacher.act(commands).clamp(*bundle.spec.action_clip)

    def applies() -> Tensor:
        state, same_gait = env.state, (env.commands.values[:, TIMING] == defaults[TIMING]).all(1)
        # Only while it can feel the kick, or it would learn to walk like the teacher all the time.
        astray = (linear_error(state) > _ASTRAY_M_S**2) | (state.gravity[:, :2].norm(dim=1) > _ASTRAY_TILT)
        return same_gait & env.just_kicked & astray

    return Lesson(in_its_own_posture, applies)
