"""Joint names and limits. Arrays are in the SDK's order: FR, FL, RR, RL; hip, thigh, calf."""

from __future__ import annotations

from typing import Sequence

import numpy as np

from go2_policy.arrays import constant
from go2_policy.errors import Go2Error, known

LEGS = ("FR", "FL", "RR", "RL")
JOINT_NAMES = tuple(f"{leg}_{part}_joint" for leg in LEGS for part in ("hip", "thigh", "calf"))

# Ranges, peak torques and top speeds as Unitree publishes them. The knee has an extra reduction,
# which the widely copied URDF (with the Go1's knee figures) leaves out.
KNEE_REDUCTION = 1.9167
Q_MIN_RAD = constant([-1.0472, -1.5708, -2.7227] * 2 + [-1.0472, -0.5236, -2.7227] * 2)
Q_MAX_RAD = constant([1.0472, 3.4907, -0.83776] * 2 + [1.0472, 4.5379, -0.83776] * 2)
TORQUE_LIMIT_NM = constant([23.7, 23.7, 45.43] * 4)
SPEED_LIMIT_RAD_S = constant([30.1, 30.1, 15.7] * 4)

STAND_POSE_RAD = np.array([0.0, 0.8, -1.5] * 4)
LYING_POSE_RAD = np.array([[hip, 1.36, -2.65] for hip in (-0.35, 0.35, -0.5, 0.5)]).ravel()


def full_name(joint: str) -> str:
    return joint if joint.endswith("_joint") else f"{joint}_joint"


def sdk_indices(names: Sequence[str]) -> list[int]:
    """The SDK slot of each named joint; `_joint` may be left off. All twelve must appear once."""
    full = [full_name(name) for name in names]
    for name in full:
        known("joint", name, JOINT_NAMES)
        if full.count(name) > 1:
            raise Go2Error(f"joint {name} is listed twice")
    missing = [name for name in JOINT_NAMES if name not in full]
    if missing:
        raise Go2Error(f"joint {missing[0]} is missing")
    return [JOINT_NAMES.index(name) for name in full]
