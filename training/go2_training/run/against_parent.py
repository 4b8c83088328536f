"""A fine-tuned policy must match its parent on the robot that it was trained for, or the parent stays."""

from __future__ import annotations

import math
import shutil
from pathlib import Path
from typing import Any, Mapping

from go2_policy.bundle.bundle import Bundle
from go2_tools.evaluate.common_test import FALLS, SPEED_ERROR, TURNING_ERROR, walk_test

_REACH_M = 0.3  # From the trunk's centre to its nose, which a turning error moves as a speed error does.

Figures = Mapping[str, Any]


def is_no_worse(tuned: Figures, parent: Figures) -> bool:
    """It falls no more often, and follows its commands as closely, but for rounding."""
    errors_m_s = [math.hypot(x[SPEED_ERROR], _REACH_M * x[TURNING_ERROR]) for x in (tuned, parent)]
    return tuned[FALLS] <= parent[FALLS] and errors_m_s[0] <= errors_m_s[1] + 1e-5


def keep_the_better(folder: Path, parent: Bundle) -> dict[str, Any]:
    """Leaves the winner in the run's `bundle`. A fine-tuned policy that lost is in `rejected`."""
    tuned, rejected = Bundle.load(folder / "bundle"), folder / "rejected"
    figures = {
        name: walk_test(x, tuned.hardware()) for name, x in (("parent", parent), ("fine-tuned", tuned))
    }
    won = is_no_worse(figures["fine-tuned"], figures["parent"])
    if not won:
        tuned.save(rejected)
        parent.save(folder / "bundle")
    elif rejected.exists():  # From before a resume.
        shutil.rmtree(rejected)
    return {**figures, "kept": "fine-tuned" if won else "parent"}


def describe(comparison: Mapping[str, Any]) -> str:
    parent, tuned = comparison["parent"], comparison["fine-tuned"]
    lines = [f"{'Simulated, on this robot':30}{'parent':>8}{'fine-tuned':>12}"]
    for label in parent:
        first, second = ("–" if x[label] is None else f"{x[label]:.3g}" for x in (parent, tuned))
        lines.append(f"{label:30}{first:>8}{second:>12}")
    lines.append(f"Kept: {comparison['kept']}. Falls count, and the speed and turning errors together.")
    return "\n".join(lines)
