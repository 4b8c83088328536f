"""What the robot stands on. Every built-in scene is level around the origin, with its obstacle along +x."""

from __future__ import annotations

import math
import os
from functools import partial
from pathlib import Path
from typing import Callable, Sequence

import mujoco
import numpy as np

from go2_policy.errors import Go2Error, suggest
from go2_policy.files import read_bytes
from go2_sim_bridge.physics.model import add_robot, new_world
from go2_sim_bridge.physics.scene_physics import adopt_physics
from go2_sim_bridge.physics.scene_size import check_size

MAX_SCENE_BYTES = 16 << 20
_START_M, _HALF_WIDTH_M = 1.5, 2.0
_ABREAST_M = _LANDING_M = 1.5
_STONE = (0.55, 0.53, 0.5, 1.0)

Builder = Callable[[mujoco.MjSpec], None]


def _box(spec: mujoco.MjSpec, centre_m: Sequence[float], half_m: Sequence[float], pitch: float = 0.0) -> None:
    quat = [math.cos(pitch / 2), 0, math.sin(pitch / 2), 0]
    spec.worldbody.add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, pos=centre_m, size=half_m, quat=quat, rgba=_STONE)


def _stairs(spec: mujoco.MjSpec, steps: int = 5, rise_m: float = 0.08, tread_m: float = 0.3) -> None:
    half_m = (steps - 1) * tread_m + _LANDING_M / 2
    for step in range(steps):
        centre = [_START_M + half_m, 0, (step + 0.5) * rise_m]
        _box(spec, centre, [half_m - step * tread_m, _HALF_WIDTH_M, rise_m / 2])


def _slopes(spec: mujoco.MjSpec) -> None:
    angle, length_m, landing_m, half_thick_m = math.radians(10), 2.0, 1.5, 0.05
    run_m, height_m = length_m * math.cos(angle), length_m * math.sin(angle)
    middle_m = _START_M + run_m + landing_m / 2
    _box(spec, [middle_m, 0, height_m / 2], [landing_m / 2, _HALF_WIDTH_M, height_m / 2])
    for side in (-1, 1):
        x = middle_m + side * ((landing_m + run_m) / 2 - half_thick_m * math.sin(angle))
        z = height_m / 2 - half_thick_m * math.cos(angle)
        _box(spec, [x, 0, z], [length_m / 2, _HALF_WIDTH_M, half_thick_m], side * angle)


def _rough(spec: mujoco.MjSpec) -> None:
    half_m, cells, height_m = 3.0, 41, 0.05
    heights = np.pad(np.random.default_rng(0).random((cells - 2, cells - 2)), 1)
    spec.add_hfield(
        name="rough", size=[half_m, half_m, height_m, 0.1], nrow=cells, ncol=cells, userdata=heights.ravel()
    )
    spec.worldbody.add_geom(
        type=mujoco.mjtGeom.mjGEOM_HFIELD, hfieldname="rough", pos=[_START_M + half_m, 0, 0], rgba=_STONE
    )


SCENES: dict[str, Builder] = {
    "flat": lambda spec: None,
    "stairs": _stairs,
    "staircase": partial(_stairs, steps=10, rise_m=0.17, tread_m=0.28),
    "slopes": _slopes,
    "rough": _rough,
}


def _attach(spec: mujoco.MjSpec, path: Path) -> None:
    if not path.suffix and not os.path.exists(path):
        raise Go2Error(f"unknown scene {str(path)!r}; {suggest(str(path), SCENES)} (or name an MJCF file)")
    read_bytes(path, MAX_SCENE_BYTES)
    if path.suffix != ".xml":
        raise Go2Error(f"{path}: a scene is an MJCF file whose name ends in .xml")
    check_size(path)
    scene = mujoco.MjSpec.from_file(str(path))
    if scene.actuators:
        raise Go2Error(f"{path} has actuators: give the surroundings alone, and the Go2 is added to them")
    adopt_physics(spec, scene, path)
    spec.attach(scene, prefix="scene/", frame=spec.worldbody.add_frame())


def prefixes(robots: int) -> list[str]:
    """What goes before each robot's names in the model."""
    return ["", *(f"{number}/" for number in range(1, robots))]


def build_model(scene: str | Builder, timestep_s: float, equip: Builder, robots: int = 1) -> mujoco.MjModel:
    """Robots abreast, after `equip`, in a scene that is named, an MJCF file or built. Their joints lead."""
    spec = new_world(timestep_s, floor=scene in SCENES)
    for index, prefix in enumerate(prefixes(robots)):
        add_robot(spec, prefix).pos[1] = _ABREAST_M * (index - (robots - 1) / 2)
    equip(spec)
    if callable(scene) or scene in SCENES:
        (scene if callable(scene) else SCENES[scene])(spec)
        return spec.compile()
    try:
        _attach(spec, Path(os.path.expanduser(scene)))
        return spec.compile()
    except Go2Error:
        raise
    except ValueError as error:
        raise Go2Error(f"{scene}: MuJoCo cannot load it: {' '.join(str(error).split()):.300}") from None
