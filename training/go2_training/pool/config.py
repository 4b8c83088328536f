"""The `env` of a training config whose task is `team`."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Literal

from pydantic import Field, NonNegativeFloat, PositiveInt
from typing_extensions import Annotated

from go2_policy.errors import Go2Error
from go2_policy.schema import Schema, Share
from go2_policy.team.limits import MAX_ROBOTS
from go2_policy.team.policy import Arena, TeamPolicy


class TeamConfig(Schema):
    """`count` environments of `simple_spread`, with continuous actions.

    Attributes:
        walker: The robots' frozen bundle.
        effort: The cost of a step at full speed, beside the task's reward.
        fall: The cost of a fall, which would otherwise be a way out of the task's costs.
    """

    count: PositiveInt = 256
    agents: Annotated[int, Field(ge=1, le=MAX_ROBOTS)] = 3
    dynamics: Literal["point", "go2"] = "point"
    walker: str = "default"
    arena: Arena = Arena()
    local_ratio: Share = 0.5
    effort: NonNegativeFloat = 0.02
    fall: NonNegativeFloat = 50.0


def inherited(path: Path) -> list[dict[str, Any]]:
    """Changes that give a config the actor and the arena of the team policy at `path`."""
    spec = TeamPolicy.load(path).spec
    network = spec.origin.get("network")
    if not isinstance(network, dict):
        raise Go2Error(f"{path} was not made by `go2 train`, so its network cannot be fine-tuned")
    actor = {key: network.get(key) for key in ("actor", "activation")}
    return [{"network": actor, "env": {"arena": spec.arena.model_dump()}}]
