"""The training world as a MuJoCo model, for the CPU and GPU backends alike."""

from __future__ import annotations

import math

import mujoco
import numpy as np
import torch
from torch import Tensor

from go2_policy.robot.description import BASE_LINK
from go2_sim_bridge.physics.model import add_robot, apply_dynamics, new_world
from go2_training.backends.base import CONTACT_PARTS, MAX_RESTITUTION, PropShape, WorldSpec

_FORCE, _NET = 2, 3  # A contact sensor's data and reduction.


def build_model(world: WorldSpec) -> mujoco.MjModel:
    """Its sensors give the force that each of `CONTACT_PARTS` exerts."""
    spec = new_world(world.dt_s, world.terrain)
    add_robot(spec, self_collision=world.self_collision)
    apply_dynamics(spec, world.structure)
    if world.prop:
        _add_prop(spec, world.prop)
    for part in CONTACT_PARTS:
        kind = mujoco.mjtObj.mjOBJ_BODY if part == BASE_LINK else mujoco.mjtObj.mjOBJ_GEOM
        spec.add_sensor(
            type=mujoco.mjtSensor.mjSENS_CONTACT, objtype=kind, objname=part, intprm=[_FORCE, _NET, 1]
        )
    # Each of these was measured: a lone robot gains nothing from islands, nor from a midphase until
    # there are boxes to sort through.
    off = mujoco.mjtDisableBit
    spec.option.disableflags = off.mjDSBL_ISLAND | off.mjDSBL_EULERDAMP
    if not world.terrain.boxes:
        spec.option.disableflags |= off.mjDSBL_MIDPHASE
    spec.option.iterations, spec.option.tolerance = 6, 1e-3
    model = spec.compile()
    # MuJoCo's own joint friction nearly doubles the cost of a step.
    model.dof_frictionloss[:] = model.dof_damping[:] = 0.0
    return model


def _add_prop(spec: mujoco.MjSpec, prop: PropShape) -> None:
    box = mujoco.mjtGeom.mjGEOM_BOX
    if prop.support_size_m:  # A mocap body, which each simulation of a batch can place where it likes.
        spec.worldbody.add_body(mocap=True).add_geom(type=box, size=np.array(prop.support_size_m) / 2)
    body = spec.worldbody.add_body()
    body.add_freejoint()
    geom = body.add_geom(type=box, size=np.array(prop.size_m) / 2, mass=prop.mass_kg, rgba=[0.8, 0.6, 0.3, 1])
    geom.priority, geom.friction[0] = 2, prop.friction


def damping_ratio(restitution: Tensor) -> Tensor:
    """The contact spring's damping ratio at which a body rebounds with this share of its speed."""
    decay = -torch.log(restitution.clamp(1e-9, MAX_RESTITUTION))
    return decay / torch.sqrt(math.pi**2 + decay**2)
