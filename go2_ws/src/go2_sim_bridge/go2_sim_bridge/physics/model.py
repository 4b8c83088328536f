"""The robot's description as a MuJoCo model. The bridge and the trainer both start from it."""

from __future__ import annotations

from typing import Callable

import mujoco
import numpy as np

from go2_policy.robot import description, joints
from go2_policy.robot.description import Shape
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.rotations import quat_from_rpy
from go2_policy.terrain.shapes import FLAT, Terrain

JOINT_DAMPING = 0.1  # N·m·s/rad
JOINT_FRICTION_NM = 0.2
FLOOR_FRICTION = 0.8
SENSOR_VALUES = 7

_SHELL, _RUBBER, _CARGO = (0.7, 0.72, 0.78, 1.0), (0.1, 0.1, 0.1, 1.0), (0.9, 0.55, 0.2, 1.0)
_STONE = (0.55, 0.53, 0.5, 1.0)


def new_world(timestep_s: float, terrain: Terrain | None = FLAT) -> mujoco.MjSpec:
    """A lit world, empty but for the ground. Its plane is named `floor`."""
    spec = mujoco.MjSpec()
    spec.compiler.degree = False
    spec.option.timestep = timestep_s
    spec.visual.headlight.ambient = [0.4] * 3
    spec.worldbody.add_light(pos=[0, 0, 4], dir=[0.3, 0.2, -1], type=mujoco.mjtLightType.mjLIGHT_DIRECTIONAL)
    spec.add_texture(
        name="ground", type=mujoco.mjtTexture.mjTEXTURE_2D, builtin=mujoco.mjtBuiltin.mjBUILTIN_CHECKER,
        rgb1=[0.25, 0.33, 0.4], rgb2=[0.33, 0.42, 0.5], width=64, height=64,
    )  # fmt: skip
    material = spec.add_material(name="ground", texuniform=True, texrepeat=[2, 2])
    material.textures[mujoco.mjtTextureRole.mjTEXROLE_RGB] = "ground"
    if terrain:
        _add_terrain(spec, terrain)
    return spec


def _add_terrain(spec: mujoco.MjSpec, terrain: Terrain) -> None:
    kinds, add = mujoco.mjtGeom, spec.worldbody.add_geom
    look: dict = {"rgba": _STONE} if terrain.floor else {"material": "ground"}
    if terrain.floor:
        add(name="floor", type=kinds.mjGEOM_PLANE, size=[0, 0, 1], material="ground")
    for box in terrain.boxes:
        add(type=kinds.mjGEOM_BOX, pos=box.centre_m, size=box.half_m, quat=box.quat_wxyz, **look)
    if terrain.field:
        heights_m, corner_m, cell_m = terrain.field
        half_m = (np.array(heights_m.shape) - 1) * cell_m / 2
        # MuJoCo scales the samples to [0, 1], and its rows run along x.
        spec.add_hfield(
            name="terrain", nrow=heights_m.shape[1], ncol=heights_m.shape[0], userdata=heights_m.T.ravel(),
            size=[*half_m, max(np.ptp(heights_m), 1e-6), 1.0],
        )  # fmt: skip
        # On a body of its own, its huge bounds do not slow the search among the boxes.
        body, pos = spec.worldbody.add_body(), [*(corner_m + half_m), heights_m.min()]
        body.add_geom(type=kinds.mjGEOM_HFIELD, hfieldname="terrain", pos=pos, **look)


def _add_shape(body: mujoco.MjsBody, shape: Shape, origin_m: np.ndarray, name: str) -> mujoco.MjsGeom:
    size = np.zeros(3)
    size[: len(shape.size_m)] = shape.size_m
    size /= 2 if shape.kind == "box" else (1, 2, 1)
    geom = body.add_geom(
        name=name,
        type=getattr(mujoco.mjtGeom, f"mjGEOM_{shape.kind.upper()}"),
        size=size,
        pos=origin_m + shape.position_m,
        quat=quat_from_rpy(np.array(shape.rpy_rad)),
        rgba=_RUBBER if shape.kind == "sphere" else _SHELL,
        mass=0,
    )
    # With priority, the robot's friction decides each contact, unless a scene file gives its own.
    geom.priority, geom.friction[0] = 1, FLOOR_FRICTION
    return geom


def add_robot(
    spec: mujoco.MjSpec,
    prefix: str = "",
    collides: Callable[[str], bool] = lambda shape: True,
    self_collision: bool = True,
) -> mujoco.MjsBody:
    """Add a Go2 with torque motors, and return its trunk.

    Bodies, joints and geoms take the description's names after `prefix`; motors are named as their joints,
    and the IMU is the site `imu_link`. Joints and motors are in the SDK's order. Only shapes for whose name
    `collides` is true touch anything; without `self_collision` they touch the ground alone.
    """
    bodies: dict[str | None, mujoco.MjsBody] = {None: spec.worldbody}
    for link in description.LINKS:
        body, origin = bodies[link.parent], np.array(link.origin_m)
        if link.parent and not link.axis:
            # A fixed link becomes a site on its parent: each body costs time in every step.
            body.add_site(name=prefix + link.name, pos=origin, group=4)
            body.mass += link.mass_kg
        else:
            body = bodies[link.name] = body.add_body(name=prefix + link.name, pos=origin)
            body.explicitinertial, body.mass, body.ipos = True, link.mass_kg, link.com_m
            body.fullinertia, origin = link.inertia_kg_m2, np.zeros(3)
        if link.axis:
            _add_motor(spec, body, f"{link.name}_joint", link.axis, prefix)
        for shape in link.shapes:
            geom = _add_shape(body, shape, origin, prefix + shape.name)
            geom.contype = int(collides(shape.name))
            geom.conaffinity = geom.contype if self_collision else 0
    trunk = bodies[description.BASE_LINK]
    trunk.add_freejoint(name=f"{prefix}root")
    return trunk


def _add_motor(
    spec: mujoco.MjSpec, body: mujoco.MjsBody, name: str, axis: description.Vec3, prefix: str
) -> None:
    slot = joints.JOINT_NAMES.index(name)
    body.add_joint(
        name=prefix + name,
        axis=axis,
        range=[joints.Q_MIN_RAD[slot], joints.Q_MAX_RAD[slot]],
        armature=description.ROTOR_INERTIA_KG_M2,
        damping=JOINT_DAMPING,
        frictionloss=JOINT_FRICTION_NM,
    )
    spec.add_actuator(name=prefix + name, target=prefix + name, trntype=mujoco.mjtTrn.mjTRN_JOINT)


def add_sensors(spec: mujoco.MjSpec, prefix: str = "") -> None:
    """A robot's `SENSOR_VALUES`: its accelerometer's, and the force on each foot."""
    site = mujoco.mjtObj.mjOBJ_SITE
    spec.add_sensor(type=mujoco.mjtSensor.mjSENS_ACCELEROMETER, objtype=site, objname=f"{prefix}imu_link")
    for foot in (f"{prefix}{leg}_foot" for leg in joints.LEGS):
        spec.site(foot).size = [1.1 * description.FOOT_RADIUS_M] * 3
        spec.add_sensor(type=mujoco.mjtSensor.mjSENS_TOUCH, objtype=site, objname=foot)


def apply_dynamics(spec: mujoco.MjSpec, dynamics: Dynamics, prefix: str = "") -> None:
    """Give a robot that `add_robot` made all of `dynamics` but the delay and strength, which are its motors'.

    Each payload is a box that collides as the trunk does.
    """
    trunk, shell = spec.body(prefix + description.BASE_LINK), spec.geom(f"{prefix}trunk")
    loaded = dynamics.trunk()
    trunk.mass, trunk.ipos, trunk.fullinertia = loaded.mass_kg, loaded.com_m, loaded.inertia_kg_m2
    for shape in loaded.shapes[len(description.LINKS[0].shapes) :]:
        geom = _add_shape(trunk, shape, np.zeros(3), prefix + shape.name)
        geom.contype, geom.conaffinity, geom.rgba = shell.contype, shell.conaffinity, _CARGO
    for slot, name in enumerate(joints.JOINT_NAMES):
        joint = spec.joint(prefix + name)
        if dynamics.joint_friction_nm:
            joint.frictionloss = dynamics.joint_friction_nm[slot]
        if dynamics.joint_damping:
            joint.damping[0] = dynamics.joint_damping[slot]
        if dynamics.rotor_inertia_kg_m2:
            joint.armature = dynamics.rotor_inertia_kg_m2[slot]
    if dynamics.floor_friction is not None:
        for geom in trunk.find_all("geom"):
            geom.friction[0] = dynamics.floor_friction
