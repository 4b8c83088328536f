"""Runs trials side by side through what runs on the robot: odometry, policy, gate and safety stops."""

from __future__ import annotations

import math
from collections import deque
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Callable, Iterable, List, Mapping, Optional, Sequence, Tuple

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.controller import BatchController
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import Limits, load_limits
from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import Command
from go2_policy.pipeline.sources import SOURCES, Scene, map_readers
from go2_policy.pipeline.terms import Sensors
from go2_policy.robot import falls
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.estimator import Estimator
from go2_policy.robot.joints import JOINT_NAMES, TORQUE_LIMIT_NM
from go2_policy.robot.rotations import world_to_body
from go2_policy.robot.state import FOOT_COUNTS_PER_N
from go2_policy.safety import checks
from go2_policy.terrain.shapes import Terrain
from go2_sim_bridge.physics.body import STEP_S
from go2_sim_bridge.physics.drives import Drives
from go2_sim_bridge.physics.scenes import scene_terrain
from go2_tools.evaluate.mapping import TrialMaps
from go2_tools.evaluate.spread import Spread
from go2_tools.evaluate.trials import SECONDS, SETTLE_S, Trial, column, twist_of
from go2_tools.evaluate.world import RobotModel, TrialWorld

SAMPLE_S = 0.01
_SAMPLE_STEPS = round(SAMPLE_S / STEP_S)
_NOISE = {"gyro": 0.02, "q": 0.001, "dq": 0.05, "accel": 0.1, "tau_est": 0.2}  # Standard deviations, SI.
_ACCEL_SCALE = 0.975  # A real robot's accelerometer read 9.56 m/s² at rest.

Job = Tuple[Bundle, Sequence[Trial]]


@dataclass
class Run:
    """How a trial went. After a stop only `trial`, `stop` and `stop_s` mean anything.

    Series have a row for each `time_s`, 100 a second once the robot has settled. The joints' figures, from
    `peak_nm` on, cover each physics step since.

    Attributes:
        stop: Why the robot was damped, or that it collapsed; empty if it kept going.
        velocity: The trunk's, in its own frame, as is `gyro`.
        torque_nm: As the motors report it.
        scan_error_m: Of the height scan around the feet, RMS; zero for a blind policy.
        footing_m: The height of the lowest foot at the end.
        power_w: Mean of |torque × speed|.
        saturated: Share of the time that the gate or the motor cut the torque.
    """

    trial: Trial
    stop: str
    stop_s: float
    time_s: np.ndarray
    velocity: np.ndarray
    gyro: np.ndarray
    position_m: np.ndarray
    quat_wxyz: np.ndarray
    q: np.ndarray
    dq: np.ndarray
    torque_nm: np.ndarray
    foot_contact: np.ndarray
    foot_force_n: np.ndarray
    estimated_velocity: np.ndarray
    estimated_position_m: np.ndarray
    scan_error_m: np.ndarray
    footing_m: float
    peak_nm: np.ndarray
    rms_nm: np.ndarray
    power_w: np.ndarray
    saturated: np.ndarray

    @property
    def yaw_rate(self) -> np.ndarray:
        return self.gyro[:, 2]

    @property
    def twist(self) -> np.ndarray:
        return np.column_stack([self.velocity[:, :2], self.yaw_rate])


Metric = Callable[[Run], Optional[float]]


class Runs(List[Run]):
    """Every robot's run: trial by trial, and within each trial seed by seed.

    Attributes:
        metrics: For each metric, a spread for each trial, over the robots that were not stopped.
        stops: For each trial, how many were.
    """

    def __init__(self, runs: Sequence[Run], seeds: int, metrics: Mapping[str, Metric]) -> None:
        super().__init__(runs)
        up = [[run for run in runs[i : i + seeds] if not run.stop] for i in range(0, len(runs), seeds)]
        self.metrics = {name: [Spread.of(map(metric, own)) for own in up] for name, metric in metrics.items()}
        self.stops, self._seeds = [seeds - len(own) for own in up], seeds

    def __repr__(self) -> str:
        lines = []
        for i, stops in enumerate(self.stops):
            figures = (f", {name} {spreads[i]}" for name, spreads in self.metrics.items())
            label = self[i * self._seeds].trial.suite or f"trial {i}"
            lines.append(f"{label}: {stops} of {self._seeds} stopped{''.join(figures)}")
        return "\n".join(lines)


class _Ramp:
    """One robot's commands in turn. Its velocity goes from each to the next within the limits."""

    def __init__(self, trial: Trial, limits: Limits) -> None:
        self._coming, self._limits = [(0.0, trial.command), *sorted(trial.then.items())], limits
        self._from, self._to, self._since_s, self._takes_s = np.zeros(3), np.zeros(3), 0.0, STEP_S

    def _twist(self, now_s: float) -> np.ndarray:
        return self._from + (self._to - self._from) * min(1.0, (now_s - self._since_s) / self._takes_s)

    def command(self, now_s: float, dt: float) -> Command | None:
        """None while it stays as it was."""
        while self._coming and self._coming[0][0] <= now_s + STEP_S / 2:
            self._from, self._command = self._twist(now_s), self._coming.pop(0)[1]
            self._to, self._since_s, limits = twist_of(self._command), now_s, self._limits
            vx, vy, yaw_rate = abs(self._to - self._from)
            to_speed_s = np.hypot(vx, vy) / limits.acceleration_m_s2
            self._takes_s = max(to_speed_s, yaw_rate / limits.yaw_acceleration_rad_s2) + STEP_S
        if now_s >= self._since_s + self._takes_s + 2 * dt:
            return None
        vx, vy, yaw_rate = self._twist(now_s)
        return replace(self._command, vx=vx, vy=vy, yaw_rate=yaw_rate)


class _Policy:
    """One bundle, which drives the robots in `rows`."""

    def __init__(self, bundle: Bundle, trials: Sequence[Trial], rows: slice, limits: Limits) -> None:
        self.spec, self.rows, self.due_s = bundle.spec, rows, 0.0
        self.controller = BatchController(bundle, len(trials))
        self._commands = np.array([self.spec.commands.vector(x.command) for x in trials], np.float32)
        self._ramps = [_Ramp(trial, limits) for trial in trials]

    def step(self, now_s: float, readings: dict[str, np.ndarray]) -> np.ndarray:
        self.due_s += self.spec.dt
        for row, ramp in enumerate(self._ramps):
            if command := ramp.command(now_s, self.spec.dt):
                self._commands[row] = self.spec.commands.vector(command)
        own = {name: values[self.rows].astype(np.float32) for name, values in readings.items()}
        sensors = Sensors(own.pop("quat_wxyz"), own.pop("gyro"), own.pop("q"), own.pop("dq"))
        for name, values in own.items():
            sensors.supply(name, values)
        return self.controller.step(sensors, self._commands)


class Deployment:
    """A `world` under the controller: noisy readings in, torques and stops out; a row for each trial."""

    def __init__(
        self,
        jobs: Sequence[Job],
        limits: Limits,
        hardware: Hardware,
        model: RobotModel | None,
        engine: str,
        ground: Terrain | None = None,
    ) -> None:
        ends = np.cumsum([len(trials) for _, trials in jobs]).tolist()
        self._policies = [
            _Policy(bundle, trials, slice(end - len(trials), end), limits)
            for (bundle, trials), end in zip(jobs, ends)
        ]
        count, self._limits, self._rng = ends[-1], limits, np.random.default_rng(0)
        self._sources = {name: source for x in self._policies for name, source in x.spec.sources.items()}
        self.trials = trials = [trial.under(hardware.dynamics) for _, own in jobs for trial in own]
        self._seeded = {i: np.random.default_rng(x.seed) for i, x in enumerate(trials) if x.seed is not None}
        blanked, seeds = column(trials, "blanked"), [trial.seed for trial in trials]
        self._maps = TrialMaps(self._sources, blanked, seeds) if map_readers(self._sources) else None
        self._estimator, self.scan_error_m = Estimator(count), np.zeros(count)
        self._felt: deque[np.ndarray] = deque(maxlen=_SAMPLE_STEPS - 1)
        self._saturation, self.target, self.kp, self.kd = np.zeros((4, count, 12))
        for policy in self._policies:
            pipeline, rows = policy.controller.pipeline, policy.rows
            self.target[rows], self.kp[rows], self.kd[rows] = pipeline.default_pose, pipeline.kp, pipeline.kd
        self.running, self.stop, self.stop_s = np.ones(count, bool), [""] * count, np.zeros(count)
        self.world = TrialWorld(trials, hardware.dynamics, self.target, model, engine, ground)
        posed = np.array([[trial.start.q is not None] for trial in trials])
        np.copyto(self.target, self.world.q, where=posed)  # Held until the first command arrives.
        delay_ms, strength, ideal = (column(trials, x) for x in ("delay_ms", "strength", "ideal_motors"))
        self.drives = Drives(
            STEP_S, self.target, self.kp, self.kd, hardware, delay_ms, strength, ideal[:, None]
        )

    def halt(
        self, now_s: float, faults: np.ndarray, reason: str, joints: Sequence[str] = (), first_row: int = 0
    ) -> None:
        """Stop the robots with a fault, which is one flag each or one for each of `joints`."""
        if not faults.any():
            return
        for row, fault in enumerate(faults, first_row):
            if self.running[row] and fault.any():
                self.stop[row] = reason.format(joints[fault.argmax()]) if joints else reason
                self.running[row], self.stop_s[row] = False, now_s

    def _measured(self, accel: np.ndarray) -> dict[str, np.ndarray]:
        world = self.world
        true = (world.gyro, world.q, world.dq, accel * _ACCEL_SCALE, self.drives.motors.reported_nm)
        draws = [self._rng.normal(size=x.shape) for x in true]
        for row, rng in self._seeded.items():
            for draw in draws:
                rng.standard_normal(out=draw[row])
        return {name: x + sigma * draw for x, draw, (name, sigma) in zip(true, draws, _NOISE.items())}

    def sense(self, now_s: float) -> None:
        # On the robot odometry reads every state. One in five would miss a landing, which is brief in PhysX.
        measured = self._measured(np.mean([*self._felt, self.world.accel], 0))
        self.estimate = self._estimator.update(SAMPLE_S, self.world.quat_wxyz, *measured.values())
        if self._maps:
            self._maps.look(now_s, self.world, self.estimate, self.running)

    def _act(self, now_s: float, world: TrialWorld) -> None:
        """Run each policy that is due, which sets `target` and `kp`."""
        due = [x for x in self._policies if now_s >= x.due_s - STEP_S / 2 and self.running[x.rows].any()]
        if not due:
            return
        scene = Scene(world.position_m, world.quat_wxyz, world.ground_height_m)
        readings = {
            **self._measured(world.accel),
            **{name: SOURCES[name].simulate(scene, source) for name, source in self._sources.items()},
            "quat_wxyz": world.quat_wxyz,
            "foot_force": FOOT_COUNTS_PER_N * world.foot_force_n,
            "lin_vel": self.estimate.lin_vel,
            "foot_contact": self.estimate.foot_contact,
        }
        if self._maps:
            mapped, self.scan_error_m = self._maps.read(readings)
            readings.update(mapped)
        for policy in due:
            controller, rows, target = policy.controller, policy.rows, policy.step(now_s, readings)
            absurd = checks.runaway(controller.action, policy.spec, self._limits)
            self.halt(now_s, absurd, "runaway action for {}", policy.spec.joint_names, rows.start)
            running = self.running[rows]
            np.copyto(self.target[rows], target, where=running[:, None])
            np.copyto(self.kp[rows], controller.kp, where=running[:, None])
            controller.reset(~running)

    def torque(self, now_s: float, may_tilt: bool = False) -> np.ndarray:
        """For this physics step. It applies the stops that the controller applies to every state."""
        world, limits = self.world, self._limits
        self._felt.append(world.accel.copy())
        self._act(now_s, world)
        torque_nm = self.drives.torque(self.target, self.kp, world.q, world.dq)
        if not may_tilt:
            self.halt(now_s, checks.tilted(world.quat_wxyz, limits), "tilt past the limit")
        self._saturation = checks.saturation(self._saturation, self.drives.gated_nm, STEP_S, limits)
        self.halt(now_s, checks.out_of_range(world.q, limits), "{} out of range", JOINT_NAMES)
        self.halt(
            now_s, checks.saturated(self._saturation, limits), "{} stays at its torque limit", JOINT_NAMES
        )
        return torque_nm


def simulate(
    policy: Bundle | str | Path,
    trials: Iterable[Trial | Command],
    limits: Limits | str | Path | None = None,
    hardware: Hardware | None = None,
    seconds: float = SECONDS,
    model: RobotModel | None = None,
    engine: str = "mujoco",
    *,
    ground: Terrain | str | Path | None = None,
    dynamics: Dynamics | str | Path | None = None,
    seeds: int | Iterable[int] | None = None,
    settle_s: float = SETTLE_S,
    metrics: Mapping[str, Metric] | None = None,
) -> Runs:
    """Run a robot for each trial and seed, all at once. The same arguments give the same runs.

    Args:
        policy: A bundle, its folder, or a shipped one's name.
        trials: A command stands for a trial with nothing else.
        limits: The safety limits, or a file of changes to the shipped ones.
        hardware: The robot's dynamics and motors. The default is what the policy was trained for.
        model: Another description of the Go2 than ours.
        ground: A terrain, or what `go2 sim --scene` takes. The default is a level floor.
        dynamics: In place of the hardware's; a dynamics file will do.
        seeds: How many, or which. Each trial is run once with each.
        settle_s: Nothing is measured before this, but a stop counts at any time.
        metrics: Each makes a number of a run that was not stopped, or None to leave that run out.
    """
    bundle = policy if isinstance(policy, Bundle) else Bundle.load(policy)
    if not isinstance(limits, Limits):
        limits = load_limits(limits).for_bundle(bundle.spec)
    hardware = hardware or bundle.hardware()
    if isinstance(dynamics, Dynamics):
        hardware = hardware.model_copy(update={"dynamics": dynamics})
    else:
        hardware = hardware.with_files(dynamics, None)
    if isinstance(ground, (str, Path)):
        ground = scene_terrain(str(ground))
    if not 0 <= settle_s <= seconds - SAMPLE_S < math.inf:
        raise Go2Error(f"nothing is measured from {settle_s:g} to {seconds:g} s: change seconds or settle_s")
    planned = [Trial(command=x) if isinstance(x, Command) else x for x in trials]
    each = [] if seeds is None else list(seeds if isinstance(seeds, Iterable) else range(seeds))
    if seeds is not None:
        planned = [replace(trial, seed=seed) for trial in planned for seed in each]
    if late := [at_s for trial in planned for at_s in trial.then if at_s >= seconds]:
        raise Go2Error(f"a trial has a command at {late[0]:g} s, and ends at {seconds:g} s: raise seconds")
    if not planned:
        raise Go2Error("there is nothing to run: give at least one trial and one seed")
    jobs = [(bundle, planned)]
    (runs,) = simulate_together(jobs, limits, hardware, seconds, model, engine, ground, settle_s)
    return Runs(runs, len(each) or 1, metrics or {})


def simulate_together(
    jobs: Sequence[Job],
    limits: Limits,
    hardware: Hardware,
    seconds: float = SECONDS,
    model: RobotModel | None = None,
    engine: str = "mujoco",
    ground: Terrain | None = None,
    settle_s: float = SETTLE_S,
) -> list[list[Run]]:
    """Several bundles, each with its own trials, in one batch. They must agree on their sensor sources."""
    robot = Deployment(jobs, limits, hardware, model, engine, ground)
    trials, world, drives = robot.trials, robot.world, robot.drives
    motors, (peak, square, power, cut) = drives.motors, np.zeros((4, len(trials), 12))
    lowest_m = [min(x.body_height or 0.0 for x in (t.command, *t.then.values())) for t in trials]
    meant_m, risen = falls.STANDING_M + np.array(lowest_m), np.array([x.start.q is None for x in trials])
    steps, first, samples = round(seconds / STEP_S), round(settle_s / SAMPLE_S) * _SAMPLE_STEPS, []

    for step in range(steps):
        now_s = step * STEP_S
        if step % _SAMPLE_STEPS == 0:
            robot.sense(now_s)
            low = falls.fallen(world.quat_wxyz, world.q, math.pi, meant_m=meant_m)
            risen |= ~low | (step >= first > 0)  # One that starts lying has until it should have settled.
            robot.halt(now_s, low & risen, "collapse")
            if step >= first:
                velocity, estimate = world_to_body(world.quat_wxyz, world.world_vel), robot.estimate
                pose = (world.position_m, world.quat_wxyz, world.q)
                feet = (world.foot_contact, world.foot_force_n)
                truth = (velocity, world.gyro, *pose, world.dq, motors.reported_nm, *feet)
                samples.append(
                    [x.copy() for x in (*truth, estimate.lin_vel, estimate.position, robot.scan_error_m)]
                )
                if not robot.running.any():
                    break
        torque = robot.torque(now_s)
        if step >= first:
            np.maximum(peak, abs(motors.reported_nm), out=peak)
            square += motors.reported_nm**2
            power += abs(torque * world.dq)
            cut += (abs(drives.gated_nm) >= 0.999 * TORQUE_LIMIT_NM) | (motors.reported_nm != motors.asked_nm)
        world.step(torque, robot.running)

    series, count = [np.stack(values, 1) for values in zip(*samples)], steps - first
    totals = (world.soles_m().min(-1), peak, np.sqrt(square / count), power / count, cut / count)
    times_s = [first * STEP_S + SAMPLE_S * np.arange(len(samples))] * len(trials)
    runs = (Run(*fields) for fields in zip(trials, robot.stop, robot.stop_s, times_s, *series, *totals))
    return [[next(runs) for _ in own] for _, own in jobs]
