"""When a team drives, and when it stops."""

import math

import numpy as np
import pytest

from go2_policy.errors import Go2Error
from go2_policy.team.pilot import Pilot
from go2_policy.team.policy import TeamPolicy

LEVEL, FACING_Y = np.array([1.0, 0, 0, 0]), np.array([1.0, 0, 0, 1]) / math.sqrt(2)
WALKING = {"state": "walking", "reason": "", "source": "cmd_vel", "allowed": True}


class Lab:
    """Two robots that stay where they are, each 2 m short of its landmark along x."""

    def __init__(self, autostart=True):
        self.pilot, self.now_s = Pilot(TeamPolicy.load("team"), ["a", "b"], 0.3, autostart), 100.0
        self.pilot.set_landmarks([2 + 3j, 2])

    def step(self, pose=(), status=()):
        """`pose` and `status` change what is heard of b. None is silence."""
        self.now_s += 0.1
        self.pilot.hear_pose(0, self.now_s, "world", 0j, LEVEL)
        self.pilot.hear_status(0, self.now_s, **WALKING)
        if pose is not None:
            usual = {"stamp_s": self.now_s, "frame": "world", "xy_m": 3j, "quat_wxyz": FACING_Y}
            self.pilot.hear_pose(1, **{**usual, **dict(pose)})
        if status is not None:
            self.pilot.hear_status(1, self.now_s, **{**WALKING, **dict(status)})
        return self.pilot.step(self.now_s)


def test_each_robot_is_sent_to_its_nearer_landmark_in_its_own_frame():
    forward, rightward = Lab().step()
    assert forward == pytest.approx(0.5, abs=0.15) and rightward == pytest.approx(-0.5j, abs=0.15)
    assert max(abs(forward), abs(rightward)) <= 0.5 + 1e-6


@pytest.mark.parametrize(
    "change, steps, reason",
    [
        ({"pose": None}, 4, "the pose of b is stale"),
        ({"pose": {"stamp_s": 100.1}}, 4, "the pose of b is stale"),
        ({"pose": {"xy_m": complex(math.nan, 0)}}, 4, "the pose of b is stale"),
        ({"pose": {"quat_wxyz": np.zeros(4)}}, 4, "the pose of b is stale"),
        ({"pose": {"stamp_s": 200.0}}, 1, "synchronise the clocks"),
        ({"pose": {"frame": "b/odom"}}, 1, "must share a frame"),
        ({"pose": {"xy_m": 0.7j}}, 1, "a and b are within 0.8 m"),
        ({"status": None}, 6, "no status from b"),
        ({"status": {"state": "stopped", "reason": "tilt"}}, 1, "b is stopped (tilt)"),
        ({"status": {"state": "lying_down"}}, 1, "b is lying down"),
        ({"status": {"source": "remote"}}, 1, "b is steered by its remote"),
        ({"status": {"allowed": False}}, 1, "allow_cmd_vel"),
    ],
)
def test_trouble_with_one_robot_stops_them_all_until_a_start(change, steps, reason):
    lab = Lab()
    assert lab.step().all()
    *_, command = (lab.step(**change) for _ in range(steps))
    assert command.tolist() == [0, 0] and lab.pilot.state == "stopped" and reason in lab.pilot.reason
    refusal = lab.pilot.start(lab.now_s)
    assert not refusal.accepted and reason in refusal.message
    later = [lab.step() for _ in range(12)]
    assert not any(command.any() for command in later if command is not None) and later[-1] is None
    assert lab.pilot.start(lab.now_s).accepted and lab.step().all()


def test_a_pose_that_is_only_late_stops_nothing():
    lab = Lab()
    assert lab.step().all() and lab.step(pose=None).all() and lab.step(pose=None).all()


def test_nothing_is_sent_until_every_robot_is_ready_nor_without_autostart_until_asked():
    lab = Lab()
    assert lab.step(status={"state": "standing_up"}) is None and lab.pilot.state == "waiting"
    assert lab.step().all()
    lab = Lab(autostart=False)
    assert lab.step() is None and lab.pilot.reason == "call team/start"
    assert lab.pilot.start(lab.now_s).accepted and lab.step().all()


@pytest.mark.parametrize(
    "points, cause",
    [([0], "1 landmarks for 2 robots"), ([0, 0.5], "0.50 m apart"), ([0, complex(math.nan)], "in metres")],
)
def test_unusable_landmarks_leave_the_old_ones(points, cause):
    pilot = Lab().pilot
    with pytest.raises(Go2Error, match=cause):
        pilot.set_landmarks(points)
    assert pilot.landmarks.tolist() == [2 + 3j, 2]
