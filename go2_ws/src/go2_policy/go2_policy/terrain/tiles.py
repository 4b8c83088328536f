"""Square tiles, and a grid of them that grows harder along x and changes kind along y.

Each has a level centre, and a level margin at z = 0.
"""

from __future__ import annotations

from typing import Callable, Dict, NamedTuple, Union

import numpy as np
from pydantic import Field, NonNegativeFloat, field_validator, model_validator
from typing_extensions import Annotated

from go2_policy.errors import Go2Error, known
from go2_policy.schema import Range, Schema
from go2_policy.terrain.shapes import MAX_CELLS, Box, HeightField, Terrain

MAX_BOXES = 10_000
TILED = ("heightfield", "mesh")
MARGIN_M = 0.6  # Holds all four feet of a robot at the tile's edge.
PLATFORM_M = 1.2
_OBSTACLE_SIDES_M = (0.4, 1.2)
_OBSTACLES_PER_M2 = 0.6
_BARS_APART_M = 0.8
_BORDER_M = 2.0
_BURIED_M = 0.2  # How far the height field passes below boxes, so that a foot never meets both.
USUAL_TILES = ("flat", "rough", "slope_up", "slope_down", "stairs_up", "stairs_down", "obstacles")


class Patch(NamedTuple):
    """Covers the cells from x0 up to x1, and from y0 up to y1."""

    x0: int
    y0: int
    x1: int
    y1: int
    top_m: float


Tile = Union[np.ndarray, "list[Patch]"]
"""Heights at the cells' corners, or patches that cover every cell."""


class TileConfig(Schema):
    """Ranges go from the easiest level to the hardest.

    Attributes:
        kind: In a "mesh" steps have vertical faces; in a "heightfield" each is a ramp one cell wide.
            A "plane" has no tiles, nor has a scene, which is named as for `go2 sim --scene`.
        seed: Decides the terrain, whatever the run's seed is, so that all processes share one.
        shares: The share of the robots on each kind of tile.
        variants: Tiles of each kind at each level. More of them spread the robots out.
        tread_spread_m: Each tile's treads differ from `tread_m` by up to this.
        rough_m: From the lowest bump to the highest.
        slope: Rise over run.
    """

    kind: str = "plane"
    seed: Annotated[int, Field(ge=0)] = 0
    shares: Dict[str, NonNegativeFloat] = dict.fromkeys(USUAL_TILES, 1.0)
    variants: Annotated[int, Field(ge=1, le=16)] = 1
    levels: Annotated[int, Field(ge=1, le=32)] = 8
    tile_m: Annotated[float, Field(ge=3, le=20)] = 6.0
    cell_m: Annotated[float, Field(ge=0.05, le=0.2)] = 0.1
    rough_m: Range = (0.01, 0.08)
    slope: Range = (0.05, 0.4)
    step_m: Range = (0.02, 0.16)
    tread_m: Annotated[float, Field(ge=0.2, le=2)] = 0.3
    tread_spread_m: Annotated[float, Field(ge=0, le=0.1)] = 0.0
    obstacle_m: Range = (0.02, 0.16)
    platform_m: Range = (0.1, 0.3)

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
    def _small(self) -> TileConfig:
        cells = self.levels * len(self.columns) * self.cells(self.tile_m) ** 2
        if cells > MAX_CELLS:
            raise ValueError(f"{cells} cells is more than {MAX_CELLS}: use fewer tiles, or a larger cell_m")
        return self

    @property
    def columns(self) -> list[str]:
        """The kind of tile in each column."""
        names = TILES if self.kind in TILED else ()
        return [name for name in names if self.shares.get(name) for _ in range(self.variants)]

    def cells(self, length_m: float) -> int:
        return round(length_m / self.cell_m)


class Plan:
    """What one tile is made from; sizes are in cells. `difficulty` goes from 0 to 1."""

    def __init__(self, config: TileConfig, difficulty: float, rng: np.random.Generator) -> None:
        self.config, self.difficulty, self.rng = config, difficulty, rng
        self.size, self.margin = config.cells(config.tile_m), config.cells(MARGIN_M)
        self.run = (self.size - config.cells(PLATFORM_M)) // 2 - self.margin  # From margin to platform.
        tread_m = config.tread_m + (config.tread_spread_m and config.tread_spread_m * rng.uniform(-1, 1))
        self.risers = range(self.margin, self.margin + self.run + 1, config.cells(tread_m))

    def pick(self, easiest_hardest: tuple[float, float]) -> float:
        easiest, hardest = easiest_hardest
        return easiest + self.difficulty * (hardest - easiest)

    def inwards(self) -> np.ndarray:
        """How far each corner lies inside the margin."""
        steps = np.arange(self.size + 1)
        from_edge = np.minimum(steps, steps[::-1])
        return (np.minimum.outer(from_edge, from_edge) - self.margin).clip(0)

    def square(self, inset: int, top_m: float) -> Patch:
        return Patch(inset, inset, self.size - inset, self.size - inset, top_m)

    def ring(self, outer: int, inner: int, top_m: float) -> list[Patch]:
        """What lies between the squares at these two insets."""
        patches, size = [], self.size
        for low, high in (outer, inner), (size - inner, size - outer):
            patches += [
                Patch(low, outer, high, size - outer, top_m),
                Patch(inner, low, size - inner, high, top_m),
            ]
        return patches


def _flat(plan: Plan) -> Tile:
    return [plan.square(0, 0.0)]


def _rough(plan: Plan) -> Tile:
    inside = plan.inwards() > 0
    return inside * plan.pick(plan.config.rough_m) * plan.rng.uniform(-0.5, 0.5, inside.shape)


def _slope_down(plan: Plan) -> np.ndarray:
    return plan.inwards().clip(max=plan.run) * plan.config.cell_m * plan.pick(plan.config.slope)


def _stairs_down(plan: Plan) -> Tile:
    rise_m = plan.pick(plan.config.step_m)
    return [plan.square(inset, step * rise_m) for step, inset in enumerate([0, *plan.risers])]


def _stairs_up(plan: Plan) -> Tile:
    rise_m = plan.pick(plan.config.step_m)
    patches = [plan.square(plan.risers[-1], -len(plan.risers) * rise_m)]
    for step, (outer, inner) in enumerate(zip([0, *plan.risers], plan.risers)):
        patches += plan.ring(outer, inner, -step * rise_m)
    return patches


def _thresholds(plan: Plan) -> Tile:
    """Bars one cell wide, which a foot can step over or trip on."""
    patches = [plan.square(0, 0.0)]
    for inset in range(plan.margin, plan.margin + plan.run - 1, plan.config.cells(_BARS_APART_M)):
        patches += plan.ring(inset, inset + 1, plan.pick(plan.config.obstacle_m) * plan.rng.uniform(0.7, 1.0))
    return patches


def _platform(plan: Plan) -> Tile:
    """One high step up and then down, whichever way the robot sets out."""
    inner = plan.margin + max(1, plan.run * 3 // 4)
    return [plan.square(0, 0.0), *plan.ring(plan.margin, inner, plan.pick(plan.config.platform_m))]


def _obstacles(plan: Plan) -> Tile:
    config, rng, platform = plan.config, plan.rng, plan.square(plan.margin + plan.run, 0.0)
    patches = [plan.square(0, 0.0)]
    for _ in range(round(_OBSTACLES_PER_M2 * config.tile_m**2)):
        sides = np.array([config.cells(side_m) for side_m in rng.uniform(*_OBSTACLE_SIDES_M, 2)])
        low = rng.integers(plan.margin, plan.size - plan.margin - sides, endpoint=True)
        top_m = plan.pick(config.obstacle_m) * rng.uniform(0.5, 1.0)
        if (low >= platform.x1).any() or (low + sides <= platform.x0).any():
            patches.append(Patch(low[0], low[1], low[0] + sides[0], low[1] + sides[1], top_m))
    return patches


# Up and down are as a robot finds them, walking out from the centre.
TILES: dict[str, Callable[[Plan], Tile]] = {
    "flat": _flat,
    "rough": _rough,
    "slope_up": lambda plan: -_slope_down(plan),
    "slope_down": _slope_down,
    "stairs_up": _stairs_up,
    "stairs_down": _stairs_down,
    "obstacles": _obstacles,
    "thresholds": _thresholds,
    "platform": _platform,
}


def _draw(config: TileConfig) -> list[list[Tile]]:
    rng, difficulties = np.random.default_rng(config.seed), np.linspace(1, 0, config.levels)[::-1]
    return [[TILES[name](Plan(config, each, rng)) for name in config.columns] for each in difficulties]


def all_tiles(config: TileConfig) -> Terrain:
    """The first tile's corner is at the origin."""
    return _lay_out(config, _draw(config), np.zeros(3))


def one_tile(config: TileConfig, name: str, level: int) -> Terrain:
    """The first of its variants, with its centre at the origin."""
    tile, size = _draw(config)[level][config.columns.index(name)], config.cells(config.tile_m)
    centre_m = (tile if isinstance(tile, np.ndarray) else _tops(tile, size))[size // 2, size // 2]
    return _lay_out(config, [[tile]], -np.array([*[size * config.cell_m / 2] * 2, centre_m]))


def _lay_out(config: TileConfig, tiles: list[list[Tile]], origin_m: np.ndarray) -> Terrain:
    size, border, cell_m = config.cells(config.tile_m), config.cells(_BORDER_M), config.cell_m
    rows, columns = len(tiles) * size + 2 * border, len(tiles[0]) * size + 2 * border
    heights_m, corner_m = np.zeros((rows + 1, columns + 1)), origin_m - [border * cell_m, border * cell_m, 0]
    boxes, all_boxes = [], True

    def add_box(x0: int, y0: int, x1: int, y1: int, top_m: float, bottom_m: float) -> None:
        low, high = corner_m + np.array([(x0, y0, bottom_m), (x1, y1, top_m)]) * [cell_m, cell_m, 1]
        boxes.append(Box((low + high) / 2, (high - low) / 2))

    for level, column in np.ndindex(len(tiles), len(tiles[0])):
        tile, x, y = tiles[level][column], border + level * size, border + column * size
        if isinstance(tile, np.ndarray):
            heights_m[x : x + size + 1, y : y + size + 1], all_boxes = tile, False
        elif config.kind == "heightfield":
            heights_m[x : x + size, y : y + size], all_boxes = _tops(tile, size), False
        else:
            bottom_m = min(patch.top_m for patch in tile) - _BURIED_M
            heights_m[x + 1 : x + size, y + 1 : y + size] = bottom_m
            for x0, y0, x1, y1, top_m in tile:
                add_box(x + x0, y + y0, x + x1, y + y1, top_m, bottom_m)
        if len(boxes) > MAX_BOXES:
            raise Go2Error(f"env.terrain needs over {MAX_BOXES} boxes: use fewer tiles, or a heightfield")
    if not all_boxes:
        return Terrain(boxes, HeightField(heights_m + corner_m[2], corner_m[:2], cell_m), floor=False)
    # Even a height field that nothing touches costs MuJoCo a sixth of each step, so boxes make the border.
    x, y = rows - border, columns - border
    sides = (0, 0, border, columns), (x, 0, rows, columns), (border, 0, x, border), (border, y, x, columns)
    for side in sides:
        add_box(*side, 0.0, -_BURIED_M)
    return Terrain(boxes, floor=False, cell_m=cell_m)


def _tops(patches: list[Patch], size: int) -> np.ndarray:
    tops_m = np.zeros((size, size))
    for patch in sorted(patches, key=lambda patch: patch.top_m):
        tops_m[patch.x0 : patch.x1, patch.y0 : patch.y1] = patch.top_m
    return tops_m
