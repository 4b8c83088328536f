"""Getting up after a fall, through the whole controller, with the shipped policy."""

import functools

import numpy as np
import pytest

pytest.importorskip("go2_sim_bridge.robot")

from go2_policy import Go2Error
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.options import Options
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.joints import LYING_POSE_RAD
from go2_policy.status.modes import Mode
from go2_policy.wire.remote import Key
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support.mannequin import Mannequin
from support.rig import HASTY, LIMITS, Rig, is_damping, standing_bundle


def lying(roll_rad, dynamics=None, **options):
    rig = (
        Rig(SimulatedRobot(Scenario(released=True), dynamics), **options).ask("take_over").until(Mode.PASSIVE)
    )
    rig.robot.body.place(LYING_POSE_RAD, (roll_rad, 0, 0))
    rig.run(0.8)
    return rig


def test_after_a_flip_it_waits_for_a_reset_and_a_request_and_then_walks_on_untouched():
    rig = Rig(SimulatedRobot(Scenario(released=True)), Bundle.load("default"), HASTY).walk()
    rig.robot.inject({"kind": "flip"})
    rig.until(Mode.STOPPED).run(1.5)
    assert "reset it first" in rig.refusal("get_up")
    rig.ask("reset_estop").run(1)
    assert rig.mode is Mode.PASSIVE and rig.now.fallen and rig.now.next_request == "get_up"
    speeds = []
    rig.press(Key.L2 | Key.UP).run(4, each=lambda: speeds.append(abs(rig.robot.body.dq).max()))
    rig.until(Mode.STANDING, 2).ask("walk").ask("allow_cmd_vel").until(Mode.WALKING)
    rig.run(1.5, each=functools.partial(rig.runner.set_velocity, 0.4, 0, 0))
    assert max(speeds) < 8 and rig.robot.truth().lin_vel[0] > 0.3


@pytest.mark.parametrize("roll_rad", [0, 1.6, -1.6])
def test_it_gets_up_from_its_belly_and_either_side_with_knees_that_rub(roll_rad):
    rig = lying(roll_rad, Dynamics(joint_friction_nm=[0.2, 0.2, 1.0] * 4, delay_ms=15))
    rig.ask("get_up").until(Mode.STANDING, 6).run(1)
    truth = rig.robot.truth()
    assert truth.foot_contact.all() and truth.position_m[2] > 0.26


def test_a_robot_that_cannot_get_up_is_damped_in_time_and_is_not_told_to_try_again():
    rig = lying(np.pi, Dynamics(motor_strength=0.1), limits=LIMITS.model_copy(update={"get_up_s": 1.0}))
    rig.ask("get_up").until(Mode.GETTING_UP).run(1.02)
    assert rig.mode is Mode.PASSIVE and is_damping(rig.wire[-1].command) and "within 1 s" in rig.now.reason
    assert not rig.now.next_request and "on its belly" in rig.now.advice


@pytest.mark.parametrize(
    ("event", "mode"),
    [
        ("estop", Mode.STOPPED),
        ("lie_down", Mode.PASSIVE),
        ("nan", Mode.STOPPED),
        ("remote_lost", Mode.PASSIVE),
    ],
)
def test_half_way_over_a_stop_a_fault_or_a_change_of_mind_damps_it(event, mode):
    rig = lying(np.pi)
    rig.robot.inject({"kind": "remote", "ly": 0.01, "for_s": 5})
    rig.ask("get_up").until(Mode.GETTING_UP).run(0.3)
    rig.ask(event) if event in ("estop", "lie_down") else rig.robot.inject({"kind": event})
    rig.until(mode, 0.6).run(0.01)
    assert is_damping(rig.wire[-1].command)


def test_it_is_refused_while_the_robot_tumbles_or_stands():
    rig = lying(0)
    rig.robot.body.data.qvel[3] = 8
    rig.step()
    assert "still moving" in rig.refusal("get_up")
    assert "has not fallen" in Rig(Mannequin(), limits=HASTY).stand().refusal("get_up")


def test_a_real_robot_with_a_load_gets_up_only_under_a_policy_that_passed_with_it(tmp_path):
    (tmp_path / "arm.yaml").write_text("payload_kg: 3")
    assert "not checked under these dynamics" in Rig(Mannequin(), dynamics=tmp_path / "arm.yaml").refusal(
        "get_up"
    )
    arm = Dynamics(payloads=[{"mass_kg": 3, "position_m": [0, 0, 0.15], "size_m": [0.2, 0.1, 0.1]}])
    carrier = standing_bundle().trained_for(Hardware(dynamics=arm))
    assert "roll over its payload" in Rig(Mannequin(), carrier).refusal("get_up")
    assert "no policy gets up" in Rig(Mannequin(), get_up_policy="none").refusal("get_up")


def test_so_does_a_simulated_one_unless_unchecked_policies_are_allowed(tmp_path):
    (tmp_path / "arm.yaml").write_text("payload_kg: 3")
    options = {"on_robot": False, "dynamics": tmp_path / "arm.yaml"}
    strict = Rig(Mannequin(), allow_unchecked=False, **options)
    assert "not checked under these dynamics" in strict.refusal("get_up")
    assert "no policy gets up" not in Rig(Mannequin(), allow_unchecked=True, **options).refusal("get_up")


def test_neither_kind_of_policy_is_taken_for_the_other():
    with pytest.raises(Go2Error, match="only gets up"):
        Options(on_robot=False).load_bundle("get_up", LIMITS)
    with pytest.raises(Go2Error, match="does not get up"):
        Rig(Mannequin(), standing_bundle(), get_up_policy="default")
    assert "only gets up" in Rig(Mannequin()).runner.select_policy("get_up").message
