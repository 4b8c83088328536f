"""Where the feet are, and how they move, relative to the trunk and in its frame."""

from __future__ import annotations

from go2_policy.arrays import Array, like, namespace
from go2_policy.robot import description as go2


def foot_kinematics(q: Array) -> tuple[Array, Array]:
    """From joint angles (..., 12): foot centres (..., 4, 3) in m, and Jacobians (..., 4, 3, 3).

    A leg's Jacobian maps its hip, thigh and calf speeds (last axis) to its foot's velocity.
    """
    xp = namespace(q)
    hip, thigh, calf = q[..., 0::3], q[..., 1::3], q[..., 2::3]
    left = like(go2.LEFT_SIGNS, q)
    sin, cos = xp.sin(hip), xp.cos(hip)
    # In the leg's own plane, before the hip rolls it.
    calf_x, calf_z = -go2.CALF_LENGTH_M * xp.sin(thigh + calf), -go2.CALF_LENGTH_M * xp.cos(thigh + calf)
    leg_x, leg_z = calf_x - go2.THIGH_LENGTH_M * xp.sin(thigh), calf_z - go2.THIGH_LENGTH_M * xp.cos(thigh)
    leg_y = go2.THIGH_OFFSET_Y_M * left
    y, z = leg_y * cos - leg_z * sin, leg_y * sin + leg_z * cos
    position = xp.stack([leg_x + go2.HIP_X_M * like(go2.FRONT_SIGNS, q), y + go2.HIP_Y_M * left, z], -1)
    rows = [xp.zeros_like(y), leg_z, calf_z, -z, leg_x * sin, calf_x * sin, y, -leg_x * cos, -calf_x * cos]
    return position, xp.stack(rows, -1).reshape(*position.shape, 3)


def foot_motion(q: Array, dq: Array, gyro: Array) -> tuple[Array, Array]:
    """Foot positions and velocities, (..., 4, 3) each. Add the trunk's velocity to get the true one."""
    position, jacobian = foot_kinematics(q)
    from_joints = (jacobian * dq.reshape(*position.shape[:-1], 1, 3)).sum(-1)
    spin = gyro[..., None, :]
    a, b = [1, 2, 0], [2, 0, 1]
    return position, from_joints + spin[..., a] * position[..., b] - spin[..., b] * position[..., a]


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
