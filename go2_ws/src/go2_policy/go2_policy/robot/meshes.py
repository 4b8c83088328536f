"""Where Unitree's visual meshes go on the robot, and where the package example-robot-data keeps them."""

from __future__ import annotations

import importlib.metadata
import math
from pathlib import Path

from go2_policy.robot.description import BASE_LINK, CALF_LENGTH_M, FRONT_SIGNS, LEFT_SIGNS
from go2_policy.robot.joints import LEGS

_FOLDER = "cmeel.prefix/share/example-robot-data/robots/go2_description/visuals"

# A body, the file that it wears, and that file's position and rotation on it.
VISUALS = [(BASE_LINK, "base", 0.0, (0.0, 0.0, 0.0))] + [
    row
    for leg, front, left in zip(LEGS, FRONT_SIGNS, LEFT_SIGNS)
    for row in (
        (f"{leg}_hip", "hip", 0.0, (math.pi * (left < 0), math.pi * (front < 0), 0.0)),
        (f"{leg}_thigh", "thigh" if left > 0 else "thigh_mirror", 0.0, (0.0, 0.0, 0.0)),
        (f"{leg}_calf", "calf" if left > 0 else "calf_mirror", 0.0, (0.0, 0.0, 0.0)),
        (f"{leg}_calf", "foot", -CALF_LENGTH_M, (0.0, 0.0, 0.0)),
    )
]


def mesh_folder() -> Path | None:
    try:
        folder = Path(str(importlib.metadata.distribution("example-robot-data").locate_file(_FOLDER)))
    except importlib.metadata.PackageNotFoundError:
        return None
    return folder if folder.is_dir() else None
