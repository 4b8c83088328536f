"""The robot's rigid bodies in their scene: torques in, motion out."""

from __future__ import annotations

from dataclasses import dataclass

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from go2_policy.errors import Go2Error
from go2_policy.robot import description, joints
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.rotations import quat_from_rpy, world_to_body
from go2_sim_bridge.physics.model import apply_dynamics
from go2_sim_bridge.physics.scenes import build_model, prefixes

STEP_S = 0.002
CONTACT_N = 1.0
SENSOR_VALUES = 7
_AT_REST, _NOSLIP_ITERATIONS = 0.2, 3  # In m/s and rad/s.


@dataclass(frozen=True)
class Truth:
    """What only a simulator knows. The pose is `base_link`'s in the world; velocities are in its frame."""

    time_s: float
    position_m: np.ndarray
    quat_wxyz: np.ndarray
    lin_vel: np.ndarray
    ang_vel: np.ndarray
    q: np.ndarray
    dq: np.ndarray
    torque_nm: np.ndarray
    foot_contact: np.ndarray


def add_sensors(spec: mujoco.MjSpec, robots: int) -> None:
    """`SENSOR_VALUES` for each robot: its accelerometer's, and the force on each foot."""
    site = mujoco.mjtObj.mjOBJ_SITE
    for prefix in prefixes(robots):
        spec.add_sensor(type=mujoco.mjtSensor.mjSENS_ACCELEROMETER, objtype=site, objname=f"{prefix}imu_link")
        for foot in (f"{prefix}{leg}_foot" for leg in joints.LEGS):
            spec.site(foot).size = [1.1 * description.FOOT_RADIUS_M] * 3
            spec.add_sensor(type=mujoco.mjtSensor.mjSENS_TOUCH, objtype=site, objname=foot)


class World:
    """One simulation, which all its robots share. Each has these `dynamics`."""

    def __init__(self, scene: str, robots: int = 1, dynamics: Dynamics | None = None) -> None:
        self.scene, self.prefixes, self.dynamics = scene, prefixes(robots), dynamics or Dynamics()
        self.model = build_model(scene, STEP_S, self._equip, robots)
        self.data = mujoco.MjData(self.model)
        self._noslip_iterations = self.model.opt.noslip_iterations
        self._speeds = self.data.qvel[: 18 * robots].reshape(robots, 18)

    def _equip(self, spec: mujoco.MjSpec) -> None:
        add_sensors(spec, len(self.prefixes))
        for prefix in self.prefixes:
            apply_dynamics(spec, self.dynamics, prefix)

    def step(self) -> None:
        # MuJoCo's soft contacts let a standing robot creep down a ramp at 2 cm/s, which no rubber foot does.
        # Its cure is slow, and only a robot at rest needs it.
        resting = abs(self._speeds).max(1).min() < _AT_REST
        self.model.opt.noslip_iterations = max(self._noslip_iterations, _NOSLIP_ITERATIONS * int(resting))
        mujoco.mj_step(self.model, self.data)


class Body:
    """A robot alone in a scene, or one of a world's. The arrays are live views of MuJoCo's own."""

    def __init__(self, scene: str | World, dynamics: Dynamics, index: int = 0) -> None:
        self.world = world = scene if isinstance(scene, World) else World(scene, 1, dynamics)
        assert dynamics == world.dynamics, "a shared world decides its robots' dynamics"
        self.model, self.data = world.model, world.data
        qpos, qvel = self.data.qpos[19 * index :], self.data.qvel[18 * index :]
        sensors = self.data.sensordata[SENSOR_VALUES * index :]
        self.position_m, self.quat_wxyz, self.q = qpos[:3], qpos[3:7], qpos[7:19]
        self.world_vel, self.ang_vel, self.dq = qvel[:3], qvel[3:6], qvel[6:18]
        self.accel, self.foot_force_n = sensors[:3], sensors[3:7]
        self.torque_nm = self.data.ctrl[12 * index :][:12]
        self.trunk = self.model.body(world.prefixes[index] + description.BASE_LINK)
        self._own_geoms = self.model.body_rootid[self.model.geom_bodyid] == self.trunk.id

    def step(self, torque_nm: np.ndarray) -> None:
        self.torque_nm[:] = torque_nm
        self.world.step()

    def place(self, q: ArrayLike, rpy_rad: ArrayLike = (0.0, 0.0, 0.0)) -> None:
        """Lower the robot in this pose, from a metre above where it is, until it touches the ground."""
        self.q[:], self.quat_wxyz[:] = q, quat_from_rpy(np.array(rpy_rad, dtype=float))
        self.world_vel[:] = self.ang_vel[:] = self.dq[:] = 0.0
        self.position_m[2] += 1.0
        for stride_m, tries in ((0.05, 60), (0.005, 11), (0.0005, 11)):
            for _ in range(tries):
                self.position_m[2] -= stride_m
                if self._touches_ground():
                    break
            else:
                y_m = self.position_m[1]
                where = f"y = {y_m:g} m" if y_m else "the origin"
                raise Go2Error(f"{self.world.scene} has no ground under the robot: add a floor at {where}")
            self.position_m[2] += stride_m
        mujoco.mj_forward(self.model, self.data)

    def _touches_ground(self) -> bool:
        mujoco.mj_fwdPosition(self.model, self.data)
        return bool((self._own_geoms[self.data.contact.geom].sum(-1) == 1).any())

    def roll(self, angle_rad: float) -> None:
        """Turn the robot about its own forward axis at once, lifting it as far as it takes to stay clear."""
        turn = quat_from_rpy(np.array([angle_rad, 0.0, 0.0]))
        mujoco.mju_mulQuat(self.quat_wxyz, self.quat_wxyz.copy(), turn)
        for _ in range(100):
            if not self._touches_ground():
                break
            self.position_m[2] += 0.005

    def truth(self, time_s: float) -> Truth:
        return Truth(
            time_s=time_s,
            position_m=self.position_m.copy(),
            quat_wxyz=self.quat_wxyz.copy(),
            lin_vel=world_to_body(self.quat_wxyz, self.world_vel),
            ang_vel=self.ang_vel.copy(),
            q=self.q.copy(),
            dq=self.dq.copy(),
            torque_nm=self.torque_nm.copy(),
            foot_contact=self.foot_force_n > CONTACT_N,
        )
