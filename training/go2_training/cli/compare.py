"""`go2 compare`."""

from __future__ import annotations

import itertools
import json
import math
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Sequence, Tuple

import tyro
from rich.console import Console
from rich.table import Table

from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.files import write_atomic

MAX_RUNS = 30


@dataclass
class Arguments:
    """Plot training runs side by side, each reward term unweighted, and list how their configs differ."""

    runs: tyro.conf.Positional[Tuple[Path, ...]]
    """The folders that `go2 train --out` wrote."""
    out: Optional[Path] = None
    """The plot, a PNG file. The default is compare.png, numbered if that is taken."""
    json: bool = False
    """Print one JSON object."""


def _unused_name() -> Path:
    paths = (Path(f"compare-{number}.png" if number > 1 else "compare.png") for number in itertools.count(1))
    return next(path for path in paths if not path.exists())


def _print_table(title: str, names: Sequence[str], rows: dict[str, list[Any]]) -> None:
    table = Table(box=None)
    for heading in (title, *names):
        table.add_column(heading, overflow="fold")
    for key, values in rows.items():
        cells = ("-" if x is None else f"{x:.4g}" if isinstance(x, float) else f"{x!s:.60}" for x in values)
        table.add_row(key, *cells)
    if rows:
        Console(markup=False, highlight=False, emoji=False).print(table, "")


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "compare", argv)
    if not 1 <= len(args.runs) <= MAX_RUNS:
        raise Go2Error(f"name from 1 to {MAX_RUNS} run folders, as in `go2 compare runs/a runs/b`")
    if args.out and args.out.suffix.lower() != ".png":
        raise Go2Error(f"--out is the plot's file: end {args.out} in .png")
    from go2_training.progress import compare

    distinct = len({folder.resolve().name for folder in args.runs}) == len(args.runs)
    runs = [compare.read_run(x, x.resolve().name if distinct else str(x)) for x in args.runs]
    out = args.out or _unused_name()
    write_atomic(out, compare.plot(runs))
    names, differences = [run.name for run in runs], compare.config_differences(runs)
    unlike = {curve: compare.unlike_tests(runs, curve) for curve in compare.curve_names(runs)}
    causes = list({key: None for keys in unlike.values() for key in keys})
    finals = [
        {key: x if math.isfinite(x) else None for key, x in run.final().items() if not unlike[key]}
        for run in runs
    ]
    if args.json:
        results = [{"name": name, "final": final} for name, final in zip(names, finals)]
        report = {
            "plot": str(out),
            "runs": results,
            "config_differences": differences,
            "unlike_tests": causes,
        }
        print(json.dumps(report, default=str))
        return 0
    _print_table("config", names, differences)
    rows = {key: [final.get(key) for final in finals] for key in unlike if not unlike[key]}
    _print_table("mean of the last tenth", names, rows)
    if causes:
        print(f"Left out: the figures that depend on {', '.join(causes[:3])}, in which the runs differ.")
        print("`go2 score` puts their bundles to one test.")
    print(f"The plot is in {out}")
    return 0
