"""Whole Go2s, with each team in one world.

They have the bundle's dynamics and exact sensors, and their commands pass the gate and a delay. An action is
a direction in the world, in which the robot walks without turning.
"""

from __future__ import annotations

import itertools
import math
from functools import partial

import mujoco
import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import BundleError
from go2_policy.pipeline.terms import ESTIMATED, Sensors
from go2_policy.robot.description import BASE_LINK, FOOT_RADIUS_M
from go2_policy.robot.falls import fallen
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import quat_from_rpy, rpy_from_quat, world_to_body
from go2_policy.team.conventions import STEP_S, body_velocity
from go2_policy.team.policy import Arena
from go2_sim_bridge.physics.drives import Drives
from go2_sim_bridge.physics.model import SENSOR_VALUES
from go2_sim_bridge.physics.scenes import build_model, prefixes
from go2_sim_bridge.physics.world import World
from go2_training.pool.dynamics import Dynamics
from go2_training.pool.walkers import Walkers

_LONGEST_STEP_S = 0.005
_FOUND = 1  # A contact sensor's data: how many there are.


def _count_contacts(agents: int, spec: mujoco.MjSpec) -> None:
    """After the robots' own sensors, one for each pair."""
    tree = mujoco.mjtObj.mjOBJ_XBODY
    for one, other in itertools.combinations(prefixes(agents), 2):
        spec.add_sensor(
            type=mujoco.mjtSensor.mjSENS_CONTACT, intprm=[_FOUND, 0, 1],
            objtype=tree, objname=one + BASE_LINK, reftype=tree, refname=other + BASE_LINK,
        )  # fmt: skip


class Robots(Dynamics):
    """A robot's velocity is its mean over the last step, as motion capture would give it."""

    def __init__(self, worlds: int, agents: int, arena: Arena, bundle: Bundle, threads: int) -> None:
        super().__init__(worlds, agents, arena)
        dt, self._needs = bundle.spec.dt, bundle.spec.needs()
        for sensor in set(self._needs) - set(ESTIMATED):
            raise BundleError(
                f"a robot cannot supply {self._needs[sensor]}: walk with a bundle that lacks it"
            )
        self._policy_steps, self._substeps = round(STEP_S / dt), math.ceil(dt / _LONGEST_STEP_S - 1e-6)
        if abs(self._policy_steps * dt - STEP_S) > 1e-6:
            raise BundleError(f"a bundle with dt {dt} s does not divide a team's {STEP_S} s: use another")
        hardware, step_s = bundle.hardware(), dt / self._substeps
        model = build_model("flat", step_s, hardware.dynamics, agents, partial(_count_contacts, agents))
        self.world = world = World(model, worlds, agents, threads=threads)
        self._touching = world.engine.bind("sensordata")[:, agents * SENSOR_VALUES :]
        pairs = itertools.combinations(range(agents), 2)
        self._members = np.array([np.isin(range(agents), pair) for pair in pairs], bool).reshape(-1, agents)
        self._walkers = walkers = Walkers(bundle, worlds * agents)
        self._drives = Drives(step_s, world.q.reshape(-1, 12), walkers.kp, walkers.kd, hardware)
        self._rows = np.arange(worlds * agents).reshape(worlds, agents)

    def reset(self, worlds: np.ndarray, position: np.ndarray, random: list[np.random.Generator]) -> None:
        """The robots stand in the bundle's pose, heading anywhere."""
        super().reset(worlds, position, random)
        yaw_rad = np.array([random[world].uniform(-np.pi, np.pi, position.shape[1]) for world in worlds])
        world, pose_rad, rows = self.world, self._walkers.default_pose, self._rows[worlds].ravel()
        height_m = FOOT_RADIUS_M - foot_kinematics(pose_rad)[0][:, 2].min()
        world.engine.reset(np.sort(worlds))
        world.position_m[worlds] = np.stack(np.broadcast_arrays(position.real, position.imag, height_m), -1)
        world.quat_wxyz[worlds], world.q[worlds] = quat_from_rpy(yaw_rad[..., None] * (0, 0, 1)), pose_rad
        world.engine.forward(np.sort(worlds))
        self._drives.reset(rows, pose_rad, self._walkers.kp)
        self._walkers.reset(rows)

    def step(self, worlds: np.ndarray, push: np.ndarray) -> None:
        order = worlds.argsort()
        world, worlds, push = self.world, worlds[order], push[order]
        wish = body_velocity(push, rpy_from_quat(world.quat_wxyz[worlds])[..., 2], self.arena.speed_m_s)
        rows, touched = self._rows[worlds].ravel(), np.zeros((len(worlds), len(self._members)), bool)
        for _ in range(self._policy_steps):
            target, kp = self._walkers.step(rows, self._sense(worlds), wish.ravel())
            for _ in range(self._substeps):
                q, dq = world.q[worlds].reshape(-1, 12), world.dq[worlds].reshape(-1, 12)
                world.torque_nm[worlds] = self._drives.torque(target, kp, q, dq, rows).reshape(
                    *push.shape, 12
                )
                world.engine.step(worlds)
                touched |= self._touching[worlds] > 0
        position = world.position_m[worlds] @ [1, 1j, 0]
        self.velocity[worlds], self.position[worlds] = (position - self.position[worlds]) / STEP_S, position
        self.fallen[worlds] = fallen(world.quat_wxyz[worlds], world.q[worlds])
        self.contact[worlds] = touched @ self._members

    def _sense(self, worlds: np.ndarray) -> Sensors:
        values = {name: getattr(self.world, name)[worlds] for name in ("quat_wxyz", "gyro", "q", "dq")}
        if self._needs:
            values["lin_vel"] = world_to_body(values["quat_wxyz"], self.world.world_vel[worlds])
            values["foot_contact"] = self.world.foot_contact[worlds]
        return Sensors(**{name: x.reshape(-1, x.shape[2]).astype(np.float32) for name, x in values.items()})
