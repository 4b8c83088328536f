"""`go2 bridge`."""

from __future__ import annotations

import math
import signal
from dataclasses import dataclass
from pathlib import Path

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.pipeline.motors import NET_GAIN_FACTOR
from go2_policy.realtime import HELPER_PRIORITY, raise_priority
from go2_sim_bridge.dds.bridge import Bridge
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import FirmwareName, Scenario, Silence


@dataclass
class Arguments:
    """Run the simulated Go2 alone, on DDS, for any program written for the real one."""

    domain: int = 1
    """The DDS domain. A real Go2 uses 0."""
    interface: str = "lo"
    """The network interface. Any but loopback lets other computers reach the simulator."""
    headless: bool = False
    """Open no window."""
    scenario: Path | None = None
    """A YAML file of settings and timed faults. The next four options override it."""
    scene: str | None = None
    """flat, stairs, staircase, slopes, rough, a tile (stairs_up:7, RUN/stairs_up:7), or an MJCF file."""
    engine: str | None = None
    """What steps the physics: mujoco or physx."""
    firmware: FirmwareName | None = None
    """Which generation of firmware to imitate."""
    silence: Silence | None = None
    """What the motors do when commands stop."""
    policy: str | None = None
    """A bundle, to simulate the dynamics and motors that it was trained for. The next two override them."""
    dynamics: Path | None = None
    """A dynamics file (payloads, friction, delay, motor strength), or `none`."""
    actuator_net: Path | None = None
    """An actuator net to simulate the motors with, or `none`."""
    lockstep: bool = False
    """Wait at every step for go2-stack's controller and guard."""
    seconds: float = math.inf
    """Stop after this much simulated time."""


def _hardware(args: Arguments) -> Hardware:
    if args.policy:
        return Bundle.load(args.policy).hardware(args.dynamics, args.actuator_net)
    return Hardware().with_files(args.dynamics, args.actuator_net)


def _robot(args: Arguments, hardware: Hardware) -> SimulatedRobot:
    options = {key: getattr(args, key) for key in ("scene", "engine", "firmware", "silence")}
    scenario = Scenario.of(args.scenario, **options)
    for key in ("commands", "range_sensors"):
        if getattr(scenario, key):
            raise Go2Error(
                f"{args.scenario}: `go2 bridge` cannot use {key}: leave it out, or use `go2 launch sim`"
            )
    return SimulatedRobot(scenario, hardware.dynamics, hardware.actuator_net)


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "bridge", argv)
    if not args.seconds > 0:
        raise Go2Error(f"--seconds must be above 0, not {args.seconds:g}")
    hardware = _hardware(args)
    robot = _robot(args, hardware)
    if args.headless and not args.lockstep:  # A window's thread would inherit the priority.
        raise_priority(HELPER_PRIORITY)
    bridge = Bridge(robot, args.interface, args.domain, args.lockstep, viewer=not args.headless)
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: bridge.stop())
    waiting = " Time stands still until a lockstep controller joins." * args.lockstep
    print(f"A simulated Go2 is on {bridge.where}.{waiting} Ctrl-C stops it.", flush=True)
    if net := hardware.actuator_net:
        print(
            f"The actuator net acts on commands with gains within a factor of {NET_GAIN_FACTOR:g} of "
            f"kp {net.kp:g} and kd {net.kd:g}. Any other command gets the PD law.",
            flush=True,
        )
    bridge.run(args.seconds)
    return 0
