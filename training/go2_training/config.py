"""A training run's whole config, and how presets, files and the command line make one. Imports no torch."""

from __future__ import annotations

import contextlib
import os
from functools import lru_cache, reduce
from pathlib import Path
from typing import Any, Dict, Literal, NamedTuple, Optional, Sequence, Tuple

import yaml
from pydantic import (
    Field,
    NonNegativeInt,
    PositiveFloat,
    PositiveInt,
    ValidationInfo,
    field_validator,
    model_validator,
)
from typing_extensions import Annotated

from go2_policy.errors import Go2Error, known, suggest
from go2_policy.files import MAX_YAML_BYTES, read_bytes, read_yaml, write_yaml
from go2_policy.plugins import ALGORITHMS, TASKS, load_part
from go2_policy.registry import installed_plugins, load_plugin_file, load_plugins
from go2_policy.resources import shipped
from go2_policy.schema import Schema
from go2_training.backends import BACKENDS, load_backend
from go2_training.env.config import EnvConfig
from go2_training.learn_config import ImitationConfig, PpoConfig
from go2_training.migrations import current_config, is_resolved
from go2_training.networks.config import NetworkConfig
from go2_training.tasks import find_task

DEFAULT_PRESET = "quick"


class EvaluationConfig(Schema):
    """Every `every` iterations, the bundle runs without exploration in an environment of its own.

    Attributes:
        env: How that environment differs from the training one.
        video: Save a GIF of its first robot.
        against_parent: At the end, test the policy and its parent on the run's robot, and keep the better.
    """

    every: Optional[PositiveInt] = None
    seconds: Annotated[float, Field(gt=0, le=120)] = 10.0
    env: Dict[str, Any] = {"count": 64}
    video: bool = False
    against_parent: bool = False


class TrainConfig(Schema):
    """A run ends after `minutes` of this call or at `iterations` in all, whichever comes first.

    Attributes:
        name: The preset or file that it came from.
        plugins: Python files to load as plugins, each relative to the config that names it.
        task: A registered task, whose entry gives the schema of `env`.
        algorithm: A registered one. Its entry may give a schema for `algorithm_settings`.
        device: "auto" is a GPU for the backends that can use one.
        workers: Processes; 0 is one for each core, or one on a GPU. torchrun overrides it.
    """

    format_version: Literal[2] = 2
    name: str = ""
    plugins: Tuple[str, ...] = ()
    seed: Annotated[int, Field(ge=0, lt=2**63)] = 0
    backend: str = "mujoco"
    device: Annotated[str, Field(pattern=r"^(auto|cpu|cuda(:\d+)?)$")] = "auto"
    workers: Annotated[NonNegativeInt, Field(le=256)] = 0
    minutes: Optional[PositiveFloat] = None
    iterations: Optional[PositiveInt] = None
    checkpoint_s: PositiveFloat = 60.0
    task: str = "walk"
    env: Any
    network: NetworkConfig = NetworkConfig()
    algorithm: str = "ppo"
    ppo: PpoConfig = PpoConfig()
    algorithm_settings: Any = None
    imitation: ImitationConfig = ImitationConfig()
    evaluation: EvaluationConfig = EvaluationConfig()

    @model_validator(mode="before")
    @classmethod
    def _with_plugins(cls, data: Any) -> Any:
        if not isinstance(data, dict):
            return data
        return {**_without_null_sections(cls, data), "plugins": load_config_plugins(data)}

    @field_validator("backend", "task", "algorithm")
    @classmethod
    def _registered(cls, name: str, info: ValidationInfo) -> str:
        tables: dict[Any, Any] = {"backend": BACKENDS, "task": TASKS, "algorithm": ALGORITHMS}
        tables[info.field_name].find(name)
        return name

    @field_validator("algorithm_settings", mode="before")
    @classmethod
    def _the_algorithms_settings(cls, data: Any, info: ValidationInfo) -> Any:
        name = info.data.get("algorithm", "ppo")
        if schema := ALGORITHMS[name].settings:
            return load_part(schema).model_validate(data or {})
        if data is not None:
            raise ValueError(f"the algorithm {name} has its settings under `ppo`")
        return None

    @field_validator("env", mode="before")
    @classmethod
    def _the_tasks_env(cls, data: Any, info: ValidationInfo) -> Any:
        if "task" not in info.data:
            return data
        schema = load_part(find_task(info.data["task"]).env_config)
        return schema.model_validate(_without_null_sections(schema, data))

    @model_validator(mode="after")
    def _consistent(self) -> TrainConfig:
        for name in self.network.estimated:
            known("term of env.privileged", name, getattr(self.env, "privileged", ()))
        for key in ("memory", "privileged_share"):
            if getattr(self.network, key) and self.task in ("track", "goal", "push_box", "team"):
                raise ValueError(f"the actor of task {self.task} cannot have network.{key}: leave it out")
        if self.ppo.steps * self.env.count < 2 * self.ppo.minibatches:
            raise ValueError("ppo.minibatches is too many for env.count × ppo.steps samples")
        if isinstance(self.env, EnvConfig):
            self.evaluation_env()
        elif self.evaluation.every:
            raise ValueError(
                f"task {self.task} has no evaluation while it trains: leave out evaluation.every"
            )
        return self

    @property
    def uses_gpu(self) -> bool:
        """Whether it asks for one."""
        return self.device.startswith("cuda") or (self.device == "auto" and BACKENDS[self.backend].gpu)

    def evaluation_env(self) -> EnvConfig:
        if "policy" in self.evaluation.env:
            raise Go2Error("evaluation.env cannot change the policy that it evaluates")
        data = merge(self.env.model_dump(mode="json"), {"rewards": {"ramp_s": 0}, "apply_trims": True})
        return type(self.env).parse(merge(data, self.evaluation.env), "evaluation.env")

    def changed(self, changes: Sequence[dict[str, Any]]) -> TrainConfig:
        return TrainConfig.parse(merged([self.model_dump(mode="json"), *changes]), self.name)

    def write(self, path: str | Path, earlier: Sequence[dict[str, Any]] = ()) -> None:
        """`earlier` is what the run had before it was resumed with other settings."""
        record = {"earlier": list(earlier)} if earlier else {}
        write_yaml(path, {"extends": None, **self.model_dump(mode="json"), **record})


def _without_null_sections(schema: Any, data: Any) -> Any:
    """A section that no layer below had set has nothing to remove."""
    if not isinstance(data, dict) or not hasattr(schema, "model_fields"):
        return data
    fields = schema.model_fields
    return {
        key: _without_null_sections(fields[key].annotation, value) if key in fields else value
        for key, value in data.items()
        if not (value is None and key in fields and isinstance(fields[key].default, (Schema, dict)))
    }


def _plugin_files(named: Any, folder: Path) -> list[str]:
    names = [named] if isinstance(named, str) else named or []
    if not isinstance(names, (list, tuple)) or not all(isinstance(name, str) for name in names):
        raise Go2Error(f"plugins is a list of Python files, found {named!r:.60}")
    return [os.path.abspath(folder / os.path.expanduser(name)) for name in names]


def load_config_plugins(data: dict[str, Any]) -> list[str]:
    """Load the installed plugins and the files that a config's data names. Returns their full paths."""
    files = _plugin_files(data.get("plugins"), Path())
    if data.get("backend") == "isaacgym" and (files or installed_plugins()):
        with contextlib.suppress(Go2Error):  # It must come before a plugin imports torch. A run says why not.
            load_backend("isaacgym")
    load_plugins()
    for file in files:
        load_plugin_file(Path(file))
    return files


def _merge_by_name(entries: list[dict[str, Any]], changes: dict[str, Any]) -> list[dict[str, Any]]:
    for name, change in changes.items():
        listed = any(entry["name"] == name for entry in entries)
        if not isinstance(change, dict) and not (change is None and listed):
            raise Go2Error(f"write `{name}: {{}}` to add that term, or give it settings as in {{scale: 0.1}}")
        if change is None:
            entries = [entry for entry in entries if entry["name"] != name]
        else:
            entries = entries if listed else [*entries, {"name": name}]
            entries = [merge(entry, change) if entry["name"] == name else entry for entry in entries]
    return entries


def _is_named_list(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and all(isinstance(x, dict) and "name" in x for x in value)


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key. A null removes a key, so that it takes its default.

    A mapping also changes a list of named entries, such as the observation's terms, name by name.
    """
    result = dict(base)
    for key, value in changes.items():
        old = base.get(key)
        if value is None and key in base:
            del result[key]
        elif isinstance(value, dict) and _is_named_list(old):
            result[key] = _merge_by_name(base[key], value)
        elif isinstance(value, dict):
            result[key] = merge(old if isinstance(old, dict) else {}, value)
        else:
            result[key] = value
    return result


def merged(layers: Sequence[dict[str, Any]]) -> dict[str, Any]:
    return reduce(merge, map(current_config, layers), {})


def nest(key: str, value: Any) -> dict[str, Any]:
    """The change that sets a dotted key."""
    for name in reversed(key.split(".")):
        value = {name: value}
    return value


def flatten(data: Any, prefix: str = "") -> dict[str, Any]:
    """Each value of nested mappings under its dotted key."""
    if not isinstance(data, dict):
        return {prefix[:-1]: data}
    return {key: value for name in data for key, value in flatten(data[name], f"{prefix}{name}.").items()}


def differences(before: dict[str, Any], after: dict[str, Any]) -> list[str]:
    """The dotted keys whose values differ."""
    old, new = flatten(before), flatten(after)
    return [key for key in {**old, **new} if old.get(key) != new.get(key)]


def under(key: str, sections: Sequence[str]) -> bool:
    """Whether a dotted key is one of these, or inside one."""
    return any(f"{key}.".startswith(f"{section}.") for section in sections)


@lru_cache(maxsize=1)
def presets() -> dict[str, Path]:
    return {path.stem: path for path in sorted(shipped("config", "train").glob("*.yaml"))}


def _without_blank_sections(data: dict[str, Any], text: Any, base: dict[str, Any]) -> dict[str, Any]:
    """A heading whose lines are all commented out reads as null, but means no change.

    `text` is the same file with each value as it was written, where a blank is no `null`.
    """
    kept = dict(data)
    for key, value in data.items():
        if isinstance(value, dict) and isinstance(base.get(key), dict):
            kept[key] = _without_blank_sections(value, text.get(key, {}), base[key])
        elif text.get(key) == "" and (isinstance(base.get(key), dict) or _is_named_list(base.get(key))):
            del kept[key]
    return kept


class Layers(NamedTuple):
    """A config before it is merged: the shipped presets that it extends, and the user's files on top.

    A preset is known by its text, so that its name, its path and a copy of it give one config.
    """

    shipped: list[dict[str, Any]]
    own: list[dict[str, Any]]


def read_layers(source: str, folder: Path = Path(), seen: tuple[Path, ...] = ()) -> Layers:
    path = presets().get(source) or folder / os.path.expanduser(source)
    if not os.path.exists(path):
        raise Go2Error(f"{source!r} is neither a file nor a preset; {suggest(source, presets())}")
    if path.resolve() in seen or len(seen) > 16:
        raise Go2Error(f"{path} extends itself")
    data, text = {"name": path.stem, **current_config(read_yaml(path))}, read_bytes(path, MAX_YAML_BYTES)
    parent = data.pop("extends", DEFAULT_PRESET)
    env = data["env"] if isinstance(data.get("env"), dict) else {}
    if parent is None and data.get("task", "walk") == "walk" and "policy" not in env:
        raise Go2Error(
            f"{path} extends nothing, so it needs env.policy: or write `extends: {DEFAULT_PRESET}`"
        )
    if "plugins" in data:
        data["plugins"] = _plugin_files(data["plugins"], path.parent)
    layers = (
        Layers([], []) if parent is None else read_layers(str(parent), path.parent, (*seen, path.resolve()))
    )
    if is_resolved(data):
        data.pop("earlier", None)
    if parent is not None:
        written = current_config(yaml.load(text, yaml.BaseLoader) or {})
        data = _without_blank_sections(data, written, merged([*layers.shipped, *layers.own]))
    (layers.shipped if text in map(Path.read_bytes, presets().values()) else layers.own).append(data)
    return layers


def load_config(source: str | Path = DEFAULT_PRESET, *changes: dict[str, Any]) -> TrainConfig:
    """A preset or a file, with nested `changes` on top. A file extends `quick` unless it says otherwise."""
    layers = read_layers(str(source))
    return TrainConfig.parse(merged([*layers.shipped, *layers.own, *changes]), str(source))
