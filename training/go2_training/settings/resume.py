"""What may change when a run goes on from its checkpoint. Imports no torch."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

from go2_policy.errors import Go2Error
from go2_policy.resources import without_paths
from go2_training.config import TrainConfig, differences, flatten, load_config, merged, under
from go2_training.settings.new_run import FREE, MEANING
from go2_training.settings.unused import refuse_unused

# The checkpoint holds what these began, or was laid out by them.
_SETTLED = (
    "algorithm",
    "network",
    "env.privileged",
    "env.policy.commands.ranges",
    "env.commands.gait_mode",
    "env.terrain.start_levels",
    "env.motions.most_loaded",
    "ppo.optimizer",
    "ppo.estimator_rate",
    "ppo.critic_warmup",
    "ppo.min_start_std",
    "imitation.warm_start.iterations",
    "imitation.warm_start.cloning",
)
INCIDENTAL = ("backend", "device", "workers", "network.mirror")
"""These may change with the machine, or by themselves."""
_OF_THE_CALL = {"name", "plugins", "minutes", "iterations", "checkpoint_s", "evaluation"}


def resumed_config(folder: Path, changes: Sequence[dict[str, Any]]) -> TrainConfig:
    if not (folder / "checkpoint.pt").is_file():
        raise Go2Error(f"{folder} holds no checkpoint.pt to resume from: leave out --resume")
    config = load_config(folder / "config.yaml", *changes)
    asked = flatten(merged(changes))
    if "workers" not in asked and (config.uses_gpu or "backend" in asked or "device" in asked):
        return config.model_copy(update={"workers": 0})  # The saved number was for other hardware.
    return config


def _layout(config: TrainConfig) -> dict[str, Any]:
    """The config, with what gives a meaning to the checkpoint's columns and rows in its order."""
    data = config.model_dump(mode="json")
    env = data["env"]
    env["privileged"] = list(env.get("privileged", {}).items())
    if "commands" in env:
        commands = env["commands"]
        data["the set of gaits"] = [gait for gait, share in commands["gait_shares"].items() if share]
        grid = [(name, axis["limit"], axis["bins"]) for name, axis in commands["curriculum"].items()]
        data["the limits or bins of the command curriculum"] = grid
    return data


def check_changes(before: TrainConfig, after: TrainConfig, fine_tuning: bool) -> None:
    """Refuse any change that would not take effect, or that the checkpoint would be misread under."""
    for key in differences(_layout(before), _layout(after)):
        if under(key, MEANING) and not under(key, FREE):
            raise Go2Error(f"--resume cannot change {key}: start a new run")
        if under(key, _SETTLED) or " " in key:
            raise Go2Error(f"--resume cannot change {key}: start a new run, --from this one's bundle")
    refuse_unused(differences(before.model_dump(), after.model_dump()), after, fine_tuning)


def trained_with(config: TrainConfig) -> dict[str, Any]:
    """The settings that shape the weights, by their dotted keys."""
    return flatten(without_paths(config.model_dump(mode="json", exclude=_OF_THE_CALL)))


def replaced(before: TrainConfig, after: TrainConfig) -> dict[str, Any]:
    """Those that `after` changes, with the values that they had."""
    old = trained_with(before)
    return {key: old.get(key) for key in differences(old, trained_with(after))}
