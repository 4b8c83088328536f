"""`view_node`: the browser view of whatever `policy_node` controls. It knows only topics and services."""

from __future__ import annotations

import json
import math
import sys
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
from go2_msgs.msg import PolicyStep
from go2_msgs.srv import InjectFault
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import qos_profile_sensor_data
from sensor_msgs.msg import JointState
from std_msgs.msg import String

from go2_policy.bringup.processes import on_stop_signal
from go2_policy.bringup.settings import VIEW_NODE
from go2_policy.nodes import messages
from go2_policy.nodes.console import RosDriver
from go2_policy.nodes.lifetime import declare_settings, ros_node
from go2_policy.nodes.messages import parts
from go2_policy.nodes.motion_client import MotionClient
from go2_policy.operator.command_ranges import CommandRange
from go2_policy.robot.estimator import Estimator
from go2_policy.robot.joints import JOINT_NAMES
from go2_policy.robot.rotations import rpy_from_quat
from go2_policy.safety.lying import tumbling
from go2_policy.status.modes import Answer
from go2_sim_bridge.nodes.lidar_layers import LidarLayers
from go2_sim_bridge.nodes.team_mates import TeamMates
from go2_sim_bridge.scenario import Scenario
from go2_sim_bridge.view import step_aside
from go2_sim_bridge.view.floor import Floor
from go2_sim_bridge.view.source import CLIP_UNDER_WAY, Report, Sample

_SPINS = 10  # A frame brings about this many messages.
_LONGEST_STEP_S = 0.1


class RosSource(RosDriver):
    """Contacts are estimated here, where the work costs the controller nothing."""

    def __init__(
        self, node: Node, simulated: bool, drives: bool, robots: int = 1, lidar: bool = False
    ) -> None:
        super().__init__(node)
        self._drives, self._ended = drives, False
        self._estimator, self._time_s = Estimator(), -math.inf
        self._floor = None if simulated else Floor()
        self._trunk: Odometry | None = None
        self._samples: list[Sample] = []
        self._faults = node.create_client(InjectFault, "inject_fault")
        self._motions = MotionClient(node) if drives else None
        self._clip, self._cancelled = "", False
        self._listed: dict[str, tuple[str, ...]] = {"faults": (), "faults_to_come": ()}
        self._odometry: tuple[float, float, float] | None = None
        self._step = PolicyStep()
        self._mates = TeamMates(node, robots)
        self._lidar = LidarLayers(node) if lidar else None
        node.create_subscription(PolicyStep, "policy_step", self._on_step, qos_profile_sensor_data)
        for topic in self._listed if simulated else ():
            node.create_subscription(String, topic, partial(self._on_faults, topic), messages.LATCHED)
        if drives:
            node.create_subscription(Odometry, "odom", self._on_odometry, messages.NEWEST_ONLY)
        topic = "ground_truth/odom" if simulated else "odom"
        node.create_subscription(Odometry, topic, self._on_trunk, qos_profile_sensor_data)
        node.create_subscription(JointState, "joint_states", self._on_joints, qos_profile_sensor_data)

    def end(self) -> None:
        self._ended = True

    def report(self) -> Report | None:
        for _ in range(_SPINS + 2 * len(self._mates.qpos) + 4 * bool(self._lidar)):
            self._executor.spin_once(timeout_sec=0)
        line, status = self.read(), self._status
        if self._drives and line.mode == "walking" and not status.cmd_vel_allowed:
            line = replace(line, warnings=(*line.warnings, "this page steers once cmd_vel is allowed"))
        dials = dict(zip(status.parameters, map(CommandRange, status.lowest, status.highest, status.values)))
        samples, self._samples = self._samples, []
        performed = self._follow_clip()
        seen_m = (
            self._lidar.news(samples[-1].qpos[:3], samples[-1].qpos[3:7]) if self._lidar and samples else {}
        )
        faults, coming = self._listed.values()
        rest = self._clip, performed, faults, self._mates.qpos, self._mates.landmarks_m, seen_m, coming
        return None if self._ended else Report(line, dials, samples, *rest, has_lidar=bool(self._lidar))

    def perform(self, clip: str) -> Answer:
        if not (self._motions and self._motions.action.server_is_ready()):
            return Answer(False, "nothing serves play_motion")
        if self._clip:
            return CLIP_UNDER_WAY
        self._clip, self._cancelled = clip, False
        self._motions.send(clip)
        return Answer(True, "")

    def cancel_clip(self) -> None:
        self._cancelled = True

    def _follow_clip(self) -> Answer | None:
        """How the clip ended, if it just has."""
        if not (self._motions and self._clip):
            return None
        if self._cancelled:
            self._motions.cancel()  # On every frame, as a goal can be cancelled only once it is accepted.
        served = self._motions.action.server_is_ready()
        result = self._motions.result or (None if served else Answer(False, "the policy node has gone"))
        self._clip = "" if result else self._clip
        return result

    def inject(self, fault: dict[str, Any]) -> Answer:
        return self._call(self._faults, InjectFault.Request(fault=json.dumps(fault, default=str)))

    def _on_faults(self, topic: str, message: String) -> None:
        self._listed[topic] = tuple(message.data.splitlines())

    def _on_odometry(self, message: Odometry) -> None:
        pose = message.pose.pose
        self._odometry = pose.position.x, pose.position.y, rpy_from_quat(parts(pose.orientation, "wxyz"))[2]

    def _on_step(self, message: PolicyStep) -> None:
        self._step = message

    def _on_trunk(self, message: Odometry) -> None:
        self._trunk = message

    def _on_joints(self, message: JointState) -> None:
        if self._trunk is None or tuple(message.name) != JOINT_NAMES:
            return
        pose, twist, command = self._trunk.pose.pose, self._trunk.twist.twist, self._status.command
        q, dq, torque_nm = map(np.array, (message.position, message.velocity, message.effort))
        quat, gyro = parts(pose.orientation, "wxyz"), parts(twist.angular)
        if not np.isfinite(np.concatenate([q, dq, torque_nm, quat, gyro])).all():
            return
        before_s, self._time_s = self._time_s, messages.stamp_s(message)
        dt_s = min(max(self._time_s - before_s, 0.001), _LONGEST_STEP_S)
        step = self._step if self._time_s - messages.stamp_s(self._step) < _LONGEST_STEP_S else PolicyStep()
        qpos = np.concatenate([parts(pose.position), quat, q])
        contact = self._estimator.update(dt_s, quat, gyro, q, dq, tau=torque_nm).foot_contact > 0.5
        if self._floor:
            qpos[2] = self._floor.trunk_height_m(self._time_s, qpos, contact)
        self._samples.append(
            Sample(
                time_s=self._time_s,
                qpos=qpos,
                velocity=(twist.linear.x, twist.linear.y, twist.angular.z),
                commanded=(command.linear.x, command.linear.y, command.angular.z),
                torque_nm=torque_nm,
                foot_contact=contact,
                action=np.array(step.action),
                latent=np.array(step.latent),
                odometry=self._odometry,
                tumbling=tumbling(gyro, dq),
            )
        )


def run() -> None:
    step_aside()
    with ros_node(VIEW_NODE, argv=sys.argv) as node:
        settings = declare_settings(node, VIEW_NODE, "robot")
        simulated, drives = not settings["on_robot"], settings["view_drives"]
        source = RosSource(node, simulated, drives, settings["robots"], settings["lidar"])
        on_stop_signal(source.end)
        from go2_sim_bridge.view.live import watch

        scene, engine = "flat", None
        if simulated:
            scenario = Scenario.of(settings["scenario"], scene=settings["scene"], engine=settings["engine"])
            scene, engine = scenario.scene, scenario.engine
        watch(source, scene, settings["view_port"], engine, drives, settings["robots"])
