"""Odometry against the simulator's truth."""

import numpy as np
import pytest

pytest.importorskip("mujoco")

from go2_policy import Command, Controller, RobotState
from go2_policy.robot.estimator import Estimate
from go2_policy.robot.odometry import Odometry
from go2_policy.robot.uncertainty import Uncertainty
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario


def travel(policy, seconds, vx, gait=None, limp_at_s=np.inf, **scenario):
    """Rows of the true and estimated position, and the estimated and true velocity, ten a second."""
    robot = SimulatedRobot(Scenario(start="standing", released=True, **scenario))
    link, controller, odometry, rows = robot.connect(), Controller.load(policy), Odometry(), []
    for step in range(round(500 * seconds)):
        robot.step()
        x, time_s, body = link.read(), step / 500, robot.body
        odometry.update(time_s, x)
        if step % 10 == 0:
            steer = float(np.clip(-4 * body.quat_wxyz[3] * body.quat_wxyz[0] - body.position_m[1], -1, 1))
            wanted = Command(vx=vx * min(1, time_s / 1.5), yaw_rate=steer, gait=gait)
            command = controller.step(RobotState(x.quat_wxyz, x.gyro, x.q, x.dq), wanted)
            command.kp[:] *= time_s < limp_at_s
            link.send(command)
        if step % 50 == 0:
            estimate = odometry.estimate
            rows.append([body.position_m.copy(), estimate.position, estimate.lin_vel, robot.truth().lin_vel])
    return np.moveaxis(rows, 1, 0)


@pytest.mark.parametrize("policy, gait, vx", [("agile", None, 3.5), ("default", "pronk", 2.0)])
def test_the_height_holds_at_top_speed(policy, gait, vx):
    true, estimated, *_ = travel(policy, 5, vx, gait)
    assert true[-1, 0] > 2.5 * vx and abs(estimated - true)[:, 2].max() < 0.03
    assert estimated[-1, 0] == pytest.approx(true[-1, 0], rel=0.05)


@pytest.mark.parametrize("gait", ["trot", "pace", "bound", "pronk"])
def test_two_stated_deviations_cover_the_errors_of_each_gait(gait):
    doubt, errors = Uncertainty(), []
    for step, (true, estimated, velocity, true_velocity) in enumerate(zip(*travel("default", 4, 1.0, gait))):
        doubt.update(step / 10, Estimate(velocity, estimated, np.ones(4)))
        errors.append(
            [*(estimated - true) / doubt.position_m, *(velocity - true_velocity) / doubt.velocity_m_s]
        )
    assert (abs(np.array(errors)) < 2).mean(0).min() >= 0.95


def test_stairs_are_climbed():
    true, estimated, *_ = travel("agile", 5.5, 0.8, scene="stairs")
    assert true[-1, 2] > 0.7 and abs(estimated - true)[:, 2].max() < 0.06


def test_a_robot_that_has_fallen_over_lies_still_on_the_floor():
    push = {"kind": "push", "at_s": 1.5, "velocity_m_s": [0, 4, 0]}
    true, estimated, velocity, _ = travel("agile", 5, 2.0, limp_at_s=1.8, events=[push])
    assert true[-1, 2] < 0.15 and abs(estimated - true)[-10:, 2].max() < 0.02
    assert abs(velocity[-10:]).max() < 0.03 and np.ptp(estimated[-10:], axis=0).max() < 0.01
