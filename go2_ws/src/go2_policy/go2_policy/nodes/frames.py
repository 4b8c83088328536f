"""The TF tree: odom, base_link, base_footprint, and every link of the description."""

from __future__ import annotations

import math

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile
from tf2_msgs.msg import TFMessage

from go2_policy.nodes.messages import LATCHED, set_rotation, set_xyz, transform
from go2_policy.robot.description import BASE_LINK, LINKS, Link
from go2_policy.robot.falls import trunk_height_m
from go2_policy.robot.rotations import (
    gravity_in_body,
    quat_conjugate,
    quat_from_yaw,
    quat_multiply,
    rpy_from_quat,
)

FOOTPRINT = "base_footprint"
"""Level, and under the trunk at the height of the lowest foot."""


def _at_rest(link: Link, stamp: Time, prefix: str) -> TransformStamped:
    return transform(f"{prefix}{link.parent}", prefix + link.name, stamp, link.origin_m)


class Frames:
    def __init__(self, node: Node, prefix: str, odom: bool, links: bool) -> None:
        self._odom = odom
        self._footprint = TransformStamped(child_frame_id=prefix + FOOTPRINT)
        self._footprint.header.frame_id = prefix + BASE_LINK
        self._publisher = node.create_publisher(TFMessage, "/tf", QoSProfile(depth=100))
        now = node.get_clock().now().to_msg()
        # Made once and refilled: building a message costs more than sending it.
        self._joints = [(link.axis, _at_rest(link, now, prefix)) for link in LINKS if link.axis and links]
        if links:
            fixed = [_at_rest(link, now, prefix) for link in LINKS if link.parent and not link.axis]
            node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=fixed))

    def publish(self, stamp: Time, quat_wxyz: np.ndarray, q: np.ndarray, odometry: Odometry | None) -> None:
        if not self._publisher.get_subscription_count():
            return
        transforms = []
        for (axis, joint), angle in zip(self._joints, q.tolist()):
            if math.isfinite(angle):
                joint.header.stamp = stamp
                half_sine = math.sin(angle / 2)
                set_rotation(joint.transform.rotation, (math.cos(angle / 2), *(half_sine * a for a in axis)))
                transforms.append(joint)
        if odometry and np.isfinite(q).all():
            self._footprint.header.stamp, footprint = stamp, self._footprint.transform
            level = quat_from_yaw(rpy_from_quat(quat_wxyz)[2])
            set_xyz(footprint.translation, gravity_in_body(quat_wxyz) * trunk_height_m(quat_wxyz, q))
            set_rotation(footprint.rotation, quat_multiply(quat_conjugate(quat_wxyz), level))
            transforms.append(self._footprint)
        if self._odom and odometry:
            trunk = TransformStamped(header=odometry.header, child_frame_id=odometry.child_frame_id)
            pose = odometry.pose.pose
            set_xyz(trunk.transform.translation, (pose.position.x, pose.position.y, pose.position.z))
            trunk.transform.rotation = pose.orientation
            transforms.append(trunk)
        if transforms:
            self._publisher.publish(TFMessage(transforms=transforms))
