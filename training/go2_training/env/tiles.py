"""The square tiles that a terrain is made of. Each has a level centre, and a level margin at z = 0."""

from __future__ import annotations

from typing import Callable, NamedTuple, Protocol, Union

import numpy as np

MARGIN_M = 0.6  # Holds all four feet of a robot at the tile's edge.
PLATFORM_M = 1.2
_OBSTACLE_SIDES_M = (0.4, 1.2)
_OBSTACLES_PER_M2 = 0.6
_BARS_APART_M = 0.8


class Block(NamedTuple):
    """Covers the cells from x0 up to x1, and from y0 up to y1."""

    x0: int
    y0: int
    x1: int
    y1: int
    top_m: float


Tile = Union[np.ndarray, "list[Block]"]
"""Heights at the cells' corners, or blocks that cover every cell."""


class Sizes(Protocol):
    """The part of a terrain's config that shapes its tiles."""

    tile_m: float
    cell_m: float
    tread_m: float
    tread_spread_m: float
    rough_m: tuple[float, float]
    slope: tuple[float, float]
    step_m: tuple[float, float]
    obstacle_m: tuple[float, float]
    platform_m: tuple[float, float]

    def cells(self, length_m: float) -> int: ...


class Plan:
    """What one tile is made from; sizes are in cells. `difficulty` goes from 0 to 1."""

    def __init__(self, config: Sizes, difficulty: float, rng: np.random.Generator) -> None:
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

    def square(self, inset: int, top_m: float) -> Block:
        return Block(inset, inset, self.size - inset, self.size - inset, top_m)

    def ring(self, outer: int, inner: int, top_m: float) -> list[Block]:
        """What lies between the squares at these two insets."""
        blocks, size = [], self.size
        for low, high in (outer, inner), (size - inner, size - outer):
            blocks += [
                Block(low, outer, high, size - outer, top_m),
                Block(inner, low, size - inner, high, top_m),
            ]
        return blocks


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
    blocks = [plan.square(plan.risers[-1], -len(plan.risers) * rise_m)]
    for step, (outer, inner) in enumerate(zip([0, *plan.risers], plan.risers)):
        blocks += plan.ring(outer, inner, -step * rise_m)
    return blocks


def _thresholds(plan: Plan) -> Tile:
    """Bars one cell wide, which a foot can step over or trip on."""
    blocks = [plan.square(0, 0.0)]
    for inset in range(plan.margin, plan.margin + plan.run - 1, plan.config.cells(_BARS_APART_M)):
        blocks += plan.ring(inset, inset + 1, plan.pick(plan.config.obstacle_m) * plan.rng.uniform(0.7, 1.0))
    return blocks


def _platform(plan: Plan) -> Tile:
    """One high step up and then down, whichever way the robot sets out."""
    inner = plan.margin + max(1, plan.run * 3 // 4)
    return [plan.square(0, 0.0), *plan.ring(plan.margin, inner, plan.pick(plan.config.platform_m))]


def _obstacles(plan: Plan) -> Tile:
    config, rng, platform = plan.config, plan.rng, plan.square(plan.margin + plan.run, 0.0)
    blocks = [plan.square(0, 0.0)]
    for _ in range(round(_OBSTACLES_PER_M2 * config.tile_m**2)):
        sides = np.array([config.cells(side_m) for side_m in rng.uniform(*_OBSTACLE_SIDES_M, 2)])
        low = rng.integers(plan.margin, plan.size - plan.margin - sides, endpoint=True)
        top_m = plan.pick(config.obstacle_m) * rng.uniform(0.5, 1.0)
        if (low >= platform.x1).any() or (low + sides <= platform.x0).any():
            blocks.append(Block(low[0], low[1], low[0] + sides[0], low[1] + sides[1], top_m))
    return blocks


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
USUAL_TILES = ("flat", "rough", "slope_up", "slope_down", "stairs_up", "stairs_down", "obstacles")
