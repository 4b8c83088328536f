"""Robots' rigid bodies in their scene, stepped by any engine: torques in, motion out."""

from __future__ import annotations

import mujoco
import numpy as np

from go2_sim_bridge.physics.engines import ENGINES, LoneMujoco
from go2_sim_bridge.physics.model import SENSOR_VALUES

_CONTACT_N = 1.0


class World:
    """`copies` of a model that leads with `robots` robots and their sensors.

    The arrays are live, and shaped (copies, robots, values); an axis whose count is None is left out.
    """

    def __init__(
        self,
        model: mujoco.MjModel,
        copies: int | None = None,
        robots: int | None = None,
        engine: str = "mujoco",
        threads: int = 0,
    ) -> None:
        self.model, self.engine = model, ENGINES.find(engine)(model, copies, threads)
        self._data = self.engine.data if isinstance(self.engine, LoneMujoco) else mujoco.MjData(model)
        axes = [count for count in (copies, robots) if count]
        qpos, qvel, sensors, self.torque_nm = (
            self.engine.bind(name)[:, : (robots or 1) * values].reshape(*axes, values)
            for name, values in (("qpos", 19), ("qvel", 18), ("sensordata", SENSOR_VALUES), ("ctrl", 12))
        )
        self.position_m, self.quat_wxyz, self.q = np.split(qpos, [3, 7], -1)
        self.world_vel, self.gyro, self.dq = np.split(qvel, [3, 6], -1)
        self.accel, self.foot_force_n = np.split(sensors, [3], -1)

    @property
    def foot_contact(self) -> np.ndarray:
        return self.foot_force_n > _CONTACT_N

    def step(self, torque_nm: np.ndarray, ids: np.ndarray | None = None) -> None:
        """Copies that are not among `ids`, which are sorted rows or a mask, stay as they are."""
        self.torque_nm[:] = torque_nm
        self.engine.step(ids)

    def posed(self, copy: int = 0) -> mujoco.MjData:
        """One copy's shapes where they now are, for rays, distances and pictures. The next call reuses it."""
        if not isinstance(self.engine, LoneMujoco):
            for name in ("qpos", "mocap_pos", "mocap_quat"):
                getattr(self._data, name)[:] = self.engine.bind(name)[copy]
            mujoco.mj_kinematics(self.model, self._data)
        return self._data
