"""Tells this stack's controller from another's in the ROS graph, which an opened network shares."""

from __future__ import annotations

import os
import time

from rclpy.node import Node
from std_msgs.msg import Empty

from go2_policy.bringup.claims import LAUNCH_ID, names_taken
from go2_policy.errors import Go2Error

_DISCOVERY_S = 2.0


def _marker() -> str:
    """A hidden topic that only this launch's controller publishes. Empty outside a launch."""
    return f"_launch_{os.environ[LAUNCH_ID]}" if LAUNCH_ID in os.environ else ""


def take_names(node: Node, opened: bool) -> None:
    """Call before the controller offers anything. On an `opened` network, listen for another one first."""
    deadline_s = time.monotonic() + _DISCOVERY_S * opened
    while time.monotonic() < deadline_s:
        time.sleep(0.1)
        if node.count_publishers("status"):
            raise Go2Error(names_taken(node.get_namespace(), " on this network"))
    if _marker():
        node.create_publisher(Empty, _marker(), 1)


def not_our_controller(node: Node) -> str:
    """Why a terminal or view must not steer what answers to its names, or "" if it may."""
    if node.count_publishers("status") > 1:
        return names_taken(node.get_namespace(), " on this network")
    if _marker() and not node.count_publishers(_marker()):
        return "this launch's controller is not running"
    return ""
