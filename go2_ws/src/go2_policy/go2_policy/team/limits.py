"""What a launch needs to know of a team. It imports nothing that only pip provides."""

from __future__ import annotations

import json
import posixpath

from go2_policy.errors import Go2Error

MAX_ROBOTS = 6
MAX_REACH_M = 10_000.0
LANDMARKS_FORM = "x and y in metres for each robot, in quotes: '[[1, 0], [2, 1.5]]'"


def robot_names(count: int) -> list[str]:
    """Each robot's namespace, and its TF prefix before the slash. A lone robot has none."""
    return [f"go2_{number + 1}" for number in range(count)] if count > 1 else [""]


def under(*names: str) -> str:
    """A ROS name within namespaces, any of which may be empty. An absolute name stays as it is."""
    return posixpath.join(*names).rstrip("/")


def parse_landmarks(text: str) -> list[complex]:
    """Points from text such as `[[1, 0], [2, 1.5]]`."""
    try:
        return [complex(x, y) for x, y in json.loads(text or "[]")]
    except (ValueError, TypeError, OverflowError, RecursionError):
        raise Go2Error(f"landmarks is {text!r:.60}: give {LANDMARKS_FORM}") from None
