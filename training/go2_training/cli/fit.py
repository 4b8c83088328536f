"""`go2 fit`."""

from __future__ import annotations

import json
import shlex
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional

import tyro
import yaml

from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.files import MAX_YAML_BYTES, read_bytes, write_atomic
from go2_policy.robot.dynamics import Dynamics
from go2_policy.schema import Schema
from go2_training.identify.actuator import NetFit, fit_net
from go2_training.identify.dynamics import Identified, identify
from go2_training.identify.excerpt import read_excerpt
from go2_training.identify.timing import fit_timing

_MARK = b"# Written by `go2 fit`, which replaces a file that begins with this line.\n"
_QUANTITIES = [name for name in Dynamics.model_fields if name != "format_version"]


@dataclass
class Arguments:
    """Fit a robot's delay, joint friction and damping, motor strength, payload and actuator net to a log."""

    log: tyro.conf.Positional[Path]
    """A recording, a ros2 bag of /lowstate and /lowcmd, or a CSV file."""
    out: Optional[Path] = None
    """The folder for dynamics.yaml and actuator_net.yaml. The default is runs/fit-NAME."""
    net_dt: float = 0.02
    """The net's step in seconds: a multiple of the physics step of each simulator that will run it."""
    no_net: bool = False
    """Fit no actuator net."""
    skip_bad: bool = False
    """Fit around gaps and NaN."""
    json: bool = False
    """Print one JSON object."""


def _write(path: Path, record: Schema) -> str:
    data = record.model_dump(mode="json", exclude_none=True)
    flow = None if any(isinstance(value, list) for value in data.values()) else False
    write_atomic(path, _MARK + yaml.safe_dump(data, sort_keys=False, default_flow_style=flow).encode())
    return str(path)


def _net_report(fit: NetFit, file: str) -> dict[str, Any]:
    errors = {name: round(value, 4) for name, value in zip(fit._fields[1:], fit[1:])}
    return {"file": file, **fit.spec.model_dump(include={"dt", "kp", "kd"}), "held_out_rmse": errors}


def _text(report: dict[str, Any], found: Identified) -> str:
    lines = [f"fitted to {report['seconds']:.1f} s of the log"]
    for name in _QUANTITIES:
        if name in found.undetermined:
            lines.append(f"  {name:19}undetermined: {found.undetermined[name]}")
        else:
            lines.append(f"  {name:19}{found.values[name]} ± {found.errors[name]:.2g}")
    if found.swing.fitted_error is not None:
        lines.append(
            f"held-out swings: joint speeds are simulated to {found.swing.fitted_error:.3f} rad/s RMS, "
            f"and to {found.swing.nominal_error:.3f} by the nominal robot"
        )
    if net := report["actuator_net"]:
        lines.append(
            "held-out torques: the net is off by {net_nm:.3f} N·m RMS, plain PD by {pd_nm:.3f}, "
            "and PD without the delay by {undelayed_pd_nm:.3f}".format(**net["held_out_rmse"])
        )
        lines.append(f"wrote {net['file']}, for dt {net['dt']:g}, kp {net['kp']:g} and kd {net['kd']:g}")
    lines += [f"warning: {warning}" for warning in report["warnings"]]
    file = report["dynamics"]
    return "\n".join([*lines, f"wrote {file}; next: go2 check BUNDLE --dynamics {shlex.quote(file)}"])


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "fit", argv)
    if not 0.001 <= args.net_dt <= 0.05:
        raise Go2Error(f"--net-dt is {args.net_dt:g}: give seconds, from 0.001 to 0.05")
    out = args.out or Path("runs", f"fit-{args.log.resolve().name.split('.')[0]}")
    dynamics_path, net_path = paths = out / "dynamics.yaml", out / "actuator_net.yaml"
    for path in paths:
        if path.is_file() and not read_bytes(path, MAX_YAML_BYTES).startswith(_MARK):
            raise Go2Error(f"{path} was not written by `go2 fit`: choose another --out")

    excerpt = read_excerpt(args.log, args.skip_bad)
    timing = fit_timing(excerpt)
    found = identify(excerpt, timing)
    if not found.values:
        raise Go2Error(f"{args.log} determines nothing: {'; '.join(list(found.undetermined.values())[:2])}")
    report = {
        **{name: found.values.get(name) for name in _QUANTITIES},
        "standard_errors": found.errors,
        "undetermined": found.undetermined,
        "seconds": round(len(excerpt.samples) * excerpt.period_s, 3),
        "swing_rmse_rad_s": {"nominal": found.swing.nominal_error, "fitted": found.swing.fitted_error},
        "dynamics": _write(dynamics_path, found.dynamics),
        "actuator_net": None,
        "warnings": excerpt.warnings,
    }
    if not args.no_net:
        origin = " ".join(filter(None, ("fitted to", excerpt.robot, "data in", args.log.name)))
        try:
            fit = fit_net(excerpt, timing, args.net_dt, origin)
        except Go2Error as error:
            excerpt.warnings.append(f"no net is fitted: {error}")
        else:
            report["actuator_net"] = _net_report(fit, _write(net_path, fit.spec))
    if not report["actuator_net"] and net_path.exists():
        excerpt.warnings.append(f"{net_path} is from an earlier fit")
    print(json.dumps(report) if args.json else _text(report, found))
    return 0
