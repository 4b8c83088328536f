"""Every fault that the simulator can inject, in lockstep with its physics."""

import numpy as np
import pytest

pytest.importorskip("go2_sim_bridge.robot")

from go2_policy.bundle.bundle import Bundle
from go2_policy.resources import find_bundle
from go2_policy.robot.rotations import gravity_in_body
from go2_policy.status.modes import Mode
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support.rig import HASTY, LIMITS, PEAK_NM, Rig, bundle_with, implied_torque, is_damping

DEADLINE_S = 0.04
STALE_S = LIMITS.stale_state_s


def walking(bundle=None, **scenario):
    return Rig(SimulatedRobot(Scenario(released=True, **scenario)), bundle, HASTY).walk()


@pytest.mark.parametrize(
    ("fault", "threshold_s", "reason"),
    [
        ({"kind": "loss", "direction": "state"}, STALE_S, "stale state"),
        ({"kind": "delay", "ms": 200, "direction": "state"}, STALE_S, "stale state"),
        ({"kind": "frozen_state"}, STALE_S, "stale state"),
        ({"kind": "frozen_state", "ticking": True}, STALE_S, "no sensor has changed"),
        ({"kind": "corrupt_state"}, STALE_S, "stale state"),
        *(
            ({"kind": "nan", "field": name}, 0, name)
            for name in ("q", "dq", "gyro", "accel", "quat", "tau_est")
        ),
        ({"kind": "flip"}, 0, "tilt"),
        ({"kind": "flip", "roll_rad": -0.9}, 0, "tilt"),
        ({"kind": "imu_bias", "rpy_rad": [0, 1.0, 0]}, 0, "tilt"),
        ({"kind": "motor_error", "joint": "RL_calf", "flags": 4}, 0, "motor error 0x4 on RL_calf"),
        ({"kind": "motor_off", "joint": "FR_thigh"}, 0, "FR_thigh"),
        ({"kind": "second_writer"}, 0, "second writer"),
        ({"kind": "remote", "keys": "L2+B"}, 0, "L2+B"),
    ],
    ids=lambda value: "-".join(map(str, value.values())) if isinstance(value, dict) else "",
)
def test_a_fault_damps_within_40_ms_of_its_threshold_and_stays_latched(fault, threshold_s, reason):
    rig = walking()
    struck_s = rig.robot.time_s
    rig.robot.inject(fault)
    rig.run(0.16)
    assert threshold_s - 0.004 <= rig.damped_after_s(struck_s) <= threshold_s + DEADLINE_S
    rig.robot.inject({"kind": "clear"})
    rig.run(0.3)
    assert rig.mode is Mode.STOPPED and reason in rig.now.reason
    assert is_damping(rig.robot.motor_command)
    assert "reset it first" in rig.refusal("stand")


def test_a_push_that_rolls_the_robot_damps_within_40_ms_of_the_tilt_limit():
    rig = walking()
    rig.robot.inject({"kind": "push", "velocity_m_s": [0, 3, 0]})
    while -gravity_in_body(rig.robot.truth().quat_wxyz)[2] > np.cos(LIMITS.tilt_rad):
        assert rig.mode is Mode.WALKING and rig.robot.time_s < 8
        rig.step()
    past_s = rig.robot.time_s
    rig.run(0.1)
    assert rig.damped_after_s(past_s) <= DEADLINE_S and "tilt" in rig.now.reason


def test_what_a_healthy_robot_may_suffer_stops_nothing():
    rig = walking()
    for fault in (
        {"kind": "tick_wrap"},
        {"kind": "delay", "ms": 10},
        {"kind": "jitter", "ms": 8},
        {"kind": "loss", "fraction": 0.2},
        {"kind": "corrupt_state", "fraction": 0.2},
        {"kind": "imu_bias", "rpy_rad": [0.05, 0.05, 0], "gyro_rad_s": [0.02, 0, 0]},
        {"kind": "weak_motor", "joint": "FL_calf", "strength": 0.8},
        {"kind": "hot_motor", "joint": "RL_calf", "temperature_c": 69},
        {"kind": "push", "velocity_m_s": [0.2, 0.2, 0]},
    ):
        rig.robot.inject(fault)
    rig.run(2)
    assert rig.now.state.tick_ms < 3000
    assert (rig.mode, rig.now.warnings) == (Mode.WALKING, ())


@pytest.mark.parametrize(
    ("mild", "severe", "reason"),
    [
        ({"kind": "hot_motor", "joint": "RR_calf", "temperature_c": 70}, {"temperature_c": 78}, "RR_calf"),
        ({"kind": "low_battery", "percent": 15}, {"percent": 5}, "low battery"),
    ],
)
def test_heat_and_a_low_battery_warn_then_lie_the_robot_down(mild, severe, reason):
    rig = walking()
    rig.robot.inject(mild)
    rig.run(0.2)
    assert rig.mode is Mode.WALKING and reason in rig.now.warnings[0]
    rig.robot.inject({**mild, **severe})
    rig.until(Mode.LYING_DOWN, 1).until(Mode.PASSIVE, 3)
    assert reason in rig.now.reason and reason in rig.refusal("stand")
    assert rig.robot.truth().position_m[2] < 0.13


def test_a_stall_of_the_state_leaves_no_old_target_to_jump_to():
    rig = walking()
    rig.robot.inject({"kind": "loss", "direction": "state", "for_s": 0.2})
    rig.run(1.5)
    old_target = next(sent.command.q for sent in reversed(rig.wire) if not is_damping(sent.command))
    assert abs(old_target - rig.robot.truth().q).max() > 0.5
    rig.ask("reset_estop").run(0.5)
    assert rig.mode is Mode.PASSIVE
    rig.stand()
    assert rig.auditor.resumptions == 2  # The auditor holds each to the measured pose.


@pytest.mark.parametrize("silence", ["hold", "damp", "limp"])
def test_commands_that_the_robot_stopped_hearing_are_not_resumed(silence):
    rig = walking(silence=silence)
    struck_s = rig.robot.time_s
    rig.robot.inject({"kind": "loss", "direction": "command", "for_s": 0.6})
    rig.run(0.7)
    assert rig.damped_after_s(struck_s) <= rig.robot.scenario.silence_after_s + DEADLINE_S
    assert "command time-out" in rig.now.reason and is_damping(rig.robot.motor_command)


# A guard that is late or leaves a gap shows most on motors that go limp.
@pytest.mark.parametrize(
    "silence", ["limp", *(pytest.param(x, marks=pytest.mark.slow) for x in ("hold", "damp"))]
)
def test_with_the_cable_pulled_a_guard_on_the_robot_lowers_it_gently(silence):
    rig = walking(silence=silence)
    cut_s, rig.link.cut, speeds = rig.robot.time_s, True, []
    rig.run(0.1)
    assert is_damping(rig.robot.motor_command) and rig.damped_after_s(cut_s) <= 0.1
    rig.run(LIMITS.guard_damping_s + 0.8, lambda: speeds.append(rig.robot.body.world_vel[2]))
    assert rig.robot.truth().position_m[2] < 0.13 and min(speeds) > -0.6  # A limp fall reaches 1.5 m/s.
    rig.link.cut = False
    rig.run(0.1)
    assert rig.mode is Mode.STOPPED


@pytest.mark.parametrize("policy", ["default", "agile"])
def test_the_guard_damps_until_a_robot_stopped_in_mid_stride_is_at_rest(policy):
    rig = walking(Bundle.load(find_bundle(policy)), silence="limp").ask("allow_cmd_vel")
    rig.run(1.92, lambda: rig.runner.set_velocity(0.5, 0, 0))  # From this point in a stride it sinks slowly.
    assert rig.robot.body.world_vel[0] > 0.3
    rig.link.cut, rig.controller_runs = True, False
    rig.run(LIMITS.guard_damping_s)
    listener = rig.robot.connect()
    rig.run(0.01)
    assert rig.guard.damping
    assert rig.robot.truth().position_m[2] < 0.13 and abs(listener.read().dq).max() < 0.3


@pytest.mark.parametrize("sign", [1, -1])
def test_a_full_scale_action_step_stays_inside_the_gate(sign):
    rig = Rig(SimulatedRobot(Scenario(released=True)), bundle_with(bias=sign * 15.0), HASTY).stand()
    rig.ask("walk").until(Mode.WALKING)
    torque = implied_torque(rig.wire[-1].command, rig.now.state)
    assert abs(torque / PEAK_NM).max() == pytest.approx(1, abs=1e-4)
    drives = rig.auditor.drives
    rig.run(1)
    assert rig.auditor.drives > drives + 10


def test_a_jammed_joint_is_stopped_for_saturation():
    bias = np.zeros(12)
    bias[1] = 5.0
    robot = SimulatedRobot(Scenario(released=True))
    rig = Rig(robot, bundle_with(bias=bias), HASTY).stand()
    robot.body.model.dof_frictionloss[7] = 1000
    rig.ask("walk").until(Mode.STOPPED, 2)
    assert "saturation: FR_thigh" in rig.now.reason
