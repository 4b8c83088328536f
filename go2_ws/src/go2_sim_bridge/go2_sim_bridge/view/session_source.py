"""A session as the view's source. Call it on the session's own thread."""

from __future__ import annotations

import threading
from typing import TYPE_CHECKING, Any

import numpy as np

from go2_policy.behaviours.motion_player import Performance
from go2_policy.errors import Go2Error
from go2_policy.lidar.laser_scan import hits_m
from go2_policy.operator.command_ranges import command_ranges
from go2_policy.operator.status_line import StatusLine
from go2_policy.pipeline.commands import Command
from go2_policy.robot.rotations import rpy_from_quat
from go2_policy.safety.lying import tumbling
from go2_policy.status.modes import Answer
from go2_sim_bridge.view.source import CLIP_UNDER_WAY, SEEN_PERIOD_S, Report, Sample, doubtful_layers_m

if TYPE_CHECKING:
    from go2_sim_bridge.session import Session


class SessionSource:
    """`steered` is whether the view has yet steered or commanded the robot."""

    def __init__(self, session: Session) -> None:
        self._robot, self._runner = session.robot, session.runner
        self._link, self._seen_s = session.link, 0.0
        self._performance: Performance | None = None
        self.steered = False

    def report(self) -> Report:
        now, truth = self._runner.snapshot, self._robot.truth()
        line, qpos = StatusLine.of(now), self._robot.body.data.qpos.copy()
        velocity = (truth.lin_vel[0], truth.lin_vel[1], truth.ang_vel[2])
        sample = Sample(truth.time_s, qpos, velocity, line.velocity, truth.torque_nm, truth.foot_contact)
        sample = sample._replace(tumbling=tumbling(truth.ang_vel, truth.dq))
        if step := now.step:
            latent = sample.latent if step.latent is None else step.latent
            sample = sample._replace(action=step.action, latent=latent)
        if now.estimate and now.state:
            x_m, y_m, _ = now.estimate.position
            sample = sample._replace(odometry=(x_m, y_m, rpy_from_quat(now.state.quat_wxyz)[2]))
        performed = self._performance.result if self._performance else None
        if performed:
            self._performance = None
        clip = self._performance.source if self._performance else ""
        faults, coming = self._robot.schedule.in_force, self._robot.schedule.coming
        report = Report(line, command_ranges(now), [sample], clip, performed, faults)
        return report._replace(seen_m=self._seen_m(), coming=coming, has_lidar=bool(self._link.map))

    def _seen_m(self) -> dict[str, np.ndarray]:
        local, estimate = self._link.map, self._runner.snapshot.estimate
        sweep = local.scanner.newest if local else None
        if not (local and sweep and estimate) or sweep.pose.time_s - self._seen_s < SEEN_PERIOD_S:
            return {}
        self._seen_s, pose = sweep.pose.time_s, sweep.pose
        scan_m = pose.position_m + hits_m(local.scanner.ranges_m(), rpy_from_quat(pose.quat_wxyz)[2])
        layers_m = {"points": sweep.points_m, "scan": scan_m, "height_map": local.mapper.map.points_m()}
        layers_m.update(doubtful_layers_m(local.mapper.view.points()))
        drift_m = self._robot.body.position_m - estimate.position
        return {name: points_m + drift_m for name, points_m in layers_m.items()}

    def request(self, name: str) -> Answer:
        self.steered = True
        return self._runner.request(name)

    def set_velocity(self, vx: float, vy: float, yaw_rate: float) -> None:
        self.steered = True
        self._runner.set_velocity(vx, vy, yaw_rate)

    def set_gait(self, command: Command) -> Answer:
        return self._runner.set_gait(command)

    def select_policy(self, policy: str) -> Answer:
        return self._runner.select_policy(policy)

    def inject(self, fault: dict[str, Any]) -> Answer:
        try:
            self._robot.inject(fault)
        except Go2Error as error:
            return Answer(False, str(error))
        return Answer(True, "")

    def perform(self, clip: str) -> Answer:
        if self._performance:
            return CLIP_UNDER_WAY
        self.steered, self._performance = True, Performance(clip)
        threading.Thread(target=self._runner.perform, args=[self._performance], daemon=True).start()
        return Answer(True, "")

    def cancel_clip(self) -> None:
        if self._performance:
            self._performance.cancel()
