"""The tasks `goal` and `push_box`, whose policies act through the frozen tracker."""

from __future__ import annotations

import copy
from typing import TYPE_CHECKING, Any

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_training.env.env import Go2Env
from go2_training.latent.box_env import BoxEnv
from go2_training.latent.goal_env import GoalEnv
from go2_training.latent.latent_env import LatentEnv
from go2_training.latent.teacher import residual_lesson
from go2_training.latent.transform import LatentPolicy
from go2_training.learn.task import Lesson, Task, Total
from go2_training.networks.bundles import make_bundle
from go2_training.networks.config import NetworkConfig
from go2_training.networks.mirror import Mirror, paired
from go2_training.walk.task import WalkTask

if TYPE_CHECKING:
    from go2_training.config import TrainConfig


class LatentTask(WalkTask):
    env: LatentEnv

    def __init__(self, env: LatentEnv, network: NetworkConfig) -> None:
        super().__init__(env, network)
        self.action_size = env.transform.size if env.transform else 12
        self.curves = ("reward", "success_rate", *env.misses, "falls_per_minute")

    @classmethod
    def create(cls, config: TrainConfig, seed: int, device: str, threads: int, camera: bool = False) -> Task:
        start = config.imitation.warm_start
        if config.env.transform.mode == "mixed" and not (start.teacher and start.iterations):
            raise Go2Error("mode `mixed` copies a teacher: give imitation.warm_start one, and its iterations")
        return super().create(config, seed, device, threads, camera)

    def figures(self, total: Total) -> dict[str, float]:
        return {**self.env.statistics.take(total), **self.env.outcomes(total)}

    def export(self, actor: Any, origin: dict[str, Any]) -> Bundle:
        transform = self.env.transform
        policy = LatentPolicy(actor, copy.deepcopy(transform).cpu()) if transform else actor
        return make_bundle(self.env.config.policy, policy, {**origin, "transform": self.env.origin})

    def action_image(self) -> Mirror:
        action, transform = super().action_image(), self.env.transform
        if transform and (transform.config.primitives or not transform.tracker.mirrored):
            raise Go2Error("primitives and unmirrored trackers have no image: set network.mirror to false")
        return paired(transform.size) if transform else action

    def evaluation_env(self) -> Go2Env:
        self.env.transform = None
        return self.env

    def lesson(self, rule: str, teacher: str | None) -> Lesson:
        mode = self.env.config.transform.mode
        if mode == "joints":
            return super().lesson(rule, teacher)
        if not (mode == "mixed" and rule == "warm_start" and teacher):
            raise Go2Error(f"mode `{mode}` has no guide or teacher for imitation.{rule}: leave that out")
        return residual_lesson(teacher, self.env, self.action_size)

    def progress(self, figures: dict[str, float]) -> str:
        return Task.progress(self, figures)


class GoalTask(LatentTask):
    env_class = GoalEnv


class BoxTask(LatentTask):
    env_class = BoxEnv
