"""Taking the simulated robot from its built-in controller, standing it up, and giving it back."""

import numpy as np
import pytest

pytest.importorskip("go2_sim_bridge.robot")

from go2_policy.robot.joints import LYING_POSE_RAD
from go2_policy.status.modes import Answer, Mode
from go2_policy.wire.remote import Key
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support.rig import PEAK_NM, Rig, implied_torque, is_damping


def rig_in(**scenario):
    return Rig(SimulatedRobot(Scenario(**scenario)))


@pytest.mark.parametrize("firmware", ["normal", "mcf"])
def test_the_robot_is_lain_down_and_released_before_our_first_command(firmware):
    rig = rig_in(firmware=firmware, start="standing").ask("take_over")
    while rig.robot.firmware.mode:
        assert rig.mode is Mode.TAKING_OVER
        rig.step()
    released_s = rig.robot.time_s
    assert rig.robot.truth().position_m[2] < 0.15
    rig.until(Mode.PASSIVE).run(0.5)
    assert rig.wire[0].time_s >= released_s + 0.5
    assert rig.mode is Mode.PASSIVE and all(is_damping(sent.command) for sent in rig.wire)


def test_a_busy_switcher_is_asked_again():
    rig = rig_in(events=[{"kind": "busy", "calls": 2}]).ask("take_over").until(Mode.PASSIVE)
    assert rig.robot.services.busy_calls == 0 and rig.robot.firmware.mode == ""


@pytest.mark.parametrize(
    ("scenario", "reason"),
    [
        ({"events": [{"kind": "no_reply"}]}, "no reply"),
        ({"firmware": "legacy"}, "1.0.24"),
        ({"released": True, "events": [{"kind": "second_writer"}]}, "second writer"),
    ],
)
def test_an_unconfirmed_release_refuses_the_start(scenario, reason):
    rig = rig_in(**scenario).ask("stand").until(Mode.WAITING)
    rig.run(0.2)
    assert reason in rig.now.reason and rig.wire == []


def test_a_robot_that_will_not_lie_down_is_not_dropped():
    rig = rig_in(start="standing")
    rig.robot.firmware.request = lambda name: Answer(True, "")
    rig.ask("take_over").until(Mode.WAITING)
    assert "did not lie down" in rig.now.reason and rig.robot.firmware.mode == "mcf"


def test_a_stop_before_the_take_over_damps_through_the_built_in_controller():
    rig = rig_in(start="standing").ask("estop")
    rig.run(0.1)
    assert is_damping(rig.robot.motor_command) and rig.wire == []
    assert rig.ask("reset_estop").mode is Mode.WAITING


@pytest.mark.parametrize(("firmware", "released"), [("normal", False), ("normal", True), ("mcf", True)])
def test_handing_back_restores_the_firmwares_own_mode(firmware, released):
    rig = rig_in(firmware=firmware, released=released).ask("take_over").until(Mode.PASSIVE)
    rig.press(Key.L2 | Key.R1)
    written = len(rig.wire)
    while not rig.robot.firmware.mode:
        assert rig.robot.time_s < 15, rig.now.reason
        rig.step()
    rig.run(0.3)
    assert (rig.robot.firmware.mode, rig.mode, rig.now.reason) == (firmware, Mode.WAITING, "")
    assert len(rig.wire) == written


def test_handing_back_is_refused_when_tilted_or_latched():
    rig = rig_in(released=True).ask("take_over").until(Mode.PASSIVE)
    rig.robot.inject({"kind": "flip"})
    rig.run(0.1)
    assert "tilt" in rig.refusal("hand_back") and "tilt" in rig.refusal("stand")
    assert "reset it first" in rig.ask("estop").refusal("hand_back")


# Each knee in turn is the one that is folded furthest.
@pytest.mark.parametrize(
    "seed", [*range(4), *(pytest.param(x, marks=pytest.mark.slow) for x in range(4, 20))]
)
def test_standing_up_from_any_lying_pose_is_slow_and_gentle(seed):
    rng = np.random.default_rng(seed)
    pose = LYING_POSE_RAD + rng.uniform(-1, 1, 12) * np.tile([0.3, 0.3, 0.15], 4)
    robot = SimulatedRobot(Scenario(released=True))
    robot.body.model.jnt_range[-12:][2::3, 0] = -2.85  # A real knee folds further than the model's.
    rig = Rig(robot).ask("take_over").until(Mode.PASSIVE)
    rig.run(0.3)
    pose[2 + 3 * (seed % 4)] = -2.8
    robot.body.place(pose)
    rig.ask("stand").until(Mode.STANDING_UP)
    began_s, peak = robot.time_s, np.zeros(12)
    assert abs(rig.wire[-1].command.q - pose).max() < 0.02 and rig.wire[-1].command.q.min() < -2.78
    while rig.mode is Mode.STANDING_UP:
        asked = implied_torque(rig.wire[-1].command, rig.now.state)
        peak = np.max([peak, abs(asked), abs(robot.body.torque_nm)], axis=0)
        rig.step()
    assert rig.mode is Mode.STANDING and robot.time_s - began_s >= 2
    assert (peak < PEAK_NM / 2).all() and robot.truth().position_m[2] > 0.27
