"""The task `walk`."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import numpy as np
from torch import Tensor

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.vectors import record_vectors
from go2_policy.errors import Go2Error
from go2_policy.plugins import REWARDS
from go2_training.env.env import Go2Env, Transition
from go2_training.env.rewards import centered
from go2_training.learn.task import Lesson, Task, Total
from go2_training.networks.actor import ActorCritic
from go2_training.networks.bundles import load_actor, make_bundle
from go2_training.networks.config import NetworkConfig
from go2_training.networks.mirror import Mirror, WeightMirror, action_mirror
from go2_training.networks.net2net import grow
from go2_training.walk.claims import Claims
from go2_training.walk.guide import guide_action
from go2_training.walk.lopsided import lopsided_robot, lopsided_term
from go2_training.walk.teacher import joint_lesson

if TYPE_CHECKING:
    from go2_training.config import TrainConfig


class WalkTask(Task):
    env: Go2Env
    env_class: type[Go2Env] = Go2Env
    curves: tuple[str, ...] = (
        "reward",
        "linear_rmse_m_s",
        "yaw_rmse_rad_s",
        "gait_match",
        "falls_per_minute",
    )

    def __init__(self, env: Go2Env, network: NetworkConfig) -> None:
        super().__init__(env, network)
        spec = env.config.policy
        if spec.needed_plugins():  # Training gives their terms torch tensors, but the robot numpy arrays.
            record_vectors(spec, lambda seen: np.zeros((1, 12), np.float32))
        if env.config.episode.bootstrap_disturbances:
            if type(env) is not Go2Env:
                raise Go2Error("this task cannot tell its disturbances: leave out bootstrap_disturbances")
            env.disturbed()
        self.claims = Claims(env.config.terrain, env.device)
        slots, privileged = spec.slots(), env.privileged.slots
        self.critic_columns = [i for i, slot in enumerate(slots) if network.critic_history or slot.age == 0]
        self.estimated_columns = [i for i, (term, _) in enumerate(privileged) if term in network.estimated]

    @classmethod
    def create(cls, config: TrainConfig, seed: int, device: str, threads: int, camera: bool = False) -> Task:
        return cls(cls.env_class(config.env, config.backend, seed, device, threads, camera), config.network)

    def figures(self, total: Total) -> dict[str, float]:
        figures, curriculum = self.env.statistics.take(total), self.env.commands.curriculum
        curriculum.share(total)
        figures["curriculum/open"] = float(curriculum.weights.mean())
        figures["curriculum/terrain_level"] = float(self.env.ground.levels.float().mean())
        figures.update(
            {f"curriculum/level_on_{x}": level for x, level in self.env.ground.mean_levels().items()}
        )
        return {**figures, **self.env.commands.metrics()}

    def export(self, actor: Any, origin: dict[str, Any]) -> Bundle:
        spec = self.env.trained_spec()
        spec = spec.model_copy(update={"commands": self.claims.of(spec.commands)})
        return make_bundle(spec, actor, {**origin, "postures_followed": self.claims.followed()})

    def after_learning(self) -> None:
        self.claims.observe(self.env.state)

    def state_dict(self) -> dict[str, Any]:
        return self.claims.state_dict()

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        if saved:
            self.claims.load_state_dict(saved)
        else:  # A released version's run: what it claimed stands until it is measured.
            self.claims.parent = self.env.trained_spec().commands

    def lopsided(self) -> str | None:
        return lopsided_robot(self.env.config.randomization) or lopsided_term(self.env)

    def action_image(self) -> Mirror:
        return action_mirror(self.env)

    def mirror(self, model: ActorCritic) -> Mirror:
        action = self.action_image()
        weights = WeightMirror(model, self.env, self.critic_columns, self.estimated_columns, action)
        weights.tie_actor(weights.observation, action)
        return weights.whole()

    def evaluation_env(self) -> Go2Env:
        """The environment, made ready for an exported bundle's joint actions."""
        return self.env

    def guide(self) -> Tensor:
        return guide_action(self.env)

    def lesson(self, rule: str, teacher: str | None) -> Lesson:
        return joint_lesson(rule, Bundle.load(teacher), self.env) if teacher else super().lesson(rule, None)

    def step(self, action: Tensor) -> Transition:
        result = self.env.step(action)
        if self.env.config.rewards.combine == "centered":
            result = result._replace(reward=centered(result.reward, result.terminated, self.env.was_eased))
        if self.env.config.episode.bootstrap_disturbances:
            return result._replace(truncated=result.truncated | self.env.disturbed())
        return result

    def fresh(self) -> Tensor:
        return self.env.age == 0

    def priced(self, reward: Tensor, terminated: Tensor, gamma: float) -> Tensor:
        """A weak or laden robot may earn less than nothing. One that falls still owes the average of that."""
        if self.env.config.rewards.combine != "sum":
            return reward
        return reward + terminated * reward.mean().clamp(max=0) / max(1 - gamma, 1e-3)

    def parent(self, path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
        bundle = Bundle.load(path)
        self.claims.parent = bundle.spec.commands
        slots, fresh = self.env.config.policy.slots(), self.actor().state_dict()
        return grow(load_actor(bundle).state_dict(), bundle.spec.slots(), fresh, slots), bundle.spec.origin

    def progress(self, figures: dict[str, float]) -> str:
        if self.env.config.policy.is_skill:
            own = [name for name in self.env.rewards.names if name in REWARDS and REWARDS.plugin(name)]
            terms = (f"{name} {figures[f'unweighted/{name}']:.2f}" for name in own)
            return ", ".join([f"reward {figures['reward']:.2f}", *terms])
        return (
            f"reward {figures['reward']:.2f}, off by {figures['linear_rmse_m_s']:.2f} m/s "
            f"{figures['yaw_rmse_rad_s']:.2f} rad/s, gait {figures['gait_match']:.2f}"
        )
