"""Runs trials side by side through what runs on the robot: odometry, policy, gate and safety stops."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Sequence, Tuple

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.controller import BatchController
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import Limits
from go2_policy.pipeline.commands import COMMAND_NAMES
from go2_policy.pipeline.sources import SOURCES, Scene, map_readers
from go2_policy.pipeline.terms import Sensors
from go2_policy.robot import falls
from go2_policy.robot.estimator import Estimator
from go2_policy.robot.joints import JOINT_NAMES, TORQUE_LIMIT_NM
from go2_policy.robot.rotations import world_to_body
from go2_policy.robot.state import FOOT_COUNTS_PER_N
from go2_policy.safety import checks
from go2_sim_bridge.physics.body import STEP_S
from go2_sim_bridge.physics.drives import Drives
from go2_training.evaluate.mapping import TrialMaps
from go2_training.evaluate.trials import SECONDS, SETTLE_S, Trial, column
from go2_training.evaluate.world import RobotModel, TrialWorld

SAMPLE_S = 0.01
_NOISE = {"gyro": 0.02, "q": 0.001, "dq": 0.05, "accel": 0.1, "tau_est": 0.2}  # Standard deviations, SI.
_ACCEL_SCALE = 0.975  # A real robot's accelerometer read 9.56 m/s² at rest.

Job = Tuple[Bundle, Sequence[Trial]]


@dataclass
class Run:
    """How a trial went. After a stop only `trial`, `stop` and `stop_s` mean anything.

    Series have a row every `SAMPLE_S` from `SETTLE_S` on. Joint figures cover each physics step since.

    Attributes:
        stop: Why the robot was damped, or that it collapsed; empty if it kept going.
        velocity: The trunk's, in its own frame.
        scan_error_m: Of the height scan around the feet, RMS; zero for a blind policy.
        footing_m: The height of the lowest foot at the end.
        power_w: Mean of |torque × speed|.
        saturated: Share of the time that the gate or the motor cut the torque.
    """

    trial: Trial
    stop: str
    stop_s: float
    velocity: np.ndarray
    yaw_rate: np.ndarray
    position_m: np.ndarray
    quat_wxyz: np.ndarray
    q: np.ndarray
    dq: np.ndarray
    foot_contact: np.ndarray
    estimated_velocity: np.ndarray
    estimated_position_m: np.ndarray
    scan_error_m: np.ndarray
    footing_m: float
    peak_nm: np.ndarray
    rms_nm: np.ndarray
    power_w: np.ndarray
    saturated: np.ndarray

    @property
    def twist(self) -> np.ndarray:
        return np.column_stack([self.velocity[:, :2], self.yaw_rate])


class _Policy:
    """One bundle, which drives the robots in `rows`."""

    def __init__(self, bundle: Bundle, trials: Sequence[Trial], rows: slice, limits: Limits) -> None:
        self.spec, self.rows, self._trials = bundle.spec, rows, trials
        self.controller = BatchController(bundle, len(trials))
        self._commands = np.zeros((len(trials), len(COMMAND_NAMES)), np.float32)
        twists = column(trials, "twist")
        to_speed_s = np.hypot(twists[:, 0], twists[:, 1]) / limits.acceleration_m_s2
        self._ramp_s = np.maximum(to_speed_s, abs(twists[:, 2]) / limits.yaw_acceleration_rad_s2) + STEP_S
        self.due_s = 0.0

    def step(self, now_s: float, readings: dict[str, np.ndarray]) -> np.ndarray:
        self.due_s += self.spec.dt
        for row in np.flatnonzero(now_s < self._ramp_s + 2 * self.spec.dt).tolist():
            trial = self._trials[row]
            vx, vy, yaw_rate = trial.twist * min(1.0, now_s / self._ramp_s[row])
            self._commands[row] = self.spec.commands.vector(
                replace(trial.command, vx=vx, vy=vy, yaw_rate=yaw_rate)
            )
        own = {name: values[self.rows].astype(np.float32) for name, values in readings.items()}
        sensors = Sensors(own.pop("quat_wxyz"), own.pop("gyro"), own.pop("q"), own.pop("dq"))
        for name, values in own.items():
            sensors.supply(name, values)
        return self.controller.step(sensors, self._commands)


class Deployment:
    """A `world` under the controller: noisy readings in, torques and stops out; a row for each trial."""

    def __init__(
        self, jobs: Sequence[Job], limits: Limits, hardware: Hardware, model: RobotModel | None, engine: str
    ) -> None:
        ends = np.cumsum([len(trials) for _, trials in jobs]).tolist()
        self._policies = [
            _Policy(bundle, trials, slice(end - len(trials), end), limits)
            for (bundle, trials), end in zip(jobs, ends)
        ]
        count, self._limits, self._rng = ends[-1], limits, np.random.default_rng(0)
        self._sources = {name: source for x in self._policies for name, source in x.spec.sources.items()}
        self.trials = trials = [trial for _, own in jobs for trial in own]
        blanked = column(trials, "blanked")
        self._maps = TrialMaps(self._sources, blanked) if map_readers(self._sources) else None
        self._estimator, self.scan_error_m = Estimator(count), np.zeros(count)
        self._saturation, self.target, self.kp, self.kd = np.zeros((4, count, 12))
        for policy in self._policies:
            pipeline, rows = policy.controller.pipeline, policy.rows
            self.target[rows], self.kp[rows], self.kd[rows] = pipeline.default_pose, pipeline.kp, pipeline.kd
        self.running, self.stop, self.stop_s = np.ones(count, bool), [""] * count, np.zeros(count)
        self.world = TrialWorld(trials, hardware.dynamics, self.target, model, engine)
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

    def _measured(self) -> dict[str, np.ndarray]:
        world = self.world
        true = (world.gyro, world.q, world.dq, world.accel * _ACCEL_SCALE, self.drives.motors.reported_nm)
        return {
            name: x + self._rng.normal(0, sigma, x.shape) for x, (name, sigma) in zip(true, _NOISE.items())
        }

    def sense(self, now_s: float) -> None:
        self.estimate = self._estimator.update(SAMPLE_S, self.world.quat_wxyz, *self._measured().values())
        if self._maps:
            self._maps.look(now_s, self.world, self.estimate, self.running)

    def _act(self, now_s: float, world: TrialWorld) -> None:
        """Run each policy that is due, which sets `target` and `kp`."""
        due = [x for x in self._policies if now_s >= x.due_s - STEP_S / 2 and self.running[x.rows].any()]
        if not due:
            return
        scene = Scene(world.position_m, world.quat_wxyz, world.ground_height_m)
        readings = {
            **self._measured(),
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
    bundle: Bundle,
    trials: Sequence[Trial],
    limits: Limits,
    hardware: Hardware,
    seconds: float = SECONDS,
    model: RobotModel | None = None,
    engine: str = "mujoco",
) -> list[Run]:
    """Seeded: the same arguments give the same runs. `hardware` supplies what a `Trial` does not."""
    return simulate_together([(bundle, trials)], limits, hardware, seconds, model, engine)[0]


def simulate_together(
    jobs: Sequence[Job],
    limits: Limits,
    hardware: Hardware,
    seconds: float = SECONDS,
    model: RobotModel | None = None,
    engine: str = "mujoco",
) -> list[list[Run]]:
    """Several bundles, each with its own trials, in one batch. They must agree on their sensor sources."""
    robot = Deployment(jobs, limits, hardware, model, engine)
    trials, world, drives = robot.trials, robot.world, robot.drives
    motors, (peak, square, power, cut) = drives.motors, np.zeros((4, len(trials), 12))
    meant_m = falls.STANDING_M + np.array([trial.command.body_height or 0.0 for trial in trials])
    steps, first, samples = round(seconds / STEP_S), round(SETTLE_S / STEP_S), []

    for step in range(steps):
        now_s = step * STEP_S
        if step % round(SAMPLE_S / STEP_S) == 0:
            robot.sense(now_s)
            robot.halt(now_s, falls.fallen(world.quat_wxyz, world.q, math.pi, meant_m=meant_m), "collapse")
            if step >= first:
                velocity, estimate = world_to_body(world.quat_wxyz, world.world_vel), robot.estimate
                pose = (world.position_m, world.quat_wxyz, world.q)
                truth = (velocity, world.gyro[:, 2], *pose, world.dq, world.foot_contact)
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
    runs = (Run(*fields) for fields in zip(trials, robot.stop, robot.stop_s, *series, *totals))
    return [[next(runs) for _ in own] for _, own in jobs]
