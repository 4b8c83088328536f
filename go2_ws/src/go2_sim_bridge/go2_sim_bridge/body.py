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
from go2_sim_bridge.scenes import build_model

STEP_S = 0.002
_CONTACT_N = 1.0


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


def _add_sensors(spec: mujoco.MjSpec) -> None:
    site = mujoco.mjtObj.mjOBJ_SITE
    spec.add_sensor(type=mujoco.mjtSensor.mjSENS_ACCELEROMETER, objtype=site, objname="imu_link")
    for leg in joints.LEGS:
        spec.site(f"{leg}_foot").size = [1.1 * description.FOOT_RADIUS_M] * 3
        spec.add_sensor(type=mujoco.mjtSensor.mjSENS_TOUCH, objtype=site, objname=f"{leg}_foot")


class Body:
    """The arrays are live views of MuJoCo's own."""

    def __init__(self, scene: str, dynamics: Dynamics) -> None:
        self._scene = scene
        self.model = build_model(scene, STEP_S, _add_sensors)
        self.data = data = mujoco.MjData(self.model)
        self.position_m, self.quat_wxyz, self.q = data.qpos[:3], data.qpos[3:7], data.qpos[7:19]
        self.world_vel, self.ang_vel, self.dq = data.qvel[:3], data.qvel[3:6], data.qvel[6:18]
        self.accel, self.foot_force_n = data.sensordata[:3], data.sensordata[3:7]
        self.torque_nm = data.ctrl
        self._trunk = self.model.body(description.BASE_LINK)
        self._own_geoms = self.model.body_rootid[self.model.geom_bodyid] == self._trunk.id
        self._apply(dynamics)

    def _apply(self, dynamics: Dynamics) -> None:
        if dynamics.joint_friction_nm is not None:
            self.model.dof_frictionloss[6:18] = dynamics.joint_friction_nm
        if dynamics.joint_damping is not None:
            self.model.dof_damping[6:18] = dynamics.joint_damping
        if dynamics.floor_friction is not None:
            self.model.geom_friction[self._own_geoms, 0] = dynamics.floor_friction
        self._trunk.mass += dynamics.payload_kg or 0.0
        self._trunk.ipos += dynamics.com_offset_m or 0.0
        mujoco.mj_setConst(self.model, self.data)

    def step(self, torque_nm: np.ndarray) -> None:
        self.torque_nm[:] = torque_nm
        mujoco.mj_step(self.model, self.data)

    def place(self, q: ArrayLike, rpy_rad: ArrayLike = (0.0, 0.0, 0.0)) -> None:
        """Lower the robot in this pose, from a metre above where it is, until it touches the ground."""
        self.q[:], self.quat_wxyz[:] = q, quat_from_rpy(np.array(rpy_rad, dtype=float))
        self.data.qvel[:18] = 0.0
        self.position_m[2] += 1.0
        for stride_m, tries in ((0.05, 60), (0.005, 11), (0.0005, 11)):
            for _ in range(tries):
                self.position_m[2] -= stride_m
                if self._touches_ground():
                    break
            else:
                raise Go2Error(f"{self._scene} has no ground under the robot: add a floor at the origin")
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
            foot_contact=self.foot_force_n > _CONTACT_N,
        )
