"""`go2 watch`."""

from __future__ import annotations

import os
from dataclasses import dataclass
from pathlib import Path

import tyro

from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.files import read_yaml
from go2_sim_bridge.view import FIRST_PORT, check_port


@dataclass
class Arguments:
    """Show some of a run's robots in the browser while it trains. Start and stop this at any time."""

    run: tyro.conf.Positional[Path]
    """The folder that `go2 train` is writing to."""
    port: int = FIRST_PORT
    """The view listens on loopback, on the first free port from this one."""


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "watch", argv)
    check_port(args.port)
    if not os.path.isfile(args.run / "config.yaml"):
        raise Go2Error(f"{args.run} holds no run: name the --out of a `go2 train` that has started")
    if read_yaml(args.run / "config.yaml").get("task") == "team":
        raise Go2Error("a team's training has no view: launch its bundle with `team:=` to see it")
    from go2_training.progress.watch import watch

    watch(args.run, args.port)
    return 0
