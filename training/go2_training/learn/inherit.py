"""What a run takes over from a bundle that `go2 train` made. Imports no torch."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.pipeline.spec import PolicySpec
from go2_training.learn.config import NetworkConfig


def network_of(bundle: Bundle) -> NetworkConfig:
    if "network" not in bundle.spec.origin:
        raise Go2Error(f"{bundle.path} was not made by `go2 train`, so its network cannot be rebuilt")
    return NetworkConfig.parse(bundle.spec.origin["network"], f"{bundle.path}: origin.network")


def require_task(bundle: Bundle, task: str) -> None:
    made_for = bundle.spec.origin.get("task", "walk")
    if made_for != task:
        raise Go2Error(f"{bundle.path} learnt the task {made_for!r}, but one that learnt {task!r} is needed")


def inherited(path: Path, task: str = "walk") -> list[dict[str, Any]]:
    """Changes that give a config the bundle's policy and actor, at a gentle pace."""
    bundle = Bundle.load(path)
    actor = network_of(bundle).model_dump(
        mode="json", include={"actor", "activation", "estimated", "estimator", "mirror"}
    )
    require_task(bundle, task)
    policy = bundle.spec.model_dump(mode="json", include=set(PolicySpec.model_fields))
    return [
        {"env": {"policy": None}},
        {"env": {"policy": policy, "rewards": {"ramp_s": 0}}, "network": actor},
        {"ppo": {"target_kl": 0.01, "learning_rate": 5e-4, "min_critic_rate": 1.5e-3}},
    ]
