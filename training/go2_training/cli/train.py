"""`go2 train`."""

from __future__ import annotations

import contextlib
import json
import re
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

import tyro
from typing_extensions import Annotated

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.files import parse_yaml
from go2_policy.pipeline.actuator_net import ActuatorNetSpec
from go2_policy.plugins import load_part
from go2_policy.robot.dynamics import Dynamics
from go2_training.config import DEFAULT_PRESET, TrainConfig, load_config, presets
from go2_training.learn.launch import train
from go2_training.tasks import find_task

# --a.b VALUE, --a.b=VALUE or a.b=VALUE; and the same for the fields that are no flags of their own.
_OVERRIDE = re.compile(r"--([\w-]+\.[\w.-]+|name|checkpoint[-_]s)(?:=(.*))?|(?!-)([\w.-]+)=(.*)", re.DOTALL)


@dataclass
class Arguments:
    """Train a policy. Set any field of the config as in `--env.count 1024` or `ppo.gamma=0.98`."""

    out: Path
    """The run's folder. The policy is left in OUT/bundle."""
    config: tyro.conf.Positional[Optional[str]] = None
    """A preset (a name in config/train) or a YAML file. The default is quick."""
    minutes: Optional[float] = None
    """Stop after this long."""
    iterations: Optional[int] = None
    """Stop at this iteration."""
    seed: Optional[int] = None
    backend: Optional[str] = None
    """mujoco, warp or isaacgym."""
    device: Optional[str] = None
    """cpu, cuda or cuda:N."""
    workers: Optional[int] = None
    """Processes. With mujoco the default is one for each core."""
    resume: bool = False
    """Go on with the run in OUT, from its last checkpoint."""
    parent: Annotated[Optional[Path], tyro.conf.arg(name="from", metavar="BUNDLE")] = None
    """Fine-tune a bundle that `go2 train` made."""
    dynamics: Optional[Path] = None
    """A dynamics file: what is known of the robot."""
    actuator_net: Optional[Path] = None
    """An actuator net's file, to simulate the motors with."""
    json: bool = False
    """Print one JSON object."""


def _nest(key: str, value: Any) -> dict[str, Any]:
    for name in reversed(key.replace("-", "_").split(".")):
        value = {name: value}
    return value


def _split_overrides(argv: list[str]) -> tuple[list[str], list[dict[str, Any]]]:
    flags: list[str] = []
    changes, words = [], iter(argv)
    for word in words:
        match = _OVERRIDE.fullmatch(word)
        is_value = flags and flags[-1] in ("--out", "--from", "--dynamics", "--actuator-net")
        if not match or is_value or (match[3] and Path(word).is_file()):
            flags.append(word)
            continue
        key, text = (match[1], match[2]) if match[1] else (match[3], match[4])
        text = next(words, None) if text is None else text
        if not text:
            raise Go2Error(f"{key} needs a value")
        changes.append(_nest(key, parse_yaml(text, key)))
    return flags, changes


def _inherited(path: Path, task: str) -> list[dict[str, Any]]:
    place = find_task(task).inherited
    if place is None:
        raise Go2Error(f"task {task} cannot start from a trained policy: leave out --from")
    return load_part(place)(path)


def _preset_of(parent: Path | None) -> str:
    """Under other rewards than those that made it, a policy would forget some of what it knows."""
    with contextlib.suppress(Go2Error):  # Whatever is wrong with the parent is reported later.
        name = Bundle.load(parent).spec.origin.get("config") if parent else None
        if name in presets():
            return str(name)
    return DEFAULT_PRESET


def _own_commands(config: TrainConfig) -> list[dict[str, Any]]:
    commands = config.env.model_dump(mode="json").get("policy", {}).get("commands")
    return [_nest("env.policy.commands", value) for value in (None, commands)] if commands else []


def _meaning(config: TrainConfig, growing: bool) -> dict[str, Any]:
    env = config.env.model_dump()
    policy = env.get("policy", {})
    if growing and find_task(config.task).grows_history:
        del policy["observation"]["history"]
    return {
        "task": config.task,
        "env.tokens": env.get("tokens"),
        "network.activation": config.network.activation,
        **{f"env.policy.{k}": v for k, v in policy.items() if k not in ("commands", "kp", "kd")},
    }


def resolve(argv: list[str]) -> tuple[Arguments, TrainConfig]:
    flags, overrides = _split_overrides(argv)
    args = parse_arguments(Arguments, "train", flags)
    source = args.config or _preset_of(args.parent)
    changes = _inherited(args.parent, load_config(source).task) if args.parent else []
    if args.parent and args.config:
        changes += _own_commands(load_config(source))
    if args.resume:
        if args.config or args.parent:
            raise Go2Error("--resume keeps the run's own config and policy: leave out CONFIG and --from")
        if not (args.out / "checkpoint.pt").is_file():
            raise Go2Error(f"{args.out} holds no checkpoint.pt to resume from: leave out --resume")
        source = str(args.out / "config.yaml")
    if args.minutes is not None or args.iterations is not None:
        changes.append({"minutes": args.minutes, "iterations": args.iterations})
    named = {name: getattr(args, name) for name in ("seed", "backend", "device", "workers")}
    changes.append({name: value for name, value in named.items() if value is not None})
    if args.dynamics:
        dynamics = Dynamics.read(args.dynamics).model_dump(mode="json")
        changes.append(_nest("env.randomization.dynamics", dynamics))
    if args.actuator_net:
        changes.append(
            _nest("env.motors.net", ActuatorNetSpec.read(args.actuator_net).model_dump(mode="json"))
        )
    config = load_config(source, *changes, *overrides)
    if args.resume or args.parent:
        # The saved weights would still load under a new scale or activation, and mean something else.
        kept, wanted = (_meaning(each, not args.resume) for each in (load_config(source, *changes), config))
        for name in (name for name in kept if kept[name] != wanted[name]):
            raise Go2Error(f"a run that starts from saved weights cannot change {name}: start a new one")
    return args, config


def main(argv: list[str]) -> int:
    args, config = resolve(argv)
    summary = train(config, args.out, args.resume, args.parent)
    if summary and args.json:
        print(json.dumps(summary))
    elif summary:
        print(f"The policy, after {summary['samples']:,} samples, is in {summary['bundle']}")
        if summary["diverged"]:
            print(f"The simulation diverged {summary['diverged']} times; those robots were reset.")
        if summary["interrupted"]:
            print("Add --resume to go on.")
    return 130 if summary.get("interrupted") else 0
