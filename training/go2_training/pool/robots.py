"""Whole Go2s, with each team in one MuJoCo world."""

from __future__ import annotations

import itertools
import math

import mjbatch
import mujoco
import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.errors import BundleError
from go2_policy.pipeline.motors import MotorModel
from go2_policy.pipeline.terms import ESTIMATED, Sensors
from go2_policy.robot.description import BASE_LINK, FOOT_RADIUS_M
from go2_policy.robot.falls import fallen
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import quat_from_rpy, rpy_from_quat, world_to_body
from go2_policy.team.conventions import STEP_S, body_velocity
from go2_policy.team.policy import Arena
from go2_sim_bridge.physics.body import CONTACT_N, SENSOR_VALUES, add_sensors
from go2_sim_bridge.physics.scenes import build_model, prefixes
from go2_training.pool.dynamics import Dynamics
from go2_training.pool.walkers import Walkers

_LONGEST_STEP_S = 0.005
_FOUND = 1  # A contact sensor's data: how many there are.


def _model(agents: int, step_s: float) -> mujoco.MjModel:
    """The simulator's robots. After their own sensors, one for each pair counts its contacts."""

    def equip(spec: mujoco.MjSpec) -> None:
        add_sensors(spec, agents)
        tree = mujoco.mjtObj.mjOBJ_XBODY
        for one, other in itertools.combinations(prefixes(agents), 2):
            spec.add_sensor(
                type=mujoco.mjtSensor.mjSENS_CONTACT, intprm=[_FOUND, 0, 1],
                objtype=tree, objname=one + BASE_LINK, reftype=tree, refname=other + BASE_LINK,
            )  # fmt: skip

    return build_model("flat", step_s, equip, agents)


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
        net = bundle.hardware().actuator_net
        self.batch = batch = mjbatch.Batch(_model(agents, dt / self._substeps), worlds, threads)
        self._qpos, self._qvel, self._torque_nm = (
            batch.bind(name).reshape(worlds, agents, -1) for name in ("qpos", "qvel", "ctrl")
        )
        own, self._touching = np.hsplit(batch.bind("sensordata"), [agents * SENSOR_VALUES])
        self._foot_force_n = own.reshape(worlds, agents, -1)[..., -4:]
        pairs = itertools.combinations(range(agents), 2)
        self._members = np.array([np.isin(range(agents), pair) for pair in pairs], bool).reshape(-1, agents)
        self._walkers = Walkers(bundle, worlds * agents)
        self._motors = MotorModel(np.zeros((worlds, agents, 12)), dt / self._substeps, net)
        self._rows = np.arange(worlds * agents).reshape(worlds, agents)

    def reset(self, worlds: np.ndarray, position: np.ndarray, random: list[np.random.Generator]) -> None:
        """The robots stand in the bundle's pose, heading anywhere."""
        super().reset(worlds, position, random)
        yaw_rad = np.array([random[world].uniform(-np.pi, np.pi, position.shape[1]) for world in worlds])
        pose_rad, qpos = self._walkers.default_pose, self._qpos[worlds]
        qpos[..., 0], qpos[..., 1] = position.real, position.imag
        qpos[..., 2] = FOOT_RADIUS_M - foot_kinematics(pose_rad)[0][:, 2].min()
        qpos[..., 3:7], qpos[..., 7:] = quat_from_rpy(yaw_rad[..., None] * (0, 0, 1)), pose_rad
        self.batch.reset(np.sort(worlds))
        self._qpos[worlds] = qpos
        self.batch.forward(np.sort(worlds))
        self._motors.reset(worlds)
        self._walkers.reset(self._rows[worlds].ravel())

    def step(self, worlds: np.ndarray, push: np.ndarray) -> None:
        order = worlds.argsort()
        worlds, push = worlds[order], push[order]
        wish = body_velocity(push, rpy_from_quat(self._qpos[worlds, :, 3:7])[..., 2], self.arena.speed_m_s)
        touched = np.zeros((len(worlds), len(self._members)), bool)
        for _ in range(self._policy_steps):
            answer = self._walkers.step(self._rows[worlds].ravel(), self._sense(worlds), wish.ravel())
            target, kp = (values.reshape(*push.shape, 12) for values in answer)
            for _ in range(self._substeps):
                q, dq = self._qpos[worlds, :, 7:], self._qvel[worlds, :, 6:]
                self._torque_nm[worlds] = self._motors.torque(
                    target, q, dq, kp, self._walkers.kd, rows=worlds
                )
                self.batch.step(worlds)
                touched |= self._touching[worlds] > 0
        qpos = self._qpos[worlds]
        position = qpos[..., 0] + 1j * qpos[..., 1]
        self.velocity[worlds], self.position[worlds] = (position - self.position[worlds]) / STEP_S, position
        self.fallen[worlds] = fallen(qpos[..., 3:7], qpos[..., 7:])
        self.contact[worlds] = touched @ self._members

    def _sense(self, worlds: np.ndarray) -> Sensors:
        qpos, qvel = self._qpos[worlds].reshape(-1, 19), self._qvel[worlds].reshape(-1, 18)
        values = {"quat_wxyz": qpos[:, 3:7], "gyro": qvel[:, 3:6], "q": qpos[:, 7:], "dq": qvel[:, 6:]}
        if self._needs:
            values["lin_vel"] = world_to_body(qpos[:, 3:7], qvel[:, :3])
            values["foot_contact"] = self._foot_force_n[worlds].reshape(-1, 4) > CONTACT_N
        return Sensors(**{name: value.astype(np.float32) for name, value in values.items()})
