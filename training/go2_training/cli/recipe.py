"""`go2 recipe`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

import tyro

from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_training.run.launch import keep_threads_from_spinning
from go2_training.run.recipe import read_recipe, run_recipe


@dataclass
class Arguments:
    """Train a policy through all its stages. Give the same command again to go on after an interruption."""

    recipe: tyro.conf.Positional[str]
    """default, agile, perceptive, climber, or a YAML file."""
    out: Path
    """The folder for its runs."""
    share: float = 1.0
    """Run only this share of each stage's iterations, for a trial."""
    backend: Optional[str] = None
    """In place of the recipe's."""
    workers: Optional[int] = None
    """Likewise. More workers give each iteration more samples, and so other weights."""


def main(argv: list[str]) -> int:
    keep_threads_from_spinning()
    args = parse_arguments(Arguments, "recipe", argv)
    if not 0 < args.share <= 1:
        raise Go2Error(f"--share must be above 0 and at most 1, not {args.share:g}")
    given: dict[str, Any] = {"backend": args.backend, "workers": args.workers}
    changes = [{name: value for name, value in given.items() if value is not None}]
    bundle = run_recipe(read_recipe(args.recipe), args.out, args.share, changes, print)
    print(f"The policy is in {bundle}" if bundle else "Give the same command again to go on.")
    return 0 if bundle else 130
