"""How far a simulator is from the robot: from states of a log, it runs on under the recorded commands."""

from __future__ import annotations

import math

import numpy as np

from go2_policy.arrays import Array
from go2_policy.logs.mocap import trunk_path
from go2_policy.logs.overview import Overview
from go2_policy.robot.description import FOOT_RADIUS_M, GRAVITY_M_S2, MASS_KG
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.kinematics import foot_kinematics
from go2_policy.robot.odometry import Odometry
from go2_policy.robot.rotations import body_to_world, gravity_in_body, rpy_from_quat
from go2_sim_bridge.physics.body import STEP_S
from go2_sim_bridge.physics.scenes import build_model
from go2_sim_bridge.physics.world import World
from go2_tools.identify.excerpt import MOVING_RAD_S, Excerpt
from go2_tools.identify.loads import OFF_THE_BELLY_M, moving_mean

HORIZON_S = 0.5
_SAMPLE_S = 0.02
_STARTS, _APART_S = 80, 0.1
# In a log whose streams were recorded apart, or thinned, a command may come after its effect.
_DELAYS_MS = np.arange(-20, 61, 4)
_TIMING_STARTS, _TIMING_S = 40, 0.15
_MOST_GIVE_M, _BEFORE_S = 0.02, 0.2
_CARRIED_N = 0.5 * MASS_KG * GRAVITY_M_S2  # With less on its feet, the robot hangs or lies.


def _odometry(excerpt: Excerpt) -> np.ndarray:
    """For each row: the fields of an `Estimate`, and whether the ground is level."""
    odometry, table = Odometry(), np.empty((len(excerpt.run), 11))
    for row in range(len(table)):
        odometry.update(row * excerpt.period_s + excerpt.run[row], excerpt.samples[row])
        assert odometry.estimate
        table[row] = np.concatenate([*vars(odometry.estimate).values(), [odometry.on_level_ground]])
    return table


class Predictor:
    """The trunk starts at odometry's velocity. `run` is the log that the excerpt is of.

    Attributes:
        starts: Rows at which the robot moves on its feet, on level ground. There may be none.
        captured: Whether the trunk's true path is by motion capture. Otherwise it is odometry's.
    """

    def __init__(self, excerpt: Excerpt, run: Overview | None = None) -> None:
        x, self._excerpt, stride = excerpt.samples, excerpt, excerpt.rows(_SAMPLE_S)
        self.ahead_s = excerpt.period_s * np.arange(stride, excerpt.rows(HORIZON_S) + 1, stride)
        lin_vel, self._path_m, down, level = np.split(_odometry(excerpt), [3, 6, 10], 1)
        self._velocity, up = body_to_world(x.quat_wxyz, lin_vel), -gravity_in_body(x.quat_wxyz)
        feet_m, jacobian = foot_kinematics(x.q)
        forces_n = np.linalg.pinv(jacobian.swapaxes(-1, -2), 0.01) @ -x.tau_est.reshape(-1, 4, 3, 1)
        carried_n = moving_mean((forces_n.sum(1)[..., 0] * up).sum(1), excerpt.rows(2 * HORIZON_S))
        # Real legs give under load, so the soles that bear it never seem quite level.
        soles_m = (feet_m @ up[..., None])[..., 0] - FOOT_RADIUS_M
        down = down * (soles_m < soles_m.min(1, keepdims=True) + _MOST_GIVE_M)
        self._height_m = -(soles_m * down).sum(1) / down.sum(1).clip(1)
        usable = excerpt.inside(excerpt.rows(_BEFORE_S), excerpt.rows(HORIZON_S - _DELAYS_MS[0] / 1000) + 1)
        usable &= (up[:, 2] > 0.7) & (self._height_m > OFF_THE_BELLY_M) & (carried_n > _CARRIED_N)
        rows = np.flatnonzero(usable & level.all(1) & x.kp.any(1) & (abs(x.dq).max(1) > MOVING_RAD_S))
        rows = rows[:: excerpt.rows(_APART_S)]
        self.starts = rows[np.linspace(0, len(rows) - 1, min(len(rows), _STARTS)).astype(int)]
        self.captured = False
        if run and (path_m := trunk_path(run)) is not None:
            seen, self.captured = np.isfinite(path_m[:, 0]), True
            self._path_m = np.stack([np.interp(x.time_s, run.time_s[seen], y) for y in path_m[seen].T], -1)

    def best_delay_ms(self, dynamics: Dynamics) -> float:
        """The delay at which this model follows the log best over a short time."""
        some = self.starts[:: math.ceil(len(self.starts) / _TIMING_STARTS)]
        rows, delays_ms = np.tile(some, len(_DELAYS_MS)), _DELAYS_MS.repeat(len(some))
        ahead_s = self.ahead_s[self.ahead_s < _TIMING_S]
        joints_rad = self.simulate(dynamics, "mujoco", rows, delays_ms, ahead_s)[0]
        return float(_DELAYS_MS[abs(joints_rad).reshape(len(_DELAYS_MS), -1).mean(1).argmin()])

    def errors(self, dynamics: Dynamics, engine: str, delay_ms: float) -> dict[str, np.ndarray]:
        """RMS over the starts, for each of `ahead_s`."""
        errors = self.simulate(dynamics, engine, self.starts, delay_ms, self.ahead_s)
        joints, trunk, heading = (np.sqrt((error**2).mean((0, 2))) for error in errors)
        return {"joints_rad": joints, "trunk_m": math.sqrt(3) * trunk, "heading_rad": heading}

    def simulate(
        self, dynamics: Dynamics, engine: str, rows: np.ndarray, delay_ms: Array, ahead_s: np.ndarray
    ) -> list[np.ndarray]:
        """Simulated less recorded angles, position and heading: each (starts, times, values).

        It needs no `Drives`: a log's commands have passed the gate, and the delay picks their row.
        """
        x, period_s = self._excerpt.samples, self._excerpt.period_s
        world = World(build_model("flat", STEP_S, dynamics), len(rows), engine=engine, threads=1)
        world.position_m[:] = self._height_m[rows, None] * [0, 0, 1]
        world.quat_wxyz[:], world.q[:], world.dq[:] = x.quat_wxyz[rows], x.q[rows], x.dq[rows]
        world.world_vel[:], world.gyro[:] = self._velocity[rows], x.gyro[rows]
        origin_m = self._path_m[rows] - world.position_m
        strength, step, table = np.array(dynamics.motor_strength or 1.0), 0, []
        for time_s in ahead_s:
            while (step + 0.5) * STEP_S < time_s:
                sent = (rows + ((step + 0.5) * STEP_S - delay_ms / 1000) // period_s).astype(int).clip(0)
                world.step(strength * self._excerpt.torque(sent, world.q, world.dq))
                step += 1
            now = rows + round(time_s / period_s)
            turned = rpy_from_quat(world.quat_wxyz)[:, 2:] - rpy_from_quat(x.quat_wxyz[now])[:, 2:]
            moved_m = world.position_m + origin_m - self._path_m[now]
            table.append((world.q - x.q[now], moved_m, (turned + np.pi) % (2 * np.pi) - np.pi))
        return [np.stack(column, 1) for column in zip(*table)]
