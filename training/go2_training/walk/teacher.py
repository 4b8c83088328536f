"""A trained policy that runs beside the learner, and the rules for where it teaches a Go2."""

from __future__ import annotations

from functools import partial
from typing import Callable

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import COLUMN, TIMING, TWIST, Command
from go2_policy.pipeline.pipeline import Pipeline
from go2_training.env.env import Go2Env
from go2_training.env.privileged import Privileged
from go2_training.env.reward_terms import linear_error
from go2_training.learn.task import Lesson
from go2_training.networks.bundles import load_actor
from go2_training.networks.config import network_of

_SHARED = ("dt", "joint_names", "default_pose", "action_scale", "action_relative", "kp", "kd")
_ASTRAY_M_S, _ASTRAY_TILT = 0.5, 0.25


class Teacher:
    """It has its own observations, but keeps the learner's clock and past actions.

    One that learnt from privileged values is given them here too.
    """

    def __init__(self, bundle: Bundle, env: Go2Env, actions: int = 12) -> None:
        self._env, self._actor = env, load_actor(bundle, actions).to(env.device)
        self._pipeline = Pipeline(bundle.spec, env.commands.values)
        memory = self._actor.memory
        self._state = torch.zeros(env.count, memory.state_size if memory else 0, device=env.device)
        self._privileged = _privileged(bundle, env) if network_of(bundle).privileged_share else None

    @torch.no_grad()
    def act(self, commands: Tensor | None = None) -> Tensor:
        """Call this once before each step. Without `commands`, it gets the learner's."""
        env, pipeline = self._env, self._pipeline
        pipeline.reset(env.age == 0)
        for name in ("cycle", "last_action", "second_last_action"):
            setattr(pipeline, name, getattr(env.pipeline, name).clone())
        commands = env.pipeline.trimmed(env.commands.values) if commands is None else commands
        actor, seen = self._actor, pipeline.observe(env.sensors, commands)
        context = self._privileged.observe(env.state, env.randomization) if self._privileged else None
        if actor.memory is not None:
            context, self._state = actor.memory(seen, self._state * (env.age > 0)[:, None])
        return actor.head(actor.features(seen, context))


def _privileged(bundle: Bundle, env: Go2Env) -> Privileged:
    """What this teacher was told, in its own order and ranges."""
    theirs, told = bundle.spec.origin["resolved_config"]["env"], network_of(bundle).estimated
    ours = env.config.terrain.model_dump(mode="json")
    for key in ("scan_points", "scan_spacing_m") if "height_scan" in told else ():
        if ours[key] != (wanted := theirs["terrain"][key]):
            raise Go2Error(f"the teacher {bundle.path} reads another scan: set env.terrain.{key} to {wanted}")
    ranges = {name: span for name, span in theirs["privileged"].items() if name in told}
    return Privileged(ranges, len(env.ground.scan_points_m), env.device, env.privileged_terms)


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
        if not (env.config.randomization.kick_share and env.config.randomization.push_m_s):
            raise Go2Error(f"imitation.{rule} needs kicks: set env.randomization's kick_share and push_m_s")
        return _in_its_own_gait(teacher, bundle, env, _feels_a_kick)
    if rule == "near_steps":
        if not env.config.rewards.eased_near_steps:
            raise Go2Error(f"imitation.{rule} needs env.rewards.eased_near_steps")
        return _in_its_own_gait(teacher, bundle, env, _near_a_step)
    return Lesson(lambda: teacher.act().clamp(*spec.action_clip), partial(_undisturbed, env))


def _undisturbed(env: Go2Env) -> Tensor:
    return env.age >= 0 if env.state.eased is None else ~env.state.eased


def _near_a_step(env: Go2Env) -> Tensor:
    return env.ground.uneven & ~_undisturbed(env)


def _feels_a_kick(env: Go2Env) -> Tensor:
    """For any longer, it would learn to walk like the teacher all the time."""
    state = env.state
    astray = (linear_error(state) > _ASTRAY_M_S**2) | (state.gravity[:, :2].norm(dim=1) > _ASTRAY_TILT)
    return env.just_kicked & astray


def _in_its_own_gait(
    teacher: Teacher, bundle: Bundle, env: Go2Env, where: Callable[[Go2Env], Tensor]
) -> Lesson:
    """From a teacher that may know only one gait and posture."""
    defaults = like(bundle.spec.commands.vector(Command()), env.commands.values)

    def in_its_own_posture() -> Tensor:
        commands = defaults.repeat(env.count, 1)
        for columns in (TWIST, COLUMN["duty"]):
            commands[:, columns] = env.commands.values[:, columns]
        return teacher.act(commands).clamp(*bundle.spec.action_clip)

    def applies() -> Tensor:
        return (env.commands.values[:, TIMING] == defaults[TIMING]).all(1) & where(env)

    return Lesson(in_its_own_posture, applies)
