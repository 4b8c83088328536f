import math

import pytest

from go2_policy.control.options import Options
from go2_policy.errors import Go2Error
from go2_policy.link.remote import Remote
from go2_policy.operator.command_mux import CommandMux
from go2_policy.pipeline.commands import Command, CommandSpec
from support.rig import LIMITS

RANGES = {"vx": (-1, 2), "vy": (-0.6, 0.6), "yaw_rate": (-1.5, 1.5), "frequency": (2, 4)}


class Drive:
    def __init__(self, ranges=RANGES, **options):
        self.mux = CommandMux(CommandSpec(ranges=ranges, gaits=("trot", "pace")), LIMITS, Options(**options))
        self.time_s = 0.0

    def run(self, seconds, cmd_vel=None, remote=None, joy=None):
        for _ in range(round(seconds / 0.02)):
            if cmd_vel:
                self.mux.set_velocity(self.time_s, cmd_vel)
            self.mux.set_sticks(self.time_s, "remote", remote)
            self.mux.set_sticks(self.time_s, "joy", joy)
            command = self.mux.step(self.time_s, 0.02, halt=False)
            self.time_s += 0.02
        return pytest.approx((command.vx, command.vy, command.yaw_rate))


def test_a_velocity_is_rate_limited_and_clamped_to_the_trained_range():
    drive = Drive(on_robot=False)
    assert drive.run(0.1, (9, 0, -9)) == (0.2, 0, -0.4)
    assert drive.run(2, (9, 9, -9)) == (2, 0.6, -1.5)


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
    assert drive.run(0.5, (9, 0, 0)) == (0.8, 0, 0) and drive.mux.command.gait == "pace"
    assert drive.run(2, remote=Remote(ly=-1)) == (-0.8, 0, 0)
    assert [spec.clamp(Command(1.5, gait=gait)).vx for gait in spec.gaits] == [1.5, 0.8]
    with pytest.raises(ValueError, match="trot is the default gait"):
        CommandSpec(top_speeds_m_s={"trot": 1})
