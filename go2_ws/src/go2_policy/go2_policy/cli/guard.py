"""`go2 guard`."""

from __future__ import annotations

import signal
import threading
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

from go2_policy.cli.arguments import parse_arguments
from go2_policy.control.limits import load_limits
from go2_policy.safety.guard import run_guard


@dataclass
class Arguments:
    """Damp the robot if its controller dies, freezes or is cut off, and on the remote's L2+B."""

    interface: str = "lo"
    """The network interface that the robot is on."""
    domain: Optional[int] = None
    """The robot's DDS domain: 1 on loopback, for the simulator, and otherwise 0."""
    limits: Optional[Path] = None
    """A file of changes to config/safety.yaml; give the controller the same one."""
    lockstep: bool = False
    """Follow the clock of a simulator that runs in lockstep."""


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "guard", argv)
    limits = load_limits(args.limits)
    from go2_policy.link.dds import DdsLink

    domain = int(args.interface == "lo") if args.domain is None else args.domain
    link, stop = DdsLink(args.interface, domain, args.lockstep), threading.Event()
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: stop.set())
    signal.signal(signal.SIGHUP, signal.SIG_IGN)  # Pulling the cable ends the ssh session that started us.
    where = f"guard ({args.interface}, domain {domain})"
    run_guard(link, limits, stop, lambda text: print(f"{where}: {text}", flush=True))
    return 0
