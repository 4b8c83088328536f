"""Halting, resting and moving on, on stairs and ramps, judged by the simulator's truth."""

import numpy as np
import pytest

from go2_policy import Go2Error
from go2_policy.behaviours.motion_player import Performance
from go2_policy.robot.joints import STAND_POSE_RAD
from go2_policy.robot.rotations import quat_from_rpy
from go2_policy.status.modes import Mode
from go2_sim_bridge.api import SimulatedGo2
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support.campaign import _clip
from support.grounds import Place, halts, ramp, watch
from support.rig import LIMITS, Rig

ON_THE_STAIRCASE = Place("steps", 0.17, "up", "perceptive", 1.3)
UP_A_RAMP = Place("ramp", 20, "up", "default", 1.4)
ACROSS_STAIRS = Place("steps", 0.16, "across", "perceptive", 1.25, 1.4)


def core_of(robot):
    return robot._backing._runner.core


def warnings_of(robot):
    return " ".join(robot._backing.snapshot.warnings)


@pytest.mark.parametrize("seed", range(2, 15))
@pytest.mark.slow
def test_it_stands_walks_on_and_lies_down_without_a_fall(seed):
    result = halts(seed)
    assert "lay down" in result["outcome"] and result["drift_m"] < 0.05 and result["walked_m"] > 0.15
    assert result["halting_m"] < 0.5 and "FELL" not in result["then"]


def test_on_a_staircase_it_outlasts_a_dead_lidar_and_a_low_battery_and_lies_down_at_the_top(tmp_path):
    robot = ON_THE_STAIRCASE.robot(tmp_path)
    with pytest.raises(Go2Error, match="is blind, and the ground is steep"):
        robot.select_policy("default")
    robot._robot.inject({"kind": "bad_lidar", "for_s": 4})
    robot.move(0.5, seconds=2)
    robot._robot.inject({"kind": "low_battery"})
    lean_rad, drift_m = watch(robot, 2)
    assert lean_rad < 0.6 and drift_m < 0.05 and robot.state == "walking"
    assert "low battery: 5 %; it is too steep to lie down: walk it off" in warnings_of(robot)
    robot.stand()
    assert watch(robot, 0.5)[1] < 0.01
    with pytest.raises(Go2Error, match="low battery"):
        robot.move(0.6, seconds=10)
    robot.wait(4)
    assert robot.state == "passive" and robot.truth().position_m[2] > 1.7 and watch(robot, 0.5)[0] < 0.15


def test_an_imu_that_is_two_degrees_off_does_not_make_a_floor_a_slope():
    robot = SimulatedGo2()
    robot._robot.inject({"kind": "imu_bias", "rpy_rad": [0.02, -0.035, 0]})
    robot.stand()
    robot.move(1.0, seconds=1)
    robot.wait(0.2)
    assert robot._backing.snapshot.command.vx == pytest.approx(1.0 - 2.0 * 0.2, abs=0.05)  # Braking.
    robot.lie_down()
    robot.wait(1)
    assert core_of(robot).request("hand_back").accepted


def test_a_hot_robot_that_nobody_walks_off_lies_down_where_it_is_and_can_stand_again(tmp_path):
    robot = UP_A_RAMP.robot(tmp_path)
    with pytest.raises(Go2Error, match="halt the robot before it changes policy"):
        robot.select_policy("agile")
    core = core_of(robot)
    core._context.limits = LIMITS.model_copy(update={"walk_off_s": 2.5})
    robot._robot.inject({"kind": "hot_motor", "joint": "FR_calf", "for_s": 6})
    robot.wait(2.4)
    assert robot.state == "walking" and "hot motor" in warnings_of(robot)
    assert watch(robot, 4)[0] < 0.6 and robot.state == "passive"
    assert "not level" in core.request("hand_back").message
    assert "could roll down it" in core.request("get_up").message
    robot.stand()
    assert robot.truth().foot_contact.all() and watch(robot, 1)[1] < 0.02


def test_across_stairs_it_keeps_its_place_when_let_go_or_pushed_and_lies_down_only_at_the_exit(tmp_path):
    robot = ACROSS_STAIRS.robot(tmp_path)
    assert watch(robot, 2.5)[0] < 0.4 and robot.state == "walking"
    robot._robot.inject({"kind": "push", "velocity_m_s": [-0.3, 0, 0]})
    assert watch(robot, 1)[0] < 0.4
    with pytest.raises(Go2Error, match="across this slope"):
        robot.lie_down()
    assert "level ground" in core_of(robot).perform(Performance("bow"), _clip("bow")).message
    core_of(robot).resting.insist()
    assert watch(robot, 5)[0] < 0.6 and robot.state == "passive"
    assert "lies across a steep slope" in core_of(robot).request("stand").message
    robot._robot.inject({"kind": "upright"})
    robot.wait(1)
    robot.stand()
    assert robot.truth().q == pytest.approx(STAND_POSE_RAD, abs=0.3)


def test_a_robot_that_loses_its_remote_on_a_slope_stands_and_one_that_is_stopped_folds_softly(tmp_path):
    robot = UP_A_RAMP.robot(tmp_path)
    core_of(robot).monitor._remote_required, core_of(robot).monitor._remote.heard_when_idle = True, True
    robot._robot.remote = None
    assert watch(robot, 3)[0] < 0.5 and robot.state == "standing"
    robot.estop()
    robot.wait(0.01)
    command = robot._robot.motor_command
    assert not command.kp.any() and command.kd == pytest.approx([2.0, 0.8, 1.32] * 4)
    assert watch(robot, 1.6)[0] < 0.6 and robot._robot.motor_command.kd == pytest.approx([5.0, 2.0, 3.3] * 4)


def test_the_built_in_controller_is_not_asked_to_lie_down_on_a_slope(tmp_path):
    (tmp_path / "ramp.xml").write_text(ramp(0.4))
    rig = Rig(SimulatedRobot(Scenario(scene=str(tmp_path / "ramp.xml"), start="standing")))
    rig.robot.body.position_m[0] = 1.5
    rig.robot.body.place(STAND_POSE_RAD, (0, -0.4, 0))
    rig.run(0.05)
    assert rig.robot.body.quat_wxyz == pytest.approx(quat_from_rpy(np.array([0, -0.4, 0])), abs=0.05)
    assert "steep ground" in rig.refusal("stand") and rig.mode is Mode.WAITING


def test_the_walking_policy_catches_a_robot_that_meets_a_step_in_a_clip(tmp_path):
    step = '<geom type="box" pos="2.42 0 0.04" size="2 2 0.04"/>'
    scene = tmp_path / "step.xml"
    scene.write_text(f'<mujoco><worldbody><geom type="plane" size="0 0 1"/>{step}</worldbody></mujoco>')
    robot, performance = SimulatedGo2(scene=scene), Performance("trot")
    robot.stand()
    assert core_of(robot).perform(performance, _clip("trot")).accepted
    assert watch(robot, 6)[0] < 0.5 and robot.state == "standing"
    assert "lost the clip" in performance.result.message


def test_steering_against_drift_keeps_to_the_limits_and_each_cause_for_a_rest_has_its_own_time(tmp_path):
    robot, twists = UP_A_RAMP.robot(tmp_path), []
    core_of(robot).mux.limit_speed(0.1)
    robot.wait(1)
    robot._robot.inject({"kind": "push", "velocity_m_s": [0, 0.7, 0]})
    for _ in range(40):
        robot.wait(0.02)
        snapshot = robot._backing.snapshot
        if step := snapshot.step:
            assert snapshot.command == step.command
            twists.append([step.command.vx, step.command.vy])
    assert np.hypot(*np.transpose(twists)).max() == pytest.approx(0.1)
    assert np.hypot(*np.diff(twists, axis=0).T).max() <= LIMITS.acceleration_m_s2 * 0.02 + 1e-9

    core_of(robot)._context.limits = LIMITS.model_copy(update={"walk_off_s": 0.5})
    robot._robot.inject({"kind": "low_battery"})
    robot.wait(1)
    robot._robot.inject({"kind": "hot_motor", "joint": "FR_calf", "for_s": 0.2})
    robot.wait(1)
    assert robot.state == "walking" and "within 118 s" in warnings_of(robot)
