"""Brings what earlier releases stored up to date: configs, and the checkpoints and bundles that hold them."""

from __future__ import annotations

import copy
from pathlib import Path
from typing import Any

from go2_policy.errors import Go2Error
from go2_policy.files import read_yaml

# Version 1's keys, in the order in which they move.
_MOVED = {
    "ppo.guided": "imitation.warm_start.iterations",
    "ppo.cloning": "imitation.warm_start.cloning",
    "env.transform.teacher": "imitation.warm_start.teacher",
    "ppo.expert.policy": "ppo.expert.teacher",
    "ppo.expert": "imitation.after_kick",
    "ppo.calm_expert.policy": "ppo.calm_expert.teacher",
    "ppo.calm_expert": "imitation.undisturbed",
    "ppo.cut_at_jolts": "env.episode.bootstrap_disturbances",
    "ppo.even_out": "ppo.advantage_scaling",
    "ppo.critic_first": "ppo.critic_warmup",
}


def is_resolved(data: dict[str, Any]) -> bool:
    """Whether a run wrote this config, with every key."""
    return {"format_version", "checkpoint_s", "env", "network", "ppo"} <= set(data)


def _place(data: Any, key: str, make: bool = False) -> tuple[dict[str, Any], str]:
    *sections, name = key.split(".")
    for section in sections:
        if make and not data.get(section):
            data[section] = {}
        data = data.get(section)
        if not isinstance(data, dict):
            return {}, name
    return data, name


def current_config(data: dict[str, Any]) -> dict[str, Any]:
    """A whole config or a change to one. Users' files and scripts carry no version, so each key tells."""
    if data.get("format_version") == 1:
        data = {**data, "format_version": 2}
    for old, new in _MOVED.items():
        section, name = _place(data, old)
        if name not in section:
            continue
        data = copy.deepcopy(data)
        value = _place(data, old)[0].pop(name)
        if value is False and is_resolved(data):  # The default, which not every task has a place for.
            continue
        section, name = _place(data, new, make=True)
        if name in section:
            raise Go2Error(f"{old} and {new} are one setting: keep only the second")
        section[name] = value
    return data


def current_checkpoint(saved: dict[str, Any], folder: Path) -> dict[str, Any]:
    """The first checkpoints kept no config and nothing of the task, and had one rate for actor and critic."""
    config = saved.get("config") or _run_config(folder)
    if "ppo" in saved:
        saved["ppo"].setdefault("first_rate", config["ppo"]["learning_rate"])
        groups = saved["ppo"]["optimizers"][0]["param_groups"]
        if len(groups) == 1:
            actor = sum(not name.startswith("critic.") for name in saved["ppo"]["model"])
            groups[:] = [
                {**groups[0], "params": groups[0]["params"][x]} for x in (slice(actor), slice(actor, None))
            ]
    return {"task": {}, **saved, "config": current_config(config)}


def config_of_bundle(origin: dict[str, Any], folder: Path) -> dict[str, Any] | None:
    """The first bundles hold no config, but their run's folder does."""
    if isinstance(origin.get("resolved_config"), dict):
        return current_config(origin["resolved_config"])
    if folder.name != "bundle" or not (folder.parent / "config.yaml").is_file():
        return None
    data = _run_config(folder.parent)
    if data.get("name") != origin.get("config") or not is_resolved(data):
        return None
    machine = ("seed", "backend", "device", "workers", "evaluation")
    return current_config({key: value for key, value in data.items() if key not in machine})


def _run_config(folder: Path) -> dict[str, Any]:
    data = read_yaml(folder / "config.yaml")
    return {key: value for key, value in data.items() if key not in ("extends", "plugins", "earlier")}
