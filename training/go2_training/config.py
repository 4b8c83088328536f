"""A training run's whole config, and how presets, files and the command line make one. Imports no torch."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Dict, Literal, Optional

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
from go2_policy.files import read_yaml, write_yaml
from go2_policy.plugins import load_part
from go2_policy.resources import shipped
from go2_policy.schema import Schema
from go2_training.backends import BACKENDS
from go2_training.env.config import EnvConfig
from go2_training.learn.config import NetworkConfig, PpoConfig
from go2_training.tasks import find_task

DEFAULT_PRESET = "quick"


class EvaluationConfig(Schema):
    """Every `every` iterations, the bundle runs without exploration in an environment of its own.

    Attributes:
        env: How that environment differs from the training one.
        video: Save a GIF of its first robot.
    """

    every: Optional[PositiveInt] = None
    seconds: Annotated[float, Field(gt=0, le=120)] = 10.0
    env: Dict[str, Any] = {"count": 64}
    video: bool = False


class TrainConfig(Schema):
    """A run ends after `minutes` of this call or at `iterations` in all, whichever comes first.

    Attributes:
        name: The preset or file that it came from.
        task: A registered task, whose entry gives the schema of `env`.
        device: "auto" is a GPU for the backends that can use one.
        workers: Processes; 0 is one for each core with `mujoco`, and else one. torchrun overrides it.
    """

    format_version: Literal[1] = 1
    name: str = ""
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
    ppo: PpoConfig = PpoConfig()
    evaluation: EvaluationConfig = EvaluationConfig()

    @field_validator("backend")
    @classmethod
    def _known_backend(cls, name: str) -> str:
        BACKENDS.find(name)
        return name

    @field_validator("task")
    @classmethod
    def _known_task(cls, name: str) -> str:
        find_task(name)
        return name

    @field_validator("env", mode="before")
    @classmethod
    def _the_tasks_env(cls, data: Any, info: ValidationInfo) -> Any:
        task = info.data.get("task")
        return load_part(find_task(task).env_config).model_validate(data) if task else data

    @model_validator(mode="after")
    def _consistent(self) -> TrainConfig:
        for name in self.network.estimated:
            known("term of env.privileged", name, getattr(self.env, "privileged", ()))
        if self.ppo.steps * self.env.count < 2 * self.ppo.minibatches:
            raise ValueError("ppo.minibatches is too many for env.count × ppo.steps samples")
        if isinstance(self.env, EnvConfig):
            self.evaluation_env()
        elif self.evaluation.every:
            raise ValueError(
                f"task {self.task} has no evaluation while it trains: leave out evaluation.every"
            )
        return self

    def evaluation_env(self) -> EnvConfig:
        if "policy" in self.evaluation.env:
            raise Go2Error("evaluation.env cannot change the policy that it evaluates")
        data = merge(self.env.model_dump(mode="json"), {"rewards": {"ramp_s": 0}})
        return type(self.env).parse(merge(data, self.evaluation.env), "evaluation.env")

    def write(self, path: str | Path) -> None:
        write_yaml(path, {"extends": None, **self.model_dump(mode="json")})


def merge(base: dict[str, Any], changes: dict[str, Any]) -> dict[str, Any]:
    """Mappings merge key by key. A null removes a key, so that it takes its default."""
    merged = dict(base)
    for key, value in changes.items():
        old = base.get(key)
        if value is None and key in base:
            del merged[key]
        elif isinstance(value, dict):
            merged[key] = merge(old if isinstance(old, dict) else {}, value)
        else:
            merged[key] = value
    return merged


def presets() -> list[str]:
    return sorted(path.stem for path in shipped("config", "train").glob("*.yaml"))


def _without_blank_sections(data: dict[str, Any], base: dict[str, Any]) -> dict[str, Any]:
    """A heading whose lines are all commented out reads as null, but means no change."""
    kept = dict(data)
    for key in (key for key in data if isinstance(base.get(key), dict)):
        if data[key] is None or isinstance(data[key], dict):
            kept[key] = _without_blank_sections(data[key] or {}, base[key])
    return kept


def _read(source: str, folder: Path, seen: tuple[Path, ...]) -> dict[str, Any]:
    path = shipped("config", "train", f"{source}.yaml") if source in presets() else folder / source
    if not path.exists():
        raise Go2Error(f"{source!r} is neither a file nor a preset; {suggest(source, presets())}")
    if path.resolve() in seen or len(seen) > 16:
        raise Go2Error(f"{path} extends itself")
    data = {"name": path.stem, **read_yaml(path)}
    parent = data.pop("extends", DEFAULT_PRESET)
    env = data["env"] if isinstance(data.get("env"), dict) else {}
    if parent is None and data.get("task", "walk") == "walk" and "policy" not in env:
        raise Go2Error(
            f"{path} extends nothing, so it needs env.policy: or write `extends: {DEFAULT_PRESET}`"
        )
    base = {} if parent is None else _read(str(parent), path.parent, (*seen, path.resolve()))
    return merge(base, _without_blank_sections(data, base))


def load_config(source: str | Path = DEFAULT_PRESET, *changes: dict[str, Any]) -> TrainConfig:
    """A preset or a file, with nested `changes` on top. A file extends `quick` unless it says otherwise."""
    data = _read(str(source), Path(), ())
    for change in changes:
        data = merge(data, change)
    return TrainConfig.parse(data, str(source))
