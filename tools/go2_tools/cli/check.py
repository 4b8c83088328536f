"""`go2 check`."""

from __future__ import annotations

import json
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Callable, Optional, Sequence, Tuple

import tyro

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.controller import Controller
from go2_policy.bundle.verdict import engine_name, require_checked, store_verdict, stored_verdicts
from go2_policy.cli.arguments import parse_arguments
from go2_policy.control.limits import Limits, load_limits
from go2_policy.errors import BundleError, Go2Error, say
from go2_policy.files import unused_path, write_atomic

if TYPE_CHECKING:
    from go2_policy.bundle.hardware import Hardware
    from go2_tools.evaluate.result import Result, Results

MAX_BUNDLES = 8


@dataclass
class Arguments:
    """Test bundles in simulation, and store each one's verdict in its folder.

    The exit status is 1 if any fails, and 0 if each passes or only has warnings.
    """

    bundles: tyro.conf.Positional[Tuple[Path, ...]]
    """Folders, or names of shipped bundles. Several appear side by side."""
    report: Optional[Path] = None
    """Where to write the report. The default is go2-check.html, with a number if that exists."""
    engine: Optional[str] = None
    """mujoco or physx. The default is both, where both are installed."""
    dynamics: Optional[Path] = None
    """Your robot's dynamics file, or `none`. The default is what the bundle was trained for."""
    actuator_net: Optional[Path] = None
    """An actuator net to simulate the motors with, or `none`. The default is the bundle's own."""
    limits: Optional[Path] = None
    """The safety limits that the robot will run under, if not the shipped ones."""
    scene: Tuple[str, ...] = ()
    """Grounds to walk over too, named as for `go2 sim --scene`. They are reported, and not judged."""
    no_diagnose: bool = False
    """After a failure, do not look for a fix among the usual mistakes of an import, or narrower commands."""
    json: bool = False
    """Print one JSON object."""


def _names(paths: Sequence[Path]) -> list[str]:
    """The last part of each path, unless two share it or it says nothing, as a run's `bundle` does."""
    short = [path.resolve().name for path in paths]
    names = [name if short.count(name) == 1 and name != "bundle" else str(x) for name, x in zip(short, paths)]
    return [name if name.isprintable() else ascii(name) for name in names]


def _tell(text: str) -> None:
    if sys.stderr.isatty():
        print(f"{text}...", file=sys.stderr)


def _store(results: Results, limits: Limits) -> None:
    try:
        # A failure first, so that no interruption leaves only the pass beside it.
        for engine, x in sorted(results.engines.items(), key=lambda pair: pair[1].verdict != "fail"):
            store_verdict(x.bundle, limits, x.verdict, x.reasons, x.hardware, x.climbs, engine)
    except Go2Error as error:
        say(f"the verdict is not stored ({error}): check a copy of the bundle")
        return
    if results.verdict != "fail":
        try:
            require_checked(x.bundle, limits)
        except BundleError as error:
            say(f"an earlier failure stays on record, so the robot's launch may still refuse: {error}")


def _check(bundle: Bundle, limits: Limits, hardware: Hardware, engines: Sequence[str], name: str) -> Results:
    from go2_tools.evaluate.check import check
    from go2_tools.evaluate.get_up import check_get_up
    from go2_tools.evaluate.result import Results
    from go2_tools.evaluate.skill import check_skill

    kind: Callable[..., Result] = check_get_up if bundle.spec.behaviour == "get_up" else check
    kind = check_skill if bundle.spec.is_skill else kind
    found = {}
    for engine in engines:
        _tell(f"checking {name} in {engine_name(engine)}")
        found[engine] = kind(bundle, limits, hardware, engine=engine)
    return Results(found)


def _diagnose(results: Results, limits: Limits) -> None:
    """Only a walk gets a diagnosis, in the first engine in which it failed."""
    from go2_tools.evaluate.check import Check
    from go2_tools.evaluate.corners import narrow
    from go2_tools.evaluate.diagnosis import Diagnosis, diagnose

    failed = {name: x for name, x in results.engines.items() if isinstance(x, Check) and x.verdict == "fail"}
    if not failed:
        return
    _tell("it failed; looking for a fix")
    (engine, first), *_ = failed.items()
    broken = [name for name, x in failed.items() if not x.overreaches]
    if not broken:
        first.diagnosis = narrow(first.bundle, limits, first.hardware, first.runs, list(results.engines))
    elif len(broken) == len(results.engines):
        first.diagnosis = diagnose(first.bundle, limits, first.hardware, first.runs, engine)
    else:
        first.diagnosis = Diagnosis(
            f"It walks, but not in {engine_name(broken[0])}: it leans on details of one engine, which a real "
            "robot may not share. Train it for longer, with more randomization, or in that engine too."
        )


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "check", argv)
    # Late, so that --help needs no extra.
    from go2_sim_bridge.physics.engines import ENGINES, installed_engines, load_physx
    from go2_sim_bridge.physics.scenes import scene_terrain
    from go2_tools.evaluate import report
    from go2_tools.evaluate.ground import crossed
    from go2_tools.evaluate.result import WORST_FIRST

    if not 1 <= len(args.bundles) <= MAX_BUNDLES:
        raise Go2Error(f"name from 1 to {MAX_BUNDLES} bundles, as in `go2 check models/default`")
    if args.report and (args.report.suffix.lower() not in (".html", ".htm") or args.report.is_dir()):
        raise Go2Error(f"--report {args.report}: name a file that ends in .html")
    engines = installed_engines() if args.engine is None else [args.engine]
    ENGINES.find(engines[0])
    if "physx" in engines:
        load_physx()
    limits, jobs = load_limits(args.limits), []
    for path in args.bundles:  # Whatever can be refused is, before any time is spent.
        bundle = Controller(Bundle.load(path)).bundle
        stored_verdicts(bundle)
        jobs.append(
            (bundle, limits.for_bundle(bundle.spec), bundle.hardware(args.dynamics, args.actuator_net))
        )
    if len({bundle.spec.behaviour for bundle, _, _ in jobs}) > 1:
        raise Go2Error("walking, getting up and each skill have trials of their own: check them apart")
    if args.scene and not all(bundle.spec.commands.twist_bounds()[1][0] for bundle, _, _ in jobs):
        raise Go2Error("only a policy that walks forward can cross a scene: leave out --scene")
    grounds = {name: scene_terrain(name) for name in args.scene}
    names, results = _names(args.bundles), []
    for (bundle, own_limits, hardware), name in zip(jobs, names):
        results.append(_check(bundle, own_limits, hardware, engines, name))
        _store(results[-1], own_limits)  # First, as a diagnosis is slow and may be interrupted.
        for engine in engines:
            shares = {x: crossed(bundle, own_limits, hardware, grounds[x], engine) for x in grounds}
            results[-1].crossed[engine] = shares
        if results[-1].verdict == "fail" and not args.no_diagnose:
            _diagnose(results[-1], own_limits)
    report_path = args.report or unused_path("go2-check", ".html")
    write_atomic(report_path, report.render(results, names).encode())
    verdict = min((result.verdict for result in results), key=WORST_FIRST.index)
    if args.json:
        prefixes = [f"{name}: " for name in names] if len(names) > 1 else [""]
        reasons = [prefix + reason for prefix, result in zip(prefixes, results) for reason in result.reasons]
        details = [result.as_json() for result in results]
        print(
            json.dumps(
                {"verdict": verdict, "reasons": reasons, "report": str(report_path), "bundles": details}
            )
        )
    else:
        texts = [result.text(name) for result, name in zip(results, names)]
        topped_out = any(x.topped_out for result in results for x in result.engines.values())
        footnote = ["* the hardest that was tried"] * topped_out
        print(*texts, *footnote, f"report: {report_path}", sep="\n")
    return int(verdict == "fail")
