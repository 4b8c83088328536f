"""Where the feet are, and how they move, relative to the trunk and in its frame."""

from __future__ import annotations

import numpy as np

from go2_policy.arrays import Array, constant, like, namespace
from go2_policy.robot import description as go2

_HIP_X_M = constant(go2.HIP_X_M * np.array(go2.FRONT_SIGNS))
_HIP_Y_M = constant(go2.HIP_Y_M * np.array(go2.LEFT_SIGNS))
_THIGH_Y_M = constant(go2.THIGH_OFFSET_Y_M * np.array(go2.LEFT_SIGNS))
# A vector w times this is the matrix M for which p M = w × p.
_CROSS = constant(np.cross(np.eye(3)[:, None], np.eye(3)).reshape(3, 9))


def _legs(q: Array) -> tuple[Array, ...]:
    """The feet's positions, and the lengths that their derivatives are made of."""
    xp = namespace(q)
    hip, thigh = q[..., 0::3], q[..., 1::3]
    sin, cos, calf = xp.sin(hip), xp.cos(hip), thigh + q[..., 2::3]
    # In the leg's own plane, before the hip rolls it.
    calf_x, calf_z = -go2.CALF_LENGTH_M * xp.sin(calf), -go2.CALF_LENGTH_M * xp.cos(calf)
    leg_x, leg_z = calf_x - go2.THIGH_LENGTH_M * xp.sin(thigh), calf_z - go2.THIGH_LENGTH_M * xp.cos(thigh)
    leg_y = like(_THIGH_Y_M, q)
    y, z = leg_y * cos - leg_z * sin, leg_y * sin + leg_z * cos
    position = xp.stack([leg_x + like(_HIP_X_M, q), y + like(_HIP_Y_M, q), z], -1)
    return position, y, z, leg_x, leg_z, calf_x, calf_z, sin, cos


def foot_kinematics(q: Array) -> tuple[Array, Array]:
    """From joint angles (..., 12): foot centres (..., 4, 3) in m, and Jacobians (..., 4, 3, 3).

    A leg's Jacobian maps its hip, thigh and calf speeds (last axis) to its foot's velocity.
    """
    xp, (position, y, z, leg_x, leg_z, calf_x, calf_z, sin, cos) = namespace(q), _legs(q)
    rows = [xp.zeros_like(y), leg_z, calf_z, -z, leg_x * sin, calf_x * sin, y, -leg_x * cos, -calf_x * cos]
    return position, xp.stack(rows, -1).reshape(*position.shape, 3)


def knee_positions(q: Array) -> Array:
    """(..., 4, 3), in m."""
    position, *_, calf_x, calf_z, sin, cos = _legs(q)
    return position - namespace(q).stack([calf_x, -calf_z * sin, calf_z * cos], -1)


def foot_motion(q: Array, dq: Array, gyro: Array) -> tuple[Array, Array]:
    """Foot positions and velocities, (..., 4, 3) each. Add the trunk's velocity to get the true one."""
    xp, (position, y, z, leg_x, leg_z, calf_x, calf_z, sin, cos) = namespace(q), _legs(q)
    hip, thigh, calf = dq[..., 0::3], dq[..., 1::3], dq[..., 2::3]
    rising = leg_x * thigh + calf_x * calf
    from_joints = [leg_z * thigh + calf_z * calf, sin * rising - z * hip, y * hip - cos * rising]
    spin = (gyro @ like(_CROSS, gyro)).reshape(*gyro.shape[:-1], 3, 3)
    return position, xp.stack(from_joints, -1) + position @ spin


def joint_angles(foot_m: Array) -> Array:
    """The inverse of `foot_kinematics`, for feet below the hips. A leg points at a foot it cannot reach."""
    xp, left = namespace(foot_m), like(go2.LEFT_SIGNS, foot_m)
    x = foot_m[..., 0] - go2.HIP_X_M * like(go2.FRONT_SIGNS, foot_m)
    y, z = foot_m[..., 1] - go2.HIP_Y_M * left, foot_m[..., 2]
    down = xp.sqrt((y * y + z * z - go2.THIGH_OFFSET_Y_M**2).clip(1e-6))
    hip = xp.arctan2(y, -z) - xp.arctan2(go2.THIGH_OFFSET_Y_M * left, down)
    # Thigh and calf are equally long, so they bend equally from the line to the foot.
    bend = xp.arccos((xp.hypot(x, down) / (2 * go2.THIGH_LENGTH_M)).clip(0.0, 1.0))
    return xp.stack([hip, xp.arctan2(-x, down) + bend, -2 * bend], -1).reshape(*foot_m.shape[:-2], 12)
