"""The calls that the backend makes, with the real signatures. A misuse that would crash raises instead."""

import copy
import os
import sys
import weakref
from types import SimpleNamespace

import mujoco
import numpy as np

from isaacgym import _mjcf
from isaacgym._physics import EFFORT_MODE, Actor, Box
from isaacgym._records import (  # noqa: F401
    AssetOptions,
    CameraProperties,
    PhysXParams,
    PlaneParams,
    RigidBodyProperties,
    RigidShapeProperties,
    SimParams,
    Transform,
    TriangleMeshParams,
    Vec3,
)

SIM_PHYSX, SIM_FLEX = 0, 1
UP_AXIS_Y, UP_AXIS_Z = 0, 1
DOF_MODE_EFFORT = EFFORT_MODE
CC_ALL_SUBSTEPS = 2
IMAGE_COLOR = 0
ENV_SPACE, LOCAL_SPACE = 0, 1

_JOINT_FLOATS = ("lower", "upper", "velocity", "effort", "stiffness", "damping", "friction", "armature")
_JOINT = np.dtype([("driveMode", "i4"), *((name, "f4") for name in _JOINT_FLOATS)])


class Tensor:
    """Describes memory that somebody else has to keep alive."""

    def __init__(self, owner, view=lambda array: array):
        self._owner, self._view = weakref.ref(owner), view

    def _array(self):
        assert self._owner() is not None, "this tensor's memory has been freed"
        return self._view(self._owner())


def acquire_gym():
    return Gym()


class Gym:
    _running = None

    def create_sim(self, compute_device=0, graphics_device=0, type=SIM_FLEX, params=None):
        assert Gym._running is None, "PhysX allows one simulation in a process"
        assert type == SIM_PHYSX, "only PhysX has a tensor API"
        if params.use_gpu_pipeline:
            cuda = sys.modules["torch"].cuda
            if not cuda.is_available():
                return None
            assert cuda.current_device() == compute_device, "torch on another GPU makes illegal accesses"
        Gym._running = SimpleNamespace(
            params=copy.deepcopy(params), graphics=graphics_device >= 0, actors=[], models={}, pending={},
            ground=[], surface=PlaneParams(), prepared=False, fetched=True, cameras=[], shown=[],
            robots=[], materials=set(),
        )  # fmt: skip
        return Gym._running

    def destroy_sim(self, arg0):
        assert arg0 is Gym._running, "destroyed twice"
        Gym._running = None

    def get_sim_params(self, arg0):
        return copy.deepcopy(arg0.params)

    def set_sim_params(self, arg0, arg1):
        arg0.params = copy.deepcopy(arg1)

    def add_ground(self, sim, params):
        sim.ground, sim.surface = _mjcf.plane(params.normal._tuple()), copy.deepcopy(params)

    def add_triangle_mesh(self, arg0, arg1, arg2, arg3):
        assert (arg1.dtype, arg1.shape) == (np.float32, (3 * arg3.nb_vertices,))
        assert (arg2.dtype, arg2.shape) == (np.uint32, (3 * arg3.nb_triangles,))
        vertices = arg1.reshape(-1, 3) + np.float32(arg3.transform.p._tuple())
        arg0.ground += _mjcf.mesh(vertices, arg2.reshape(-1, 3), f"grid{len(arg0.ground)}")
        arg0.surface = copy.deepcopy(arg3)

    def create_box(self, sim, width, height, depth, options=None):
        return SimpleNamespace(
            body=_mjcf.box((width, height, depth), options), options=copy.deepcopy(options)
        )

    def load_asset(self, sim, rootpath, filename, options=None):
        body, limits = _mjcf.robot(os.path.join(rootpath, filename), options.collapse_fixed_joints)
        for geom in body.iter("geom"):
            if geom.get("type") == "cylinder" and options.replace_cylinder_with_capsule:
                geom.set("type", "capsule")
        joints = np.zeros(len(limits), _JOINT)
        joints["driveMode"] = options.default_dof_drive_mode
        for name in ("lower", "upper", "velocity", "effort"):
            joints[name] = [float(limit[name]) for limit in limits.values()]
        return SimpleNamespace(body=body, joints=joints, names=list(limits), options=copy.deepcopy(options))

    def get_asset_dof_names(self, arg0):
        return list(arg0.names)

    def get_asset_rigid_body_names(self, arg0):
        return [body.get("name") for body in arg0.body.iter("body")]

    def get_asset_dof_properties(self, arg0):
        return arg0.joints.copy()

    def create_env(self, arg0, arg1, arg2, arg3):
        assert arg1._tuple() == arg2._tuple() == (0, 0, 0), "the stand-in does not space environments out"
        return SimpleNamespace(sim=arg0, actors=[])

    def create_actor(self, env, asset, pose, name=None, group=-1, filter=-1, segmentationId=0):
        sim = env.sim
        assert not sim.prepared, "actors must be made before prepare_sim"
        assert group == len(sim.robots) - bool(env.actors), "an environment needs a group of its own"
        if not env.actors:
            env.robot, env.filter = asset, filter
        assert not (env.actors and filter & env.filter), (
            "a box that shares a filter bit passes through its robot"
        )
        boxes = [box.asset for box in env.actors[1:]] + [asset] * bool(env.actors)
        key = env.filter, len(boxes)
        if key not in sim.models:
            text = _mjcf.world(env.robot.body, sim.ground, env.filter == 0, [box.body for box in boxes])
            sim.models[key] = mujoco.MjModel.from_xml_string(text)
        if boxes:
            env.actors[0].load(sim.models[key])
            env.actors.append(Box(env.actors[0], asset, len(boxes)))
            for box in env.actors[1:]:
                box.set_surfaces(box.surfaces)
        else:
            env.actors.append(Actor(sim.models[key], asset, sim.surface, pose.p._tuple()))
            sim.robots.append(env.actors[0])
        sim.actors.append(env.actors[-1])
        return len(env.actors) - 1

    def set_actor_dof_properties(self, arg0, arg1, arg2):
        arg0.actors[arg1].set_joints(arg2)
        return True

    def get_actor_rigid_shape_properties(self, arg0, arg1):
        return [RigidShapeProperties(*surface) for surface in arg0.actors[arg1].surfaces]

    def set_actor_rigid_shape_properties(self, arg0, arg1, arg2):
        surfaces = [(shape.friction, shape.restitution) for shape in arg2]
        arg0.sim.materials.update(surfaces)
        assert len(arg0.sim.materials) < 2**16, "PhysX holds 64K materials"
        arg0.actors[arg1].set_surfaces(surfaces)
        return True

    def get_actor_rigid_body_properties(self, arg0, arg1):
        model, bodies = arg0.actors[arg1].model, arg0.actors[arg1].bodies
        pairs = zip(model.body_mass[bodies], model.body_ipos[bodies])
        return [RigidBodyProperties(mass, Vec3(*com)) for mass, com in pairs]

    def set_actor_rigid_body_properties(self, env, actorHandle, props, recomputeInertia=False):
        """As on a GPU: once prepared, centres of mass stay, and the actor jumps back to its start."""
        assert not recomputeInertia, "the stand-in keeps the URDF's inertia"
        actor = env.actors[actorHandle]
        actor.model.body_mass[actor.bodies] = [body.mass for body in props]
        if not env.sim.prepared:
            actor.model.body_ipos[actor.bodies] = [body.com._tuple() for body in props]
        actor.update_constants()
        actor.restart()
        return True

    def prepare_sim(self, arg0):
        count, model = len(arg0.robots), arg0.robots[0].model
        arg0.roots = np.zeros((len(arg0.actors), 13), np.float32)
        arg0.dofs = np.zeros((count * 12, 2), np.float32)
        arg0.forces = np.zeros((count * (model.nbody - 1), 3), np.float32)
        arg0.prepared = True
        return True

    def acquire_actor_root_state_tensor(self, arg0):
        return Tensor(_ready(arg0).roots)

    def acquire_dof_state_tensor(self, arg0):
        return Tensor(_ready(arg0).dofs)

    def acquire_net_contact_force_tensor(self, arg0):
        return Tensor(_ready(arg0).forces)

    def refresh_actor_root_state_tensor(self, arg0):
        for actor, row in zip(_ready(arg0).actors, arg0.roots):
            actor.get_root(row)
        return True

    def refresh_dof_state_tensor(self, arg0):
        _ready(arg0).dofs[:, 0] = np.concatenate([actor.data.qpos[7:19] for actor in arg0.robots])
        arg0.dofs[:, 1] = np.concatenate([actor.data.qvel[6:18] for actor in arg0.robots])
        return True

    def refresh_net_contact_force_tensor(self, arg0):
        _ready(arg0).forces[:] = np.concatenate([actor.contact_forces() for actor in arg0.robots])
        return True

    def set_actor_root_state_tensor_indexed(self, arg0, arg1, arg2, arg3):
        return _defer(arg0, "roots", arg1, arg0.roots.size, arg2, arg3)

    def set_dof_state_tensor_indexed(self, arg0, arg1, arg2, arg3):
        return _defer(arg0, "dofs", arg1, arg0.dofs.size, arg2, arg3)

    def set_dof_actuation_force_tensor(self, arg0, arg1):
        return _defer(arg0, "torques", arg1, len(arg0.dofs))

    def apply_rigid_body_force_tensors(self, sim, forceTensor=None, torqueTensor=None, space=ENV_SPACE):
        assert forceTensor is None and space == ENV_SPACE, (
            "the stand-in applies only torques, in the world frame"
        )
        return _defer(sim, "moments", torqueTensor, sim.forces.size)

    def simulate(self, arg0):
        assert _ready(arg0).params.up_axis == UP_AXIS_Z, "the stand-in has z up"
        for actor, row in _take(arg0, "roots"):
            actor.set_root(row)
        for actor, row in _take(arg0, "dofs"):
            actor.data.qpos[7:19], actor.data.qvel[6:18] = row[::2], row[1::2]
        torques, moments = dict(_take(arg0, "torques")), dict(_take(arg0, "moments"))
        for actor in arg0.robots:
            applied = moments[actor].reshape(-1, 3) if moments else 0.0
            actor.step(torques.get(actor, 0.0), applied, arg0.params)
        arg0.fetched = arg0.params.use_gpu_pipeline

    def fetch_results(self, arg0, arg1):
        arg0.fetched = arg1

    def create_camera_sensor(self, arg0, arg1):
        if not arg0.sim.graphics:
            return -1
        image = np.zeros((arg1.height, arg1.width, 4), np.uint8)
        arg0.sim.cameras.append(SimpleNamespace(image=image, fov=arg1.horizontal_fov))
        return len(arg0.sim.cameras) - 1

    def set_camera_location(self, arg0, arg1, arg2, arg3):
        camera = arg1.sim.cameras[arg0]
        camera.eye, camera.target = np.array(arg2._tuple()), np.array(arg3._tuple())

    def step_graphics(self, arg0):
        arg0.shown = list(arg0.robots)

    def render_all_camera_sensors(self, arg0):
        for camera in arg0.cameras:
            camera.image[:] = 0, 0, 0, 255
            for actor in arg0.shown:
                actor.paint(camera.image, camera.eye, camera.target, camera.fov)
        arg0.shown = []

    def get_camera_image(self, arg0, arg1, arg2, arg3):
        """Each row holds its pixels' RGBA end to end."""
        image = arg0.cameras[arg2].image
        return image.reshape(len(image), -1)


def _ready(sim):
    assert sim is Gym._running, "this simulation has been destroyed"
    assert sim.prepared, "the tensor API needs prepare_sim"
    assert sim.fetched, "the step has not finished: call fetch_results"
    return sim


def _defer(sim, name, values, size, ids=None, count=0):
    """A setter's tensors are read at the next step, and a second call replaces the first."""
    assert (values._array().dtype, values._array().size) == (np.float32, size), "expected every actor's rows"
    if ids is not None:
        assert ids._array().dtype == np.int32, "indices must be int32"
        assert 0 < count == len(set(ids._array()[:count])), "indices must be distinct"
    _ready(sim).pending[name] = values, ids, count
    return True


def _take(sim, name):
    if name not in sim.pending:
        return []
    values, ids, count = sim.pending.pop(name)
    owners = sim.actors if name == "roots" else sim.robots
    rows = dict(zip(owners, values._array().reshape(len(owners), -1)))
    # An index always counts every actor, with joints or without.
    chosen = owners if ids is None else [sim.actors[i] for i in ids._array()[:count]]
    return [(actor, rows[actor]) for actor in chosen]
