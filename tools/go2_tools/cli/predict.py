"""`go2 predict`."""

from __future__ import annotations

import json
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

import numpy as np
import tyro

from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.logs.overview import Overview
from go2_policy.robot.dynamics import Dynamics

_TITLES = {"joints_rad": "joints, rad", "trunk_m": "trunk, m", "heading_rad": "heading, rad"}


@dataclass
class Arguments:
    """From many states of a log, simulate half a second on the recorded commands, and say how far off it is.

    The exit status is 1 if part of the log was lost or had to be left out.
    """

    log: tyro.conf.Positional[Path]
    """A recording, a ros2 bag of /lowstate and /lowcmd, or a CSV file, of a walk on a level floor."""
    dynamics: Optional[Path] = None
    """A dynamics file to try beside the nominal robot. It is best fitted to another log."""
    engine: Optional[str] = None
    """mujoco or physx. The default is each that is installed."""
    plot: Optional[Path] = None
    """Draw how the errors grow into this .png, .svg or .pdf."""
    json: bool = False
    """Print one JSON object."""


def _text(report: dict[str, Any]) -> str:
    lines = [
        f"RMS error over {report['horizon_s']:g} s from {report['starts']} states; "
        f"the trunk's path is by {report['path_from']}",
        f"{'':16}{'delay, ms':>10}" + "".join(f"{title:>14}" for title in _TITLES.values()),
    ]
    for engine, models in report["engines"].items():
        for model, row in models.items():
            cells = "".join(f"{row[key]:14.4f}" for key in _TITLES)
            share = row["joints_rad"] / models["nominal"]["joints_rad"]
            remark = f"   joints: {share:.2f} of the nominal error" * (model != "nominal")
            lines.append(f"{engine:8}{model:8}{row['delay_ms']:10g}{cells}{remark}")
    return "\n".join([*lines, *(f"warning: {warning}" for warning in report["warnings"])])


def _plot(curves: dict[tuple[str, str], dict[str, np.ndarray]], ahead_s: np.ndarray, path: Path) -> None:
    from matplotlib.figure import Figure

    from go2_policy.logs.plot import save

    figure, engines = Figure(figsize=(12, 4), layout="constrained"), sorted({engine for engine, _ in curves})
    for panel, (key, title) in zip(figure.subplots(1, len(_TITLES)), _TITLES.items()):
        for (engine, model), errors in curves.items():
            style = f"C{engines.index(engine)}{'--' if model == 'nominal' else '-'}"
            panel.plot([0, *ahead_s], [0, *errors[key]], style, label=f"{engine}, {model}")
        panel.set(title=f"RMS error of the {title}", xlabel="s ahead", xlim=(0, ahead_s[-1]), ylim=(0, None))
    panel.legend(frameon=False)
    save(figure, path)


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "predict", argv)
    # Late, so that --help needs no extra.
    from go2_policy.logs.plot import check_format
    from go2_sim_bridge.physics.engines import ENGINES, installed_engines
    from go2_tools.identify.excerpt import read_excerpt
    from go2_tools.identify.prediction import Predictor
    from go2_tools.identify.timing import LAWLESS, fit_timing, in_step

    engines = [args.engine] if args.engine else installed_engines()
    ENGINES.find(engines[0])
    if args.plot:
        check_format(args.plot)
    models = {"nominal": Dynamics(), **({"fitted": Dynamics.read(args.dynamics)} if args.dynamics else {})}
    run = Overview()
    excerpt = in_step(read_excerpt(args.log, skip_bad=True, overview=run))
    predictor, curves = Predictor(excerpt, run), {}
    if not len(predictor.starts):
        raise Go2Error(f"in {args.log} the robot never moves on its feet on a level floor: record a walk")
    if not fit_timing(excerpt).lawful:
        excerpt.warnings.append(LAWLESS)
    results: dict[str, dict[str, Any]] = {engine: {} for engine in engines}
    for model, dynamics in models.items():
        delay_ms = predictor.best_delay_ms(dynamics) if dynamics.delay_ms is None else dynamics.delay_ms
        for engine in engines:
            curves[engine, model] = errors = predictor.errors(dynamics, engine, delay_ms)
            rms = {key: round(float(np.sqrt(np.mean(curve**2))), 5) for key, curve in errors.items()}
            results[engine][model] = {"delay_ms": delay_ms, **rms}
    if args.plot:
        _plot(curves, predictor.ahead_s, args.plot)
    report = {
        "horizon_s": round(float(predictor.ahead_s[-1]), 3),
        "starts": len(predictor.starts),
        "path_from": "motion capture" if predictor.captured else "odometry",
        "engines": results,
        "warnings": excerpt.warnings,
    }
    print(json.dumps(report) if args.json else _text(report))
    return int(excerpt.damaged)
