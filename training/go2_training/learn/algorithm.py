"""What the trainer asks of a way to learn. `go2_policy.plugins.add_algorithm` registers one."""

from __future__ import annotations

from abc import ABC, abstractmethod
from typing import TYPE_CHECKING, Any, Callable

from torch import Tensor

from go2_policy.version import __version__
from go2_training.learn.ranks import Ranks
from go2_training.learn.task import Task
from go2_training.networks.actor import Policy

if TYPE_CHECKING:
    from go2_training.config import TrainConfig


class Algorithm(ABC):
    """Trains a `task.actor()`. Torch is seeded alike on all ranks before one is made.

    Attributes:
        actor: As it learns.
        curves: Its figure, if any, that a run plots beside the task's.
        iteration: How many it has done.
        actor_starts_at: The iterations that pass before rewards change the actor.
    """

    actor: Policy
    curves: tuple[str, ...] = ()
    iteration = actor_starts_at = 0

    def __init__(self, task: Task, config: TrainConfig, ranks: Ranks) -> None:
        self.task, self.env, self.ranks = task, task.env, ranks

    @abstractmethod
    def iterate(self, after_step: Callable[[], None]) -> tuple[int, dict[str, float]]:
        """Act through `task.step`, learn, and count the iteration. Gives this rank's samples, and figures."""

    @abstractmethod
    def averaged_actor(self) -> Policy:
        """A copy on the CPU of the actor to ship."""

    @abstractmethod
    def start_from(self, weights: dict[str, Tensor], origin: dict[str, Any]) -> None:
        """Take the actor of what `export` made."""

    @abstractmethod
    def state_dict(self) -> dict[str, Any]:
        """Tensors and plain values, `iteration` among them."""

    @abstractmethod
    def load_state_dict(self, saved: dict[str, Any]) -> None: ...

    def export(self, origin: dict[str, Any]) -> Any:
        return self.task.export(self.averaged_actor(), {"made_by": f"go2 train {__version__}", **origin})
