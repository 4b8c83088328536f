"""What a run takes over from a bundle that `go2 train` made. Imports no torch."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from go2_policy.bundle.bundle import Bundle
from go2_policy.pipeline.commands import GAITS
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.resources import without_paths
from go2_training.config import (
    DEFAULT_PRESET,
    TrainConfig,
    flatten,
    merge,
    merged,
    nest,
    presets,
    read_layers,
)
from go2_training.migrations import config_of_bundle
from go2_training.networks.config import network_of, require_task


def recorded_config(config: TrainConfig) -> dict[str, Any]:
    """What a bundle keeps of the config that made it: nothing of the machine, and no second policy spec."""
    data = config.model_dump(mode="json", exclude={"seed", "backend", "device", "workers", "evaluation"})
    if "policy" in data["env"]:
        data["env"]["policy"] = {"commands": data["env"]["policy"]["commands"]}
    return without_paths(data)


def parent_config(bundle: Bundle) -> dict[str, Any]:
    """The data of the config that made a bundle, as far as it is known. Its `plugins` are only names."""
    origin, claimed = bundle.spec.origin, bundle.spec.commands
    data = config_of_bundle(origin, bundle.path or Path())
    if data is None:
        name = origin.get("config")
        data = merged(read_layers(name if name in presets() else DEFAULT_PRESET).shipped)
        data["env"].get("policy", {})["commands"] = claimed.model_dump(mode="json")
        unclaimed = {gait: 0 for gait in GAITS if claimed.gaits and gait not in claimed.gaits}
        return merge(data, nest("env.commands.gait_shares", unclaimed))
    # Go on from where the curriculum had come to.
    axes = {key.split(".")[3] for key in flatten(data) if key.startswith("env.commands.curriculum.")}
    reached = {name: list(span) for name, span in claimed.ranges.items() if name in axes}
    # Its teachers have taught it what they could, and are not here.
    untaught = {**data, "imitation": {}}
    trims = claimed.model_dump(mode="json", include={"trim_limits", "trim_lags_s"}, exclude_none=True)
    return merge(untaught, nest("env.policy.commands", {**trims, "ranges": reached}))


def inherited(path: Path, task: str = "walk") -> list[dict[str, Any]]:
    """Changes that give a config the bundle's policy and actor, at a gentle pace."""
    bundle = Bundle.load(path)
    network = network_of(bundle)
    require_task(bundle, task)
    actor = network.model_dump(mode="json", include={"actor", "activation", "estimator", "memory", "mirror"})
    env = {"policy": bundle.spec.model_dump(mode="json", include=set(PolicySpec.model_fields))}
    if network.estimator:  # Its actor reads the estimates, so they must keep their order and their ranges.
        actor["estimated"], env["privileged"] = (
            list(network.estimated),
            parent_config(bundle)["env"]["privileged"],
        )
    return [
        {"env": dict.fromkeys(env)},
        {"env": {**env, "rewards": {"ramp_s": 0}}, "network": actor},
        {"ppo": {"target_kl": 0.01, "learning_rate": 5e-4, "min_critic_rate": 1.5e-3}},
    ]
