"""The task of following commands, and what the other tasks of one Go2 build on."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable

import numpy as np
from torch import Tensor

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.vectors import record_vectors
from go2_training.env.env import Go2Env
from go2_training.learn.bundles import load_actor, make_bundle
from go2_training.learn.claims import Claims
from go2_training.learn.config import NetworkConfig
from go2_training.learn.expert import Expert, KickExpert
from go2_training.learn.lopsided import lopsided_robot, lopsided_term
from go2_training.learn.mirror import Mirror, WeightMirror, action_mirror
from go2_training.learn.net2net import grow
from go2_training.learn.networks import ActorCritic
from go2_training.learn.task import Task, Total
from go2_training.learn.warm_start import guide_action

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

    def mirror(self, model: ActorCritic) -> Mirror:
        action = action_mirror(self.env)
        weights = WeightMirror(model, self.env, self.critic_columns, self.estimated_columns, action)
        weights.tie_actor(weights.observation, action)
        return weights.whole()

    def evaluation_env(self) -> Go2Env:
        """The environment, made ready for an exported bundle's joint actions."""
        return self.env

    def guide(self) -> Tensor:
        return guide_action(self.env)

    def expert(self, policy: str, for_kicks: bool) -> Callable[[], Tensor]:
        if type(self.env) is not Go2Env:
            return super().expert(policy, for_kicks)
        return (KickExpert if for_kicks else Expert)(Bundle.load(policy), self.env).advise

    def charges_for_falls(self) -> bool:
        return self.env.config.rewards.combine == "sum"

    def jolted(self) -> Tensor:
        return self.env.jolted() if type(self.env) is Go2Env else super().jolted()

    def parent(self, path: Path) -> tuple[dict[str, Tensor], dict[str, Any]]:
        bundle = Bundle.load(path)
        self.claims.parent = bundle.spec.commands
        slots, fresh = self.env.config.policy.slots(), self.actor().state_dict()
        return grow(load_actor(bundle).state_dict(), bundle.spec.slots(), fresh, slots), bundle.spec.origin

    def progress(self, figures: dict[str, float]) -> str:
        return (
            f"reward {figures['reward']:.2f}, off by {figures['linear_rmse_m_s']:.2f} m/s "
            f"{figures['yaw_rmse_rad_s']:.2f} rad/s, gait {figures['gait_match']:.2f}"
        )
