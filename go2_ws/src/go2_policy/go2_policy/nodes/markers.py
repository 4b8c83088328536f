"""What rviz draws on the robot: feet on the ground, and the command as arrows."""

from __future__ import annotations

import math

import numpy as np
from builtin_interfaces.msg import Time
from geometry_msgs.msg import Point
from std_msgs.msg import ColorRGBA
from visualization_msgs.msg import Marker, MarkerArray

from go2_policy.nodes.messages import set_xyz, stamped
from go2_policy.pipeline.commands import Command
from go2_policy.robot.description import BASE_LINK, FOOT_RADIUS_M
from go2_policy.robot.joints import LEGS

_ARROW_HEIGHT_M = 0.15
_METRES_PER_UNIT = 0.5
_GREEN, _BLUE = ColorRGBA(r=0.1, g=0.8, b=0.3, a=0.9), ColorRGBA(r=0.2, g=0.5, b=1.0, a=0.9)


def _marker(group: str, number: int, kind: int, frame: str, shown: bool) -> Marker:
    marker = Marker(ns=group, id=number, type=kind, frame_locked=True)
    marker.action = Marker.ADD if shown else Marker.DELETE
    marker.pose.orientation.w = 1.0
    return stamped(marker, Time(), frame)  # Time zero asks for the frame's latest place.


def _foot(number: int, frame: str, on_ground: bool) -> Marker:
    marker = _marker("foot_contact", number, Marker.SPHERE, frame, on_ground)
    set_xyz(marker.scale, [3 * FOOT_RADIUS_M] * 3)
    marker.color = _GREEN
    return marker


def _arrow(number: int, frame: str, vector: tuple[float, float, float]) -> Marker:
    marker = _marker("command", number, Marker.ARROW, frame, math.hypot(*vector) > 0.01)
    marker.points = [Point(), Point()]
    set_xyz(marker.points[1], (_METRES_PER_UNIT * part for part in vector))
    marker.pose.position.z = _ARROW_HEIGHT_M
    set_xyz(marker.scale, (0.02, 0.04, 0))
    marker.color = _BLUE
    return marker


def markers(foot_contact: np.ndarray, command: Command, prefix: str) -> MarkerArray:
    """The turning rate is an arrow along its axis: up is anticlockwise."""
    feet = [_foot(i, f"{prefix}{leg}_foot", bool(foot_contact[i] > 0.5)) for i, leg in enumerate(LEGS)]
    vectors = (command.vx or 0, command.vy or 0, 0), (0, 0, command.yaw_rate or 0)
    return MarkerArray(markers=feet + [_arrow(i, prefix + BASE_LINK, v) for i, v in enumerate(vectors)])
