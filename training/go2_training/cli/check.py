"""`go2 check`."""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Sequence, Tuple

import tyro

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.controller import Controller
from go2_policy.bundle.hardware import Hardware
from go2_policy.bundle.verdict import store_verdict
from go2_policy.cli.arguments import parse_arguments
from go2_policy.control.limits import load_limits
from go2_policy.errors import Go2Error
from go2_policy.files import write_atomic
from go2_policy.robot.dynamics import Dynamics
from go2_training.evaluate import plots, report
from go2_training.evaluate.check import Check, check
from go2_training.evaluate.summary import summary

_WORST_FIRST = ("fail", "warn", "pass")


@dataclass
class Arguments:
    """Test bundles in simulation, and store each one's verdict in its folder.

    The exit status is 1 if any fails, and 0 if each passes or only has warnings.
    """

    bundles: tyro.conf.Positional[Tuple[Path, ...]]
    """Folders, or names of shipped bundles. Several appear side by side."""
    report: Path = Path("go2-check.html")
    """Where to write the report."""
    dynamics: Optional[Path] = None
    """A dynamics file, to test on your own robot's delay, friction, payload and motors."""
    limits: Optional[Path] = None
    """The safety limits that the robot will run under, if not the shipped ones."""
    json: bool = False
    """Print one JSON object."""


def _names(paths: Sequence[Path]) -> list[str]:
    """The last part of each path, unless two share it or it says nothing, as a run's `bundle` does."""
    short = [path.resolve().name for path in paths]
    names = [name if short.count(name) == 1 and name != "bundle" else str(x) for name, x in zip(short, paths)]
    return [name if name.isprintable() else ascii(name) for name in names]


def _text(result: Check, name: str) -> str:
    rows = [f"  {label:32}{value}" for label, value in summary(result.measures).items()]
    return "\n".join([name, *rows, f"{result.verdict}: {name}", *(f"  - {x}" for x in result.reasons), ""])


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "check", argv)
    if not 1 <= len(args.bundles) <= len(plots.COLOURS):
        raise Go2Error(f"name from 1 to {len(plots.COLOURS)} bundles, as in `go2 check models/default`")
    if args.report.suffix not in (".html", ".htm") or args.report.is_dir():
        raise Go2Error(f"--report {args.report}: name a file that ends in .html")
    limits = load_limits(args.limits)
    dynamics = Dynamics.read(args.dynamics) if args.dynamics else Dynamics()
    # Making a Controller refuses what the robot could not run, before any time is spent.
    bundles = [Controller(Bundle.load(path)).bundle for path in args.bundles]
    names, results = _names(args.bundles), []
    for bundle, name in zip(bundles, names):
        if sys.stderr.isatty():
            print(f"checking {name}...", file=sys.stderr)
        result = check(bundle, limits, Hardware(dynamics=dynamics))
        results.append(result)
        if not args.json:
            print(_text(result, name), flush=True)
        try:
            store_verdict(bundle, limits, result.verdict, result.reasons, dynamics)
        except Go2Error as error:
            print(f"go2: the verdict is not stored ({error}): check a copy of the bundle", file=sys.stderr)
    write_atomic(args.report, report.render(results, names, dynamics).encode())
    verdict = min((result.verdict for result in results), key=_WORST_FIRST.index)
    if args.json:
        prefixes = [f"{name}: " for name in names] if len(names) > 1 else [""]
        reasons = [prefix + reason for prefix, result in zip(prefixes, results) for reason in result.reasons]
        details = [result.as_json() for result in results]
        print(
            json.dumps(
                {"verdict": verdict, "reasons": reasons, "report": str(args.report), "bundles": details}
            )
        )
    else:
        print(f"* the hardest that was tried\nreport: {args.report}")
    return int(verdict == "fail")
