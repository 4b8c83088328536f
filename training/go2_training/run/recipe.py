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
from go2_policy.resources import find_bundle, shipped
from go2_policy.schema import Schema
from go2_policy.team.policy import TeamPolicy
from go2_training.config import TrainConfig, differences, load_config, merged, nest, presets, read_layers
from go2_training.run.launch import train
from go2_training.settings.new_run import new_config
from go2_training.settings.resume import INCIDENTAL, check_changes, resumed_config, trained_with
from go2_training.settings.unused import resolve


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
    """A stage, with its run's folder, the bundle that this run started from, and its iterations."""

    stage: Stage
    folder: Path
    parent: Path | None
    first: int
    until: int


def recipes() -> list[str]:
    return sorted(path.stem for path in shipped("config", "recipes").glob("*.yaml"))


def read_recipe(source: str) -> Recipe:
    """Whatever is wrong with a stage's settings raises here, and not after hours."""
    path = shipped("config", "recipes", f"{source}.yaml") if source in recipes() else Path(source)
    if not os.path.exists(path):
        raise Go2Error(f"{source!r} is neither a file nor a recipe; {suggest(source, recipes())}")
    recipe = Recipe.read(path)
    stages = [
        stage.model_copy(update={"config": str(path.parent / os.path.expanduser(stage.config))})
        if stage.config and stage.config not in presets()
        else stage
        for stage in recipe.stages
    ]
    beside = recipe.start and path.parent / os.path.expanduser(recipe.start)
    start = str(beside) if beside and beside.exists() else recipe.start
    recipe = recipe.model_copy(update={"stages": tuple(stages), "start": start})
    stage_configs(recipe, f"{path}: ")
    return recipe


def stage_configs(recipe: Recipe, source: str = "") -> list[TrainConfig]:
    """As far as they are known before there is a policy to start from."""
    configs: list[TrainConfig] = []
    for number, stage in enumerate(recipe.stages, 1):
        try:
            if stage.config:
                layers, tuning = read_layers(stage.config), bool(recipe.start or configs)
                configs.append(
                    resolve(merged(layers.shipped), layers.own, stage.changes(), stage.config, tuning)
                )
            else:
                configs.append(configs[-1].changed(stage.changes()))
                check_changes(configs[-2], configs[-1], tuning)
        except Go2Error as error:
            raise Go2Error(f"{source}stage {number}: {error}") from None
    return configs


def _steps(recipe: Recipe, out: Path, share: float) -> Iterator[Step]:
    policy, runs = Path(recipe.start) if recipe.start else None, 0
    for stage in recipe.stages:
        if stage.config:
            runs += 1
            folder, parent, until = out / f"run-{runs}", policy, 0
        # At least one iteration, or its settings would be lost.
        first, until = until + 1, max(until + 1, math.ceil(share * stage.until))
        yield Step(stage, folder, parent, first, until)
        policy = folder / "bundle"


def _origin(bundle: Path) -> dict[str, Any]:
    folder = find_bundle(bundle)
    return (TeamPolicy if (folder / "team.yaml").exists() else Bundle).load(folder).spec.origin


def _identity(origin: dict[str, Any] | None) -> list[Any]:
    return [(origin or {}).get(key) for key in ("config", "seed", "samples", "training_s")]


def _reached(folder: Path) -> int:
    return _origin(folder / "bundle")["iterations"] if (folder / "bundle").exists() else 0


def _other_settings(step: Step, config: TrainConfig, last: int) -> Iterator[str]:
    """Those that a stage's run was trained with up to the iteration `last`, where they are not `config`'s."""
    path, wanted = step.folder / "config.yaml", trained_with(config)
    had, earlier = trained_with(load_config(path)), read_yaml(path).get("earlier", [])
    for span in reversed([{"until": 0}, *earlier]):
        for key in differences(had, wanted) if span["until"] < last else ():
            if key not in INCIDENTAL:
                yield f"{key} was {had.get(key)}, not {wanted.get(key)}"
        if span["until"] < step.first:
            return
        had = {**had, **span["settings"]}


def _other_stages(steps: list[Step], all_on_record: bool) -> Iterator[str]:
    """How the runs that are there differ from this recipe's. Some kept only their last settings on record."""
    for number, (step, following) in enumerate(zip(steps, [*steps[1:], None]), 1):
        reached, changes = _reached(step.folder), step.stage.changes(step.parent)
        if step.stage.config and reached:
            config = new_config(step.stage.config, changes, step.parent)
            started_from = _origin(step.folder / "bundle").get("fine_tuned_from")
            if _identity(started_from) != _identity(_origin(step.parent) if step.parent else None):
                yield f"stage {number} started from another policy"
        elif step.first <= reached:
            config = config.changed(changes)
        if step.first <= reached and (all_on_record or reached <= step.until):
            for other in _other_settings(step, config, min(step.until, reached)):
                yield f"in stage {number} {other}"
        ends_its_run = following is None or following.stage.config
        built_on = following and _reached(following.folder)
        if ends_its_run and (reached > step.until or (reached < step.until and built_on)):
            yield f"stage {number} ended at iteration {reached}, not {step.until}"


def run_recipe(
    recipe: Recipe, out: Path, share: float, changes: list[dict[str, Any]], say: Callable[[str], None]
) -> Path | None:
    """Runs the stages that `out` has yet to finish, each for this `share` of its iterations.

    Gives the last one's bundle, or None if it was interrupted.
    """
    note, steps = out / "share.yaml", list(_steps(recipe, out, share))
    noted = read_yaml(note) if note.exists() else {"share": share, "keeps_earlier": True}
    if noted.get("share") != share:
        raise Go2Error(
            f"{out} holds runs of --share {noted.get('share')}, which others cannot build on: "
            "choose another --out"
        )
    if others := list(_other_stages(steps, "keeps_earlier" in noted)):
        raise Go2Error(f"{out} holds another recipe's runs ({'; '.join(others[:3])}): choose another --out")
    write_yaml(note, noted)
    for number, step in enumerate(steps, 1):
        if _reached(step.folder) >= step.until:
            continue
        say(f"Stage {number} of {len(recipe.stages)}, to iteration {step.until} of {step.folder}.")
        resume = (step.folder / "checkpoint.pt").exists()
        own = [*step.stage.changes(step.parent), *changes, {"minutes": None, "iterations": step.until}]
        config = (
            resumed_config(step.folder, own) if resume else new_config(step.stage.config, own, step.parent)
        )
        if train(config, step.folder, resume, None if resume else step.parent)["interrupted"]:
            return None
    return step.folder / "bundle"
