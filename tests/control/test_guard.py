import subprocess
import sys

import pytest

from go2_policy.control.options import Options
from go2_policy.robot.state import MotorCommand
from go2_policy.status.modes import Mode
from go2_policy.supervision.supervisor import Supervisor
from go2_policy.wire.remote import Key, Remote
from support.mannequin import Mannequin
from support.rig import HASTY, LIMITS, Rig, is_damping, standing_bundle


def walking():
    return Rig(Mannequin(), limits=HASTY).walk()


def another_controller(rig):
    return Supervisor(rig.robot.connect(), standing_bundle(), HASTY, Options())


def test_a_frozen_controller_is_damped_within_100_ms_and_stays_stopped_when_it_wakes():
    rig = walking()
    frozen_s, rig.controller_runs = rig.robot.time_s, False
    rig.run(0.3)
    assert rig.damped_after_s(frozen_s) <= 0.1
    rig.controller_runs = rig.auditor.latched = True
    rig.run(0.1)
    assert rig.mode is Mode.STOPPED and not rig.guard.damping
    rig.ask("reset_estop").walk()


def test_a_controller_that_the_guard_cannot_hear_is_told_to_stop():
    rig = walking()
    rig.link.announce = lambda text: None
    rig.run(0.1)
    assert "the guard stopped the robot" in rig.now.reason


def deafen(rig, monkeypatch):
    """As when the guard's receiving thread is held up: what arrives meanwhile stays queued."""
    monkeypatch.setattr(rig.guard_link, "read", lambda: None)
    monkeypatch.setattr(rig.guard_link, "announcements", list)


def test_a_stall_in_the_guards_own_hearing_is_no_false_stop(monkeypatch):
    rig = walking()
    deafen(rig, monkeypatch)
    rig.run(0.11)
    monkeypatch.undo()
    rig.run(0.2)
    assert rig.mode is Mode.WALKING


def test_a_guard_that_stays_deaf_still_damps(monkeypatch):
    rig = walking()
    deafen(rig, monkeypatch)
    frozen_s, rig.controller_runs = rig.robot.time_s, False
    rig.run(0.3)
    assert rig.damped_after_s(frozen_s) <= 0.24


def test_the_guard_honours_the_remotes_stop_by_itself():
    rig = walking()
    pressed_s, rig.controller_runs = rig.robot.time_s, False
    rig.press(Key.L2 | Key.B)
    assert rig.damped_after_s(pressed_s) <= 0.004
    rig.controller_runs = True  # It missed the press, and was not away for long enough to notice.
    rig.step()
    assert "L2+B" in rig.now.reason


def test_the_remotes_stop_damps_an_abandoned_robot_but_not_one_that_another_program_drives():
    rig = Rig(Mannequin())
    rig.robot.remote, other = Remote(Key.L2 | Key.B), rig.robot.connect()
    rig.run(0.2, lambda: other.send(MotorCommand.position(0, 0, 3)))
    assert rig.wire == []
    rig.run(0.04)
    assert is_damping(rig.wire[-1].command)


@pytest.mark.parametrize("walk", [False, True])
def test_a_robot_that_is_up_lies_down_when_its_guard_dies_and_stays_down(walk):
    rig = walking() if walk else Rig(Mannequin(), limits=HASTY).stand()
    rig.guard_runs = False
    assert "guard" in rig.until(Mode.LYING_DOWN, 1.5).now.reason
    assert "go2 guard" in rig.refusal("stand")


@pytest.mark.parametrize(("on_robot", "mode"), [(False, Mode.STANDING_UP), (True, Mode.PASSIVE)])
def test_an_automatic_start_waits_for_a_late_guard_only_in_simulation(on_robot, mode):
    rig = Rig(Mannequin(), limits=HASTY, autostart=True, on_robot=on_robot)
    rig.guard_runs = False
    rig.until(Mode.PASSIVE).run(0.5)
    assert rig.mode is Mode.PASSIVE and "no guard" in rig.now.reason
    rig.guard_runs = True
    rig.run(0.1)
    assert rig.mode is mode and bool(rig.now.reason) == on_robot


def test_over_a_cable_the_robot_walks_only_with_a_guard_on_its_own_side():
    pc, jetson = "192.168.123.99", "192.168.123.18"
    rig = Rig(Mannequin(), limits=HASTY, address=pc).stand()
    assert "robot's side of the cable" in rig.refusal("walk")
    rig.guard_link.address = jetson
    rig.run(0.01)
    rig.ask("walk").until(Mode.WALKING)
    rig.guard_link.address = pc
    assert "robot's side of the cable" in rig.until(Mode.LYING_DOWN, 1.5).now.reason
    Rig(Mannequin(), limits=HASTY, require_onboard_guard=False, address=pc).walk()
    Rig(Mannequin(), limits=HASTY, address=jetson).walk()


@pytest.mark.parametrize("dies_at_ms", range(-90, 80, 14))
def test_a_controller_that_dies_in_or_near_a_gap_in_the_states_is_damped_within_100_ms(dies_at_ms):
    rig = walking()
    read, gap_s = rig.guard_link.read, rig.robot.time_s + 0.1
    rig.guard_link.read = lambda: None if 0 <= rig.robot.time_s - gap_s < 0.07 else read()
    rig.run(0.1 + dies_at_ms / 1000)
    dead_s, rig.controller_runs = rig.robot.time_s, False
    rig.run(0.3)
    assert rig.damped_after_s(dead_s) <= 0.1


def test_the_guard_beats_often_enough_for_the_shortest_guard_lost_s():
    rig = Rig(Mannequin(), limits=HASTY.model_copy(update={"guard_lost_s": 0.03})).walk()
    rig.run(0.3)
    assert rig.mode is Mode.WALKING and not rig.now.reason


def test_an_idle_second_controller_does_not_hide_the_death_of_the_first():
    rig = walking()
    second = another_controller(rig)
    rig.run(0.1, second.tick)
    dead_s, rig.controller_runs = rig.robot.time_s, False
    rig.run(0.2, second.tick)
    assert rig.damped_after_s(dead_s) <= 0.1

    assert second.request("stand").accepted  # It takes over once the guard has finished.
    rig.run(LIMITS.guard_damping_s + 1, second.tick)
    assert second.machine.mode is Mode.STANDING_UP and second.monitor.guard.alive and rig.guard.armed


def test_the_guard_imports_no_ros_and_no_network_runtime():
    code = "import sys, go2_policy.cli.guard; print({'rclpy', 'onnxruntime', 'mujoco'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", code], text=True).strip() == "set()"
