"""A trained residual policy teaches a direct student, which may have other senses."""

from __future__ import annotations

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.resources import without_paths
from go2_training.latent.latent_env import LatentEnv
from go2_training.learn.task import Lesson
from go2_training.walk.teacher import Teacher

_SHARED = ("tracker_sha256", "residual", "scale", "clip", "base", "primitives", "clip_primitives")


def residual_lesson(path: str, env: LatentEnv, actions: int) -> Lesson:
    bundle = Bundle.load(path)
    ours, theirs = without_paths([env.origin, bundle.spec.origin.get("transform", {})])
    if theirs.get("mode") != "residual":
        raise Go2Error(f"teacher {path} did not learn in residual mode: train one that does")
    for name in (name for name in _SHARED if theirs.get(name) != ours[name]):
        raise Go2Error(f"teacher {path} has another {name}, {theirs.get(name)}: set env.transform to match")
    env.sense_too(bundle.spec.needs())
    teacher = Teacher(bundle, env, actions)
    return Lesson(lambda: env.demonstrate(teacher.act()))
