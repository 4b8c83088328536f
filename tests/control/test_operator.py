"""The remote, gait and posture, and requests that fail. On a robot without physics."""

import threading
from dataclasses import replace

import numpy as np
import pytest

from go2_policy.behaviours.policies import Policies
from go2_policy.errors import BundleError
from go2_policy.pipeline.commands import Command
from go2_policy.robot.rotations import quat_from_rpy
from go2_policy.status.modes import Mode
from go2_policy.wire.remote import NO_REMOTE, Key, Remote
from support.bundles import make_bundle
from support.mannequin import Mannequin
from support.rig import HASTY, Rig, bundle_with


def new_rig(bundle=None, robot=None, **options):
    return Rig(robot or Mannequin(), bundle, HASTY, **options)


class ZerosWhenIdle(Mannequin):
    def __init__(self, bit_flag):
        super().__init__()
        self.idle_flag = bit_flag

    def step(self):
        self.changes = {"remote": NO_REMOTE, "bit_flag": self.idle_flag} if self.remote == Remote() else {}
        super().step()


@pytest.mark.parametrize("bit_flag", [0x04, 0x24])
def test_a_remote_that_reads_as_zeros_when_untouched_starts_and_steers_the_robot(bit_flag):
    rig = new_rig(robot=ZerosWhenIdle(bit_flag)).stand()
    assert "move a stick" in rig.refusal("walk")
    rig.press(Key.START).until(Mode.WALKING, 0.1)
    rig.robot.remote = Remote(ly=1)
    rig.run(0.3)
    assert rig.now.command.vx == 0.5
    rig.robot.remote = Remote()
    rig.run(4)
    assert (rig.mode, rig.now.reason, rig.now.command.vx) == (Mode.WALKING, "", 0)


def test_a_remote_that_is_known_to_be_heard_when_untouched_is_missed_when_it_goes():
    rig = new_rig().walk()
    rig.run(0.6)
    rig.robot.remote = None
    assert "remote" in rig.until(Mode.LYING_DOWN, 1.5).now.reason


def test_gait_and_posture_count_as_cmd_vel_does():
    ranges = {"vx": [-1, 1], "body_height": [-0.1, 0.1]}
    rig = new_rig(bundle_with(commands={"ranges": ranges, "gaits": ["trot", "pronk"]})).walk()
    crouched_pronk, heights = Command(gait="pronk", body_height=-0.1), []
    assert "allow_cmd_vel" in rig.runner.set_gait(crouched_pronk).message
    assert rig.ask("allow_cmd_vel").runner.set_gait(crouched_pronk).accepted
    rig.run(0.3, lambda: heights.append(rig.now.command.body_height or 0.0))
    assert abs(np.diff(heights)).max() == pytest.approx(0.2 / 25) and heights[-1] == -0.1
    assert rig.now.command.gait == "pronk"
    rig.ask("deny_cmd_vel").run(0.3)
    assert rig.now.command == Command(0, 0, 0)


@pytest.mark.parametrize("on_robot", [False, True])
def test_nothing_that_was_asked_outlives_a_stop(on_robot):
    rig = new_rig(on_robot=on_robot).walk().ask("allow_cmd_vel")
    assert rig.runner.set_gait(Command(gait="pronk", frequency=4)).accepted
    assert not rig.ask("estop").runner.set_gait(Command(gait="pace")).accepted
    assert rig.ask("reset_estop").walk().now.command == Command(0, 0, 0)


def test_a_hot_motor_must_cool_before_the_robot_stands_again():
    rig = new_rig()

    def at(heat_c):
        rig.robot.changes = {"motor_temperature_c": np.full(12, heat_c)}
        rig.step()
        return bool(rig.now.warnings), bool(rig.core.health.must_rest)

    assert [at(heat_c) for heat_c in (69, 70, 76, 77, 72, 71, 65, 64, 69)] == [
        (False, False), (True, False), (True, False), (True, True), (True, True),
        (True, False), (True, False), (False, False), (False, False),
    ]  # fmt: skip


@pytest.mark.parametrize("name", ["~nobody_x/b", "x" * 300, "a\0b", "", "/dev/null"])
def test_no_policy_name_takes_the_controller_down(name):
    rig = new_rig().stand()
    assert not rig.runner.load_policy(name).accepted and not rig.runner.select_policy(name).accepted
    rig.run(0.01)
    assert rig.mode is Mode.STANDING


def test_a_request_that_raises_is_refused_and_the_loop_goes_on(monkeypatch):
    rig, answers = new_rig(on_robot=False).stand(), []
    monkeypatch.setattr(rig.core.mux, "set_gait", lambda _: 1 / 0)
    thread = threading.Thread(target=lambda: answers.append(rig.runner.set_gait(Command())))
    thread.start()
    while thread.is_alive():
        rig.step()
    assert answers == [(False, "ZeroDivisionError: division by zero")] and rig.mode is Mode.STANDING


def test_a_stop_is_carried_out_while_a_policy_loads(monkeypatch):
    rig, begun, go_on = new_rig().stand(), threading.Event(), threading.Event()
    monkeypatch.setattr(Policies, "load", lambda *_: (begun.set(), go_on.wait(), 1 / 0))
    thread = threading.Thread(target=rig.runner.load_policy, args=["slow"])
    thread.start()
    begun.wait()
    assert rig.ask("estop").mode is Mode.STOPPED
    go_on.set()
    thread.join()


@pytest.mark.parametrize(
    ("changes", "limit"),
    [({"kp": 101}, "max_kp"), ({"kd": 6}, "max_kd"), ({"tilt_limit_rad": 1.3}, "tilt_ceiling_rad")],
)
def test_a_bundle_that_asks_for_more_than_the_limits_allow_is_refused(changes, limit):
    with pytest.raises(BundleError, match=limit):
        new_rig(bundle_with(**changes))


def test_a_bundles_own_tilt_limit_holds_only_while_it_runs():
    def leaning(rig, roll_rad):
        rig.robot.changes = {"quat_wxyz": quat_from_rpy(np.array([roll_rad, 0, 0]))}
        rig.run(0.01)
        return rig.now.reason

    climber = bundle_with(tilt_limit_rad=1.1)
    assert "more than 0.8 rad" in leaning(new_rig(climber).stand(), 1.0)
    rig = new_rig(climber).walk()
    assert leaning(rig, 1.0) == "" and "more than 1.1 rad" in leaning(rig, 1.15)
    assert rig.now.fallen and "has fallen" in rig.now.advice


def test_the_remote_changes_between_loaded_policies_and_ros_only_when_allowed(tmp_path):
    slow = make_bundle(tmp_path / "slow", kp=20, commands={"ranges": {"vx": [-0.2, 0.2]}})
    rig = new_rig(policies=(slow,), allow_unchecked=True).walk()
    assert "allow_cmd_vel" in rig.runner.select_policy("slow").message
    rig.ask("allow_cmd_vel").run(0.2, lambda: rig.runner.set_velocity(0.4, 0, 0))
    assert "slow down" in rig.runner.select_policy("slow").message
    assert "loaded first" in rig.runner.select_policy("default").message
    rig.run(0.8)
    written = len(rig.wire)
    rig.press(Key.UP).run(0.5)
    gains = np.array([sent.command.kp[0] for sent in rig.wire[written:]])
    assert (gains[0], gains[-1], rig.now.policy) == (30, 20, str(slow)) and abs(np.diff(gains)).max() < 0.61
    assert replace(rig.now.step.command, vx=0) == Command(0, 0, 0)
