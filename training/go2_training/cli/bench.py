"""`go2 bench`."""

from __future__ import annotations

import contextlib
import importlib
import json
import sys
from dataclasses import dataclass
from typing import Any, Tuple

import tyro

from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error, explain_missing, known

BENCHES = ("wire", "controller", "latency", "guard", "stack", "lidar", "training", "learning", "pool")


@dataclass
class Arguments:
    """Measure speed, each figure beside a baseline from the same run. Use an otherwise idle machine."""

    names: tyro.conf.Positional[Tuple[str, ...]] = ()
    """Which benchmarks to run; all of them if none is named."""
    json: bool = False
    """Print one JSON object."""


def _run(name: str) -> dict[str, Any]:
    try:
        with contextlib.redirect_stdout(sys.stderr):
            return importlib.import_module(f"go2_training.bench.{name}").run()
    except ModuleNotFoundError as error:
        raise explain_missing(error) from None


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "bench", argv)
    results = {}
    for name in [known("benchmark", name, BENCHES) for name in args.names] or BENCHES:
        try:
            results[name] = _run(name)
        except Go2Error as error:
            if args.names:
                raise
            results[name] = {"skipped": str(error)}
        if not args.json:
            print(name)
            for key, value in results[name].items():
                print(f"  {key:44}{f'{value:,.2f}' if isinstance(value, float) else value:>12}", flush=True)
    if args.json:
        print(json.dumps(results))
    return 0
