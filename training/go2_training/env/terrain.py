"""The ground's shape: a grid of tiles that grow harder along x and change kind along y."""

from __future__ import annotations

from typing import Dict, Literal, Optional, Tuple

import numpy as np
from pydantic import Field, NonNegativeFloat, PositiveFloat, field_validator, model_validator
from typing_extensions import Annotated

from go2_policy.errors import Go2Error, known
from go2_policy.schema import Range, Schema, Share
from go2_training.env.tiles import TILES, USUAL_TILES, Block, Plan

MAX_CELLS = 4_000_000
MAX_BOXES = 10_000
_BORDER_M = 2.0
_BURIED_M = 0.2  # How far the height field passes below blocks, so that a foot never meets both.
_ScanCount = Annotated[int, Field(ge=1, le=64)]


class TerrainConfig(Schema):
    """Ranges go from the easiest level to the hardest.

    Attributes:
        kind: In a "mesh" steps have vertical faces; in a "heightfield" each is a ramp one cell wide.
        seed: Decides the terrain, whatever the run's seed is, so that all processes share one.
        shares: The share of the robots on each kind of tile.
        variants: Tiles of each kind at each level. More of them spread the robots out.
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
        tread_spread_m: Each tile's treads differ from `tread_m` by up to this.
        rough_m: From the lowest bump to the highest.
        slope: Rise over run.
        scan_points: Of the height scan, along the robot's heading and across it.
    """

    kind: Literal["plane", "heightfield", "mesh"] = "plane"
    seed: Annotated[int, Field(ge=0)] = 0
    shares: Dict[str, NonNegativeFloat] = dict.fromkeys(USUAL_TILES, 1.0)
    variants: Annotated[int, Field(ge=1, le=16)] = 1
    levels: Annotated[int, Field(ge=1, le=32)] = 8
    start_levels: Tuple[int, int] = (0, 0)
    center_span: Optional[Annotated[int, Field(ge=1)]] = None
    curriculum: bool = True
    promote_above: Annotated[float, Field(ge=0, le=1)] = 0.7
    demote_below: Annotated[float, Field(ge=0, le=1)] = 0.4
    teleport: Literal["tile", "terrain"] = "tile"
    tile_m: Annotated[float, Field(ge=3, le=20)] = 6.0
    cell_m: Annotated[float, Field(ge=0.05, le=0.2)] = 0.1
    start_within_m: NonNegativeFloat = 0.25
    max_speed_m_s: Optional[PositiveFloat] = None
    max_push_m_s: Optional[NonNegativeFloat] = None
    plain_share: Share = 0.0
    rough_m: Range = (0.01, 0.08)
    slope: Range = (0.05, 0.4)
    step_m: Range = (0.02, 0.16)
    tread_m: Annotated[float, Field(ge=0.2, le=2)] = 0.3
    tread_spread_m: Annotated[float, Field(ge=0, le=0.1)] = 0.0
    obstacle_m: Range = (0.02, 0.16)
    platform_m: Range = (0.1, 0.3)
    scan_points: Tuple[_ScanCount, _ScanCount] = (17, 11)
    scan_spacing_m: Annotated[float, Field(gt=0, le=1)] = 0.1

    @field_validator("shares")
    @classmethod
    def _some_tile(cls, shares: dict) -> dict:
        if not [name for name, share in shares.items() if known("tile", name, TILES) and share]:
            raise ValueError("give at least one kind of tile a share")
        return shares

    @field_validator("rough_m", "slope", "step_m", "obstacle_m", "platform_m")
    @classmethod
    def _walkable(cls, bounds: tuple[float, float]) -> tuple[float, float]:
        if bounds[0] < 0 or bounds[1] > 1:
            raise ValueError(f"the range {list(bounds)} must lie within [0, 1]")
        return bounds

    @model_validator(mode="after")
    def _consistent(self) -> TerrainConfig:
        if not 0 <= self.start_levels[0] <= self.start_levels[1] < self.levels:
            raise ValueError(f"start_levels must go from low to high within [0, {self.levels - 1}]")
        if self.center_span and 2 * self.center_span > min(self.levels, len(self.columns)):
            raise ValueError(
                f"center_span must be at most half of {self.levels} levels and {len(self.columns)} columns"
            )
        if self.center_span and self.start_levels != (0, 0):
            raise ValueError("center_span decides the first levels: leave out start_levels")
        if self.demote_below > self.promote_above:
            raise ValueError("demote_below must not be above promote_above")
        if self.start_within_m > self.tile_m / 2:
            raise ValueError("start_within_m must not be more than half of tile_m")
        cells = self.levels * len(self.columns) * self.cells(self.tile_m) ** 2
        if cells > MAX_CELLS:
            raise ValueError(f"{cells} cells is more than {MAX_CELLS}: use fewer tiles, or a larger cell_m")
        return self

    @property
    def columns(self) -> list[str]:
        """The kind of tile in each column."""
        return [name for name in TILES if self.shares.get(name) for _ in range(self.variants)]

    def cells(self, length_m: float) -> int:
        return round(length_m / self.cell_m)


class Terrain:
    """A height field, and boxes that stand out of it. The first tile's corner is at the origin.

    Attributes:
        heights_m: At the cells' corners, indexed [x, y] from `corner_m` on both axes. Each cell is two
            triangles, which meet on the diagonal from its lowest x and y to its highest.
        boxes_m: Each one's lowest and highest corner, (n, 2, 3).
        tops_m: The highest box over each cell, or minus infinity.
        all_boxes: Whether boxes cover every tile, so that the height field shows only around them.
    """

    def __init__(self, config: TerrainConfig) -> None:
        size, border = config.cells(config.tile_m), config.cells(_BORDER_M)
        self.cell_m = config.cell_m
        self.tile_m, self.corner_m = size * self.cell_m, -border * self.cell_m
        cells = np.array([config.levels, len(config.columns)]) * size + 2 * border
        self.heights_m, self.tops_m = np.zeros(cells + 1), np.full(cells, -np.inf)
        self.boxes_m, self.all_boxes = np.zeros((0, 2, 3)), config.kind == "mesh"
        rng = np.random.default_rng(config.seed)
        for level, difficulty in enumerate(np.linspace(1, 0, config.levels)[::-1]):
            for column, name in enumerate(config.columns):
                x, y = border + level * size, border + column * size
                tile = TILES[name](Plan(config, difficulty, rng))
                if isinstance(tile, np.ndarray):
                    self.heights_m[x : x + size + 1, y : y + size + 1] = tile
                    self.all_boxes = False
                elif config.kind == "mesh":
                    self._add_boxes(tile, x, y, size)
                else:
                    self.heights_m[x : x + size, y : y + size] = _tops(tile, size)

    def border_m(self) -> np.ndarray:
        """The level ground around the tiles, as four boxes."""
        out = self.corner_m
        x, y = np.array(self.tops_m.shape) * self.cell_m + 2 * out
        sides = (out, out, 0, y - out), (x, out, x - out, y - out), (0, out, x, 0), (0, y, x, y - out)
        return np.array([[(x0, y0, -_BURIED_M), (x1, y1, 0.0)] for x0, y0, x1, y1 in sides])

    def _add_boxes(self, blocks: list[Block], x: int, y: int, size: int) -> None:
        bottom_m = min(block.top_m for block in blocks) - _BURIED_M
        self.heights_m[x + 1 : x + size, y + 1 : y + size] = bottom_m
        self.tops_m[x : x + size, y : y + size] = _tops(blocks, size)
        boxes = np.array([[(x + b.x0, y + b.y0, bottom_m), (x + b.x1, y + b.y1, b.top_m)] for b in blocks])
        boxes[..., :2] = self.corner_m + self.cell_m * boxes[..., :2]
        self.boxes_m = np.concatenate([self.boxes_m, boxes])
        if len(self.boxes_m) > MAX_BOXES:
            raise Go2Error(
                f"env.terrain needs more than {MAX_BOXES} boxes: use fewer tiles, or a heightfield"
            )


def _tops(blocks: list[Block], size: int) -> np.ndarray:
    tops_m = np.zeros((size, size))
    for block in sorted(blocks, key=lambda block: block.top_m):
        tops_m[block.x0 : block.x1, block.y0 : block.y1] = block.top_m
    return tops_m
