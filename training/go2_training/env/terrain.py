"""The settings of the ground, and of how robots are spread over it."""

from __future__ import annotations

from typing import Literal, Optional, Tuple

from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator
from typing_extensions import Annotated

from go2_policy.errors import known
from go2_policy.schema import Share
from go2_policy.terrain.scenes import SCENES, is_mjcf, named_terrain
from go2_policy.terrain.shapes import FLAT, Terrain
from go2_policy.terrain.tiles import TILED, TileConfig, all_tiles

_ScanCount = Annotated[int, Field(ge=1, le=64)]


def _read(path: str) -> Terrain:
    from go2_sim_bridge.physics.scenes import file_terrain  # Isaac Gym's Python has no MuJoCo.

    return file_terrain(path)


class TerrainConfig(TileConfig):
    """In a scene every robot starts around the origin, and there are no levels and no teleport.

    Attributes:
        start_levels: The lowest and highest level to start on, counted from 0.
        center_span: Start the robots only on the tiles within this many of the terrain's centre, both ways.
        curriculum: Whether robots move between levels.
        promote_above: A robot that covers this share of the commanded distance moves up a level.
            One that falls, or covers less than `demote_below`, moves down.
        teleport: A robot that reaches the edge of its "tile", or of the whole "terrain", comes back in
            on the far side.
        start_within_m: From the tile's centre, along x and y.
        max_speed_m_s: On any tile but a flat one, a faster command is slowed to between half and all of this.
        max_push_m_s: Takes the place of a larger `push_m_s` there.
        plain_share: Of the commands there, those that are straight ahead in the first gait, with every
            other command at its default. A robot learns little of a stair by turning on the spot.
        any_way_share: Of the plain ones, those that keep the velocity that was drawn, such as backwards.
        scan_points: Of the height scan, along the robot's heading and across it.
    """

    start_levels: Tuple[int, int] = (0, 0)
    center_span: Optional[Annotated[int, Field(ge=1)]] = None
    curriculum: bool = True
    promote_above: Annotated[float, Field(ge=0, le=1)] = 0.7
    demote_below: Annotated[float, Field(ge=0, le=1)] = 0.4
    teleport: Literal["tile", "terrain"] = "tile"
    start_within_m: NonNegativeFloat = 0.25
    max_speed_m_s: Optional[PositiveFloat] = None
    max_push_m_s: Optional[NonNegativeFloat] = None
    plain_share: Share = 0.0
    any_way_share: Share = 0.0
    scan_points: Tuple[_ScanCount, _ScanCount] = (17, 11)
    scan_spacing_m: Annotated[float, Field(gt=0, le=1)] = 0.1

    @field_validator("kind")
    @classmethod
    def _known(cls, kind: str) -> str:
        elsewhere = ":" in kind or is_mjcf(kind)
        return kind if elsewhere else known("kind", kind, ["plane", *TILED, *SCENES])

    @model_validator(mode="after")
    def _consistent(self) -> TerrainConfig:
        if not 0 <= self.start_levels[0] <= self.start_levels[1] < self.levels:
            raise ValueError(f"start_levels must go from low to high within [0, {self.levels - 1}]")
        if self.columns and 2 * (self.center_span or 0) > min(self.levels, len(self.columns)):
            raise ValueError(
                f"center_span must be at most half of {self.levels} levels and {len(self.columns)} columns"
            )
        if self.center_span and self.start_levels != (0, 0):
            raise ValueError("center_span decides the first levels: leave out start_levels")
        if self.demote_below > self.promote_above:
            raise ValueError("demote_below must not be above promote_above")
        if self.start_within_m > self.tile_m / 2:
            raise ValueError("start_within_m must not be more than half of tile_m")
        return self

    def build(self) -> Terrain:
        if is_mjcf(self.kind):
            return _read(self.kind)
        if self.columns:
            return all_tiles(self, _read)
        return FLAT if self.kind == "plane" else named_terrain(self.kind, _read)
