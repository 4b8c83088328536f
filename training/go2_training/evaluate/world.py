"""The simulator's robot, once for each trial, each on ground of its own."""

from __future__ import annotations

from typing import Callable, Sequence

import mjbatch
import mujoco
import numpy as np

from go2_policy.robot import description, joints
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import body_to_world, quat_from_rpy, quat_from_yaw, quat_multiply
from go2_policy.terrain.shapes import Box
from go2_sim_bridge.physics.model import add_robot, apply_dynamics, new_world
from go2_training.evaluate.trials import Trial, across, column

STEP_S = 0.002
_BLOCK_HALF_M = (10.0, 10.0, 2.0)  # The largest. A trial's are smaller, so the model's bounds hold for them.
_NO_BOX = across(-1.0, -0.9, -100.0)
_PUSH_S = 0.04
_CONTACT_N = 1.0

RobotModel = Callable[[], mujoco.MjSpec]


def _our_robot(dynamics: Dynamics) -> mujoco.MjSpec:
    spec = new_world(STEP_S, terrain=None)
    add_robot(spec)
    apply_dynamics(spec, dynamics.model_copy(update={"payload_kg": None}))  # Each trial has its own.
    return spec


def _model(spec: mujoco.MjSpec, blocks: int) -> mujoco.MjModel:
    spec.option.timestep, site = STEP_S, mujoco.mjtObj.mjOBJ_SITE
    spec.add_sensor(type=mujoco.mjtSensor.mjSENS_ACCELEROMETER, objtype=site, objname="imu_link")
    for leg in joints.LEGS:
        spec.site(f"{leg}_foot").size = [1.1 * description.FOOT_RADIUS_M] * 3
        spec.add_sensor(type=mujoco.mjtSensor.mjSENS_TOUCH, objtype=site, objname=f"{leg}_foot")
    # Mocap bodies, because each simulation of a batch can place those where it likes.
    spec.worldbody.add_body(mocap=True).add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    for _ in range(blocks):
        spec.worldbody.add_body(mocap=True).add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=_BLOCK_HALF_M)
    return spec.compile()


class World:
    """Robots that start standing in `pose_rad`. The arrays are live, with a row for each trial.

    `robot` makes another model of the Go2, to use in place of ours with these `dynamics`.
    """

    def __init__(
        self,
        trials: Sequence[Trial],
        dynamics: Dynamics,
        pose_rad: np.ndarray,
        robot: RobotModel | None = None,
    ) -> None:
        most = max(len(trial.boxes) for trial in trials)
        padded = [np.hstack(box) for trial in trials for box in (*trial.boxes, *[_NO_BOX] * most)[:most]]
        self._boxes = boxes = Box(*np.split(np.reshape(padded, (len(trials), most, 10)), [3, 6], -1))
        self.model = model = _model(robot() if robot else _our_robot(dynamics), most)
        self._batch = batch = mjbatch.Batch(model, len(trials))
        batch.expand("geom_friction")[:, :, 0] = column(trials, "friction")[:, None]
        batch.expand("body_mass")[:, model.body(description.BASE_LINK).id] += column(trials, "payload_kg")
        self._sizes_m = batch.expand("geom_size")
        self._sizes_m[:, model.ngeom - most :] = boxes.half_m
        batch.set_const()

        qpos, qvel, sensors = batch.bind("qpos"), batch.bind("qvel"), batch.bind("sensordata")
        self.position_m, self.quat_wxyz, self.q = qpos[:, :3], qpos[:, 3:7], qpos[:, 7:]
        self.world_vel, self.gyro, self.dq = qvel[:, :3], qvel[:, 3:6], qvel[:, 6:]
        self.accel, self.foot_force_n = sensors[:, :3], sensors[:, 3:]
        self._torque_nm, self._shove_n = batch.bind("ctrl"), batch.bind("qfrc_applied")[:, :2]
        mass_kg = model.body(description.BASE_LINK).subtreemass + column(trials, "payload_kg")
        self._push_n = column(trials, "push_m_s") * mass_kg[:, None] / _PUSH_S
        self._push_step = np.round(column(trials, "push_at_s") / STEP_S)[:, None]

        ground = quat_from_rpy(np.outer(np.radians(column(trials, "slope_deg")), [0, -1, 0]))
        batch.bind("mocap_quat")[:, 0] = ground
        self.quat_wxyz[:] = quat_multiply(ground, quat_from_yaw(np.radians(column(trials, "heading_deg"))))
        height_m = description.FOOT_RADIUS_M - foot_kinematics(pose_rad)[0][..., 2].min(-1)
        self.position_m[:], self.q[:] = body_to_world(ground, np.outer(height_m, [0, 0, 1])), pose_rad
        batch.bind("mocap_pos")[:, 1:], batch.bind("mocap_quat")[:, 1:] = boxes.centre_m, boxes.quat_wxyz
        batch.forward()
        self._gradient = np.tan(np.radians(column(trials, "slope_deg")))
        self._steps, self._scratch = 0, mujoco.MjData(model)

    @property
    def foot_contact(self) -> np.ndarray:
        return self.foot_force_n > _CONTACT_N

    def ground_height_m(self, points_m: np.ndarray) -> np.ndarray:
        """Under world points (N, ..., 2), each on its own trial's ground."""
        xy_m = np.moveaxis(points_m, 0, -2)
        tops_m = self._boxes.top_m(xy_m[..., None, :]).max(-1, initial=0.0)
        return np.moveaxis(xy_m[..., 0] * self._gradient + tops_m, -1, 0)

    def posed(self, row: int) -> mujoco.MjData:
        """One trial's shapes where they now are, for casting rays. The next call reuses it."""
        for name in ("qpos", "mocap_pos", "mocap_quat"):
            getattr(self._scratch, name)[:] = self._batch.bind(name)[row]
        self.model.geom_size[:] = self._sizes_m[row]  # The batch has a copy of its own.
        mujoco.mj_kinematics(self.model, self._scratch)
        return self._scratch

    def soles_m(self) -> np.ndarray:
        """The height of each foot's sole in the world."""
        feet = body_to_world(self.quat_wxyz[:, None], foot_kinematics(self.q)[0])
        return self.position_m[:, 2:] + feet[..., 2] - description.FOOT_RADIUS_M

    def step(self, torque_nm: np.ndarray, running: np.ndarray) -> None:
        """Robots that are not `running` stay as they are."""
        since = self._steps - self._push_step
        self._shove_n[:] = self._push_n * ((since >= 0) & (since < round(_PUSH_S / STEP_S)))
        self._torque_nm[:] = torque_nm
        self._batch.step(running)
        self._steps += 1
