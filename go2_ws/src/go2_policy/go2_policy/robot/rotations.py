"""Quaternions (w, x, y, z; body to world), batched over leading axes."""

from __future__ import annotations

import math

import numpy as np

from go2_policy.arrays import Array, constant, like, namespace


def _matrix_terms() -> np.ndarray:
    """A rotation matrix is linear in the 16 products of a quaternion's parts; these are the factors."""
    terms = np.zeros((4, 4, 3, 3))
    terms[0, 0] = np.eye(3)
    for i, axis in enumerate(np.eye(3)):
        terms[i + 1, i + 1] -= np.eye(3)
        terms[0, i + 1] = 2 * np.cross(np.eye(3), axis)
        for j in range(3):
            terms[i + 1, j + 1, i, j] += 2
    return terms.reshape(16, 9)


_MATRIX_TERMS = constant(_matrix_terms())


def rotation_matrix(quat_wxyz: Array) -> Array:
    """Body-to-world matrices, (..., 3, 3). The quaternion need not have unit length."""
    batch = tuple(quat_wxyz.shape[:-1])
    products = (quat_wxyz[..., :, None] * quat_wxyz[..., None, :]).reshape(*batch, 16)
    flat = products @ like(_MATRIX_TERMS, quat_wxyz) / (quat_wxyz * quat_wxyz).sum(-1)[..., None]
    return flat.reshape(*batch, 3, 3)


def body_to_world(quat_wxyz: Array, vector: Array) -> Array:
    return (rotation_matrix(quat_wxyz) * vector[..., None, :]).sum(-1)


def world_to_body(quat_wxyz: Array, vector: Array) -> Array:
    return (rotation_matrix(quat_wxyz) * vector[..., :, None]).sum(-2)


def gravity_in_body(quat_wxyz: Array) -> Array:
    """The unit vector that points down: (0, 0, -1) for a level robot."""
    return -rotation_matrix(quat_wxyz)[..., 2, :]


def rpy_from_quat(quat_wxyz: Array) -> Array:
    """Roll, pitch and yaw in radians, such that the rotation is Rz(yaw) Ry(pitch) Rx(roll)."""
    xp, m = namespace(quat_wxyz), rotation_matrix(quat_wxyz)
    roll = xp.arctan2(m[..., 2, 1], m[..., 2, 2])
    pitch = xp.arctan2(-m[..., 2, 0], xp.hypot(m[..., 2, 1], m[..., 2, 2]))
    return xp.stack([roll, pitch, xp.arctan2(m[..., 1, 0], m[..., 0, 0])], -1)


def rpy_of_one(quat_wxyz: np.ndarray) -> tuple[float, float, float]:
    """`rpy_from_quat` for one unit quaternion, ten times cheaper."""
    w, x, y, z = quat_wxyz.tolist()
    roll = math.atan2(2 * (w * x + y * z), w * w - x * x - y * y + z * z)
    pitch = math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x))))
    return roll, pitch, math.atan2(2 * (w * z + x * y), w * w + x * x - y * y - z * z)


def quat_from_rpy(rpy_rad: Array) -> Array:
    xp = namespace(rpy_rad)
    cr, cp, cy = (xp.cos(rpy_rad[..., i] / 2) for i in range(3))
    sr, sp, sy = (xp.sin(rpy_rad[..., i] / 2) for i in range(3))
    w, x = cr * cp * cy + sr * sp * sy, sr * cp * cy - cr * sp * sy
    return xp.stack([w, x, cr * sp * cy + sr * cp * sy, cr * cp * sy - sr * sp * cy], -1)


def quat_from_yaw(yaw_rad: Array) -> Array:
    xp = namespace(yaw_rad)
    zero = xp.zeros_like(yaw_rad)
    return xp.stack([xp.cos(yaw_rad / 2), zero, zero, xp.sin(yaw_rad / 2)], -1)


def quat_conjugate(quat_wxyz: Array) -> Array:
    """The opposite rotation."""
    return quat_wxyz * like((1.0, -1.0, -1.0, -1.0), quat_wxyz)


def quat_multiply(a: Array, b: Array) -> Array:
    """The rotation `b`, then `a`."""
    aw, ax, ay, az = (a[..., i] for i in range(4))
    bw, bx, by, bz = (b[..., i] for i in range(4))
    w, x = aw * bw - ax * bx - ay * by - az * bz, aw * bx + ax * bw + ay * bz - az * by
    y, z = aw * by - ax * bz + ay * bw + az * bx, aw * bz + ax * by - ay * bx + az * bw
    return namespace(a).stack([w, x, y, z], -1)
