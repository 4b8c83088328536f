"""The terminal console, driving a `policy_node` through its topics and services."""

from __future__ import annotations

import math
import time
from typing import Any, Callable

from geometry_msgs.msg import Twist
from go2_msgs.msg import Gait, Status
from go2_msgs.srv import LoadPolicy
from nav_msgs.msg import Odometry
from rclpy.client import Client
from rclpy.node import Node
from rclpy.publisher import Publisher
from rclpy.qos import QoSProfile
from sensor_msgs.msg import BatteryState
from std_srvs.srv import Trigger

from go2_policy.nodes import messages
from go2_policy.nodes.identity import not_our_controller
from go2_policy.nodes.lifetime import executor_for, ros_node
from go2_policy.operator.console import Console
from go2_policy.operator.status_line import GUIDANCE, StatusLine
from go2_policy.pipeline.commands import Command
from go2_policy.status.modes import REQUESTS, Answer

_STARTING = "starting"
_PERIOD_S = 0.1
_ANSWER_TIMEOUT_S = 1.0
_IDLE_S = 1.0


class RosDriver:
    def __init__(self, node: Node) -> None:
        self._node, self._executor = node, executor_for(node)
        self._services = {name: node.create_client(Trigger, name) for name in REQUESTS}
        self._gait = node.create_publisher(Gait, "gait", messages.STREAM)
        self._select = node.create_client(LoadPolicy, "select_policy")
        self._velocity: Publisher | None = None
        self._steered_at = -math.inf
        self._status = Status(state=_STARTING)
        self._speed_m_s: float | None = None
        self._battery_percent: int | None = None
        node.create_subscription(Status, "status", self._on_status, messages.LATCHED)
        node.create_subscription(BatteryState, "battery", self._on_battery, messages.LATCHED)
        node.create_subscription(Odometry, "odom", self._on_odometry, QoSProfile(depth=1))

    def request(self, name: str) -> Answer:
        return self._call(self._services[name], Trigger.Request())

    def select_policy(self, policy: str) -> Answer:
        return self._call(self._select, LoadPolicy.Request(policy=policy))

    def _call(self, service: Client, request: Any) -> Answer:
        if service is not self._services["estop"] and (refusal := not_our_controller(self._node)):
            return Answer(False, refusal)
        future = service.call_async(request)
        self._executor.spin_until_future_complete(future, timeout_sec=_ANSWER_TIMEOUT_S)
        if not future.done():
            return Answer(False, f"nothing answers {service.srv_name}")
        return Answer(future.result().success, future.result().message)

    def set_velocity(self, vx: float, vy: float, yaw_rate: float) -> None:
        if not_our_controller(self._node):
            return
        # Kept only while in use: while a Twist publisher exists, the node reads no TwistStamped.
        publisher = self._velocity or self._node.create_publisher(Twist, "cmd_vel", messages.STREAM)
        publisher.publish(messages.twist(Command(vx, vy, yaw_rate)))
        self._velocity, self._steered_at = publisher, time.monotonic()

    def set_gait(self, command: Command) -> Answer:
        if refusal := not_our_controller(self._node):
            return Answer(False, refusal)
        self._gait.publish(messages.gait(command))
        return Answer(True, "")

    @property
    def time_s(self) -> float:
        """The stamp of the status last read."""
        return messages.stamp_s(self._status)

    def read(self) -> StatusLine:
        for _ in range(3):  # One message of each topic; the rest are overwritten unread.
            self._executor.spin_once(timeout_sec=0)
        if self._velocity is not None and time.monotonic() - self._steered_at > _IDLE_S:
            self._node.destroy_publisher(self._velocity)
            self._velocity = None
        status = self._status
        gone = status.state != _STARTING and not self._node.count_publishers("status")
        return StatusLine(
            mode="ended" if gone else status.state,
            reason=status.reason,
            warnings=tuple(status.warnings),
            velocity=(status.command.linear.x, status.command.linear.y, status.command.angular.z),
            speed_m_s=self._speed_m_s,
            gait=status.gait,
            gaits=tuple(status.gaits),
            battery_percent=self._battery_percent,
            policies=tuple(status.policies),
            **{name: getattr(status, name) for name in GUIDANCE},
        )

    def _on_status(self, message: Status) -> None:
        self._status = message

    def _on_battery(self, message: BatteryState) -> None:
        self._battery_percent = round(100 * message.percentage)

    def _on_odometry(self, message: Odometry) -> None:
        self._speed_m_s = math.hypot(message.twist.twist.linear.x, message.twist.twist.linear.y)


def run_console(namespace: str, running: Callable[[], bool]) -> None:
    with ros_node("console", namespace=namespace) as node:
        driver = RosDriver(node)
        with Console(driver) as console:
            while running():
                console.update(driver.read())
                time.sleep(_PERIOD_S)
