"""`go2 replay`."""

from __future__ import annotations

import io
import json
import math
import sys
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

import numpy as np
import tyro

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.files import write_atomic
from go2_policy.logs.log import read_log
from go2_policy.logs.mocap import compare
from go2_policy.logs.overview import ODOMETRY_COLUMNS, Overview
from go2_policy.recording.replay import TOLERANCE, Replay
from go2_sim_bridge.view import FIRST_PORT, check_port

_ODOMETRY = (
    "odometry against motion capture: {distance_share:.3f} of the {distance_m:.1f} m walked, velocity over "
    "0.5 s off by {velocity_rmse_m_s:.3f} m/s RMS, and {end_error_m:.2f} m off at the end; two standard "
    "deviations cover {covered[position]:.0%} of its positions and {covered[velocity]:.0%} of its velocities"
)


@dataclass
class Arguments:
    """Run a log's states through its bundle again, and say what happened in it.

    The exit status is 1 if the policy does not give what was recorded, or is not on this computer, or if
    part of the log is missing.
    """

    log: tyro.conf.Positional[Path]
    """A recording, a ros2 bag of /lowstate and /lowcmd, or a CSV file."""
    policy: Optional[Path] = None
    """A bundle to run in place of the one that the recording names."""
    tolerance: float = TOLERANCE
    """The largest difference that counts as none."""
    plot: Optional[Path] = None
    """Draw tracking, torques, contacts, timing and stops into this .png, .svg or .pdf."""
    csv: Optional[Path] = None
    """Write leg odometry's estimate for each state into this file."""
    view: bool = False
    """Play the run in the browser, until Ctrl-C."""
    port: int = FIRST_PORT
    """The view takes the first free port from this one."""
    video: Optional[Path] = None
    """Film the run into this .gif or .mp4."""
    json: bool = False
    """Print one JSON object."""


def _report(run: Overview, replay: Replay) -> dict[str, Any]:
    stops = [change.reason for change in run.changes if change.mode == "stopped"]
    return {
        "seconds": run.seconds,
        "states": run.states,
        "robot": run.about.get("robot"),
        "bundles": replay.bundles,
        "bundles_missing": replay.missing,
        "steps": replay.steps,
        "steps_skipped": replay.skipped,
        "matches": False if replay.first else (bool(replay.steps) and not replay.missing) or None,
        "max_difference": replay.largest if replay.steps else None,
        "first_difference": replay.first and replay.first._asdict(),
        "transitions": [change._asdict() for change in run.changes],
        "stop_reason": stops[-1] if stops else None,
        "odometry": compare(run),
        "warnings": [*run.notes, *run.flaws.describe()],
    }


def _outcome(replay: Replay) -> str:
    if replay.first:
        step, time_s, term, part, recorded, replayed = replay.first
        what = f"{term} ({part}) was {recorded:.8g}, and is now {replayed:.8g}"
        return f"the first difference is in step {step}, at {time_s:.3f} s: {what}"
    if replay.missing:
        return (
            f"the policy {replay.missing[0][:12]} is not in the log or on this computer, so its steps are "
            "not replayed: get that bundle from whoever recorded this, and name it with --policy"
        )
    if not replay.steps:
        return "no policy steps to replay"
    skipped = f"; the log lacks the past of {replay.skipped} more" * bool(replay.skipped)
    return f"{replay.steps} policy steps replay, to within {replay.largest:.2g}{skipped}"


def _text(report: dict[str, Any], replay: Replay) -> str:
    lines = [f"{report['seconds']:.1f} s, {report['states']} states"]
    lines[0] += f", of a {report['robot']} robot" * bool(report["robot"])
    lines += [f"bundle {x['name']} (sha256 {x['sha256'][:12]})" for x in report["bundles"]]
    lines += [f"{x['time_s']:9.3f} s  {x['mode']}  {x['reason']}".rstrip() for x in report["transitions"]]
    if found := report["odometry"]:
        lines.append(_ODOMETRY.format(**found))
    lines += [*(f"warning: {x}" for x in report["warnings"]), _outcome(replay)]
    return "\n".join(line if line.isprintable() else ascii(line) for line in lines)


def _show(run: Overview, args: Arguments) -> None:
    from go2_sim_bridge.view.recording import Recording

    poses = run.time_s, run.position_m, run.quat_wxyz, run.q, run.foot_contact > 0
    recordings = [Recording(args.log.name, *poses).on_the_floor()]
    if args.video:
        from go2_sim_bridge.view.video import write_video

        write_video(recordings, args.video)
    if args.view:
        from go2_sim_bridge.view.player import play

        play(recordings, args.port)


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "replay", argv)
    if not 0 <= args.tolerance < math.inf:
        raise Go2Error(f"--tolerance is {args.tolerance}: give a number from 0 up")
    if args.csv and args.csv.exists() and args.log.exists() and args.csv.samefile(args.log):
        raise Go2Error(f"--csv would replace the log, {args.log}: name another file")
    check_port(args.port)
    run, replay = Overview(), Replay(Bundle.load(args.policy) if args.policy else None, args.tolerance)
    table = io.BytesIO()
    table.write(",".join(ODOMETRY_COLUMNS).encode() + b"\n")
    for block in read_log(args.log):
        rows = run.see(block)
        if args.csv:
            np.savetxt(table, rows, "%.6f", ",")
        replay.see(block)
    if args.policy and not replay.steps:
        raise Go2Error(f"{args.log} has no policy steps that {args.policy} can repeat: leave out --policy")
    if args.csv:
        write_atomic(args.csv, table.getvalue())
    if args.plot:
        from go2_policy.logs.plot import plot

        plot(run, args.plot)
    report = _report(run, replay)
    print(json.dumps(report) if args.json else _text(report, replay))
    sys.stdout.flush()
    if args.view or args.video:
        _show(run, args)
    return int(bool(replay.first or replay.missing or run.notes))
