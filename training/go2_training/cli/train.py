"""`go2 train`."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Iterator, Optional

import tyro
from typing_extensions import Annotated

from go2_policy.cli.arguments import parse_with_leftovers
from go2_policy.errors import Go2Error
from go2_policy.files import parse_yaml
from go2_policy.pipeline.actuator_net import ActuatorNetSpec
from go2_policy.robot.dynamics import Dynamics
from go2_training.config import TrainConfig, nest
from go2_training.run.launch import keep_threads_from_spinning, train
from go2_training.settings.new_run import new_config
from go2_training.settings.resume import resumed_config


@dataclass
class Arguments:
    """Train a policy: go2 train [CONFIG] --out DIR [KEY=VALUE ...]

    CONFIG is a preset (a name in config/train) or a YAML file; the default is quick. Set any key of the
    config as in `ppo.gamma=0.98` or `--env.count 1024`.
    """

    out: Path
    """The run's folder. The policy is left in OUT/bundle."""
    minutes: Optional[float] = None
    """Stop after this long."""
    iterations: Optional[int] = None
    """Stop at this iteration."""
    seed: Optional[int] = None
    backend: Optional[str] = None
    """mujoco, physx, warp, isaacgym, or one that a plugin adds."""
    device: Optional[str] = None
    """cpu, cuda or cuda:N."""
    workers: Optional[int] = None
    """Processes. The default is one for each core, or one on a GPU."""
    resume: bool = False
    """Go on with the run in OUT, from its last checkpoint."""
    parent: Annotated[Optional[Path], tyro.conf.arg(name="from", metavar="BUNDLE")] = None
    """Fine-tune a bundle that `go2 train` made. With no CONFIG, under the config that made it.
    For `student`, the teacher to copy."""
    dynamics: Optional[Path] = None
    """A dynamics file: what is known of the robot. With --from and no CONFIG, the run is set up to adapt
    in minutes, and leaves the parent in OUT/bundle if that does better on this robot."""
    actuator_net: Optional[Path] = None
    """An actuator net's file, to simulate the motors with."""
    wandb: Optional[str] = None
    """Also log to this project of Weights & Biases."""
    json: bool = False
    """Print one JSON object."""


def split_words(words: list[str]) -> Iterator[str | tuple[str, str]]:
    """What is no option of the command is a CONFIG, or a key and the text of its value."""
    rest = iter(words)
    for word in rest:
        key, equals, text = word.lstrip("-").partition("=")
        key = key.replace("-", "_")
        if not word.startswith("-") and (not equals or os.path.isfile(word)):
            yield word
        elif not (equals or word.startswith("--")) or (
            "." not in key and key not in TrainConfig.model_fields
        ):
            raise Go2Error(f"unknown option or stray word: {word:.200} (see `go2 train --help`)")
        elif not (text := text if equals else next(rest, "")):
            raise Go2Error(f"{key} needs a value")
        else:
            yield key, text


def config_and_settings(words: list[str]) -> tuple[str | None, list[dict[str, Any]]]:
    parts = list(split_words(words))
    sources, pairs = [x for x in parts if isinstance(x, str)], [x for x in parts if isinstance(x, tuple)]
    if len(sources) > 1:
        raise Go2Error(f"unknown option or stray word: {sources[1]:.200} (see `go2 train --help`)")
    return next(iter(sources), None), [nest(key, parse_yaml(text, key)) for key, text in pairs]


def options(args: Arguments) -> list[dict[str, Any]]:
    named = {name: getattr(args, name) for name in ("seed", "backend", "device", "workers")}
    changes = [{name: value for name, value in named.items() if value is not None}]
    if args.minutes is not None or args.iterations is not None:
        changes.append({"minutes": args.minutes, "iterations": args.iterations})
    if args.dynamics:
        dynamics = Dynamics.read(args.dynamics).model_dump(mode="json")
        changes += [nest("env.randomization.dynamics", value) for value in ({}, None, dynamics)]
    if args.actuator_net:
        changes.append(
            nest("env.motors.net", ActuatorNetSpec.read(args.actuator_net).model_dump(mode="json"))
        )
    return changes


def resolve(argv: list[str]) -> tuple[Arguments, TrainConfig]:
    args, words = parse_with_leftovers(Arguments, "train", argv)
    source, settings = config_and_settings(words)
    changes = [*options(args), *settings]
    if args.resume:
        if source or args.parent:
            raise Go2Error("--resume keeps the run's own config and policy: leave out CONFIG and --from")
        return args, resumed_config(args.out, changes)
    return args, new_config(source, changes, args.parent)


def _say_what_is_left(summary: dict[str, Any], folder: Path) -> None:
    if comparison := summary.get("against_parent"):
        from go2_training.run.against_parent import describe

        print(describe(comparison))
    if comparison and comparison["kept"] == "parent":
        print(
            f"The fine-tuned policy is worse, so {summary['bundle']} holds its parent, and it is in "
            f"{folder / 'rejected'}. To train it further, run `go2 train --resume --out {folder}`."
        )
    else:
        print(f"The policy, after {summary['samples']:,} samples, is in {summary['bundle']}")


def main(argv: list[str]) -> int:
    keep_threads_from_spinning()  # A plugin may import torch.
    args, config = resolve(argv)
    summary = train(config, args.out, args.resume, args.parent, wandb=args.wandb)
    if summary and args.json:
        print(json.dumps(summary))
    elif summary:
        _say_what_is_left(summary, args.out)
        if summary["diverged"]:
            print(f"The simulation diverged {summary['diverged']} times; those robots were reset.")
        if summary["interrupted"]:
            print("Add --resume to go on.")
    return 130 if summary.get("interrupted") else 0
