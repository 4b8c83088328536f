"""Isaac Gym Preview 4, through its tensor API."""

from __future__ import annotations

from isaacgym import gymapi, gymtorch  # isort: skip  # It refuses to load after torch.

import math

import numpy as np
import torch
from torch import Tensor

from go2_policy.errors import Go2Error
from go2_policy.robot.description import BASE_LINK
from go2_policy.robot.joints import STAND_POSE_RAD, sdk_indices
from go2_policy.robot.rotations import body_to_world, world_to_body
from go2_training.backends import base
from go2_training.backends.base import Backend, Robots, World
from go2_training.backends.isaac_scene import Scene

_SPACING_M = 3.0
_XYZW_TO_WXYZ, _WXYZ_TO_XYZW = [3, 0, 1, 2], [1, 2, 3, 0]


class IsaacGymBackend(Backend):
    """`_root` and `_dof` are our own copy of the state, in Isaac Gym's layout.

    Of two calls to a setter between steps only the last takes effect, so writes gather in that copy
    and the next step sends them together. The simulation is prepared only at the first step, because
    centres of mass are fixed from then on.
    """

    _open = False

    def __init__(self, world: World) -> None:
        super().__init__(world)
        if self.device.type != "cpu" and not torch.cuda.is_available():
            raise Go2Error(f"torch cannot use {world.device}: check the driver, or use the cpu")
        if IsaacGymBackend._open:
            raise Go2Error("Isaac Gym allows one simulation in a process: close the other environment first")
        count, device = world.count, self.device
        self._origins_m = torch.zeros(count, 3, device=device)
        if world.terrain is None:  # PhysX tracks each pair of robots that overlap, though they never collide.
            robots, side = torch.arange(count), math.ceil(math.sqrt(count))
            self._origins_m[:, :2] = _SPACING_M * (
                torch.stack([robots % side, robots // side], 1) - side // 2
            )
        self._root = torch.zeros(count, 13, device=device)
        self._root[:, :3], self._root[:, 2], self._root[:, 6] = self._origins_m, 1.0, 1.0
        self._dof = torch.zeros(count, 12, 2, device=device)
        self._dof[..., 0] = torch.from_numpy(STAND_POSE_RAD)
        self._torque_nm = torch.zeros(count, 12, device=device)
        self._forces_n: Tensor | None = None
        self._written = [torch.arange(count, device=device)]

        gpu = None if device.type == "cpu" else self._root.device.index
        self._scene = scene = Scene(world, gpu, self._root[:, :3].tolist())
        self._gym, self._sim = scene.gym, scene.sim
        IsaacGymBackend._open = self._alive = True
        self._from_sdk = torch.tensor(sdk_indices(scene.joint_names), device=device)
        self._to_sdk = self._from_sdk.argsort()
        self._parts = [scene.body_names.index(part) for part in base.CONTACT_PARTS]
        self._trunk = scene.body_names.index(BASE_LINK)
        trunk = self._gym.get_actor_rigid_body_properties(*scene.actors[0])[self._trunk]
        self._trunk_kg = trunk.mass
        self._trunk_com_m = torch.tensor([trunk.com.x, trunk.com.y, trunk.com.z], device=device)
        self._com_m = self._trunk_com_m.repeat(count, 1)

    def _prepare(self) -> None:
        gym, sim = self._gym, self._sim
        if not gym.prepare_sim(sim):
            raise Go2Error("Isaac Gym could not prepare the simulation: try a lower env.count")
        self._sim_root = gymtorch.wrap_tensor(gym.acquire_actor_root_state_tensor(sim))
        self._sim_dof = gymtorch.wrap_tensor(gym.acquire_dof_state_tensor(sim))
        self._forces_n = gymtorch.wrap_tensor(gym.acquire_net_contact_force_tensor(sim))

    def step(self, torque_nm: Tensor) -> None:
        gym, sim, unwrap = self._gym, self._sim, gymtorch.unwrap_tensor
        if self._forces_n is None:
            self._prepare()
        if self._written:
            # Isaac Gym only borrows these tensors' memory, so `ids` has to outlive the step.
            ids, self._written = torch.cat(self._written).unique().int(), []
            gym.set_actor_root_state_tensor_indexed(sim, unwrap(self._root), unwrap(ids), len(ids))
            gym.set_dof_state_tensor_indexed(sim, unwrap(self._dof.view(-1, 2)), unwrap(ids), len(ids))
        self._torque_nm.copy_(torque_nm[:, self._from_sdk])
        gym.set_dof_actuation_force_tensor(sim, unwrap(self._torque_nm))
        gym.simulate(sim)
        gym.fetch_results(sim, True)
        gym.refresh_actor_root_state_tensor(sim)
        gym.refresh_dof_state_tensor(sim)
        gym.refresh_net_contact_force_tensor(sim)
        self._root.copy_(self._sim_root)
        self._dof.copy_(self._sim_dof.view_as(self._dof))

    def joints(self) -> tuple[Tensor, Tensor]:
        return self._dof[:, self._to_sdk, 0], self._dof[:, self._to_sdk, 1]

    def read(self) -> Robots:
        position_m, quat_xyzw, com_velocity, spin_world = self._root.split([3, 4, 3, 3], 1)
        quat = quat_xyzw[:, _XYZW_TO_WXYZ]
        velocity = com_velocity - torch.linalg.cross(spin_world, body_to_world(quat, self._com_m))
        gyro = world_to_body(quat, spin_world)
        return Robots(position_m - self._origins_m, quat, velocity, gyro, *self.joints())

    def contact_forces(self) -> Tensor:
        if self._forces_n is None:
            return self._root.new_zeros(self.world.count, len(self._parts), 3)
        return self._forces_n.view(self.world.count, -1, 3)[:, self._parts]

    def write(self, ids: Tensor, robots: Robots) -> None:
        position_m, quat = robots.position_m + self._origins_m[ids], robots.quat_wxyz
        spin_world = body_to_world(quat, robots.gyro)
        velocity = robots.lin_vel_world + torch.linalg.cross(
            spin_world, body_to_world(quat, self._com_m[ids])
        )
        self._root[ids] = torch.cat([position_m, quat[:, _WXYZ_TO_XYZW], velocity, spin_world], 1)
        self._dof[ids] = torch.stack([robots.q, robots.dq], 2)[:, self._from_sdk]
        if len(ids):
            self._written.append(ids.clone())

    def set_bodies(
        self, ids: Tensor, friction: Tensor, restitution: Tensor, payload_kg: Tensor, com_offset_m: Tensor
    ) -> None:
        gym, com_m = self._gym, self._trunk_com_m + com_offset_m
        if self._forces_n is not None and not torch.equal(com_m, self._com_m[ids]):
            raise Go2Error(
                "Isaac Gym cannot move a centre of mass once it runs: "
                "set env.randomization.redraw_bodies to false, or com_offset_m to 0"
            )
        state = self.read().rows(ids)
        self._com_m[ids] = com_m
        # Twice the values, as a contact has the mean of these and the ground's zeros.
        surfaces = 2 * torch.cat([friction, restitution.clamp(max=base.MAX_RESTITUTION)], 1)
        masses = torch.cat([self._trunk_kg + payload_kg, com_m], 1)
        for robot, surface, (mass_kg, *com) in zip(ids.tolist(), surfaces.tolist(), masses.tolist()):
            env, actor = self._scene.actors[robot]
            shapes = gym.get_actor_rigid_shape_properties(env, actor)
            for shape in shapes:
                shape.friction, shape.restitution = surface
            gym.set_actor_rigid_shape_properties(env, actor, shapes)
            bodies = gym.get_actor_rigid_body_properties(env, actor)
            bodies[self._trunk].mass, bodies[self._trunk].com = mass_kg, gymapi.Vec3(*com)
            gym.set_actor_rigid_body_properties(env, actor, bodies, recomputeInertia=False)
        self.write(ids, state)  # On a GPU, setting properties can put a robot back where it was made.

    def set_gravity(self, gravity_m_s2: Tensor) -> None:
        params = self._gym.get_sim_params(self._sim)
        params.gravity = gymapi.Vec3(*gravity_m_s2.tolist())
        self._gym.set_sim_params(self._sim, params)

    def render(self, robot: int) -> np.ndarray:
        """A write shows only after the next step."""
        gym, sim, camera, (env, _) = self._gym, self._sim, self._scene.camera, self._scene.actors[0]
        if camera is None or not self._alive:
            raise Go2Error(base.NO_CAMERA)
        target_m = np.array(self._root[robot, :3].tolist())
        eye_m = target_m + base.CAMERA_OFFSET_M
        gym.set_camera_location(camera, env, gymapi.Vec3(*eye_m), gymapi.Vec3(*target_m))
        gym.step_graphics(sim)
        gym.render_all_camera_sensors(sim)
        rgba = gym.get_camera_image(sim, env, camera, gymapi.IMAGE_COLOR)
        return rgba.reshape(base.PICTURE_HEIGHT, base.PICTURE_WIDTH, 4)[..., :3].copy()

    def close(self) -> None:
        if self._alive:
            self._gym.destroy_sim(self._sim)
            IsaacGymBackend._open = self._alive = False
