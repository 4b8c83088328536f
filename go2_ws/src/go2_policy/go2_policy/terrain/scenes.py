"""Terrains by name. Every built-in scene is level around the origin, with its obstacle along +x."""

from __future__ import annotations

import math
import os
import re

import numpy as np

from go2_policy.errors import Go2Error, suggest
from go2_policy.files import read_yaml
from go2_policy.terrain.shapes import FLAT, Box, HeightField, Terrain
from go2_policy.terrain.tiles import TILES, Read, TileConfig, one_tile

_START_M, _HALF_WIDTH_M, _LANDING_M = 1.5, 2.0, 1.5


def _stairs(steps: int, rise_m: float, tread_m: float) -> Terrain:
    half_m = (steps - 1) * tread_m + _LANDING_M / 2
    return Terrain([
        Box((_START_M + half_m, 0, (i + 0.5) * rise_m), (half_m - i * tread_m, _HALF_WIDTH_M, rise_m / 2))
        for i in range(steps)
    ])  # fmt: skip


def _slopes() -> Terrain:
    angle, length_m, half_thick_m = math.radians(10), 2.0, 0.05
    run_m, height_m = length_m * math.cos(angle), length_m * math.sin(angle)
    middle_m = _START_M + run_m + _LANDING_M / 2
    boxes = [Box((middle_m, 0, height_m / 2), (_LANDING_M / 2, _HALF_WIDTH_M, height_m / 2))]
    for side in (-1, 1):
        x = middle_m + side * ((_LANDING_M + run_m) / 2 - half_thick_m * math.sin(angle))
        z = height_m / 2 - half_thick_m * math.cos(angle)
        quat = math.cos(angle / 2), 0, side * math.sin(angle / 2), 0
        boxes.append(Box((x, 0, z), (length_m / 2, _HALF_WIDTH_M, half_thick_m), quat))
    return Terrain(boxes)


def _rough() -> Terrain:
    bumps = np.pad(np.random.default_rng(0).random((39, 39)), 1).T
    return Terrain(field=HeightField(0.05 * bumps / bumps.max(), np.array([_START_M, -3.0]), 0.15))


SCENES = {
    "flat": FLAT,
    "stairs": _stairs(5, 0.08, 0.3),
    "staircase": _stairs(10, 0.17, 0.28),
    "slopes": _slopes(),
    "rough": _rough(),
}


def is_mjcf(scene: str) -> bool:
    return scene.lower().endswith(".xml")


def named_terrain(name: str, read: Read | None = None) -> Terrain:
    """A built-in scene, or a tile at a level: `stairs_up:7`, or `RUN/stairs_up:7` for a training run's."""
    if name in SCENES:
        return SCENES[name]
    tile = re.fullmatch(r"(.*/)?(\w+):(\d{1,9})", name)
    if not tile:
        names = [*SCENES, *(f"{kind}:0" for kind in TILES)]
        raise Go2Error(f"unknown scene {name!r}; {suggest(name, names)} (or name an MJCF file, NAME.xml)")
    settings = {"kind": "mesh", "shares": {tile[2]: 1}}
    if tile[1]:
        stored = read_yaml(os.path.expanduser(f"{tile[1]}config.yaml"))
        try:
            settings = {k: v for k, v in stored["env"]["terrain"].items() if k in TileConfig.model_fields}
        except (KeyError, TypeError, AttributeError):
            raise Go2Error(f"{tile[1]}config.yaml has no env.terrain: name a training run") from None
    config = TileConfig.parse(settings, name)
    if tile[2] not in config.columns or int(tile[3]) >= config.levels:
        found = f"{', '.join(dict.fromkeys(config.columns))}, at levels 0 to {config.levels - 1}"
        raise Go2Error(f"there is no tile {name}: that terrain has {found if config.columns else 'none'}")
    return one_tile(config, tile[2], int(tile[3]), read)
