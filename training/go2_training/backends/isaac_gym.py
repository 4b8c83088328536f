"""Isaac Gym Preview 4, through its tensor API."""

from __future__ import annotations

from isaacgym import gymapi, gymtorch  # isort: skip  # It refuses to load after torch.

import numpy as np
import torch
from torch import Tensor

from go2_policy.arrays import columns, indices_like, like
from go2_policy.errors import Go2Error
from go2_policy.robot.description import BASE_LINK
from go2_policy.robot.joints import LEGS, STAND_POSE_RAD, sdk_indices
from go2_policy.robot.rotations import body_to_world, world_to_body
from go2_training.backends import base
from go2_training.backends.base import Backend, Robots, WorldSpec
from go2_training.backends.isaac_scene import PARKED_M, IsaacSim, origins_m

# PhysX holds 64K materials and frees none, so friction and restitution come in these steps.
_MATERIAL_STEPS = (0.01, 0.025)


class IsaacGymBackend(Backend):
    """`_actors` and `_dof` are our own copy of the state, in Isaac Gym's layout; `_root` is the robots' part.

    Of two calls to a setter between steps only the last takes effect, so writes gather in that copy
    and the next step sends them together. The simulation is prepared only at the first step, because
    centres of mass are fixed from then on.
    """

    has_props = True
    _open = False

    def __init__(self, world: WorldSpec) -> None:
        super().__init__(world)
        if IsaacGymBackend._open:
            raise Go2Error("Isaac Gym allows one simulation in a process: close the other environment first")
        count, device, origins = world.count, self.device, origins_m(world)
        self._scene = scene = IsaacSim(world, device.index if device.type == "cuda" else None, origins)
        self._gym, self._sim = scene.gym, scene.sim
        IsaacGymBackend._open = self._alive = True
        self._actors = torch.zeros(count, scene.per_robot, 13, device=device)
        self._root, self._origins_m = self._actors[:, 0], like(origins, self._actors)
        self._actors[..., :3] = self._origins_m[:, None] + like(PARKED_M[: scene.per_robot], self._root)
        self._actors[..., 6] = 1.0
        self._dof = torch.zeros(count, 12, 2, device=device)
        self._dof[..., 0] = like(STAND_POSE_RAD, self._dof)
        self._torque_nm = torch.zeros(count, 12, device=device)
        self._forces_n: Tensor | None = None
        self._written = torch.ones(count, dtype=torch.bool, device=device)
        self._any_written = True

        self._from_sdk = torch.tensor(sdk_indices(scene.joint_names), device=device)
        self._to_sdk = self._from_sdk.argsort()
        self._parts = indices_like(
            [scene.body_names.index(part) for part in base.CONTACT_PARTS[4:]], self._root
        )
        self._calves = indices_like([scene.body_names.index(f"{leg}_calf") for leg in LEGS], self._root)
        self._bodies = len(scene.body_names) + scene.per_robot - 1
        self._moments_nm: Tensor | None = None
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
        self._feet_n = gymtorch.wrap_tensor(gym.acquire_force_sensor_tensor(sim))

    def step(self, torque_nm: Tensor) -> None:
        gym, sim, unwrap = self._gym, self._sim, gymtorch.unwrap_tensor
        if self._forces_n is None:
            self._prepare()
        if self._any_written:
            # Isaac Gym only borrows these tensors' memory, so they have to outlive the step.
            each = self._scene.per_robot
            robots = (each * self._written.nonzero()[:, 0]).int()
            actors = (robots[:, None] + torch.arange(each, device=self.device)).flatten().int()
            roots, dofs = unwrap(self._actors.view(-1, 13)), unwrap(self._dof.view(-1, 2))
            gym.set_actor_root_state_tensor_indexed(sim, roots, unwrap(actors), len(actors))
            gym.set_dof_state_tensor_indexed(sim, dofs, unwrap(robots), len(robots))
            self._written.zero_()
            self._any_written = False
        self._torque_nm.copy_(columns(torque_nm, self._from_sdk))
        gym.set_dof_actuation_force_tensor(sim, unwrap(self._torque_nm))
        if self._moments_nm is not None:  # They last for one step.
            gym.apply_rigid_body_force_tensors(sim, None, unwrap(self._moments_nm), gymapi.ENV_SPACE)
        gym.simulate(sim)
        if self.device.type == "cpu":  # On a GPU the tensors follow by themselves, and this would only wait.
            gym.fetch_results(sim, True)
        gym.refresh_actor_root_state_tensor(sim)
        gym.refresh_dof_state_tensor(sim)
        self._actors.copy_(self._sim_root.view_as(self._actors))
        self._dof.copy_(self._sim_dof.view_as(self._dof))

    def joints(self) -> tuple[Tensor, Tensor]:
        return columns(self._dof[..., 0], self._to_sdk), columns(self._dof[..., 1], self._to_sdk)

    def read(self) -> Robots:
        position_m, quat_xyzw, com_velocity, spin_world = self._root.split([3, 4, 3, 3], 1)
        quat = quat_xyzw.roll(1, 1)
        velocity = com_velocity - torch.linalg.cross(spin_world, body_to_world(quat, self._com_m))
        gyro = world_to_body(quat, spin_world)
        return Robots(position_m - self._origins_m, quat, velocity, gyro, *self.joints())

    def contact_forces(self) -> Tensor:
        """The net contact forces leave out friction, and on a GPU they are unreliable on a triangle mesh.

        So the feet have force sensors. No other part can: a sensor also feels the parts beyond its own.
        """
        count = self.world.count
        if self._forces_n is None:
            return self._root.new_zeros(count, len(base.CONTACT_PARTS), 3)
        self._gym.refresh_force_sensor_tensor(self._sim)
        self._gym.refresh_net_contact_force_tensor(self._sim)
        others_n = self._forces_n.view(count, -1, 3).index_select(1, self._parts)
        return torch.cat([self._feet_n.view(count, 4, 6)[..., :3], others_n], 1)

    def write(self, ids: Tensor, robots: Robots) -> None:
        position_m, quat = robots.position_m + self._origins_m[ids], robots.quat_wxyz
        spin_world = body_to_world(quat, robots.gyro)
        velocity = robots.lin_vel_world + torch.linalg.cross(
            spin_world, body_to_world(quat, self._com_m[ids])
        )
        self._root[ids] = torch.cat([position_m, quat.roll(-1, 1), velocity, spin_world], 1)
        self._dof[ids] = torch.stack([robots.q, robots.dq], 2)[:, self._from_sdk]
        self._note_write(ids)

    def _note_write(self, ids: Tensor) -> None:
        self._written.index_fill_(0, ids, True)
        self._any_written = self._any_written or len(ids) > 0

    def set_foot_moments(self, moments_nm: Tensor) -> None:
        if self._moments_nm is None:
            self._moments_nm = moments_nm.new_zeros(self.world.count, self._bodies, 3)
        self._moments_nm.index_copy_(1, self._calves, moments_nm)

    def props(self) -> tuple[Tensor, Tensor]:
        box = self._actors[:, 1]
        return box[:, :3] - self._origins_m, box[:, 3:7].roll(1, 1)

    def place_props(
        self, ids: Tensor, position_m: Tensor, quat_wxyz: Tensor, support_m: Tensor, support_wxyz: Tensor
    ) -> None:
        poses = [(position_m, quat_wxyz), (support_m, support_wxyz)]
        for actor, (place_m, quat) in zip(range(1, self._scene.per_robot), poses):
            row = [place_m + self._origins_m[ids], quat.roll(-1, 1), quat.new_zeros(len(ids), 6)]
            self._actors[:, actor].index_copy_(0, ids, torch.cat(row, 1))
        self._note_write(ids)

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
        surfaces = torch.cat([friction, restitution.clamp(max=base.MAX_RESTITUTION)], 1)
        steps = like(_MATERIAL_STEPS, com_m)
        surfaces = 2 * steps * (surfaces / steps).round()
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
        gym.fetch_results(sim, True)
        gym.step_graphics(sim)
        gym.render_all_camera_sensors(sim)
        rgba = gym.get_camera_image(sim, env, camera, gymapi.IMAGE_COLOR)
        return rgba.reshape(base.PICTURE_HEIGHT, base.PICTURE_WIDTH, 4)[..., :3].copy()

    def close(self) -> None:
        if self._alive:
            self._gym.destroy_sim(self._sim)
            IsaacGymBackend._open = self._alive = False
