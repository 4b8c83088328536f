"""`go2 doctor`."""

from __future__ import annotations

import contextlib
import json
import os
import time
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Optional

from go2_policy.cli.arguments import parse_arguments
from go2_policy.control.limits import load_limits
from go2_policy.doctor.findings import Finding, judge_clock, judge_interface, judge_robot, judge_timing
from go2_policy.doctor.lidar import judge_lidar, listen_to_lidar
from go2_policy.doctor.probe import listen
from go2_policy.doctor.start_up import start_ros, try_policy
from go2_policy.errors import Go2Error
from go2_policy.link.dds import DdsLink
from go2_policy.link.host import check_domain, cyclonedds_version, find_interface
from go2_policy.realtime import CONTROL_PRIORITY, real_time

_PERIOD_S = 0.002
_SHORTEST_S, _LONGEST_S = 0.1, 600.0


@dataclass
class Arguments:
    """Check this computer, the network and the robot. It sends no command, and moves nothing.

    The exit status is 1 if a check fails.
    """

    interface: str
    """The network interface that the robot's cable is in; lo for `go2 bridge`."""
    domain: Optional[int] = None
    """The DDS domain. Left out, it is the robot's 0, or on loopback the simulator's 1."""
    seconds: float = 3.0
    """How long to listen."""
    limits: Optional[Path] = None
    """The safety limits to judge by, if not the shipped ones."""
    policy: str = "default"
    """The bundle to load and run once, to see that this computer can."""
    lidar_mount: Optional[Path] = None
    """Write the lidar's calibration to this new file. The robot must stand still on a clear, level floor."""
    json: bool = False
    """Print one JSON object."""


def _lateness_s(seconds: float) -> list[float]:
    lateness_s = []
    for _ in range(round(seconds / _PERIOD_S)):
        due_s = time.monotonic() + _PERIOD_S
        time.sleep(_PERIOD_S)
        lateness_s.append(time.monotonic() - due_s)
    return lateness_s


def _examine(args: Arguments) -> list[Finding]:
    interface, limits = find_interface(args.interface), load_limits(args.limits)
    domain = int(interface.loopback) if args.domain is None else args.domain
    check_domain(domain)
    findings = [judge_interface(interface), judge_clock(time.time()), try_policy(args.policy)]
    # In `policy_node`'s order, as ROS may bring a copy of Cyclone DDS that the link must then live with.
    with contextlib.ExitStack() as started:
        findings.append(start_ros(started, interface.name, domain))
        try:
            link = started.enter_context(contextlib.closing(DdsLink(interface.name, domain)))
        except Go2Error as error:
            unusable = Finding("cyclonedds", "not usable, so nothing was heard")
            return [*findings, unusable.fail_if(True, str(error))]
        findings.append(Finding("cyclonedds", cyclonedds_version()))
        with real_time(CONTROL_PRIORITY) as prioritised:
            survey = listen(link, args.seconds)
            seen = listen_to_lidar(link) if survey.last else None
            started.close()
            lateness_s = _lateness_s(min(args.seconds, 1.0))
    findings += judge_robot(survey, f"DDS domain {domain} on {interface.name}", limits)
    findings += judge_lidar(seen, args.lidar_mount) if seen else []
    return [*findings, judge_timing(lateness_s, prioritised, limits)]


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "doctor", argv)
    if not _SHORTEST_S <= args.seconds <= _LONGEST_S:
        raise Go2Error(f"--seconds must be from {_SHORTEST_S:g} to {_LONGEST_S:g}, not {args.seconds:g}")
    if args.lidar_mount and os.path.lexists(args.lidar_mount):
        raise Go2Error(f"{args.lidar_mount} exists: remove it, or name another file")
    findings = _examine(args)
    passed = all(finding.status != "fail" for finding in findings)
    if args.json:
        print(json.dumps({"format_version": 1, "ok": passed, "checks": [asdict(one) for one in findings]}))
    else:
        for finding in findings:
            print(f"{finding.status:6}{finding.check:15}{finding.detail}")
            if finding.fix:
                print(f"{'':21}-> {finding.fix}")
    return 0 if passed else 1
