"""The forces on the feet, by inverse dynamics. Everything is in the trunk's frame."""

from __future__ import annotations

from dataclasses import replace

import mujoco
import numpy as np

from go2_policy.logs.blocks import Samples
from go2_policy.pipeline.torque import pd_torque
from go2_policy.robot.description import FOOT_RADIUS_M, IMU_POSITION_M
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.rotations import gravity_in_body
from go2_sim_bridge.physics.model import add_robot, new_world
from go2_tools.identify.excerpt import Excerpt
from go2_tools.identify.parameters import NOMINAL, QUANTITIES, where
from go2_tools.identify.timing import Timing

_SLIDING_RAD_S = 0.05
OFF_THE_BELLY_M = 0.15
_UNDERSIDE_M = np.array([[0.3, 0.0, -0.107], [-0.19, 0.0, -0.057]])  # The lidar, and the tail.
_CLEAR_M = 0.03


def free_robot(step_s: float) -> mujoco.MjModel:
    """The robot with nothing to touch. The accelerometer's reading stands in for gravity."""
    spec = new_world(step_s, terrain=None)
    add_robot(spec, collides=lambda _: False)
    spec.option.gravity = [0, 0, 0]
    return spec.compile()


def moving_mean(values: np.ndarray, rows: int) -> np.ndarray:
    """Over `rows` rows around each."""
    pad = [(rows // 2 + 1, (rows - 1) // 2)] + [(0, 0)] * (values.ndim - 1)
    total = np.pad(values, pad, "edge").cumsum(0)
    return (total[rows:] - total[:-rows]) / rows


def _step_means(excerpt: Excerpt, delay_s: float, gain: np.ndarray | float) -> Samples:
    """Of a sparse log. Its torques catch one moment of each policy step, so the PD law gives their means."""
    x, period_s = excerpt.samples, excerpt.period_s
    after = x[np.arange(len(x)) + excerpt.inside(0, 1)]
    q, dq = (x.q + after.q) / 2 + period_s / 12 * (x.dq - after.dq), (after.q - x.q) / period_s
    q_des = excerpt.targets(np.arange(len(x)) - delay_s / period_s)
    torque = gain * excerpt.torque(slice(None), q, dq, q_des)
    gyro, accel = (x.gyro + after.gyro) / 2, (x.accel + after.accel) / 2
    return replace(x, q=q, dq=dq, gyro=gyro, accel=accel, tau_est=torque)


class Loads:
    """Each array has a row for each of the excerpt's, and describes the step that begins there.

    Attributes:
        samples: The excerpt's, or if it is sparse their means over each step.
        reported: Whether the motors' reports tell their torque throughout. Otherwise the PD law does.
        accel: Of the trunk's origin, gravity included.
        needed: The force and torque on the trunk, then the joint torques, that this motion takes.
        soles: Where each foot would touch level ground.
        clearance_m: Of each foot, above the lowest.
        on_legs: The trunk is upright and well above the lowest foot.
        reaches_down: It is so for most of the time around, unlike a robot that lies on its belly.
        feet_only: Nor is a knee or the trunk near the ground, where it would bear weight unseen.
    """

    def __init__(self, excerpt: Excerpt, timing: Timing | None, delay_s: float) -> None:
        """`delay_s` matters only in a sparse log."""
        x, self.excerpt, lag = excerpt.samples, excerpt, timing.lag if timing else 0
        self.valid, self.reported = excerpt.inside(0, max(lag, 1)), bool(timing) and not excerpt.sparse
        self.gain, self.delay_s = timing.gain if timing else 1.0, delay_s
        velocity = np.hstack([np.zeros_like(x.gyro), x.gyro, x.dq])
        change = (np.roll(velocity, -1, 0) - velocity) / excerpt.period_s * self.valid[:, None]
        if excerpt.sparse:
            x = _step_means(excerpt, delay_s, self.gain)
            velocity[:, 3:] = np.hstack([x.gyro, x.dq])
        elif not timing:
            x = replace(x, tau_est=pd_torque(x.q_des, x.q, x.dq, x.kp, x.kd, x.dq_des, x.tau_des))
        self.samples, self.torque_nm, accel = x, np.roll(x.tau_est, -lag, 0), np.roll(x.accel, -lag, 0)
        self.spin_up, self._joint_accel = change[:, 3:6], change[:, 6:]
        self.accel = change[:, :3] = accel - self.swirl(np.array(IMU_POSITION_M))
        self.needed = self._inverse_dynamics(velocity, change)

        self.up = -gravity_in_body(x.quat_wxyz)
        feet, jacobian = foot_kinematics(x.q)
        hip = x.q[:, 0::3]
        knee_axis = np.stack([0 * hip, np.cos(hip), np.sin(hip)], -1)
        self.axes = np.stack([np.broadcast_to([1.0, 0, 0], knee_axis.shape), knee_axis, knee_axis], -2)
        sole = -FOOT_RADIUS_M * self.up[:, None]
        self.soles = feet + sole
        transposed = jacobian.swapaxes(-1, -2) + np.cross(self.axes, sole[:, None])
        self._to_force = np.linalg.inv(transposed + 1e-6 * np.eye(3))
        height_m = (feet * self.up[:, None]).sum(-1)
        self.clearance_m = height_m - height_m.min(1, keepdims=True)
        upright = self.valid & (self.up[:, 2] > 0.7)
        self.on_legs = upright & (height_m.min(1) < -OFF_THE_BELLY_M)
        self.reaches_down = upright & (moving_mean(self.on_legs, excerpt.rows(2.0)) > 0.5)
        knees = feet - np.cross(jacobian[..., 2], knee_axis)
        others_m = np.hstack([(knees * self.up[:, None]).sum(-1), self.up @ _UNDERSIDE_M.T])
        self.feet_only = self.on_legs & (others_m.min(1) - height_m.min(1) > _CLEAR_M)

    def swirl(self, point_m: np.ndarray) -> np.ndarray:
        """The acceleration of a point of the trunk, less its origin's."""
        gyro = self.samples.gyro
        return np.cross(self.spin_up, point_m) + np.cross(gyro, np.cross(gyro, point_m))

    def _inverse_dynamics(self, velocity: np.ndarray, change: np.ndarray) -> np.ndarray:
        model = free_robot(self.excerpt.period_s)
        data, needed = mujoco.MjData(model), np.empty_like(velocity)
        angles, qvel, qacc = data.qpos[7:], data.qvel, data.qacc
        for angles[:], qvel[:], qacc[:], row in zip(self.samples.q, velocity, change, needed):
            mujoco.mj_kinematics(model, data)
            mujoco.mj_comPos(model, data)
            mujoco.mj_comVel(model, data)
            mujoco.mj_rne(model, data, 1, row)
        return needed + model.dof_armature * change

    def force_for(self, joint_nm: np.ndarray) -> np.ndarray:
        """The force on each sole, (rows, 4, 3), that puts these torques on the joints."""
        return np.einsum("nlij,nlj->nli", self._to_force, joint_nm.reshape(-1, 4, 3))

    def foot_forces(self, values: np.ndarray) -> np.ndarray:
        """`values` are as in `parameters`."""
        friction, damping, _, strength, _, offset, _ = (values[where(name)] for name in QUANTITIES)
        rotors, dq = (values - NOMINAL)[where("rotor_inertia_kg_m2")], self.samples.dq
        lost = friction * np.tanh(dq / _SLIDING_RAD_S) + damping * dq + rotors * self._joint_accel
        return self.force_for(self.needed[:, 6:] + lost - strength * self.torque_nm - offset)
