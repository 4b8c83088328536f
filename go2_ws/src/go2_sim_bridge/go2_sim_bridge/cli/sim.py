"""`go2 sim`."""

from __future__ import annotations

import contextlib
import json
import math
import signal
import sys
import time
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any

from go2_policy.cli.arguments import parse_arguments
from go2_policy.control.limits import load_limits
from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.operator.console import Console
from go2_policy.operator.status_line import StatusLine
from go2_policy.pipeline.commands import Command
from go2_policy.recording.recorder import Recorder
from go2_policy.status.modes import Mode
from go2_sim_bridge.physics.window import Window
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from go2_sim_bridge.session import Session
from go2_sim_bridge.view import FIRST_PORT, check_port

if TYPE_CHECKING:
    from go2_sim_bridge.view.feed import Feed

_FRAME_S = 0.02
_FRAMES_A_LINE = 3
_GIVE_UP_S = 2.0


@dataclass
class Arguments:
    """Walk a policy in simulation, through the controller and the safety checks that run on the robot.

    The exit status is 1 if it fell, never walked, or lost part of its recording.
    """

    policy: str = "default"
    """A bundle's folder, or a shipped bundle's name."""
    policies: tuple[str, ...] = ()
    """Further bundles to load; the p key and the view change between them."""
    get_up_policy: str = "get_up"
    """The bundle that gets up after a fall, when asked; or `none`."""
    headless: bool = False
    """Open no browser view. With --seconds, also run as fast as the machine can."""
    window: bool = False
    """Open MuJoCo's own window."""
    port: int = FIRST_PORT
    """The view listens on loopback, on the first free port from this one."""
    seconds: float = math.inf
    """Stop after this much simulated walking. Standing up comes first, and is not counted."""
    vx: float = 0.0
    """Forward speed, m/s, until a key steers."""
    vy: float = 0.0
    """Leftward speed, m/s."""
    yaw_rate: float = 0.0
    """Anticlockwise turning rate, rad/s."""
    gait: str | None = None
    """trot, pace, bound or pronk, if the policy knows it."""
    scene: str | None = None
    """flat, stairs, staircase, slopes, rough, a tile (stairs_up:7, RUN/stairs_up:7), or an MJCF file.
    It overrides the scenario's."""
    engine: str | None = None
    """mujoco or physx. It overrides the scenario's."""
    scenario: Path | None = None
    """A YAML file of the simulator's settings and timed faults."""
    dynamics: Path | None = None
    """A dynamics file (payloads, friction, delay, motor strength), or `none`. The default is the bundle's."""
    actuator_net: Path | None = None
    """An actuator net to simulate the motors with, or `none`. The default is the bundle's."""
    lidar: bool = False
    """Map the ground with the lidar. A policy that reads the map turns it on by itself."""
    lidar_mount: Path | None = None
    """The lidar's calibration, from `go2 doctor`."""
    limits: Path | None = None
    """A file of changes to config/safety.yaml."""
    torque_mode: str = "motor_pd"
    """motor_pd, host_pd or actuator_net."""
    torque_net: Path | None = None
    """The net that the controller runs in that last mode."""
    record: str | None = None
    """Write an MCAP log to this new file, or into this folder."""
    record_weights: bool = False
    """Put the policy itself in the log, for replay on another computer."""
    json: bool = False
    """Print the outcome as one JSON object."""


def _session(args: Arguments) -> Session:
    if not args.seconds > 0:
        raise Go2Error(f"--seconds must be above 0, not {args.seconds:g}")
    Command(args.vx, args.vy, args.yaw_rate).given()
    check_port(args.port)
    limits = load_limits(args.limits)
    options = Options(
        on_robot=False,
        autostart=True,
        policies=args.policies,
        get_up_policy=args.get_up_policy,
        dynamics=args.dynamics,
        torque_mode=args.torque_mode,
        torque_net=args.torque_net,
        lidar=args.lidar or bool(args.lidar_mount),
        lidar_mount=args.lidar_mount,
    )
    bundle = options.load_bundle(args.policy, limits)
    scenario = Scenario.of(args.scenario, scene=args.scene, engine=args.engine)
    hardware = bundle.hardware(args.dynamics, args.actuator_net, args.torque_mode)
    robot = SimulatedRobot(scenario, hardware.dynamics, hardware.actuator_net)
    session = Session(robot, bundle, limits, options)
    session.runner.core.mux.set_gait(Command(gait=args.gait))
    return session


def _play(
    session: Session, args: Arguments, console: Console, window: Window | None, view: Feed | None
) -> None:
    runner, timed = session.runner, math.isfinite(args.seconds)
    paced = view or window or not timed
    due_s, active_s, frames = time.monotonic(), 0.0, 0
    while not runner.finished and session.elapsed_s < args.seconds:
        if not (console.steered or (view and view.steered)):
            runner.set_velocity(args.vx, args.vy, args.yaw_rate)
        session.advance(min(_FRAME_S, args.seconds - session.elapsed_s))
        if frames % _FRAMES_A_LINE == 0:
            console.update(StatusLine.of(runner.snapshot))
        frames += 1
        if window:
            window.update()
        if view:
            view.update()
        if runner.snapshot.mode in (Mode.TAKING_OVER, Mode.STANDING_UP, Mode.GETTING_UP, Mode.LYING_DOWN):
            active_s = session.robot.time_s
        elif timed and session.started_s is None and session.robot.time_s - active_s > _GIVE_UP_S:
            break  # It will never walk, so its time would never be up.
        if paced:
            due_s = max(due_s + _FRAME_S, time.monotonic() - _FRAME_S)
            time.sleep(max(0.0, due_s - time.monotonic()))


def _summary(report: dict[str, Any]) -> str:
    text = f"{report['distance_m']:.2f} m in {report['seconds']:.1f} s of simulated time"
    outcome = "it fell" if report["fell"] else "no fall" if report["walked"] else "it never walked"
    return "; ".join(filter(None, (text, outcome, report["reason"])))


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "sim", argv)
    session = _session(args)
    with contextlib.ExitStack() as cleanup:
        recorder = cleanup.enter_context(Recorder(session.runner.core, args.record, args.record_weights))
        cleanup.callback(session.runner.close)
        for number in (signal.SIGINT, signal.SIGTERM):
            before = signal.signal(number, lambda *_: session.runner.interrupt())
            cleanup.callback(signal.signal, number, before)
        window = Window(session.robot.body) if args.window else None
        if window:
            cleanup.callback(window.close)
        view = None
        if not args.headless:
            from go2_sim_bridge.view.feed import Feed

            view = cleanup.enter_context(contextlib.closing(Feed(session, args.port)))
        with Console(session.runner, sys.stderr if args.json else sys.stdout) as console:
            _play(session, args, console, window, view)
        report = session.report()
    report.update(walked=session.started_s is not None, recording_lost=recorder.lost)
    print(json.dumps(report) if args.json else _summary(report))
    return int(session.fell or not report["walked"] or recorder.lost)
