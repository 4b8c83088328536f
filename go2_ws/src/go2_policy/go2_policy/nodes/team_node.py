"""`team_node`: poses and statuses in, and each robot's `cmd_vel` out."""

from __future__ import annotations

import functools
import sys
import threading
from typing import Any

from diagnostic_msgs.msg import DiagnosticStatus, KeyValue
from geometry_msgs.msg import Pose, PoseArray, PoseStamped, Twist
from go2_msgs.msg import Status
from nav_msgs.msg import Odometry
from rclpy.clock import Clock, ClockType
from rclpy.node import Node
from std_srvs.srv import Trigger

from go2_policy.bringup.preflight import load_pilot
from go2_policy.bringup.processes import on_stop_signal
from go2_policy.bringup.settings import TEAM_NODE
from go2_policy.errors import Go2Error
from go2_policy.nodes import messages
from go2_policy.nodes.lifetime import declare_settings, executor_for, ros_node
from go2_policy.pipeline.commands import Command
from go2_policy.team.conventions import STEP_S
from go2_policy.team.limits import robot_names, under
from go2_policy.team.pilot import Pilot

_POSE_TYPES = {"nav_msgs/msg/Odometry": Odometry, "geometry_msgs/msg/PoseStamped": PoseStamped}
_REPORT_PERIOD_S = 0.5
_LEVELS = {"waiting": DiagnosticStatus.WARN, "stopped": DiagnosticStatus.ERROR}


class TeamAdapter:
    def __init__(self, node: Node, pilot: Pilot, settings: dict[str, Any]) -> None:
        self._node, self._pilot, self._said = node, pilot, ""
        names, topic = robot_names(settings["robots"]), settings["pose_topic"]
        self._unheard = {
            robot: topic.replace("{robot}", name or "go2_1") if "{robot}" in topic else under(name, topic)
            for robot, name in enumerate(names)
        }
        self._commands = [node.create_publisher(Twist, under(n, "cmd_vel"), messages.STREAM) for n in names]
        for robot, name in enumerate(names):
            hear = functools.partial(self._on_status, robot)
            node.create_subscription(Status, under(name, "status"), hear, messages.NEWEST_ONLY)
        self._status = node.create_publisher(DiagnosticStatus, "team/status", messages.LATCHED)
        self._goals = node.create_publisher(PoseArray, "team/goals", messages.LATCHED)
        node.create_subscription(PoseArray, "team/landmarks", self._on_landmarks, messages.STREAM)
        node.create_service(Trigger, "team/start", self._on_start)
        node.create_service(Trigger, "team/stop", self._on_stop)
        node.create_timer(STEP_S, self._step)
        # By the wall clock, so that it still reports when a simulator's has stopped.
        node.create_timer(_REPORT_PERIOD_S, self._look_around, clock=Clock(clock_type=ClockType.STEADY_TIME))
        self._publish_goals()

    def halt(self, reason: str) -> None:
        self._pilot.stop(reason)
        self._step()

    def _now_s(self) -> float:
        return self._node.get_clock().now().nanoseconds / 1e9

    def _step(self) -> None:
        velocities = self._pilot.step(self._now_s())
        if velocities is not None:
            for publisher, velocity in zip(self._commands, velocities.tolist()):
                publisher.publish(messages.twist(Command(velocity.real, velocity.imag)))
        if self._summary() != self._said:
            self._said, log = self._summary(), self._node.get_logger()
            if self._pilot.state == "stopped":
                log.warning(self._said)
            else:
                log.info(self._said)
            self._report()

    def _look_around(self) -> None:
        """A node can read a topic as one type only, so a pose's waits until its publisher shows which."""
        for robot, topic in list(self._unheard.items()):
            offered = {info.topic_type for info in self._node.get_publishers_info_by_topic(topic)}
            for name in sorted(offered & set(_POSE_TYPES))[:1]:
                hear = functools.partial(self._on_pose, robot)
                self._node.create_subscription(_POSE_TYPES[name], topic, hear, messages.NEWEST_ONLY)
                del self._unheard[robot]
        self._report()

    def _summary(self) -> str:
        return ": ".join(filter(None, (self._pilot.state, self._pilot.reason)))

    def _report(self) -> None:
        pilot = self._pilot
        values = [KeyValue(key="state", value=pilot.state), KeyValue(key="gap_m", value=f"{pilot.gap_m:.2f}")]
        level = _LEVELS.get(pilot.state, DiagnosticStatus.OK)
        self._status.publish(
            DiagnosticStatus(name="team", level=level, message=self._summary(), values=values)
        )

    def _publish_goals(self) -> None:
        poses = [Pose() for _ in self._pilot.landmarks]
        for pose, point in zip(poses, self._pilot.landmarks):
            messages.set_xyz(pose.position, (point.real, point.imag, 0))
        stamp = self._node.get_clock().now().to_msg()
        self._goals.publish(messages.stamped(PoseArray(poses=poses), stamp, self._pilot.landmarks_frame))

    def _on_pose(self, robot: int, message: Odometry | PoseStamped) -> None:
        pose = getattr(message.pose, "pose", message.pose)
        xy_m, quat_wxyz = complex(pose.position.x, pose.position.y), messages.parts(pose.orientation, "wxyz")
        self._pilot.hear_pose(robot, messages.stamp_s(message), message.header.frame_id, xy_m, quat_wxyz)

    def _on_status(self, robot: int, status: Status) -> None:
        fields = status.state, status.reason, status.source, status.cmd_vel_allowed
        self._pilot.hear_status(robot, self._now_s(), *fields)

    def _on_landmarks(self, message: PoseArray) -> None:
        points = [complex(pose.position.x, pose.position.y) for pose in message.poses]
        try:
            self._pilot.set_landmarks(points, message.header.frame_id)
            self._publish_goals()
        except Go2Error as error:
            self._node.get_logger().warning(f"landmarks ignored: {error}", throttle_duration_sec=1)

    def _on_start(self, request: Any, response: Any) -> Any:
        response.success, response.message = self._pilot.start(self._now_s())
        return response

    def _on_stop(self, request: Any, response: Any) -> Any:
        self.halt("asked to stop")
        response.success = True
        return response


def run() -> None:
    with ros_node(TEAM_NODE, argv=sys.argv) as node:
        settings = declare_settings(node, TEAM_NODE, "robot")
        adapter = TeamAdapter(node, load_pilot(settings), settings)
        executor = executor_for(node)
        ended = threading.Event()
        on_stop_signal(ended.set)
        try:
            while not ended.is_set():
                executor.spin_once(timeout_sec=STEP_S)
        finally:
            adapter.halt("the team node has ended")
            executor.shutdown()
