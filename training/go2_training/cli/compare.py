"""`go2 compare`."""

from __future__ import annotations

import json
import math
import runpy
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, Callable, Mapping, Optional, Sequence, Tuple

import tyro
from rich.console import Console
from rich.table import Table

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error, say
from go2_policy.files import unused_path, write_atomic, write_folder
from go2_policy.registry import describe

if TYPE_CHECKING:
    from go2_training.progress.compare import Run
    from go2_training.progress.tables import Row

MAX_GROUPS = 32
_UNTESTED = ("track", "goal", "push_box", "team")  # They follow no commands.
Scores = Mapping[str, Optional[float]]


@dataclass
class Arguments:
    """Group runs by their seeds, put each to the same test, and write their curves and a table of scores."""

    runs: tyro.conf.Positional[Tuple[Path, ...]]
    """The folders that `go2 sweep` or `go2 train` wrote."""
    out: Optional[Path] = None
    """A folder for the tables and figures, or a PNG file for the curves alone. The default is compare/,
    numbered if that is taken."""
    curves: Tuple[str, ...] = ()
    """Which to plot, by their names in TensorBoard. Patterns work, as in 'unweighted/*'."""
    engine: Optional[str] = None
    """Of the test: mujoco, which is the default, or physx."""
    scene: Optional[str] = None
    """The test's ground, as for `go2 sim`."""
    dynamics: Optional[Path] = None
    """A dynamics file, for the test's robot."""
    test: Optional[Path] = None
    """A Python file whose `test(bundle)` returns numbers by name, in place of our test."""
    no_test: bool = False
    """Only the curves."""
    json: bool = False
    """Print one JSON object."""


def _print_table(head: Sequence[str], rows: Sequence[Sequence[Any]]) -> None:
    table = Table(box=None)
    for heading in head:
        table.add_column(heading, overflow="fold")
    for row in rows:
        table.add_row(*("-" if x is None else f"{x!s:.60}" for x in row))
    if rows:
        Console(markup=False, highlight=False, emoji=False).print(table, "")


def _briefly(values: Sequence[Any]) -> Sequence[Any]:
    """Lists of named entries, such as observations' terms, by the names of those that not all share."""
    if not all(isinstance(x, list) and x and isinstance(x[0], dict) and "name" in x[0] for x in values):
        return values
    own = [[entry for entry in x if not all(entry in other for other in values)] for x in values]
    return [", ".join(entry["name"] for entry in x) or None for x in own]


def _own_test(path: Path) -> Callable[[Bundle], Scores]:
    def test(bundle: Bundle) -> Scores:
        try:
            return {str(name): x if x is None else float(x) for name, x in own(bundle).items()}
        except Exception as error:
            raise Go2Error(f"{path}: test(bundle) must return numbers by name: {describe(error)}") from None

    try:
        own = runpy.run_path(str(path))["test"]
    except Exception as error:
        raise Go2Error(f"{path} must define test(bundle): {describe(error)}") from None
    return test


def _scores(runs: Sequence[Run], args: Arguments) -> dict[str, Scores]:
    """By each run's name."""
    from go2_tools.evaluate.common_test import common_test

    own, folders = args.test and _own_test(args.test), [run.folder / "bundle" for run in runs]
    ours = not any(run.config["task"] in _UNTESTED for run in runs)
    bundles = list(map(Bundle.load, folders)) if own or ours else []
    if not own and len({bundle.spec.behaviour for bundle in bundles}) != 1:
        say("we have no one test for these runs' tasks, so there are only curves: give your own with --test")
        return {}
    scores: dict[str, Scores] = {}
    for run, bundle in zip(runs, bundles):
        say(f"testing {run.name}")
        found = (
            own(bundle) if own else common_test(bundle, args.engine or "mujoco", args.scene, args.dynamics)
        )
        scores[run.name] = {
            name: x if x is not None and math.isfinite(x) else None for name, x in found.items()
        }
    return scores


def _files(groups: Mapping[str, Sequence[Run]], scores: Mapping[str, Scores], rows: Sequence[Row]) -> dict:
    """The tables and the figure of the scores."""
    from go2_training.progress import figures, tables

    each = (
        [group, run.name, run.config["seed"], run.samples, *map(scores[run.name].get, rows[0].scores)]
        for group, own in groups.items()
        for run in own
    )
    return {
        "scores.csv": tables.summary_csv(rows).encode(),
        "scores.md": tables.markdown(rows).encode(),
        "scores.tex": tables.latex(rows).encode(),
        "scores.pdf": figures.scores_figure(rows),
        "runs.csv": tables.as_csv([["group", "run", "seed", "samples", *rows[0].scores], *each]).encode(),
    }


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "compare", argv)
    if not args.runs:
        raise Go2Error("name a sweep's folder or some runs', as in `go2 compare runs/a runs/b`")
    if sum(map(bool, (args.test, args.no_test, args.engine or args.scene or args.dynamics))) > 1:
        raise Go2Error("--engine, --scene and --dynamics change our test: give those, --test or --no-test")
    out = args.out or unused_path("compare")
    only_plot = out.suffix.lower() == ".png"
    if not only_plot and (out.is_file() or out.suffix.lower() in (".pdf", ".csv", ".md", ".tex", ".svg")):
        raise Go2Error(f"--out {out}: name a folder, or a file that ends in .png")
    from go2_tools.evaluate.spread import Spread
    from go2_training.progress import compare, figures, tables
    from go2_training.progress.groups import grouped, read_runs

    runs = read_runs(args.runs)
    groups, shown = grouped(runs), compare.chosen_curves(runs, args.curves)
    if len(groups) > MAX_GROUPS:
        raise Go2Error(f"these are {len(groups)} groups of runs: name at most {MAX_GROUPS}")
    scores = {} if args.no_test else _scores(runs, args)
    names = list(dict.fromkeys(name for found in scores.values() for name in found))
    rows = [
        tables.Row(group, len(own), {x: Spread.of(scores[run.name].get(x) for run in own) for x in names})
        for group, own in groups.items()
    ]
    plot = out if only_plot else out / "curves.png"
    write_atomic(plot, figures.curves_figure(groups, shown, "png"))
    if not only_plot:
        files = {"curves.pdf": figures.curves_figure(groups, shown, "pdf")}
        write_folder(out, {**files, **(_files(groups, scores, rows) if names else {})})

    differences = compare.config_differences([own[0] for own in groups.values()])
    unlike = {curve: compare.unlike_tests(runs, curve) for curve in compare.curve_names(runs)}
    causes = list({key: None for keys in unlike.values() for key in keys})
    finals = {
        x.name: {k: v for k, v in x.final().items() if math.isfinite(v) and not unlike[k]} for x in runs
    }
    if args.json:
        report = {
            "plot": str(plot),
            "groups": [
                {
                    "name": x.name,
                    "runs": [run.name for run in own],
                    "scores": {k: asdict(v) for k, v in x.scores.items()},
                }
                for x, own in zip(rows, groups.values())
            ],
            "runs": [
                {"name": name, "final": x, "scores": scores.get(name, {})} for name, x in finals.items()
            ],
            "config_differences": differences,
            "unlike_tests": causes,
        }
        print(json.dumps(report, default=str))
        return 0
    _print_table(["config", *groups], [[key, *_briefly(values)] for key, values in differences.items()])
    ends = [["million samples", *(Spread.of(run.samples / 1e6 for run in own) for own in groups.values())]]
    for curve in (curve for curve in shown if not unlike[curve]):
        ends.append(
            [curve, *(Spread.of(finals[run.name].get(curve) for run in own) for own in groups.values())]
        )
    _print_table(["training's last tenth", *groups], ends)
    if causes:
        print(f"Left out: the figures that depend on {', '.join(causes[:3])}, in which the runs differ.\n")
    if names:
        head, *body = zip(*tables.cells(rows))
        _print_table(["on one test", *head[1:]], body)
        print(tables.CAPTION)
    print(f"Wrote {out}")
    return 0
