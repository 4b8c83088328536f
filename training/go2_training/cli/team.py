"""`go2 team`."""

from __future__ import annotations

import json
from dataclasses import dataclass
from typing import Literal

import tyro

from go2_policy.cli.arguments import parse_arguments
from go2_policy.team.conventions import ARRIVED_M
from go2_policy.team.limits import MAX_ROBOTS
from go2_policy.team.policy import TeamPolicy
from go2_training.pool.routing import whole
from go2_training.pool.score import score

_MAX_EPISODES = 10_000


@dataclass
class Arguments:
    """Score a team policy in simulation: how often every landmark gets a robot, with no fall or contact."""

    team: tyro.conf.Positional[str] = "team"
    """A team policy's folder, or the name of a shipped one."""
    policy: str = "default"
    """The bundle that the robots walk with."""
    robots: int = 3
    episodes: int = 100
    seed: int = 0
    """Episode i has seed + i."""
    dynamics: Literal["go2", "point"] = "go2"
    json: bool = False
    """Print one JSON object."""


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "team", argv)
    robots = whole("--robots", args.robots, 1, MAX_ROBOTS)
    episodes = whole("--episodes", args.episodes, 1, _MAX_EPISODES)
    result = score(
        TeamPolicy.load(args.team), episodes, robots, args.seed, dynamics=args.dynamics, policy=args.policy
    )
    if args.json:
        print(json.dumps(result))
        return 0
    print(
        f"{result.pop('successes')} of {result.pop('episodes')} simulated episodes ended "
        f"within {ARRIVED_M} m of every landmark, with no fall and no contact."
    )
    result["failed_seeds"] = " ".join(map(str, result["failed_seeds"])) or None
    for name, value in result.items():
        if value is not None:
            print(f"  {name:20}{f'{value:.2f}' if isinstance(value, float) else value}")
    return 0
