"""Settings of the tracker's task and of the latent tasks. Imports no torch."""

from __future__ import annotations

from pathlib import Path
from typing import Any, Dict, Literal, Optional, Tuple

from pydantic import Field, NonNegativeFloat, PositiveFloat, PositiveInt, model_validator
from typing_extensions import Annotated

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import known
from go2_policy.robot.joints import JOINT_NAMES, LEGS, Q_MAX_RAD, Q_MIN_RAD
from go2_policy.schema import Range, Schema, Share
from go2_training.env.config import EnvConfig
from go2_training.networks.config import Widths
from go2_training.settings.inherit import inherited


class TokenConfig(Schema):
    """`size` tokens, each with one of `levels` values. `encoder` is the widths of its hidden layers."""

    size: Annotated[int, Field(ge=2, le=256)] = 24
    levels: Annotated[int, Field(ge=2, le=1024)] = 32
    encoder: Widths = (64,)


class MotionConfig(Schema):
    """What the tracker practises.

    Attributes:
        clips: Paths, patterns such as "dogs/*.json", or shipped names. "shipped" stands for all of those.
        most_loaded: Hold only this many of them at a time, and draw others every `reload_every` iterations.
        evaluate_every: This often, in iterations, play every clip once, and log how many were finished.
        speeds: Each clip is also played at these multiples of its speed, which together weigh as it does.
        made_up: This many random gaits and postures join them, so that it does not learn its clips by heart.
        made_up_weight: Of each, where a clip usually has 1.
        adaptive: Start more episodes where it fails.
        lost_joints_rad: An episode fails when the joints' RMS error passes this; likewise the next two.
    """

    clips: Annotated[Tuple[str, ...], Field(min_length=1)] = ("shipped",)
    most_loaded: Optional[PositiveInt] = None
    reload_every: PositiveInt = 50
    evaluate_every: Optional[PositiveInt] = None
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


class PrimitiveConfig(Schema):
    """One more action, which moves a leg from `rest` at -1 to `pose` at 1: hip, thigh and calf, in rad.

    It needs `network.mirror` off.

    Attributes:
        rest: If left out, wherever the decoder puts the leg, so that it can walk until it is wanted.
        mode: "blended" passes through all between; "discrete" jumps to `pose` at zero.
    """

    leg: Literal["FR", "FL", "RR", "RL"]
    pose: Tuple[float, float, float]
    rest: Optional[Tuple[float, float, float]] = None
    mode: Literal["blended", "discrete"] = "blended"

    @model_validator(mode="after")
    def _reachable(self) -> PrimitiveConfig:
        for slot, angle in (
            pair for x in (self.pose, self.rest or ()) for pair in enumerate(x, self.first_slot)
        ):
            if not Q_MIN_RAD[slot] <= angle <= Q_MAX_RAD[slot]:
                limits = f"{Q_MIN_RAD[slot]:g} to {Q_MAX_RAD[slot]:g} rad"
                raise ValueError(f"{JOINT_NAMES[slot]} cannot reach {angle:g}: its range is {limits}")
        return self

    @property
    def first_slot(self) -> int:
        return 3 * LEGS.index(self.leg)


class TransformConfig(Schema):
    """What the policy's output, the meta-action, means.

    Attributes:
        tracker: The bundle that is frozen under the policy.
        mode: "residual" adds it to the encoded `base`. "direct" makes it the whole latent. "mixed" is direct,
            but first copies the teacher of `imitation.warm_start`: a bundle that learnt this task in residual
            mode, which may observe other terms, and drives `teacher_share` of the robots.
            "joints" leaves the tracker out.
        residual: Whether it is added "before" or "after" quantising.
        scale: Latent for a unit of meta-action.
        clip: Bound on the meta-action. `policy.action_clip` bounds what the decoder makes of it.
        base: A clip, played once in each cycle of the gait clock. If left out, a trot on the spot.
        primitives: By name. Their actions follow the latent's, in alphabetical order.
        clip_primitives: Those that take no action: each goes as far as the base clip's leg does.
    """

    tracker: str = "tracker"
    mode: Literal["residual", "direct", "mixed", "joints"] = "residual"
    residual: Literal["before", "after"] = "after"
    scale: PositiveFloat = 1.0
    clip: PositiveFloat = 5.0
    base: Optional[str] = None
    teacher_share: Share = 0.5
    primitives: Dict[str, PrimitiveConfig] = {}
    clip_primitives: Optional[Tuple[str, ...]] = None

    @model_validator(mode="after")
    def _consistent(self) -> TransformConfig:
        if self.mode == "joints" and self.primitives:
            raise ValueError("mode `joints` has no use for primitives: remove them")
        for name in self.clip_primitives or ():
            known("primitive", name, self.primitives)
        return self


class DepthConfig(Schema):
    """A depth camera on the head, which the observation term `depth` reads. It needs `network.mirror` off.

    Attributes:
        field_of_view_rad: From left to right. Pixels are square.
        position_m: In the trunk's frame.
        pitch_rad: Positive looks down.
        position_error_m: Each episode's mounting is off by up to this along each axis,
        angle_error_rad: and by up to this in roll, pitch and yaw.
    """

    width: Annotated[int, Field(ge=1, le=64)] = 12
    height: Annotated[int, Field(ge=1, le=64)] = 6
    field_of_view_rad: Annotated[float, Field(gt=0, le=3)] = 1.5
    range_m: PositiveFloat = 3.0
    position_m: Tuple[float, float, float] = (0.3, 0.0, 0.06)
    pitch_rad: float = 0.3
    position_error_m: NonNegativeFloat = 0.01
    angle_error_rad: NonNegativeFloat = 0.03


class LatentEnvConfig(FlatEnvConfig):
    """`policy` needs the tracker's gains, pose and proprioception; it may observe more."""

    transform: TransformConfig = TransformConfig()
    depth: Optional[DepthConfig] = None

    @model_validator(mode="after")
    def _sees_its_picture(self) -> LatentEnvConfig:
        seen = [term.points for term in self.policy.observation.terms if term.name == "depth"]
        if self.depth is None and seen:
            raise ValueError("observation term depth needs a camera: add `depth: {}` to env")
        if self.depth and seen != [self.depth.width * self.depth.height]:
            points = self.depth.width * self.depth.height
            raise ValueError(f"to use the camera, add the observation term {{name: depth, points: {points}}}")
        return self


class GoalConfig(Schema):
    """An episode succeeds if it ends on its feet, within `within_m` and `within_rad` of its goal."""

    distance_m: Range = (0.5, 2.0)
    within_m: PositiveFloat = 0.15
    within_rad: PositiveFloat = 0.2


class GoalEnvConfig(LatentEnvConfig):
    goal: GoalConfig = GoalConfig()


class BoxConfig(Schema):
    """An episode succeeds if it ends with the robot on its feet and the box within `within_m` of the mark.

    Attributes:
        clip: Its prop gives the box, any support, and where both start.
        way: The mark is where the prop is at this share of the clip,
        mark_error_m: give or take this along x and y.
        start_error_m: The robot starts this far from the clip's start, at most.
    """

    clip: str = "push_box"
    friction: PositiveFloat = 0.3
    way: Range = (0.4, 0.7)
    mark_error_m: NonNegativeFloat = 0.3
    start_error_m: NonNegativeFloat = 0.15
    within_m: PositiveFloat = 0.2


class BoxEnvConfig(LatentEnvConfig):
    box: BoxConfig = BoxConfig()
