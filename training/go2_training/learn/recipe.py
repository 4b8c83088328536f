"""A policy's training as a list of stages, which one command runs. Imports no torch."""

from __future__ import annotations

import math
import os
from pathlib import Path
from typing import Any, Callable, Dict, Iterator, Literal, NamedTuple, Optional, Tuple

from pydantic import Field, PositiveInt, model_validator
from typing_extensions import Annotated

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import Go2Error, suggest
from go2_policy.files import read_yaml, write_yaml
from go2_policy.resources import shipped
from go2_policy.schema import Schema
from go2_training.config import TrainConfig, load_config, nest, presets
from go2_training.learn.fine_tune import fine_tuning_config
from go2_training.learn.launch import train
from go2_training.learn.resume import check_changes, resumed_config


class Stage(Schema):
    """With a `config` it starts a new run from the policy so far. Without one it resumes the last run.

    Attributes:
        until: The run's iteration at which it ends.
        settings: Keys of the config, dotted or nested, as on `go2 train`'s command line.
            The value `$parent` is the bundle that the run started from.
    """

    config: Optional[str] = None
    until: PositiveInt
    settings: Dict[str, Any] = {}

    def changes(self, parent: Path | None = None) -> list[dict[str, Any]]:
        return [
            nest(key, str(parent) if value == "$parent" else value) for key, value in self.settings.items()
        ]


class Recipe(Schema):
    """`start` is a bundle to begin from. Paths are from the recipe's folder."""

    format_version: Literal[1] = 1
    start: Optional[str] = None
    stages: Annotated[Tuple[Stage, ...], Field(min_length=1, max_length=100)]

    @model_validator(mode="after")
    def _in_order(self) -> Recipe:
        if self.stages[0].config is None:
            raise ValueError("the first stage needs a config")
        for number, (before, stage) in enumerate(zip(self.stages, self.stages[1:]), 2):
            if stage.config is None and stage.until <= before.until:
                raise ValueError(f"stage {number} resumes a run at {before.until}, so it must end after that")
        for key in (
            key for stage in self.stages for key in stage.settings if key in ("minutes", "iterations")
        ):
            raise ValueError(f"a stage ends at `until`: leave out {key}")
        return self


class Step(NamedTuple):
    """A stage, with its run's folder and the bundle that this run started from."""

    stage: Stage
    folder: Path
    parent: Path | None


def recipes() -> list[str]:
    return sorted(path.stem for path in shipped("config", "recipes").glob("*.yaml"))


def read_recipe(source: str) -> Recipe:
    """Whatever is wrong with a stage's settings raises here, and not after hours."""
    path = shipped("config", "recipes", f"{source}.yaml") if source in recipes() else Path(source)
    if not os.path.exists(path):
        raise Go2Error(f"{source!r} is neither a file nor a recipe; {suggest(source, recipes())}")
    recipe, stages = Recipe.read(path), []
    run: list[Any] = []
    before: TrainConfig | None = None
    for number, stage in enumerate(recipe.stages, 1):
        if stage.config and stage.config not in presets():
            stage = stage.model_copy(update={"config": str(path.parent / os.path.expanduser(stage.config))})
        run = [*([stage.config] if stage.config else run), *stage.changes()]
        try:
            config = load_config(*run)
            if before and not stage.config:
                check_changes(before, config)
        except Go2Error as error:
            raise Go2Error(f"{path}: stage {number}: {error}") from None
        stages.append(stage)
        before = config
    beside = recipe.start and path.parent / os.path.expanduser(recipe.start)
    start = str(beside) if beside and beside.exists() else recipe.start
    return recipe.model_copy(update={"stages": tuple(stages), "start": start})


def _steps(recipe: Recipe, out: Path) -> Iterator[Step]:
    policy, runs = Path(recipe.start) if recipe.start else None, 0
    for stage in recipe.stages:
        if stage.config:
            runs += 1
            folder, parent = out / f"run-{runs}", policy
        yield Step(stage, folder, parent)
        policy = folder / "bundle"


def _reached(folder: Path) -> int:
    return Bundle.load(folder / "bundle").spec.origin["iterations"] if (folder / "bundle").exists() else 0


def _config(step: Step, changes: list[dict[str, Any]], resume: bool) -> TrainConfig:
    if resume:
        return resumed_config(step.folder, changes)
    assert step.stage.config
    if step.parent:
        # By its path, a preset outranks the parent as a user's file does, and so can make it grow.
        name = step.stage.config
        source = str(shipped("config", "train", f"{name}.yaml")) if name in presets() else name
        return fine_tuning_config(step.parent, source, changes)
    return load_config(step.stage.config, *changes)


def run_recipe(
    recipe: Recipe, out: Path, share: float, changes: list[dict[str, Any]], say: Callable[[str], None]
) -> Path | None:
    """Runs the stages that `out` has yet to finish, each for this `share` of its iterations.

    Gives the last one's bundle, or None if it was interrupted.
    """
    noted = out / "share.yaml"
    if noted.exists() and (before := read_yaml(noted).get("share")) != share:
        raise Go2Error(
            f"{out} holds runs of --share {before}, which others cannot build on: choose another --out"
        )
    write_yaml(noted, {"share": share})
    for number, step in enumerate(_steps(recipe, out), 1):
        until = math.ceil(share * step.stage.until)
        if _reached(step.folder) >= until:
            continue
        say(f"Stage {number} of {len(recipe.stages)}, to iteration {until} of {step.folder}.")
        resume = (step.folder / "checkpoint.pt").exists()
        own = [*step.stage.changes(step.parent), *changes, {"minutes": None, "iterations": until}]
        if train(_config(step, own, resume), step.folder, resume, None if resume else step.parent)[
            "interrupted"
        ]:
            return None
    return step.folder / "bundle"
