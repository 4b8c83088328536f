"""Settings of the tracker's task and of the latent tasks. Imports no torch."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Tuple

from pydantic import Field, PositiveFloat, model_validator
from typing_extensions import Annotated

from go2_policy.bundle.bundle import Bundle
from go2_policy.schema import Schema
from go2_training.env.config import EnvConfig
from go2_training.learn.config import Widths
from go2_training.learn.inherit import inherited


class TokenConfig(Schema):
    """`size` tokens, each with one of `levels` values. `encoder` is the widths of its hidden layers."""

    size: Annotated[int, Field(ge=2, le=256)] = 24
    levels: Annotated[int, Field(ge=2, le=1024)] = 32
    encoder: Widths = (64,)


class MotionConfig(Schema):
    """What the tracker practises.

    Attributes:
        clips: Paths or shipped names. "shipped" stands for all that are shipped.
        speeds: Each clip is also played at these multiples of its speed, which together weigh as it does.
        made_up: This many random gaits and postures join them, so that it does not learn its clips by heart.
        made_up_weight: Of each, where a clip usually has 1.
        adaptive: Start more episodes where it fails.
        lost_joints_rad: An episode fails when the joints' RMS error passes this; likewise the next two.
    """

    clips: Annotated[Tuple[str, ...], Field(min_length=1)] = ("shipped",)
    speeds: Tuple[Annotated[float, Field(ge=0.25, le=4)], ...] = ()
    mirror: bool = True
    made_up: Annotated[int, Field(ge=0, le=5000)] = 0
    made_up_weight: PositiveFloat = 0.2
    adaptive: bool = True
    lost_joints_rad: PositiveFloat = 0.35
    lost_height_m: PositiveFloat = 0.12
    lost_tilt_rad: PositiveFloat = 0.45


class FlatEnvConfig(EnvConfig):
    @model_validator(mode="after")
    def _flat(self) -> FlatEnvConfig:
        if self.terrain.kind != "plane":
            raise ValueError("clips are made for a flat floor: set terrain.kind to plane")
        return self


class TrackEnvConfig(FlatEnvConfig):
    """The decoder's widths are `network.actor`."""

    motions: MotionConfig = MotionConfig()
    tokens: TokenConfig = TokenConfig()

    @model_validator(mode="after")
    def _sees_the_reference(self) -> TrackEnvConfig:
        if not self.policy.follows_reference:
            raise ValueError("a tracker must observe its reference: add a term such as reference_joint_pos")
        return self


def inherited_tracker(path: Path) -> list[dict[str, Any]]:
    return [*inherited(path, "track"), {"env": {"tokens": Bundle.load(path).spec.origin.get("tokens")}}]
