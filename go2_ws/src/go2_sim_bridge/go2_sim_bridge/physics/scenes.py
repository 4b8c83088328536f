"""Robots in a scene: a terrain, which may be named, or an MJCF file."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Callable

import mujoco
import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.files import read_bytes
from go2_policy.robot.description import BASE_LINK
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.joints import JOINT_NAMES
from go2_policy.robot.rotations import body_to_world, quat_from_yaw
from go2_policy.terrain.scenes import is_mjcf, named_terrain
from go2_policy.terrain.shapes import Box, Terrain
from go2_sim_bridge.physics import scene_robot
from go2_sim_bridge.physics.model import add_robot, add_sensors, apply_dynamics, new_world
from go2_sim_bridge.physics.scene_physics import adopt_options, parse_scene, rank_contacts
from go2_sim_bridge.physics.scene_size import check_size

MAX_SCENE_BYTES = 16 << 20
_ABREAST_M = 1.5


def _attach(spec: mujoco.MjSpec, path: Path, trunks: list[mujoco.MjsBody]) -> None:
    text = read_bytes(path, MAX_SCENE_BYTES)
    check_size(path.absolute())
    scene = parse_scene(path, text)
    try:
        robot = scene_robot.find_robot(scene)
    except Go2Error as error:
        raise Go2Error(f"{path}: {error}") from None
    if robot:
        scene_robot.hand_over_contacts(scene, robot)
    rank_contacts(scene, spec.geom("trunk"), path)
    if robot:
        floor_m, yaw_rad = scene_robot.start_of(scene, robot)
        for trunk in trunks:
            trunk.quat = quat_from_yaw(np.array(yaw_rad))
            trunk.pos = floor_m + body_to_world(trunk.quat, trunk.pos)
        scene_robot.remove(scene, robot)
    if scene.actuators:
        raise Go2Error(
            f"{path} has actuators that are not a Go2's, whose joints are named as {JOINT_NAMES[0]}: "
            "give the surroundings alone, and the Go2 is added to them"
        )
    adopt_options(spec, scene, path)
    spec.attach(scene, prefix="scene/", frame=spec.worldbody.add_frame())


def prefixes(robots: int) -> list[str]:
    """What goes before each robot's names in the model."""
    return ["", *(f"{number}/" for number in range(1, robots))]


def build_model(
    scene: str | Terrain,
    timestep_s: float,
    dynamics: Dynamics | None = None,
    robots: int = 1,
    equip: Callable[[mujoco.MjSpec], None] = lambda spec: None,
) -> mujoco.MjModel:
    """Robots abreast, each with these `dynamics`, after `equip`. Their joints and sensors lead."""
    if isinstance(scene, str) and not is_mjcf(scene):
        scene = scene_terrain(scene)
    spec = new_world(timestep_s, scene if isinstance(scene, Terrain) else None)
    for index, prefix in enumerate(prefixes(robots)):
        add_robot(spec, prefix).pos[1] = _ABREAST_M * (index - (robots - 1) / 2)
        add_sensors(spec, prefix)
        apply_dynamics(spec, dynamics or Dynamics(), prefix)
    equip(spec)
    if isinstance(scene, Terrain):
        return spec.compile()
    try:
        trunks = [spec.body(prefix + BASE_LINK) for prefix in prefixes(robots)]
        _attach(spec, Path(os.path.expanduser(scene)), trunks)
        return spec.compile()
    except Go2Error:
        raise
    except ValueError as error:
        raise Go2Error(f"{scene}: MuJoCo cannot load it: {' '.join(str(error).split()):.300}") from None


def scene_terrain(name: str) -> Terrain:
    """Whatever `--scene` takes, as a terrain."""
    return file_terrain(name) if is_mjcf(name) else named_terrain(name, file_terrain)


def file_terrain(path: str) -> Terrain:
    """An MJCF file as a terrain, which any simulator can build."""
    usual = mujoco.MjOption()
    model = build_model(path, usual.timestep)
    if model.opt != usual or model.nflex:
        raise Go2Error(f"{path}: training takes no <option> or flex; set physics under env.randomization")
    if (model.qpos0[[0, 1, 6]] != 0).any():
        raise Go2Error(f"{path}: training starts robots at the origin: move the scene's own robot there")
    data, kinds, boxes, floor = mujoco.MjData(model), mujoco.mjtGeom, [], False
    mujoco.mj_kinematics(model, data)
    solid = (model.geom_contype | model.geom_conaffinity) > 0
    for index in (solid & (model.body_rootid[model.geom_bodyid] != model.body(BASE_LINK).id)).nonzero()[0]:
        geom, placed, quat = model.geom(index), data.geom(index), np.zeros(4)
        plain = not (geom.priority or model.body_weldid[geom.bodyid])
        if plain and geom.type == kinds.mjGEOM_BOX:
            mujoco.mju_mat2Quat(quat, placed.xmat)
            boxes.append(Box(placed.xpos.copy(), geom.size.copy(), quat))
        elif plain and geom.type == kinds.mjGEOM_PLANE and (placed.xpos[2], placed.xmat[8]) == (0, 1):
            floor = True
        else:
            raise Go2Error(
                f"{path}: training takes only fixed boxes and a level plane at z = 0, with no friction or "
                f"other contact setting: change {geom.name or f'the geom at {placed.xpos.tolist()}'}"
            )
    if not (floor or boxes):
        raise Go2Error(f"{path} has no ground: add a floor at the origin")
    return Terrain(boxes, floor=floor)
