"""Stops, gaps, halts and changes of policy in mid-stride, with the shipped policies."""

import numpy as np
import pytest

pytest.importorskip("go2_sim_bridge.robot")

from go2_policy.robot.joints import LYING_POSE_RAD
from go2_policy.robot.rotations import quat_from_rpy
from go2_policy.status.modes import Mode
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support import strides
from support.rig import Rig

# As a robot lay after a stop at 1 m/s under even damping: rolled onto its own right legs.
ROLLED_RAD = np.array([1.05, 1.83, -1.52, -0.16, 1.33, -2.2, 1.04, 1.29, -2.22, 0.24, 1.0, -1.54])


def test_stopped_in_mid_stride_the_robot_stands_again():
    assert strides.stops(1.0, moments=3) == {"stood": 3}


@pytest.mark.parametrize("side", [1, -1])
def test_a_robot_that_lies_on_its_own_legs_frees_them_and_stands(side):
    q = ROLLED_RAD if side > 0 else (ROLLED_RAD.reshape(4, 3)[[1, 0, 3, 2]] * [-1, 1, 1]).ravel()
    body = SimulatedRobot(Scenario(released=True)).body
    body.place(q, (side * 0.56, 0, 0))
    assert strides.stand_from(body.data.qpos, body.data.qvel, rest_s=0.5) == "stood"


def test_a_stand_that_could_tip_the_robot_is_refused_or_given_up():
    rig = Rig(SimulatedRobot(Scenario(released=True))).ask("take_over").until(Mode.PASSIVE)
    rig.robot.inject({"kind": "imu_bias", "rpy_rad": [0.6, 0, 0], "for_s": 0.02})
    rig.run(0.01)
    assert "could tip it over" in rig.refusal("stand") in rig.now.advice
    rig.run(0.02)
    rig.ask("stand").until(Mode.STANDING_UP)
    rig.robot.body.quat_wxyz[:] = quat_from_rpy(np.array([0.65, 0, 0]))
    rig.run(0.01)
    assert rig.mode is Mode.PASSIVE and "began to tip" in rig.now.reason


@pytest.mark.parametrize(("turning_s", "mode"), [(0.5, Mode.STANDING_UP), (2.5, Mode.PASSIVE)])
def test_a_stand_waits_for_a_robot_that_is_still_turning_but_not_for_ever(turning_s, mode):
    rig = Rig(SimulatedRobot(Scenario(released=True))).ask("take_over").until(Mode.PASSIVE)
    rig.robot.inject({"kind": "imu_bias", "gyro_rad_s": [3, 0, 0], "for_s": turning_s})
    rig.ask("stand").run(turning_s - 0.01)
    assert rig.mode is Mode.PASSIVE
    rig.run(0.2)
    assert rig.mode is mode and ("still moving" in rig.now.reason) == (mode is Mode.PASSIVE)


def test_a_robot_whose_leg_is_caught_does_not_rise():
    rig = Rig(SimulatedRobot(Scenario(released=True))).ask("take_over").until(Mode.PASSIVE)
    rig.robot.body.place(LYING_POSE_RAD + 0.9 * np.eye(12)[2])
    rig.robot.body.model.joint("FR_calf_joint").range[0] = rig.robot.body.q[2]
    rig.ask("stand").until(Mode.STANDING_UP).run(2)
    assert not rig.core.machine.driving and rig.robot.truth().position_m[2] < 0.2


def test_a_gap_of_70_ms_in_the_states_every_second_stops_nothing():
    outcome = strides.gaps(0.5, 0.07, count=4)
    assert (outcome["mode"], outcome["reason"]) == ("walking", "") and outcome["tilt_rad"] < 0.2


def test_a_robot_that_is_pushed_as_it_halts_goes_stiff_only_on_four_still_feet():
    rig = strides.walking(0.5).ask("stand")
    rig.run(0.7)
    rig.robot.inject({"kind": "push", "velocity_m_s": [0, 0.7, 0]})
    truth = rig.until(Mode.STANDING, 5).robot.truth()
    assert truth.foot_contact.all() and np.hypot(*truth.lin_vel[:2]) < 0.2


def test_a_change_of_policy_at_speed_steps_no_target_further_than_walking_does():
    largest = strides.blends(4)
    assert largest["blend"] <= max(largest["default"], largest["agile"])
