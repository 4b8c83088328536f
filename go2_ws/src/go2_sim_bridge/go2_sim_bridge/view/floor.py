"""Keeps a robot that is placed by odometry on a flat floor, since nobody knows what it really stood on."""

from __future__ import annotations

import math

import mujoco
import numpy as np

from go2_sim_bridge.physics.model import add_robot, new_world

_LONGEST_FLIGHT_S = 0.8


class Floor:
    """It lies under the robot's lowest point, and stays where it was during a jump."""

    def __init__(self) -> None:
        spec = new_world(0.002, terrain=None)
        add_robot(spec)
        self._model = spec.compile()
        self._data = mujoco.MjData(self._model)
        self._height_m, self._touched_s = math.inf, -math.inf

    def trunk_height_m(self, time_s: float, qpos: np.ndarray, foot_contact: np.ndarray) -> float:
        """Above the floor. Call it for each sample in turn."""
        model, data = self._model, self._data
        data.qpos[:] = qpos
        mujoco.mj_kinematics(model, data)
        reach_m = np.minimum(np.abs(data.geom_xmat[:, 6:] * model.geom_aabb[:, 3:]).sum(1), model.geom_rbound)
        lowest_m = float((data.geom_xpos[:, 2] - reach_m).min())
        if foot_contact.any():
            self._touched_s = time_s
        in_flight = 0 < time_s - self._touched_s < _LONGEST_FLIGHT_S
        self._height_m = min(self._height_m, lowest_m) if in_flight else lowest_m
        return float(qpos[2]) - self._height_m
