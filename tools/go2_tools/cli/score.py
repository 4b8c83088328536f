"""`go2 score`."""

from __future__ import annotations

import json
from dataclasses import asdict, dataclass
from pathlib import Path

import tyro

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.bundle.verdict import engine_name
from go2_policy.cli.arguments import parse_arguments
from go2_policy.control.limits import load_limits
from go2_policy.errors import Go2Error


@dataclass
class Arguments:
    """Measure what a policy can do, on Unitree's own description of the robot. It takes some minutes.

    Unlike `go2 check`, it gives no verdict and stores nothing.
    """

    bundle: tyro.conf.Positional[Path]
    """A folder, or the name of a shipped bundle."""
    engine: str = "mujoco"
    """mujoco or physx."""
    json: bool = False
    """Print one JSON object."""


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "score", argv)
    # Late, so that --help needs no extra.
    from go2_tools.evaluate import get_up
    from go2_tools.evaluate.score import score
    from go2_tools.evaluate.unitree_model import unitree_robot

    bundle = Bundle.load(args.bundle)
    limits = load_limits().for_bundle(bundle.spec)
    if bundle.spec.follows_reference:
        raise Go2Error(f"{args.bundle} follows clips, not commands: score it with `go2 motion track`")
    if bundle.spec.is_skill:
        raise Go2Error(f"{args.bundle} is a skill, and the score is for walking: judge it with `go2 check`")
    if bundle.spec.behaviour == "get_up":
        measures = get_up.measure(bundle, limits, Hardware(), unitree_robot, args.engine)
        figures, values = measures.figures(), asdict(measures)
    else:
        result = score(bundle, limits, engine=args.engine)
        figures, values = result.figures(), result.values()
    lines = [
        f"{args.bundle}, simulated in {engine_name(args.engine)}",
        *(f"  {label:38}{value}" for label, value in figures.items()),
    ]
    print(json.dumps(values) if args.json else "\n".join(lines))
    return 0
