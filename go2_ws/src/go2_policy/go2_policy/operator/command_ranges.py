"""The commands that the running policy follows, for a display to offer."""

from __future__ import annotations

from typing import TYPE_CHECKING, NamedTuple

from go2_policy.pipeline.commands import COLUMN

if TYPE_CHECKING:
    from go2_policy.control.runner import Runner


class CommandRange(NamedTuple):
    """A command's trained range, and the value that the policy gets now."""

    lowest: float
    highest: float
    value: float


def dials(runner: Runner) -> dict[str, CommandRange]:
    spec = runner.core.walker.spec.commands
    values = spec.vector(runner.snapshot.command).tolist()
    return {
        name: CommandRange(*spec.ranges[name], values[COLUMN[name]]) for name in COLUMN if name in spec.ranges
    }
