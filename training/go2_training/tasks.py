"""What `go2 train` can learn. Importing this imports no task, nor torch."""

from __future__ import annotations

import importlib
from typing import Any, NamedTuple


class TaskRow(NamedTuple):
    """Where a task's parts are, each as "module:name" within this package.

    Attributes:
        env_config: The schema of the config's `env`, which has a `count`. Its module imports no torch.
        task: The subclass of `learn.task.Task`.
        inherited: For `--from`: from a bundle's path to the changes that fit a config to it. No torch either.
        grows_history: Its actor can be given a longer observation history than its parent's.
    """

    env_config: str
    task: str
    inherited: str | None = None
    grows_history: bool = False


TASKS = {
    "walk": TaskRow(
        "env.config:EnvConfig", "learn.walk:WalkTask", "learn.inherit:inherited", grows_history=True
    ),
    "track": TaskRow(
        "latent.config:TrackEnvConfig", "latent.track:TrackTask", "latent.config:inherited_tracker"
    ),
    "goal": TaskRow("latent.config:GoalEnvConfig", "latent.tasks:GoalTask"),
    "push_box": TaskRow("latent.config:BoxEnvConfig", "latent.tasks:BoxTask"),
    "team": TaskRow("pool.config:TeamConfig", "pool.learning:TeamTask", "pool.config:inherited"),
}


def load_part(place: str) -> Any:
    module, name = place.split(":")
    return getattr(importlib.import_module(f"go2_training.{module}"), name)
