"""How a term's values change when the robot and its world are reflected, left for right."""

from __future__ import annotations

from typing import Dict, Sequence, Tuple

from go2_policy.robot.joints import LEGS

VECTOR = (1, -1, 1)
"""A position, velocity or force in the body frame: y changes sign."""
ROTATION = (-1, 1, -1)
"""An angular velocity or a moment: x and z change sign."""
JOINTS = (-1, 1, 1) * 4
"""Joint angles, speeds or torques: the hips change sign."""
FEET = (1, 1, 1, 1)

Images = Dict[str, Tuple[str, float]]
"""For each part, the part whose value it takes in the mirror, and the sign."""

_OTHER_LEG = dict(zip(LEGS, ("FL", "FR", "RL", "RR")))


def images(parts: Sequence[str], mirror: Sequence[float | str]) -> Images:
    """`mirror` has an entry for each part: a sign, or the name of the part that it becomes, such as "-y".

    With a sign, a part named after a leg (FR, FR_hip_joint) changes places with the other side's.
    """
    if isinstance(mirror, str) or len(mirror) != len(parts):
        raise ValueError(f"mirror needs one entry for each of the {len(parts)} parts, found {mirror!r}")
    found = {}
    for part, entry in zip(parts, mirror):
        if isinstance(entry, str):
            found[part] = entry.lstrip("-"), -1.0 if entry.startswith("-") else 1.0
        elif entry in (1, -1):
            leg, separator, rest = part.partition("_")
            found[part] = _OTHER_LEG.get(leg, leg) + separator + rest, float(entry)
        else:
            raise ValueError(f"a mirror sign is 1 or -1, found {entry!r}")
    for part, (other, sign) in found.items():
        if found.get(other) != (part, sign):
            raise ValueError(f"{part} mirrors to {other}, which does not mirror back with the same sign")
    return found


def grid_images(rows: int, y_m: Sequence[float]) -> Images:
    """For numbered points, row by row, whose columns lie at `y_m`. A column with no opposite has no image."""
    opposite = {i: j for i, y in enumerate(y_m) for j, other in enumerate(y_m) if abs(y + other) < 1e-6}
    starts = range(0, rows * len(y_m), len(y_m))
    return {str(start + i): (str(start + j), 1.0) for start in starts for i, j in opposite.items()}
