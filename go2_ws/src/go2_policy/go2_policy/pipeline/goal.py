"""How a policy that walks to a point is told where it is: as the twist that leads there."""

from __future__ import annotations

import math

from go2_policy.arrays import Array, namespace

TOP_SPEED_M_S, TOP_YAW_RATE_RAD_S = 0.7, 1.2
_GAIN_PER_S = 2.0
_ARRIVED_M, _ARRIVED_RAD = 0.08, 0.1


def goal_offset(pose: Array, goal: Array) -> Array:
    """Where the goal is from the robot: ahead, to the left, and the turn. Both are (..., 3): x, y and yaw."""
    xp, difference = namespace(pose), goal - pose
    cos, sin, x, y = xp.cos(pose[..., 2]), xp.sin(pose[..., 2]), difference[..., 0], difference[..., 1]
    turn = (difference[..., 2] + math.pi) % (2 * math.pi) - math.pi
    return xp.stack([cos * x + sin * y, cos * y - sin * x, turn], -1)


def twist_to_goal(pose: Array, goal: Array) -> Array:
    """The vx, vy and yaw rate to command; zero on arrival.

    As it travels on `cmd_vel`, the safety layer's speed limits and time-out apply to it as to any command.
    """
    xp, offset = namespace(pose), goal_offset(pose, goal)
    distance_m, turn = xp.hypot(offset[..., :1], offset[..., 1:2]), offset[..., 2:]
    velocity = offset[..., :2] * TOP_SPEED_M_S / distance_m.clip(TOP_SPEED_M_S / _GAIN_PER_S)
    yaw_rate = (_GAIN_PER_S * turn).clip(-TOP_YAW_RATE_RAD_S, TOP_YAW_RATE_RAD_S)
    return xp.concatenate([velocity, yaw_rate], -1) * ((distance_m > _ARRIVED_M) | (abs(turn) > _ARRIVED_RAD))
