import numpy as np
import pytest

from go2_policy.pipeline.actuator_net import ActuatorNet, ActuatorNetSpec
from go2_policy.pipeline.motors import MotorModel
from go2_policy.robot import falls
from go2_policy.robot.joints import LYING_POSE_RAD, STAND_POSE_RAD
from go2_policy.robot.rotations import quat_from_rpy

ZERO = np.zeros((2, 12))


def net(*weights, dt=0.005):
    return ActuatorNetSpec(dt=dt, kp=20, kd=0.5, layers=[{"weight": [weights], "bias": [0]}])


@pytest.mark.parametrize(("kp", "kd", "share"), [(20, 0.5, 0.6), (30, 0.4, 0.6), (60, 5, 1), (0, 0.5, 1)])
def test_a_net_serves_gains_near_its_own_and_leaves_standing_up_and_damping_to_pd(kp, kd, share):
    motors = MotorModel(ZERO, 0.005, net(-12, 0, 0, -0.3, 0, 0))  # PD at 60 %.
    torque = motors.torque(ZERO + 0.1, ZERO, ZERO + 2, ZERO + kp, ZERO + kd)
    assert torque == pytest.approx(ZERO + share * (0.1 * kp - 2 * kd))


def test_a_net_reads_its_past_between_two_physics_steps():
    slow = ActuatorNet(net(0, 1, 100, 0, 0, 0), ZERO, calls_per_step=2.5)
    assert [slow.torque(ZERO, ZERO + time, ZERO) for time in range(8)][-1][0, 0] == pytest.approx(4.5 + 200)


def test_a_robot_that_is_not_stepped_keeps_its_past():
    motors, one = ActuatorNet(net(0, 1, 0, 0, 0, 0), ZERO), ZERO[:1]
    motors.torque(ZERO, ZERO + 1, ZERO)
    motors.torque(one, one + 2, one, rows=[1])
    assert motors.torque(ZERO, ZERO, ZERO)[:, 0].tolist() == [1, 2]


def test_a_fall_is_tipping_or_sinking_away_from_what_is_meant():
    level, leaning, tipped = quat_from_rpy(np.array([[0, 0, 2.0], [0.7, 0, 1], [0, 0.9, 0]]))
    assert falls.trunk_height_m(level, np.array([0, 0.8, -1.6] * 4)) == pytest.approx(
        0.426 * np.cos(0.8) + 0.022
    )
    assert falls.fallen(np.array([level, leaning, tipped]), STAND_POSE_RAD).tolist() == [False, False, True]
    assert not falls.fallen(tipped, STAND_POSE_RAD, tilt_rad=1.0)
    assert not falls.fallen(tipped, STAND_POSE_RAD, meant_wxyz=tipped)
    assert falls.fallen(level, LYING_POSE_RAD) and not falls.fallen(level, LYING_POSE_RAD, meant_m=0.1)
