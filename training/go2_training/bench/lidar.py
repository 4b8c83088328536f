"""`go2 bench stack`, with the lidar on and the policy that reads it."""

from __future__ import annotations

from typing import Any

from go2_training.bench import stack


def run() -> dict[str, Any]:
    return stack.run("perceptive")
