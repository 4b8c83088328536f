"""What a launch needs to know of a team. It imports nothing that only pip provides."""

from __future__ import annotations

import json
import math

from go2_policy.errors import Go2Error

MAX_ROBOTS = 6


def robot_names(count: int) -> list[str]:
    """Each robot's namespace, and its TF prefix before the slash. A lone robot has none."""
    return [f"go2_{number + 1}" for number in range(count)] if count > 1 else [""]


def parse_landmarks(text: str) -> list[complex]:
    """Points from text such as `[[1, 0], [2, 1.5]]`."""
    try:
        points = [complex(x, y) for x, y in json.loads(text or "[]")]
        if all(math.isfinite(abs(point)) for point in points):
            return points
    except (ValueError, TypeError, OverflowError, RecursionError):
        pass
    raise Go2Error(f"landmarks is {text!r:.60}: give x and y in metres for each robot, as in [[1,0],[2,1.5]]")
