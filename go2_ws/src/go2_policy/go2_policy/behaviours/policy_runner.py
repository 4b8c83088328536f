"""Runs a bundle at its own rate on states that come faster."""

from __future__ import annotations

import math
import os

import numpy as np
from numpy.typing import ArrayLike

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.controller import Controller
from go2_policy.bundle.verdict import Climbs
from go2_policy.control.limits import Limits
from go2_policy.link.feeds import Connect, connect_driver
from go2_policy.pipeline.commands import Command
from go2_policy.pipeline.terms import ESTIMATED, MEASURED
from go2_policy.robot.joints import sdk_indices
from go2_policy.robot.odometry import Odometry
from go2_policy.robot.state import LowState, RobotState
from go2_policy.safety import checks
from go2_policy.status.modes import Fault
from go2_policy.status.snapshot import PolicyStep, StepInputs

_EARLY_S = 0.001  # Half a state period: a step takes the state nearest its time.
_RATE_WINDOW_S = 0.5
_MEMORY_EVERY = 25


class PolicyRunner:
    """Building one is slow, and may be done on any thread. `warnings` are those of its `go2 check`.

    `doubt` is why its sensors' newest readings are only good enough to halt by, and `blind` why it walks on
    without them. `climbs` is from its verdict.
    """

    def __init__(
        self,
        bundle: Bundle,
        limits: Limits,
        warnings: tuple[str, ...] = (),
        connect: Connect = connect_driver,
    ) -> None:
        self.warnings, self.doubt, self.blind = warnings, "", ""
        self.climbs: Climbs | None = None
        self.limits, self._controller = limits.for_bundle(bundle.spec), Controller(bundle)
        self.bundle, self.spec, self.name = bundle, bundle.spec, str(bundle.path or "")
        self.folder = self.name and os.path.realpath(self.name)
        self._needs_estimate = any(sensor in ESTIMATED for sensor in self.spec.needs())
        self._measured = [sensor for sensor in self.spec.needs() if sensor in MEASURED]
        self.pose_rad = np.array(self.spec.default_pose)[np.argsort(sdk_indices(self.spec.joint_names))]
        self._feeds = {name: connect(name, source) for name, source in self.spec.sources.items()}
        self._sensed: dict[str, ArrayLike] = {}
        self._controller.warm_up()
        self._steps = 0
        self.reset()

    def reset(self) -> None:
        self._controller.reset()
        self._due_s, self._mean_period_s = -math.inf, self.spec.dt
        self.last: PolicyStep | None = None

    def sense(self) -> str:
        """Take the newest readings of its further sensors. Gives why they will not do, or ""."""
        doubt = blind = ""
        for name, feed in self._feeds.items():
            most_s = self.spec.sources[name].max_age_s
            try:
                reading = feed()
                if reading is None or not reading.age_s <= most_s:
                    return f"no reading of {name} in the last {most_s:g} s"
                self._sensed = {**self._sensed, name: np.array(reading.values, np.float32)}
                if reading.blind:
                    blind = blind or reading.doubt
                else:
                    doubt = doubt or reading.doubt
            except Exception as error:  # A plugin's.
                return f"the sensor {name} failed: {error}"
        self.doubt, self.blind = doubt, blind
        return ""

    def unready(self) -> str:
        """Why its sensors will not do to set off by, or ""."""
        return self.sense() or self.doubt

    def due(self, now_s: float) -> bool:
        return now_s >= self._due_s - _EARLY_S

    def step(
        self,
        now_s: float,
        state: LowState,
        command: Command,
        odometry: Odometry,
        reference: np.ndarray | None = None,
        paced: bool = True,
    ) -> PolicyStep:
        """One that is not `paced` is stepped when another policy is, so it may be late."""
        self._keep_time(now_s)
        if paced and self._mean_period_s * self.limits.policy_rate_share > self.spec.dt:
            raise Fault(f"overrun: the policy cannot keep up its {1 / self.spec.dt:g} steps a second")
        if problem := self.sense():
            raise Fault(problem)
        measured = {name: getattr(state, name) for name in self._measured}
        readings = RobotState(
            state.quat_wxyz, state.gyro, state.q, state.dq, **measured, sources=self._sensed
        )
        if self._needs_estimate:
            odometry.update(now_s, state, period_s=0.0)
            assert odometry.estimate is not None
            readings.lin_vel = odometry.estimate.lin_vel
            readings.foot_contact = odometry.estimate.foot_contact
        memory = None if self._steps % _MEMORY_EVERY else self._controller.memory()
        inputs = StepInputs(self.bundle, readings, self.last is None, memory, reference)
        try:
            target = self._controller.step(readings, command, reference=reference)
        except Exception as error:  # onnxruntime's errors share no base class.
            raise Fault(f"the policy failed: {error}") from error
        action, (low, high) = self._controller.action, self.spec.action_clip
        # No clipped part is larger than this, which is far quicker to judge and usually settles it.
        most = max(math.hypot(*action.tolist()), low, -high)
        short = most * max(map(abs, self.spec.action_scale)) <= self.limits.action_rad
        if not short and (absurd := checks.runaway(action, self.spec, self.limits)).any():
            index = int(absurd.argmax())
            raise Fault(
                f"runaway action: the policy gave {action[index]:.3g} for {self.spec.joint_names[index]}"
            )
        self._steps += 1
        observation, latent = self._controller.observation, self._controller.latent
        self.last = PolicyStep(self._steps, now_s, command, observation, action, target, inputs, latent)
        return self.last

    def _keep_time(self, now_s: float) -> None:
        """A late step does not move the schedule, but one that was missed altogether is not made up for."""
        dt_s = self.spec.dt
        self._due_s = (now_s if now_s - self._due_s > dt_s else self._due_s) + dt_s
        if self.last is not None:
            period_s = min(now_s - self.last.time_s, 2 * dt_s)  # One long gap is `overrun_s`'s to judge.
            self._mean_period_s += (period_s - self._mean_period_s) * dt_s / _RATE_WINDOW_S
