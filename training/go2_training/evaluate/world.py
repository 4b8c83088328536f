"""The simulator's robot, once for each trial, each on ground of its own."""

from __future__ import annotations

from typing import Callable, Sequence

import mujoco
import numpy as np

from go2_policy.robot import description
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import body_to_world, quat_from_rpy, quat_from_yaw, quat_multiply
from go2_policy.terrain.shapes import Box
from go2_sim_bridge.physics.body import STEP_S
from go2_sim_bridge.physics.model import add_robot, add_sensors, apply_dynamics, new_world
from go2_sim_bridge.physics.world import World
from go2_training.evaluate.trials import Trial, across, column

_BOX_HALF_M = (10.0, 10.0, 2.0)  # The largest. A trial's are smaller, so the model's bounds hold for them.
_NO_BOX = across(-1.0, -0.9, -100.0)
_PUSH_S = 0.04

RobotModel = Callable[[], mujoco.MjSpec]


def _our_robot(dynamics: Dynamics) -> mujoco.MjSpec:
    spec = new_world(STEP_S, terrain=None)
    add_robot(spec)
    apply_dynamics(spec, dynamics.model_copy(update={"payload_kg": None}))  # Each trial has its own.
    return spec


def _model(spec: mujoco.MjSpec, boxes: int) -> mujoco.MjModel:
    spec.option.timestep = STEP_S
    add_sensors(spec)
    # Mocap bodies, because each simulation of a batch can place those where it likes.
    spec.worldbody.add_body(mocap=True).add_geom(type=mujoco.mjtGeom.mjGEOM_PLANE, size=[0, 0, 1])
    for _ in range(boxes):
        spec.worldbody.add_body(mocap=True).add_geom(type=mujoco.mjtGeom.mjGEOM_BOX, size=_BOX_HALF_M)
    return spec.compile()


class TrialWorld(World):
    """Robots that start standing in `pose_rad`, with a row for each trial.

    `robot` makes another model of the Go2, to use in place of ours with these `dynamics`.
    """

    def __init__(
        self,
        trials: Sequence[Trial],
        dynamics: Dynamics,
        pose_rad: np.ndarray,
        robot: RobotModel | None = None,
        engine: str = "mujoco",
    ) -> None:
        most = max(len(trial.boxes) for trial in trials)
        padded = [np.hstack(box) for trial in trials for box in (*trial.boxes, *[_NO_BOX] * most)[:most]]
        self._boxes = boxes = Box(*np.split(np.reshape(padded, (len(trials), most, 10)), [3, 6], -1))
        model = _model(robot() if robot else _our_robot(dynamics), most)
        super().__init__(model, len(trials), engine=engine)
        batch = self.engine
        batch.expand("geom_friction")[:, :, 0] = column(trials, "friction")[:, None]
        batch.expand("body_mass")[:, model.body(description.BASE_LINK).id] += column(trials, "payload_kg")
        self._sizes_m = batch.expand("geom_size")
        self._sizes_m[:, model.ngeom - most :] = boxes.half_m
        batch.set_const()

        self._shove_n = batch.bind("qfrc_applied")[:, :2]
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
        self._gradient, self._steps = np.tan(np.radians(column(trials, "slope_deg"))), 0

    def ground_height_m(self, points_m: np.ndarray) -> np.ndarray:
        """Under world points (N, ..., 2), each on its own trial's ground."""
        xy_m = np.moveaxis(points_m, 0, -2)
        tops_m = self._boxes.top_m(xy_m[..., None, :]).max(-1, initial=0.0)
        return np.moveaxis(xy_m[..., 0] * self._gradient + tops_m, -1, 0)

    def posed(self, copy: int = 0) -> mujoco.MjData:
        self.model.geom_size[:] = self._sizes_m[copy]  # The engine has a model of its own.
        return super().posed(copy)

    def soles_m(self) -> np.ndarray:
        """The height of each foot's sole in the world."""
        feet = body_to_world(self.quat_wxyz[:, None], foot_kinematics(self.q)[0])
        return self.position_m[:, 2:] + feet[..., 2] - description.FOOT_RADIUS_M

    def step(self, torque_nm: np.ndarray, ids: np.ndarray | None = None) -> None:
        since, self._steps = self._steps - self._push_step, self._steps + 1
        self._shove_n[:] = self._push_n * ((since >= 0) & (since < round(_PUSH_S / STEP_S)))
        super().step(torque_nm, ids)
