"""What the view of a team's first robot shows of the rest."""

from __future__ import annotations

import functools
import posixpath

import numpy as np
from geometry_msgs.msg import PoseArray
from nav_msgs.msg import Odometry
from rclpy.node import Node
from sensor_msgs.msg import JointState

from go2_policy.nodes.messages import LATCHED, NEWEST_ONLY, parts
from go2_policy.robot.joints import JOINT_NAMES, LYING_POSE_RAD
from go2_policy.team.limits import robot_names, under

_UNHEARD = (0.0, 0.0, -1e4, 1.0, 0.0, 0.0, 0.0, *LYING_POSE_RAD)  # Out of sight.


class TeamMates:
    """`qpos` has a row for each of the other robots."""

    def __init__(self, node: Node, robots: int) -> None:
        self.qpos = np.tile(_UNHEARD, (robots - 1, 1))
        self.landmarks_m: tuple[tuple[float, float], ...] = ()
        team = posixpath.dirname(node.get_namespace()) if robots > 1 else node.get_namespace()
        node.create_subscription(PoseArray, under(team, "team/goals"), self._on_goals, LATCHED)
        for name, row in zip(robot_names(robots)[1:], self.qpos):
            trunk, joints = functools.partial(_on_trunk, row), functools.partial(_on_joints, row)
            node.create_subscription(Odometry, under(team, name, "ground_truth/odom"), trunk, NEWEST_ONLY)
            node.create_subscription(JointState, under(team, name, "joint_states"), joints, NEWEST_ONLY)

    def _on_goals(self, message: PoseArray) -> None:
        self.landmarks_m = tuple((pose.position.x, pose.position.y) for pose in message.poses)


def _on_trunk(qpos: np.ndarray, message: Odometry) -> None:
    qpos[:3], qpos[3:7] = parts(message.pose.pose.position), parts(message.pose.pose.orientation, "wxyz")


def _on_joints(qpos: np.ndarray, message: JointState) -> None:
    if tuple(message.name) == JOINT_NAMES and np.isfinite(message.position).all():
        qpos[7:] = message.position
