"""`go2 fit`."""

from __future__ import annotations

import json
import shlex
import zlib
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Optional, Tuple

import tyro
import yaml

from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.files import MAX_YAML_BYTES, read_bytes, unused_path, write_folder
from go2_policy.schema import Schema

_DYNAMICS, _NET = "dynamics.yaml", "actuator_net.yaml"


@dataclass
class Arguments:
    """Fit a robot's delay, joints, motor strength, payload and actuator net to a log.

    The exit status is 1 if part of the log was lost or had to be left out.
    """

    log: tyro.conf.Positional[Path]
    """A recording, a ros2 bag of /lowstate and /lowcmd, a CSV file, or a .pt file in PACE's layout."""
    out: Optional[Path] = None
    """The folder for dynamics.yaml and actuator_net.yaml. The default is runs/fit-NAME, numbered if taken."""
    kp: Optional[float] = None
    """The stiffness that the motors ran with, for a log that does not hold it."""
    kd: Optional[float] = None
    """Likewise their damping."""
    legs: Tuple[str, str, str, str] = ("FL", "FR", "RL", "RR")
    """The order of the legs in a .pt file."""
    net_dt: float = 0.02
    """The net's step in seconds: a multiple of the physics step of each simulator that will run it."""
    no_net: bool = False
    """Fit no actuator net."""
    skip_bad: bool = False
    """Fit around NaN, and gaps of over 0.1 s."""
    json: bool = False
    """Print one JSON object."""


def _marked(body: bytes) -> bytes:
    return (
        b"# Written by `go2 fit`, which replaces it unless it has been edited (%08x).\n" % zlib.crc32(body)
        + body
    )


def _contents(record: Schema) -> bytes:
    data = record.model_dump(mode="json", exclude_none=True)
    flow = None if any(isinstance(value, list) for value in data.values()) else False
    return _marked(yaml.safe_dump(data, sort_keys=False, default_flow_style=flow).encode())


def _folder(args: Arguments) -> Path:
    if args.out is None:
        return unused_path(f"runs/fit-{args.log.resolve().name.split('.')[0]}")
    for path in (args.out / _DYNAMICS, args.out / _NET):
        if path.is_file() and (data := read_bytes(path, MAX_YAML_BYTES)) != _marked(data.partition(b"\n")[2]):
            raise Go2Error(f"{path} was edited, or not written by `go2 fit`: choose another --out")
    return args.out


def _text(report: dict[str, Any]) -> str:
    lines = [f"fitted to {report['seconds']:.1f} s of the log"]
    lines += [f"  {name:21}{report[name]} ± {error:.2g}" for name, error in report["standard_errors"].items()]
    lines += [f"  {name:21}undetermined: {why}" for name, why in report["undetermined"].items()]
    for key, what, unit in (("swing_rmse_rad_s", "speeds", "rad/s"), ("swing_rmse_rad", "angles", "rad")):
        if errors := report[key]:
            lines.append(
                f"held-out motion: joint {what} are simulated to {errors['fitted']:.3g} {unit} RMS, "
                f"and to {errors['nominal']:.3g} by the nominal robot"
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
    if not all(gain is None or 0 < gain <= 1000 for gain in (args.kp, args.kd)):
        raise Go2Error("--kp and --kd must be above 0, and at most 1000")
    out = _folder(args)
    # Late, so that --help needs no extra.
    from go2_tools.identify.actuator import fit_net
    from go2_tools.identify.dynamics import ENOUGH, identify
    from go2_tools.identify.excerpt import read_excerpt
    from go2_tools.identify.timing import fit_timing, in_step

    excerpt = in_step(read_excerpt(args.log, args.skip_bad, args.kp, args.kd, args.legs))
    timing = fit_timing(excerpt) if excerpt.has("tau_est") else None
    found = identify(excerpt, timing)
    if not found.values:
        reasons = (f"{name}: {why}" for name, why in list(found.undetermined.items())[:2])
        raise Go2Error(f"{args.log} determines nothing: {'; '.join(reasons)}")
    speeds = timing and not excerpt.sparse
    report = {
        **{name: found.values.get(name) for name in (*ENOUGH, "floor_friction")},
        "standard_errors": found.errors,
        "undetermined": found.undetermined,
        "seconds": round(len(excerpt.samples) * excerpt.period_s, 3),
        "swing_rmse_rad_s": found.held_out if speeds else {},
        "swing_rmse_rad": {} if speeds else found.held_out,
        "dynamics": str(out / _DYNAMICS),
        "actuator_net": None,
        "warnings": excerpt.warnings,
    }
    files: dict[str, bytes | None] = {_DYNAMICS: _contents(found.dynamics), _NET: None}
    if not args.no_net:
        origin = " ".join(filter(None, ("fitted to", excerpt.robot, "data in", args.log.name)))
        try:
            if timing is None:
                raise Go2Error("the log has no torques")
            if excerpt.sparse:
                raise Go2Error("it takes a state every 5 ms, or more often")
            fit = fit_net(excerpt, timing, args.net_dt, origin)
        except Go2Error as error:
            excerpt.warnings.append(f"no net is fitted: {error}")
        else:
            errors = {name: round(value, 4) for name, value in zip(fit._fields[1:], fit[1:])}
            about = fit.spec.model_dump(include={"dt", "kp", "kd"})
            report["actuator_net"] = {"file": str(out / _NET), **about, "held_out_rmse": errors}
            files[_NET] = _contents(fit.spec)
    write_folder(out, files)
    print(json.dumps(report) if args.json else _text(report))
    return int(excerpt.damaged)
