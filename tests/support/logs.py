"""Logs of simulated robots whose dynamics are known."""

import functools

import numpy as np

from go2_policy import Controller, RobotState
from go2_policy.robot.dynamics import Dynamics
from support.trotter import make_trotter

JOINTS = [f"{leg}_{part}" for leg in ("FR", "FL", "RR", "RL") for part in ("hip", "thigh", "calf")]
HEADER = [
    *"time quat_w quat_x quat_y quat_z gyro_x gyro_y gyro_z acc_x acc_y acc_z".split(),  # noqa: SIM905
    *(f"{joint}_{name}" for name in ("q", "dq", "tau_est", "q_des") for joint in JOINTS),
    "kp",
    "kd",
]


def walker(**changes):
    return make_trotter(**{"frequency": 2.5, "lift_rad": 0.4, "kp": 50, "kd": 1.2, **changes})


def simulate(bundle, seconds, actuator_net=None, **dynamics):
    """A row of `HEADER` for each state."""
    from go2_sim_bridge.robot import SimulatedRobot
    from go2_sim_bridge.scenario import Scenario

    robot = SimulatedRobot(Scenario(start="standing", released=True), Dynamics(**dynamics), actuator_net)
    link, controller, rows = robot.connect(), Controller(bundle), []
    for step in range(round(seconds * 500)):
        robot.step()
        x = link.read()
        if step % 10 == 0:
            command = controller.step(RobotState(x.quat_wxyz, x.gyro, x.q, x.dq))
            link.send(command)
        readings = x.quat_wxyz, x.gyro, x.accel, x.q, x.dq, x.tau_est
        rows.append(np.hstack([step / 500, *readings, command.q, command.kp[0], command.kd[0]]))
    return np.array(rows)


@functools.lru_cache(maxsize=None)
def plain_walk():
    return simulate(walker(), 6, delay_ms=8, payload_kg=2, joint_friction_nm=0.3)


def cells(table):
    return [list(HEADER), *([f"{value:.4f}" for value in row] for row in table.tolist())]


def write_csv(path, table):
    np.savetxt(path, table, "%.4f", ",", header=",".join(HEADER), comments="")
    return path
