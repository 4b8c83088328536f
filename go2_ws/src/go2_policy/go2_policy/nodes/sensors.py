"""Publishes what the robot senses and what the policy does."""

from __future__ import annotations

import math
from typing import Any

import numpy as np
from builtin_interfaces.msg import Time
from go2_msgs.msg import PolicyStep
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile
from sensor_msgs.msg import BatteryState, Imu, JointState
from std_msgs.msg import String
from visualization_msgs.msg import MarkerArray

from go2_policy.nodes import messages
from go2_policy.nodes.frames import Frames
from go2_policy.nodes.markers import markers
from go2_policy.robot.description import BASE_LINK
from go2_policy.robot.rotations import rpy_of_one
from go2_policy.robot.state import LowState
from go2_policy.robot.uncertainty import GYRO_RAD_S, Uncertainty
from go2_policy.robot.urdf import urdf
from go2_policy.status.snapshot import PolicyStep as Step
from go2_policy.status.snapshot import Snapshot
from go2_policy.supervision.runner import Runner

_BATTERY_PERIOD_S = 1.0
_STEPS_KEPT = 50


def _policy_step(step: Step) -> PolicyStep:
    arrays = {"observation": step.observation, "action": step.action}
    arrays.update(q=step.target.q, kp=step.target.kp, kd=step.target.kd)
    if step.latent is not None:
        arrays["latent"] = step.latent
    lists = {name: values.astype(np.float32).tolist() for name, values in arrays.items()}
    return PolicyStep(number=step.number, command=messages.twist(step.command), **lists)


class SensorPublisher:
    """Only new states are published, and only on topics that somebody reads."""

    def __init__(self, node: Node, runner: Runner, settings: dict[str, Any]) -> None:
        self._clock, self._runner, self._prefix = node.get_clock(), runner, settings["frame_prefix"]
        self._frames = Frames(node, self._prefix, settings["publish_odom_tf"], settings["publish_link_tf"])
        self._joints = node.create_publisher(JointState, "joint_states", messages.STREAM)
        self._imu = node.create_publisher(Imu, "imu", messages.STREAM)
        self._odom = node.create_publisher(Odometry, "odom", messages.STREAM)
        self._battery = node.create_publisher(BatteryState, "battery", messages.LATCHED)
        self._markers = node.create_publisher(MarkerArray, "markers", messages.STREAM)
        self._steps = node.create_publisher(PolicyStep, "policy_step", QoSProfile(depth=_STEPS_KEPT))
        self._step_tap = runner.core.events.tap(_STEPS_KEPT, kinds=("policy_step",))
        # Made once and refilled: building a message costs more than sending it.
        self._trunk = Odometry(child_frame_id=self._prefix + BASE_LINK)
        self._uncertainty = Uncertainty()
        self._last_state: LowState | None = None
        self._battery_due_s = -np.inf
        description = urdf(meshes=settings["localhost_only"])  # Another computer has not got our files.
        node.create_publisher(String, "robot_description", messages.LATCHED).publish(String(data=description))

    def publish(self) -> None:
        snapshot, now_ns = self._runner.snapshot, self._clock.now().nanoseconds
        self._publish_steps(snapshot.time_s, now_ns)
        state = snapshot.state
        if state is None or state is self._last_state:
            return
        self._last_state, stamp = state, messages.time_message(now_ns)
        if self._joints.get_subscription_count():
            self._joints.publish(messages.joint_state(state, stamp))
        odometry, doubt = self._odometry(snapshot, stamp), self._uncertainty
        if self._imu.get_subscription_count():
            self._imu.publish(messages.imu(state, stamp, self._prefix, doubt.rpy_rad))
        if odometry and self._odom.get_subscription_count():
            odometry.pose.covariance = messages.covariance(*[doubt.position_m] * 3, *doubt.rpy_rad)
            odometry.twist.covariance = messages.covariance(*[doubt.velocity_m_s] * 3, *[GYRO_RAD_S] * 3)
            self._odom.publish(odometry)
        self._frames.publish(stamp, state.quat_wxyz, state.q, odometry)
        if snapshot.estimate and self._markers.get_subscription_count():
            self._markers.publish(markers(snapshot.estimate.foot_contact, snapshot.command, self._prefix))
        if snapshot.time_s >= self._battery_due_s:
            self._battery_due_s = snapshot.time_s + _BATTERY_PERIOD_S
            self._battery.publish(messages.battery(state, stamp, self._prefix))

    def _publish_steps(self, loop_time_s: float, now_ns: int) -> None:
        for event in self._step_tap.drain():
            if self._steps.get_subscription_count():
                stamp = messages.time_message(now_ns - round((loop_time_s - event.time_s) * 1e9))
                self._steps.publish(
                    messages.stamped(_policy_step(event.data), stamp, self._prefix + BASE_LINK)
                )

    def _odometry(self, snapshot: Snapshot, stamp: Time) -> Odometry | None:
        state, estimate = snapshot.state, snapshot.estimate
        if state is None or estimate is None:
            return None
        parts = estimate.position, state.quat_wxyz, estimate.lin_vel, state.gyro
        # This thread wakes with cold caches, when plain floats cost a tenth of what small arrays do.
        if not math.isfinite(sum(sum(part.tolist()) for part in parts)):
            return None
        self._uncertainty.update(snapshot.time_s, estimate, rpy_of_one(state.quat_wxyz)[2])
        return messages.stamped(messages.set_odometry(self._trunk, *parts), stamp, f"{self._prefix}odom")
