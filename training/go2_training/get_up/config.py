"""The settings of the task `get_up`. Imports no torch."""

from __future__ import annotations

from pathlib import Path
from typing import Any

from pydantic import Field, model_validator
from typing_extensions import Annotated

from go2_policy.schema import Schema, Share
from go2_training.env.config import EnvConfig
from go2_training.settings import inherit


class FallConfig(Schema):
    """Before training, each robot is dropped `drops` times, limp. Episodes start where such a fall ended.

    Attributes:
        settle_s: How long each fall is simulated.
        tumbling_share: Episodes that start earlier, in mid-fall. They show the way between back and belly.
        standing_share: Episodes that start on the feet, as `episode` says.
    """

    drops: Annotated[int, Field(ge=1, le=64)] = 6
    settle_s: Annotated[float, Field(gt=0, le=5)] = 1.6
    tumbling_share: Share = 0.2
    standing_share: Share = 0.05


class GetUpEnvConfig(EnvConfig):
    falls: FallConfig = FallConfig()

    @model_validator(mode="after")
    def _gets_up_from_a_floor(self) -> GetUpEnvConfig:
        if self.policy.behaviour != "get_up":
            raise ValueError("this task needs `behaviour: get_up` under policy")
        if self.terrain.kind != "plane":
            raise ValueError("this task has a level floor only: leave out terrain")
        return self


def inherited(path: Path) -> list[dict[str, Any]]:
    return inherit.inherited(path, "get_up")
