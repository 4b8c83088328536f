"""An environment whose actions pass through the frozen tracker, and whose episodes succeed or fail."""

from __future__ import annotations

import hashlib
from dataclasses import dataclass
from typing import Any, Callable, Sequence

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import TWIST
from go2_policy.robot.rotations import rpy_from_quat
from go2_policy.terrain.shapes import Box
from go2_training.backends.base import Robots
from go2_training.env.env import Go2Env, Transition
from go2_training.env.state import State
from go2_training.latent.config import LatentEnvConfig
from go2_training.latent.depth import DepthCamera
from go2_training.latent.tracker import Tracker
from go2_training.latent.transform import ActionTransform


@dataclass
class LatentState(State):
    """`misses` says how far each robot is from success.

    `meta_actions` and `latents` are (2, N, size): this step's and the last one's.
    """

    meta_actions: Tensor = None  # type: ignore[assignment]
    latents: Tensor = None  # type: ignore[assignment]
    misses: Tensor = None  # type: ignore[assignment]
    prop: Tensor | None = None
    look: Callable[[], Tensor] | None = None

    @property
    def depth(self) -> Tensor | None:
        return self.look() if self.look else None


def meta_action_rate(state: LatentState) -> Tensor:
    return state.meta_actions.diff(dim=0)[0].square().sum(1) * (state.age > 1)


def latent_rate(state: LatentState) -> Tensor:
    return state.latents.diff(dim=0)[0].square().sum(1) * (state.age > 1)


def distance(state: LatentState) -> Tensor:
    """Of the robot from its goal, or of the box from its mark."""
    return state.misses[:, 0]


def floor_pose(position_m: Tensor, quat_wxyz: Tensor) -> Tensor:
    """x, y and yaw."""
    return torch.cat([position_m[:, :2], rpy_from_quat(quat_wxyz)[:, 2:]], 1)


class LatentEnv(Go2Env):
    """`step` takes meta-actions, or the joints' actions where `transform` is None.

    A subclass names its `misses`, and gives `_aim` and `tolerances`.
    """

    config: LatentEnvConfig
    state: LatentState
    supplied = (*Go2Env.supplied, "depth")
    reward_terms = {x.__name__: x for x in (meta_action_rate, latent_rate, distance)}
    misses: tuple[str, ...]
    tolerances: tuple[float, ...]

    def _prepare(self) -> None:
        config, settings = self.config, self.config.transform
        self.transform: ActionTransform | None = None
        self.origin = settings.model_dump(mode="json")
        sizes = 0, 0
        if settings.mode != "joints":
            bundle = Bundle.load(settings.tracker)
            self.transform = ActionTransform(Tracker.load(bundle), settings, config.policy).to(self.device)
            self.origin["tracker_sha256"] = hashlib.sha256(bundle.model).hexdigest()
            sizes = self.transform.size, self.transform.tracker.size
        self.meta_actions, self.latents = (torch.zeros(2, self.count, n, device=self.device) for n in sizes)
        self.teachers = torch.arange(self.count, device=self.device) < settings.teacher_share * self.count
        self._taught: Tensor | None = None
        self.camera = config.depth and DepthCamera(config.depth, self.count, self.random)
        self._outcomes = torch.zeros(2 + len(self.misses), device=self.device)
        self._means: list[float] = []

    def sense_too(self, needs: dict[str, str]) -> None:
        """The sensors that a teacher reads, each with a term that does."""
        for sensor, name in needs.items():
            if sensor not in (*self.supplied, *self._sources) or (sensor == "depth" and not self.camera):
                raise Go2Error(f"the teacher observes {name}, which this run lacks: choose another teacher")
        self._needs.update(needs)
        self._senses_accel |= "accel" in needs
        self.sensors = self._observe(self._state(self.state.robots), remember=False)[0]

    def demonstrate(self, residual: Tensor) -> Tensor:
        """A teacher's residuals as a student's actions. In the next step they drive the robots `teachers`."""
        assert self.transform
        self._taught = residual
        return self.transform.as_direct(residual, self.transform.groups(self.observation.policy).tokenizer)

    @torch.no_grad()
    def step(self, action: Tensor) -> Transition:
        if self.transform:
            action = self._transformed(self.transform, action)
        whole = self._head_start < self._beat  # An episode that began part-way had no time to succeed.
        result = super().step(action)
        ended = result.terminated | (result.truncated & whole)
        succeeded = ~result.terminated & (self._final_misses < like(self.tolerances, action)).all(1)
        outcomes = torch.cat([ended[:, None], succeeded[:, None], self._final_misses], 1)
        self._outcomes += outcomes.masked_fill(~ended[:, None], 0.0).sum(0)
        return result

    def outcomes(self, total: Callable[[Tensor], Tensor] = lambda sums: sums) -> dict[str, float]:
        """Means over the episodes that ended since the last call; if none did, the same as then."""
        count, *sums = total(self._outcomes).tolist()
        self._outcomes.zero_()
        if count:
            self._means = [value / count for value in sums]
        means = self._means or [0.0, *self.state.misses.mean(0).tolist()]
        return {**dict(zip(("success_rate", *self.misses), means)), "judged_episodes": count}

    def state_dict(self) -> dict[str, Any]:
        return {**super().state_dict(), "transform": self.origin}

    def load_state_dict(self, saved: dict[str, Any]) -> None:
        for name in (name for name in self.origin if saved["transform"].get(name) != self.origin[name]):
            if name not in ("tracker", "teacher_share"):
                raise Go2Error(f"the action transform's {name} has changed")
        super().load_state_dict(saved)

    def _aim(self, robots: Robots) -> tuple[Tensor, Tensor, Tensor | None]:
        """The twist to command, the misses, and the sensor `prop`."""
        raise NotImplementedError

    def _boxes(self) -> Sequence[Box]:
        return ()

    def _transformed(self, transform: ActionTransform, meta_action: Tensor) -> Tensor:
        if meta_action.shape != (self.count, transform.size):
            shape = f"({self.count}, {transform.size})"
            raise Go2Error(f"expected meta-actions of shape {shape}, found {tuple(meta_action.shape)}")
        teachers = None
        if self._taught is not None:
            teachers, meta_action = self.teachers, self._taught.where(self.teachers[:, None], meta_action)
            self._taught = None
        action, tokens = transform(meta_action, transform.groups(self.observation.policy), teachers)
        self.meta_actions = torch.stack([meta_action, self.meta_actions[0]])
        self.latents = torch.stack([tokens, self.latents[0]])
        return action

    def _restart(self, ids: Tensor, robots: Robots | None = None) -> None:
        super()._restart(ids, robots)
        self.meta_actions, self.latents = (
            x.index_fill(1, ids, 0.0) for x in (self.meta_actions, self.latents)
        )
        if self.camera:
            self.camera.remount(ids)

    def _state(self, robots: Robots, previous: State | None = None) -> State:
        twist, misses, prop = self._aim(robots)
        self.commands.values = torch.cat([twist, self.commands.values[:, TWIST.stop :]], 1)
        if previous:
            self._final_misses = misses
        camera = self.camera
        return LatentState(
            **vars(super()._state(robots, previous)),
            meta_actions=self.meta_actions,
            latents=self.latents,
            misses=misses,
            prop=prop,
            look=(lambda: camera.picture(robots.position_m, robots.quat_wxyz, self._boxes()))
            if camera
            else None,
        )
