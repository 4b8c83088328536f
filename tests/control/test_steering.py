import math
from dataclasses import replace

import numpy as np
import pytest

from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.operator.command_mux import CommandMux
from go2_policy.pipeline.commands import Command, CommandSpec
from go2_policy.robot.estimator import Estimate
from go2_policy.wire.remote import Remote
from support.rig import LIMITS

RANGES = {"vx": (-1, 2), "vy": (-0.6, 0.6), "yaw_rate": (-1.5, 1.5), "frequency": (2, 4)}


class Drive:
    def __init__(self, ranges=RANGES, **options):
        self.mux = CommandMux(CommandSpec(ranges=ranges, gaits=("trot", "pace")), LIMITS, Options(**options))
        self.time_s = 0.0

    def run(self, seconds, cmd_vel=None, remote=None, joy=None, body_m_s=None):
        estimate = body_m_s and Estimate(np.array([body_m_s, 0, 0]), np.zeros(3), np.ones(4))
        for _ in range(round(seconds / 0.02)):
            if cmd_vel:
                self.mux.set_velocity(self.time_s, cmd_vel)
            self.mux.set_sticks(self.time_s, "remote", remote)
            self.mux.set_sticks(self.time_s, "joy", joy)
            command = self.mux.step(self.time_s, 0.02, False, estimate)
            self.time_s += 0.02
        return pytest.approx((command.vx, command.vy, command.yaw_rate))


def test_a_velocity_is_rate_limited_and_clamped_to_the_trained_range():
    drive = Drive(on_robot=False)
    assert drive.run(0.1, (9, 0, -9)) == (0.2, 0, -0.4)
    assert drive.run(2, (9, 0, 0)) == (2, 0, 0)
    assert drive.run(2, (-9, 9, -1)) == (-1, 0.6, -1)


def test_on_the_robot_ros_steers_only_once_allowed_and_at_half_a_metre_a_second():
    drive = Drive()
    assert drive.run(1, (1, 0, 0), joy=Remote(ly=1)) == (0, 0, 0)
    drive.mux.allow_ros(True)
    assert drive.run(0.1) == (0, 0, 0)  # What was sent before does not count now.
    assert drive.run(1, (3, 3, 3)) == (0.5 / math.sqrt(2), 0.5 / math.sqrt(2), 1)
    assert Drive(max_speed_m_s=1.2).run(1, remote=Remote(ly=1)) == (1.2, 0, 0)


def test_a_velocity_falls_to_zero_half_a_second_after_its_source_goes_quiet():
    drive = Drive(on_robot=False)
    drive.run(1, (0.4, 0, 0))
    assert drive.run(0.46) == (0.4, 0, 0)
    assert drive.run(0.24) == (0, 0, 0)
    assert not drive.mux.moving and drive.mux.source == "none"


def test_a_stick_off_centre_outranks_ros():
    drive = Drive(on_robot=False)
    assert drive.run(1, (1, 0, 0), Remote(ly=0.05)) == (1, 0, 0)
    assert drive.run(1, (1, 0, 0), joy=Remote(ly=-0.55)) == (-0.5, 0, 0)
    assert drive.run(1, (1, 0, 0), Remote(lx=1, rx=-1), Remote(ly=1)) == (0, -0.6, 1.5)
    assert drive.run(0.4, (1, 0, 0), Remote()) == (0, 0, 0)


@pytest.mark.parametrize("twist", [(math.nan, 0.3, 0), (0.3, 0, math.inf)])
def test_a_twist_that_is_not_finite_counts_as_zero(twist):
    assert Drive(on_robot=False).run(1, twist) == (0, 0, 0)


def test_a_policy_trained_only_forwards_is_not_told_to_move_at_rest():
    assert Drive({"vx": (0.3, 1)}, on_robot=False).run(1, (-1, 1, 1)) == (0, 0, 0)


def test_a_gait_is_clamped_and_one_that_was_not_trained_is_refused():
    mux = Drive().mux
    mux.set_gait(Command(vx=1, gait="pace", frequency=9))
    for command, message in [
        (Command(gait="pronk"), "trot, pace"),
        (Command(gait="trott"), "did you mean"),
        (Command(pitch=0.1), "does not follow pitch"),
        (Command(frequency=math.nan), "finite"),
    ]:
        with pytest.raises(Go2Error, match=message):
            mux.set_gait(command)
    assert mux.command == Command(0, 0, 0, gait="pace", frequency=4)


def test_a_slower_gait_begins_only_once_the_robot_has_slowed_to_its_top_speed():
    drive = Drive(on_robot=False)
    spec = CommandSpec(ranges=RANGES, gaits=("trot", "pace"), top_speeds_m_s={"pace": 0.8})
    drive.mux.follow(spec)
    assert drive.run(2, (9, 0, 0)) == (2, 0, 0)
    drive.mux.cycle_gait(1)
    assert drive.run(0.5, (9, 0, 0)) == (1, 0, 0) and drive.mux.command.gait is None
    assert drive.run(0.8, (9, 0, 0)) == (0.8, 0, 0) and drive.mux.command.gait == "pace"
    assert drive.run(2, remote=Remote(ly=-1)) == (-0.8, 0, 0)
    assert [spec.clamp(Command(1.5, gait=gait)).vx for gait in spec.gaits] == [1.5, 0.8]
    with pytest.raises(ValueError, match="trot is the default gait"):
        CommandSpec(top_speeds_m_s={"trot": 1})


POSED = CommandSpec(
    ranges={**RANGES, "pitch": (-0.3, 0.3), "roll": (-0.2, 0.2)},
    gaits=("trot", "pace"),
    top_speeds_m_s={"pace": 1.5},
)


@pytest.mark.parametrize(
    "asked, accepted",
    [
        (Command(2, pitch=0.3, roll=0.2), {}),
        (Command(0.5, 0.2, 0.5, "pace", frequency=2.5, pitch=0.2), {}),
        (Command(2, frequency=2), {"vx": 4 / 3}),  # The stride of 2 m/s at 3 Hz.
        (Command(vy=-0.6, frequency=2.5), {"vy": -0.5}),
        (
            Command(2, yaw_rate=-1.5),
            {"vx": 2 / 1.5**0.5, "yaw_rate": -(1.5**0.5)},
        ),  # 2 m/s², on the same circle.
        (Command(1.5, 0.6, gait="pace"), {"vx": 1.5 / 2**0.5, "vy": 0.6 / 2**0.5}),
        (Command(2, frequency=4, pitch=0.3, roll=-0.2), {"vx": 3**0.5}),
        (Command(gait="pace", frequency=2), {"frequency": 2.5}),
        (Command(gait="pace", pitch=0.3, roll=-0.2), {"pitch": 0.3 / 2**0.5, "roll": -0.2 / 2**0.5}),
    ],
)
def test_commands_are_cut_to_what_goes_together_and_the_mux_gives_just_that(asked, accepted):
    drive, wanted = Drive(on_robot=False), pytest.approx(POSED.vector(replace(asked, **accepted)))
    drive.mux.follow(POSED)
    drive.mux.set_gait(asked)
    drive.run(2, POSED.vector(asked)[:3].tolist())
    assert POSED.vector(drive.mux.command) == wanted and POSED.vector(POSED.clamp(asked)) == wanted


def test_a_posture_that_one_gait_narrowed_comes_back_with_the_next():
    mux = CommandMux(POSED, LIMITS, Options())
    mux.set_gait(Command(gait="pace", frequency=2))
    mux.cycle_gait(1)
    assert mux.gait == Command(gait="trot", frequency=2)


def test_from_a_sprint_to_a_spin_every_command_on_the_way_is_accepted():
    drive = Drive({**RANGES, "vx": (-1, 3.5)}, on_robot=False)
    drive.run(2, (9, 0, 0))
    turns_m_s2 = []
    for _ in range(125):
        reached = drive.run(0.02, (0, 0, 9))
        turns_m_s2.append(drive.mux.command.vx * drive.mux.command.yaw_rate)
    assert 1.8 < max(turns_m_s2) <= 2.001 and reached == (0, 0, 1.5)


@pytest.mark.parametrize(
    "change", [Command(gait="pace"), Command(frequency=2), Command(frequency=4, pitch=0.3, roll=0.2)]
)
def test_a_change_at_speed_waits_for_the_body_and_not_only_for_the_command(change):
    drive = Drive(on_robot=False)
    drive.mux.follow(POSED)
    drive.run(2, (2, 0, 0), body_m_s=2.0)
    drive.mux.set_gait(change)
    drive.run(0.8, (2, 0, 0), body_m_s=2.0)
    assert drive.mux.command == Command(pytest.approx(0.4), 0, 0)
    drive.run(1.5, (2, 0, 0), body_m_s=1.0)
    assert POSED.vector(drive.mux.command) == pytest.approx(POSED.vector(POSED.clamp(replace(change, vx=2))))


def test_a_change_that_goes_with_the_speed_does_not_brake():
    drive = Drive(on_robot=False)
    drive.mux.follow(POSED)
    drive.run(2, (2, 0, 0), body_m_s=2.1)
    drive.mux.set_gait(Command(pitch=0.1))
    assert drive.run(0.2, (2, 0, 0), body_m_s=2.1) == (2, 0, 0) and drive.mux.command.pitch == 0.1


def test_a_slower_policy_may_take_over_only_once_the_body_has_slowed():
    drive, slower = Drive(on_robot=False), CommandSpec()
    assert drive.run(1, (1, 0, 0), body_m_s=1.6) == (1, 0, 0) and not drive.mux.within(slower)
    assert drive.run(1, (1, 0, 0), body_m_s=1.1) == (1, 0, 0) and drive.mux.within(slower)
