"""The TF tree: odom, base_link, and every link of the description."""

from __future__ import annotations

import math

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import TransformStamped
from nav_msgs.msg import Odometry
from rclpy.node import Node
from rclpy.qos import QoSProfile
from tf2_msgs.msg import TFMessage

from go2_policy.nodes.messages import LATCHED, set_rotation, set_xyz, stamped
from go2_policy.robot.description import LINKS, Link


def _at_rest(link: Link, stamp: Time, prefix: str) -> TransformStamped:
    transform = TransformStamped(child_frame_id=prefix + link.name)
    set_xyz(transform.transform.translation, link.origin_m)
    set_rotation(transform.transform.rotation, (1, 0, 0, 0))
    return stamped(transform, stamp, f"{prefix}{link.parent}")


class Frames:
    def __init__(self, node: Node, prefix: str, odom: bool, links: bool) -> None:
        self._odom = odom
        self._publisher = node.create_publisher(TFMessage, "/tf", QoSProfile(depth=100))
        now = node.get_clock().now().to_msg()
        # Made once and refilled: building a message costs more than sending it.
        self._joints = [(link.axis, _at_rest(link, now, prefix)) for link in LINKS if link.axis and links]
        if links:
            fixed = [_at_rest(link, now, prefix) for link in LINKS if link.parent and not link.axis]
            node.create_publisher(TFMessage, "/tf_static", LATCHED).publish(TFMessage(transforms=fixed))

    def publish(self, stamp: Time, q: np.ndarray, odometry: Odometry | None) -> None:
        if not self._publisher.get_subscription_count():
            return
        transforms = []
        for (axis, joint), angle in zip(self._joints, q.tolist()):
            if math.isfinite(angle):
                joint.header.stamp = stamp
                half_sine = math.sin(angle / 2)
                set_rotation(joint.transform.rotation, (math.cos(angle / 2), *(half_sine * a for a in axis)))
                transforms.append(joint)
        if self._odom and odometry:
            trunk = TransformStamped(header=odometry.header, child_frame_id=odometry.child_frame_id)
            pose = odometry.pose.pose
            set_xyz(trunk.transform.translation, (pose.position.x, pose.position.y, pose.position.z))
            trunk.transform.rotation = pose.orientation
            transforms.append(trunk)
        if transforms:
            self._publisher.publish(TFMessage(transforms=transforms))
