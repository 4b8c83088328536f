"""Torque laws and limits. Arrays are (..., 12), in the SDK's order."""

from __future__ import annotations

import numpy as np

from go2_policy.arrays import Array, clip, constant, like, namespace
from go2_policy.robot import joints

# Unitree's torque-speed curve for the Go2's motor: flat, then straight down to zero at top speed.
_GEARING = np.array([1.0, 1.0, joints.KNEE_REDUCTION] * 4)
_DRIVING_NM = constant(20.2 * _GEARING)
_BRAKING_NM = constant(23.4 * _GEARING)
_ZERO_AT_RAD_S = constant(30.0 / _GEARING)
_FADING_RAD_S = constant((30.0 - 13.5) / _GEARING)


def pd_torque(
    q_target: Array, q: Array, dq: Array, kp: Array, kd: Array, dq_target: Array = 0.0, tau: Array = 0.0
) -> Array:
    """The law that each motor runs."""
    return tau + kp * (q_target - q) + kd * (dq_target - dq)


def ideal_motor(torque: Array) -> Array:
    """What a motor would deliver if it had its peak torque at every speed."""
    limit = like(joints.TORQUE_LIMIT_NM, torque)
    return clip(torque, -limit, limit)


def real_motor(torque: Array, dq: Array) -> Array:
    """What a motor delivers at this speed. Speed takes away driving torque, but not braking torque."""
    xp = namespace(torque)
    share = (like(_ZERO_AT_RAD_S, dq) - abs(dq)) / like(_FADING_RAD_S, dq)
    limit = xp.where(
        torque * dq >= 0, like(_DRIVING_NM, dq) * xp.clip(share, 0.0, 1.0), like(_BRAKING_NM, dq)
    )
    return clip(torque, -limit, limit)


def limit_target(
    q_target: Array,
    q: Array,
    dq: Array,
    kp: Array,
    kd: Array,
    q_min: Array = joints.Q_MIN_RAD,
    q_max: Array = joints.Q_MAX_RAD,
    torque_limit_nm: Array = joints.TORQUE_LIMIT_NM,
) -> Array:
    """The safety gate's clipping: the nearest target whose implied torque is allowed, kept in range.

    The range wins where no target satisfies both, as on a joint forced past its stop. `kp` must be positive.
    """
    no_torque, reach = q + kd * dq / kp, like(torque_limit_nm, q) / kp
    return clip(clip(q_target, no_torque - reach, no_torque + reach), like(q_min, q), like(q_max, q))


def gate_command(
    q_target: np.ndarray,
    q: np.ndarray,
    dq: np.ndarray,
    kp: np.ndarray,
    kd: np.ndarray,
    dq_target: Array = 0.0,
    tau: Array = 0.0,
    q_min: np.ndarray = joints.Q_MIN_RAD,
    q_max: np.ndarray = joints.Q_MAX_RAD,
    torque_limit_nm: np.ndarray = joints.TORQUE_LIMIT_NM,
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """All of the safety gate's arithmetic: the target to send, a factor on kp, kd and tau, and their torque.

    The factor is below 1 only where no target in range will do, as on a joint forced past its stop.
    """
    target = limit_target(q_target, q, dq, np.maximum(kp, 1e-9), kd * (kp > 0), q_min, q_max, torque_limit_nm)
    torque = pd_torque(target, q, dq, kp, kd, dq_target, tau)
    scale = torque_limit_nm / np.maximum(abs(torque), torque_limit_nm)
    return target, scale, torque * scale
