"""Integral action on the velocity commands.

Friction in the joints and feet swallows part of a command, and more on one floor or robot than on another.
So the network is asked for a little more, until the robot's own sensors say that it moves as told.
"""

from __future__ import annotations

import math

from go2_policy.arrays import Array, clip, namespace
from go2_policy.pipeline.gait import GaitState
from go2_policy.pipeline.spec import PolicySpec
from go2_policy.pipeline.terms import Sensors
from go2_policy.robot.description import FOOT_RADIUS_M
from go2_policy.robot.kinematics import foot_motion

_FIRM_FROM, _FIRM_FOR = 0.1, 0.35  # Of the warped cycle: a foot has landed by then, even with some delay.


def _velocity_error(sensors: Sensors, twist: Array, gait: GaitState) -> Array:
    """Along x and y, (N, 2), by the feet that the clock has down. Its mean over a stride is the true one."""
    xp, dq = namespace(twist), sensors.dq
    centers = foot_motion(sensors.q, dq, sensors.gyro)[1][..., :2]
    # What stands still is the sole: the foot is a ball, and rolls as the calf turns.
    soles = centers + FOOT_RADIUS_M * xp.stack([-dq[:, 1::3] - dq[:, 2::3], dq[:, 0::3]], -1)
    firm = xp.sin(math.pi * ((gait.warped - _FIRM_FROM) / _FIRM_FOR).clip(0, 1)) * math.pi / (2 * _FIRM_FOR)
    return (firm[..., None] * (twist[:, None, :2] + soles)).mean(1)


def next_trim(trim: Array, sensors: Sensors, twist: Array, gait: GaitState, spec: PolicySpec) -> Array:
    """What to add to the commands at the next step, to move at `twist`. A standing robot has none."""
    xp, gains, result = namespace(trim), spec.commands, trim * 0
    limits = gains.trim_limits
    if gains.speed_trim_per_s:
        grown = trim[:, :2] + gains.speed_trim_per_s * spec.dt * _velocity_error(sensors, twist, gait)
        speed = xp.hypot(twist[:, :1], twist[:, 1:2])
        most = limits.speed_m_s * (1 - speed / limits.none_above_m_s).clip(0, 1)
        result[:, :2] = clip(grown, -most, most)
    if gains.yaw_trim_per_s:
        grown = trim[:, 2] + gains.yaw_trim_per_s * spec.dt * (twist[:, 2] - sensors.gyro[:, 2])
        result[:, 2] = grown.clip(-limits.yaw_rad_s, limits.yaw_rad_s)
    return result * gait.stepping
