"""The config of a run that starts from nothing, or `--from` a trained policy."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Sequence

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error
from go2_policy.pipeline.terms import TERMS
from go2_policy.plugins import load_part
from go2_policy.resources import find_bundle
from go2_training.config import (
    DEFAULT_PRESET,
    Layers,
    TrainConfig,
    flatten,
    load_config_plugins,
    merge,
    merged,
    nest,
    read_layers,
    under,
)
from go2_training.settings.adaptation import adaptation, adapts
from go2_training.settings.inherit import parent_config
from go2_training.settings.unused import resolve
from go2_training.tasks import find_task

MEANING = ("task", "env.tokens", "env.policy", "network.activation")
"""Saved weights would still load under other values of these keys, and mean something else."""
FREE = tuple(f"env.policy.{key}" for key in ("commands", "kp", "kd", "tilt_limit_rad"))
"""But for these."""
_TERMS, _HISTORY = "env.policy.observation.terms", "env.policy.observation.history"
_ACTOR, _TEACHER = "network.actor", "imitation.warm_start.teacher"


def new_config(source: str | None, changes: Sequence[dict[str, Any]], parent: Path | None) -> TrainConfig:
    """Of a run that starts from nothing, or from the bundle `parent`. A student copies its parent instead."""
    layers = read_layers(source or DEFAULT_PRESET)
    base = merged(layers.shipped)
    if parent and not flatten(base).get(_TEACHER):
        return _fine_tuning_config(parent, source, changes)
    if parent:
        if _TEACHER in flatten(merged(changes)):
            raise Go2Error(f"--from and {_TEACHER} both name the teacher: leave out one")
        changes = [*changes, nest(_TEACHER, str(find_bundle(parent).absolute()))]
    return resolve(base, layers.own, changes, source or DEFAULT_PRESET)


def _fine_tuning_config(parent: Path, source: str | None, changes: Sequence[dict[str, Any]]) -> TrainConfig:
    """From the bottom: presets or the parent's config, the parent's policy, the user's files, `changes`."""
    layers = read_layers(source) if source else Layers([], [])
    own = [*layers.own, *changes]
    # Before the parent is opened, which may need them.
    given = merged([{key: layer[key] for key in ("plugins", "backend") if key in layer} for layer in own])
    load_config_plugins(given)
    base = merged(layers.shipped) if source else parent_config(Bundle.load(parent))
    files = base.pop("plugins", None)
    if files and "plugins" not in given:
        raise Go2Error(
            f"{parent} was trained with the plugin file {', '.join(map(str, files))}: "
            f"say where it is, as in plugins={files[0]}"
        )
    task = str(merged([base, *layers.own]).get("task", "walk"))
    entry = find_task(task)
    if entry.inherited is None:
        raise Go2Error(f"task {task} cannot start from a trained policy: leave out --from")
    inherited = load_part(entry.inherited)(parent)
    data = merged([base, *inherited])
    if "policy" in data.get("env", {}):
        named = base.get("env", {}).get("policy", {})
        data["env"]["policy"] = {
            **_with_sensors(data["env"]["policy"], named),
            "commands": named.get("commands", {}),
        }
    if source and entry.grows_history:
        data = _grown(data, base)
    if source:
        data = _with_context(data, base.get("network", {}))
    config = resolve(data, layers.own, changes, source or str(parent), fine_tuning=True)
    if task == "walk" and adapts(bundle := Bundle.load(parent), source, changes):
        config = resolve(merge(data, adaptation(bundle, config)), [], changes, str(parent), fine_tuning=True)
    _check_meaning(merged([{"task": task}, *inherited]), config, entry.grows_history)
    # A stored config may name a teacher, but a fine-tuning run has no warm start.
    return config.changed([nest(_TEACHER, None)]) if config.imitation.warm_start.teacher else config


def _grown(data: dict[str, Any], named: dict[str, Any]) -> dict[str, Any]:
    """With a preset's actor and history, if the parent's fit into them."""
    ours, theirs = flatten(named), flatten(data)
    wide, narrow = ours.get(_ACTOR, ()), theirs[_ACTOR]
    fits = len(wide) == len(narrow) and all(a >= b and (a - b) % 2 == 0 for a, b in zip(wide, narrow))
    if not (fits and set(theirs[_HISTORY]) <= set(ours.get(_HISTORY, ()))):
        return data
    return merged([data, nest(_ACTOR, wide), nest(_HISTORY, ours[_HISTORY])])


def _with_context(data: dict[str, Any], named: dict[str, Any]) -> dict[str, Any]:
    """With the memory or the privileged inputs that a preset is there for, if the parent has none."""
    key = "estimator" if named.get("privileged_share") else "memory"
    lacking = named.get(key) and not data.get("network", {}).get(key)
    return merge(data, {"network": {key: named[key]}}) if lacking else data


def _with_sensors(policy: dict[str, Any], named: dict[str, Any]) -> dict[str, Any]:
    """The parent's policy, and the further sensors that a preset is there to teach it."""
    new = {name: x for name, x in named.get("sources", {}).items() if name not in policy.get("sources", {})}
    if not new:
        return policy
    terms = {x["name"]: x for x in named["observation"]["terms"] if set(TERMS[x["name"]].needs) & set(new)}
    return merge(policy, {"sources": new, "observation": {"terms": terms}})


def _check_meaning(parents: dict[str, Any], config: TrainConfig, grows: bool) -> None:
    kept, wanted = flatten(parents), flatten(config.model_dump(mode="json"))
    changed = [
        key for key in kept if under(key, MEANING) and not under(key, FREE) and kept[key] != wanted.get(key)
    ]
    if grows and _TERMS in changed:
        new = [{**term, "history": None} for term in wanted[_TERMS]]
        changed += [f"{_TERMS}.{x['name']}" for x in kept[_TERMS] if {**x, "history": None} not in new]
    if config.network.mirror and kept.get("network.mirror") is False:
        changed.append("network.mirror")
    for key in (key for key in changed if not (grows and key in (_TERMS, _HISTORY))):
        raise Go2Error(
            f"a run that starts from saved weights cannot change {key}: keep it, or leave out --from"
        )
