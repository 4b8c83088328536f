"""Runs trials side by side through what runs on the robot: odometry, policy, gate and safety stops."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from typing import Sequence

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.controller import BatchController
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import Limits
from go2_policy.pipeline.terms import Sensors
from go2_policy.robot import falls
from go2_policy.robot.estimator import Estimator
from go2_policy.robot.joints import JOINT_NAMES, TORQUE_LIMIT_NM
from go2_policy.robot.rotations import world_to_body
from go2_policy.safety import checks
from go2_sim_bridge.physics.drives import Drives
from go2_training.evaluate.trials import SECONDS, SETTLE_S, Trial, column
from go2_training.evaluate.world import STEP_S, World

SAMPLE_S = 0.01
_NOISE = {"gyro": 0.02, "q": 0.001, "dq": 0.05, "accel": 0.1, "tau": 0.2}  # Standard deviations, SI.
_ACCEL_SCALE = 0.975  # A real robot's accelerometer read 9.56 m/s² at rest.


@dataclass
class Run:
    """How a trial went. After a stop only `trial`, `stop` and `stop_s` mean anything.

    Series have a row every `SAMPLE_S` from `SETTLE_S` on. Joint figures cover each physics step since.

    Attributes:
        stop: Why the robot was damped, or that it collapsed; empty if it kept going.
        velocity: The trunk's, in its own frame.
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
    dq: np.ndarray
    foot_contact: np.ndarray
    estimated_velocity: np.ndarray
    estimated_position_m: np.ndarray
    footing_m: float
    peak_nm: np.ndarray
    rms_nm: np.ndarray
    power_w: np.ndarray
    saturated: np.ndarray

    @property
    def twist(self) -> np.ndarray:
        return np.column_stack([self.velocity[:, :2], self.yaw_rate])


class _Deployment:
    """The controller's side: noisy readings in, targets and stops out."""

    def __init__(self, bundle: Bundle, trials: Sequence[Trial], limits: Limits) -> None:
        count = len(trials)
        self._spec, self._trials, self._limits = bundle.spec, trials, limits
        self.controller, self._estimator = BatchController(bundle, count), Estimator(count)
        self._rng = np.random.default_rng(0)
        self._saturation, self._commands = np.zeros((count, 12)), np.zeros((count, 15), np.float32)
        twists = np.array([trial.twist for trial in trials])
        to_speed_s = np.hypot(twists[:, 0], twists[:, 1]) / limits.acceleration_m_s2
        self._ramp_s = np.maximum(to_speed_s, abs(twists[:, 2]) / limits.yaw_acceleration_rad_s2) + STEP_S
        self._due_s = 0.0
        self.running, self.stop, self.stop_s = np.ones(count, bool), [""] * count, np.zeros(count)

    def halt(self, now_s: float, faults: np.ndarray, reason: str, joints: Sequence[str] = ()) -> None:
        """Stop the robots with a fault, which is one flag each or one for each of `joints`."""
        for row in np.flatnonzero(self.running & (faults.any(-1) if joints else faults)):
            self.stop[row] = reason.format(joints[faults[row].argmax()]) if joints else reason
            self.running[row], self.stop_s[row] = False, now_s

    def sense(self, world: World, reported_nm: np.ndarray) -> None:
        true = (world.gyro, world.q, world.dq, world.accel * _ACCEL_SCALE, reported_nm)
        readings = [x + self._rng.normal(0, sigma, x.shape) for x, sigma in zip(true, _NOISE.values())]
        self.estimate = self._estimator.update(SAMPLE_S, world.quat_wxyz, *readings)

    def _run_policy(self, now_s: float, world: World) -> None:
        for row in np.flatnonzero(now_s < self._ramp_s + 2 * self._spec.dt).tolist():
            trial = self._trials[row]
            vx, vy, yaw_rate = trial.twist * min(1.0, now_s / self._ramp_s[row])
            self._commands[row] = self._spec.commands.vector(
                replace(trial.command, vx=vx, vy=vy, yaw_rate=yaw_rate)
            )
        noisy = [
            getattr(world, name) + self._rng.normal(0, _NOISE[name], getattr(world, name).shape)
            for name in ("gyro", "q", "dq")
        ]
        readings = (world.quat_wxyz, *noisy, self.estimate.lin_vel, self.estimate.foot_contact)
        self._target = self.controller.step(
            Sensors(*(x.astype(np.float32) for x in readings)), self._commands
        )
        absurd = checks.runaway(self.controller.action, self._spec, self._limits)
        self.halt(now_s, absurd, "runaway action for {}", self._spec.joint_names)
        self._target[~self.running] = self.controller.pipeline.default_pose
        self.controller.reset(~self.running)

    def command(self, now_s: float, world: World) -> tuple[np.ndarray, np.ndarray]:
        """The targets and kp in force."""
        if now_s >= self._due_s - STEP_S / 2:
            self._due_s += self._spec.dt
            self._run_policy(now_s, world)
        return self._target.astype(float), self.controller.kp

    def watch(self, now_s: float, world: World, gated_nm: np.ndarray) -> None:
        """Apply the stops that the controller applies to every state."""
        limits = self._limits
        self._saturation = checks.saturation(self._saturation, gated_nm, STEP_S, limits)
        self.halt(now_s, checks.tilted(world.quat_wxyz, limits), "tilt past the limit")
        self.halt(now_s, checks.out_of_range(world.q, limits), "{} out of range", JOINT_NAMES)
        self.halt(
            now_s, checks.saturated(self._saturation, limits), "{} stays at its torque limit", JOINT_NAMES
        )


def simulate(
    bundle: Bundle, trials: Sequence[Trial], limits: Limits, hardware: Hardware, seconds: float = SECONDS
) -> list[Run]:
    """Seeded: the same arguments give the same runs. `hardware` supplies what a `Trial` does not."""
    robot = _Deployment(bundle, trials, limits)
    pipeline = robot.controller.pipeline
    world = World(trials, hardware.dynamics, pipeline.default_pose.astype(float))
    delay_ms, strength, ideal = (column(trials, name) for name in ("delay_ms", "strength", "ideal_motors"))
    drives = Drives(
        STEP_S, world.q, pipeline.kp, pipeline.kd, delay_ms, strength, hardware.actuator_net, ideal[:, None]
    )
    motors, (peak, square, power, cut) = drives.motors, np.zeros((4, len(trials), 12))
    meant_m = falls.STANDING_M + np.array([trial.command.body_height or 0.0 for trial in trials])
    steps, first, samples = round(seconds / STEP_S), round(SETTLE_S / STEP_S), []

    for step in range(steps):
        now_s = step * STEP_S
        if step % round(SAMPLE_S / STEP_S) == 0:
            robot.sense(world, motors.reported_nm)
            robot.halt(now_s, falls.fallen(world.quat_wxyz, world.q, math.pi, meant_m=meant_m), "collapse")
            if step >= first:
                velocity, estimate = world_to_body(world.quat_wxyz, world.world_vel), robot.estimate
                truth = (velocity, world.gyro[:, 2], world.position_m, world.dq, world.foot_contact)
                samples.append([x.copy() for x in (*truth, estimate.lin_vel, estimate.position)])
        torque = drives.torque(*robot.command(now_s, world), world.q, world.dq)
        robot.watch(now_s, world, drives.gated_nm)
        if step >= first:
            np.maximum(peak, abs(motors.reported_nm), out=peak)
            square += motors.reported_nm**2
            power += abs(torque * world.dq)
            cut += (abs(drives.gated_nm) >= 0.999 * TORQUE_LIMIT_NM) | (motors.reported_nm != motors.asked_nm)
        world.step(torque, robot.running)

    series, count = [np.stack(values, 1) for values in zip(*samples)], steps - first
    totals = (world.soles_m().min(-1), peak, np.sqrt(square / count), power / count, cut / count)
    return [Run(*fields) for fields in zip(trials, robot.stop, robot.stop_s, *series, *totals)]
