"""Who has the robot, when the robot says otherwise than we remember. In lockstep with its physics."""

import pytest

pytest.importorskip("go2_sim_bridge.robot")

from go2_policy.status.modes import Mode, Owner
from go2_policy.wire.remote import Key
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support.rig import HASTY, Rig, is_damping


def rig_in(**scenario):
    return Rig(SimulatedRobot(Scenario(**scenario)), limits=HASTY)


def written_since(rig, time_s):
    return [sent for sent in rig.wire if sent.time_s >= time_s]


def until(rig, condition, within_s=20.0):
    deadline_s = rig.robot.time_s + within_s
    while not condition():
        assert rig.robot.time_s < deadline_s, f"{rig.mode.value}: {rig.now.reason}"
        rig.step()
    return rig.robot.time_s


@pytest.mark.parametrize("late_s", [0.0, 0.7])
def test_after_a_reboot_we_fall_silent_and_the_operator_takes_over_again(late_s):
    rig = rig_in().walk()
    rig.robot.inject({"kind": "reboot", "off_s": 0.8, "late_s": late_s})
    rig.run(0.2)
    assert "stale state" in rig.now.reason
    back_s = until(rig, lambda: rig.robot.firmware.powered)
    rig.run(1.8)
    assert rig.now.owner is Owner.BUILT_IN and "restarted" in rig.now.warnings[0]
    assert written_since(rig, back_s + 0.004) == [] and rig.now.next_request == "reset_estop"
    assert rig.ask("reset_estop").mode is Mode.WAITING
    assert rig.walk().robot.truth().position_m[2] > 0.25


def test_a_built_in_controller_that_came_back_while_the_link_was_cut_is_not_fought():
    rig = rig_in().ask("take_over").until(Mode.PASSIVE)
    rig.link.cut = rig.guard_link.cut = True
    rig.run(0.6)
    rig.robot.firmware.select("mcf")
    mended_s, rig.link.cut, rig.guard_link.cut = rig.robot.time_s, False, False
    rig.run(0.3)
    assert rig.now.owner is Owner.BUILT_IN and written_since(rig, mended_s + 0.06) == []
    rig.ask("reset_estop").ask("take_over").until(Mode.PASSIVE)


def test_a_robot_that_is_still_released_after_a_silence_is_damped_at_once_and_stays_ours():
    rig = rig_in(released=True).stand()
    rig.guard_runs, rig.link.cut = False, True
    rig.run(0.7)
    rig.guard_runs, rig.link.cut = True, False
    rig.run(0.01)
    assert is_damping(rig.robot.motor_command)
    rig.run(0.5)
    rig.ask("reset_estop").stand()


def test_we_give_way_to_a_second_writer_and_take_the_robot_back_once_it_has_gone():
    rig = rig_in(released=True).stand()
    struck_s = rig.robot.time_s
    rig.robot.inject({"kind": "second_writer", "for_s": 1.2})
    rig.run(1.3)
    assert is_damping(rig.wire[-1].command) and rig.wire[-1].time_s - struck_s < 0.1
    assert rig.now.owner is Owner.UNKNOWN
    rig.ask("reset_estop").stand()


def test_a_release_is_not_tried_again_on_a_robot_that_has_stood_up_meanwhile():
    rig = rig_in(events=[{"kind": "busy", "calls": 4}]).ask("take_over")
    until(rig, lambda: rig.robot.services.busy_calls == 3)
    rig.press(Key.L2 | Key.A)
    assert rig.robot.firmware.doing in (Mode.STANDING_UP, Mode.STANDING)
    until(rig, lambda: not rig.robot.firmware.mode)
    assert rig.robot.truth().position_m[2] < 0.13 and abs(rig.robot.truth().dq).max() < 0.6


def test_a_robot_is_handed_back_only_once_it_has_landed():
    rig = rig_in(released=True).stand().ask("estop").ask("reset_estop")
    rig.run(0.2)
    assert "folded and still" in rig.refusal("hand_back")
    rig.run(2.3)
    rig.ask("hand_back")


def test_a_hand_back_that_failed_can_be_asked_for_again():
    rig = rig_in(released=True).ask("take_over").until(Mode.PASSIVE)
    rig.robot.inject({"kind": "no_reply"})
    rig.ask("hand_back").until(Mode.PASSIVE).step()
    assert "hand-back failed" in rig.now.reason and "has yet to say" in rig.refusal("stand")
    rig.robot.inject({"kind": "clear"})
    rig.ask("hand_back")
    until(rig, lambda: rig.now.owner is Owner.BUILT_IN)


def test_a_stop_that_the_built_in_controller_does_not_confirm_says_so():
    rig = rig_in(start="standing", events=[{"kind": "no_reply"}])
    assert "asking the built-in controller" in rig.runner.request("estop").message
    rig.run(1.6)
    assert rig.now.warnings == ("the robot did not confirm the stop: press L2+B",)
    rig.robot.inject({"kind": "clear"})
    rig.ask("estop").run(0.01)
    assert rig.now.warnings == () and is_damping(rig.robot.motor_command)


def test_a_reset_before_the_exit_leaves_a_sinking_robot_to_the_guard():
    rig = rig_in(released=True, silence="limp").stand().ask("estop").ask("reset_estop")
    rig.runner.close()
    rig.controller_runs = False
    rig.run(0.6)
    assert rig.guard.damping and is_damping(rig.robot.motor_command)


def test_a_robot_without_sensor_noise_can_be_taken_over_after_lying_for_long():
    rig = rig_in(sensor_noise=False)
    rig.run(3)
    rig.ask("take_over").until(Mode.PASSIVE, 3)


def test_a_folded_robot_in_mid_air_is_not_handed_back():
    rig = Rig(SimulatedRobot(Scenario(released=True))).ask("take_over").until(Mode.PASSIVE)
    rig.robot.body.position_m[2] += 2
    rig.run(0.4)
    assert "folded and still" in rig.refusal("hand_back")
