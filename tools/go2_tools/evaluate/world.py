"""The simulator's robot, once for each trial, each on ground of its own."""

from __future__ import annotations

from typing import Callable, Sequence

import mujoco
import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.robot import description
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import body_to_world, quat_from_rpy, quat_from_yaw, quat_multiply
from go2_policy.terrain.shapes import Box, Terrain
from go2_sim_bridge.physics.body import STEP_S
from go2_sim_bridge.physics.model import add_robot, add_sensors, apply_dynamics, new_world
from go2_sim_bridge.physics.world import World
from go2_tools.evaluate.trials import Trial, across, column

_BOX_HALF_M = (10.0, 10.0, 2.0)  # The largest. A trial's are smaller, so the model's bounds hold for them.
_NO_BOX = across(-1.0, -0.9, -100.0)
_PUSH_S = 0.04
_SEEDED_M, _SEEDED_RAD = 0.15, 0.05  # A seed moves the start, and each joint, by up to this.

RobotModel = Callable[[str], mujoco.MjSpec]
"""Makes a description of the Go2, for the engine with this name."""


def _our_robot(dynamics: Dynamics, ground: Terrain | None) -> mujoco.MjSpec:
    spec = new_world(STEP_S, ground)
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


def _terrain_height_m(terrain: Terrain, xy_m: np.ndarray) -> np.ndarray:
    (heights_m, corner_m, cell_m), tops_m = terrain.relief
    place = ((np.nan_to_num(xy_m) - corner_m) / cell_m).clip(0, np.subtract(tops_m.shape, 0.01))
    (i, j), (x, y) = np.moveaxis(place.astype(int), -1, 0), np.moveaxis(place % 1, -1, 0)
    near, side, far = heights_m[i, j], heights_m[i + (x > y), j + (x <= y)], heights_m[i + 1, j + 1]
    return np.maximum(near + np.maximum(x, y) * (side - near) + np.minimum(x, y) * (far - side), tops_m[i, j])


class TrialWorld(World):
    """A row for each trial. A robot starts in `pose_rad`, unless its trial says otherwise.

    `robot` makes another model of the Go2, to use in place of ours with these `dynamics`.
    A `ground` takes the place of the floor in every trial.
    """

    def __init__(
        self,
        trials: Sequence[Trial],
        dynamics: Dynamics,
        pose_rad: np.ndarray,
        robot: RobotModel | None = None,
        engine: str = "mujoco",
        ground: Terrain | None = None,
    ) -> None:
        if ground and (robot or any(trial.slope_deg for trial in trials)):
            raise Go2Error("a ground goes with neither a trial's slope_deg nor another model: leave one out")
        self.trials = trials = [trial.under(dynamics) for trial in trials]
        most = max(len(trial.boxes) for trial in trials)
        padded = [np.hstack(box) for trial in trials for box in (*trial.boxes, *[_NO_BOX] * most)[:most]]
        self._boxes = boxes = Box(*np.split(np.reshape(padded, (len(trials), most, 10)), [3, 6], -1))
        model = _model(robot(engine) if robot else _our_robot(dynamics, ground), most)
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

        slope = quat_from_rpy(np.outer(np.radians(column(trials, "slope_deg")), [0, -1, 0]))
        self._ground, self._gradient = ground, np.tan(np.radians(column(trials, "slope_deg")))
        batch.bind("mocap_quat")[:, 0], batch.bind("mocap_pos")[:, 0, 2] = slope, -100.0 if ground else 0.0
        batch.bind("mocap_pos")[:, 1:], batch.bind("mocap_quat")[:, 1:] = boxes.centre_m, boxes.quat_wxyz
        self.q[:], self._steps = pose_rad, 0
        self._place(slope)
        batch.forward()

    def _place(self, slope: np.ndarray) -> None:
        starts = [trial.start for trial in self.trials]
        xy_m = column(starts, "xy_m").astype(float)
        for row, trial in enumerate(self.trials):
            if trial.start.q is not None:
                self.q[row] = trial.start.q
            if trial.seed is not None:
                rng = np.random.default_rng([trial.seed, 1])
                xy_m[row] += rng.uniform(-_SEEDED_M, _SEEDED_M, 2)
                self.q[row] += rng.uniform(-_SEEDED_RAD, _SEEDED_RAD, 12)
        heading = quat_from_yaw(np.radians(column(self.trials, "heading_deg")))
        attitude = quat_multiply(heading, quat_from_rpy(column(starts, "rpy_rad").astype(float)))
        feet_m = body_to_world(attitude[:, None], foot_kinematics(self.q)[0])
        under_m = self._relief_m(xy_m[:, None] + feet_m[..., :2])
        height_m = description.FOOT_RADIUS_M + (under_m - feet_m[..., 2]).max(-1)
        for row, start in enumerate(starts):
            if start.height_m is not None:
                height_m[row] = under_m[row].max() + start.height_m
        self.position_m[:] = body_to_world(slope, np.column_stack([xy_m, height_m]))
        self.quat_wxyz[:] = quat_multiply(slope, attitude)
        self.world_vel[:], self.gyro[:] = column(starts, "velocity_m_s"), column(starts, "gyro_rad_s")

    def _relief_m(self, points_m: np.ndarray) -> np.ndarray:
        """The ground's height, but for its slope."""
        xy_m = np.moveaxis(points_m, 0, -2)
        tops_m = self._boxes.top_m(xy_m[..., None, :]).max(-1, initial=-np.inf)
        floor_m = _terrain_height_m(self._ground, xy_m) if self._ground else 0.0
        return np.moveaxis(np.maximum(tops_m, floor_m), -1, 0)

    def ground_height_m(self, points_m: np.ndarray) -> np.ndarray:
        """Under world points (N, ..., 2), each on its own trial's ground."""
        return (points_m[..., 0].T * self._gradient).T + self._relief_m(points_m)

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
