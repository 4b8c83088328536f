import math
from dataclasses import replace

import numpy as np
import pytest

from go2_policy.motion.blend import from_and_to_standing, to_standing
from go2_policy.motion.checks import check_clip
from go2_policy.motion.clip import Clip
from go2_policy.motion.files import load_clip
from go2_policy.robot.rotations import quat_from_yaw
from support.clips import HEIGHT_M, STAND


def arc(seconds=1.0, dt=0.02):
    """A left turn of radius 1 m at 0.5 m/s, while the first thigh swings."""
    time_s = np.arange(round(seconds / dt) + 1) * dt
    position_m = np.stack([np.sin(time_s / 2), 1 - np.cos(time_s / 2), np.full_like(time_s, HEIGHT_M)], -1)
    q = np.tile(STAND, (len(time_s), 1))
    q[:, 1] += 0.2 * np.sin(2 * np.pi * time_s)
    return Clip("arc", dt, position_m, quat_from_yaw(time_s / 2), q)


def test_velocities_are_in_the_trunks_frame_whatever_sign_a_quaternion_has():
    clip = arc()
    frame = replace(clip, quat_wxyz=clip.quat_wxyz * (-1.0) ** np.arange(51)[:, None]).frames(25)
    assert frame.lin_vel == pytest.approx([0.5, 0, 0], abs=1e-4)
    assert frame.ang_vel == pytest.approx([0, 0, 0.5], abs=1e-4)
    assert frame.dq[1] == pytest.approx(-0.4 * math.pi, rel=0.01)


@pytest.mark.parametrize("dt", [0.005, 0.05])
def test_resampling_gives_the_motion_at_the_new_times(dt):
    resampled, exact = arc().resampled(dt), arc(dt=dt)
    assert len(resampled) == len(exact) and resampled.dt == dt
    assert resampled.table[:, :19] == pytest.approx(exact.table[:, :19], abs=1e-3)


def test_a_mirror_image_has_each_foot_and_the_prop_where_a_mirror_would():
    for name in ("wave", "push_box"):
        clip = load_clip(name).placed((0.3, 0.4), 1.0)
        image = clip.mirrored()
        assert image.feet_m == pytest.approx(clip.feet_m[:, [1, 0, 3, 2]] * [1, -1, 1])
    assert image.prop.position_m == pytest.approx(clip.prop.position_m * [1, -1, 1])


def test_each_cycle_of_a_loop_goes_on_from_the_last():
    assert replace(arc(), loop=True).repeated(2.5).table[:, :19] == pytest.approx(arc(3.0).table[:, :19])


def test_a_prop_and_its_support_move_with_the_clip():
    prop = load_clip("nudge_box").placed((1.0, 2.0), math.pi / 2).prop
    assert prop.position_m[0] == pytest.approx([1.0, 2.46, 0.27])
    assert prop.support.position_m == pytest.approx([1.0, 2.56, 0.09])
    assert prop.support.yaw_rad == pytest.approx(math.pi / 2)


def assert_stands(frame):
    assert frame.q == pytest.approx(STAND) and frame.position_m[2] == pytest.approx(HEIGHT_M, abs=1e-3)
    assert not np.hstack([frame.lin_vel, frame.ang_vel, frame.dq]).round(6).any()


@pytest.mark.parametrize(("name", "start_s", "end_s"), [("sit", 1.0, 1.4), ("trot", 3.0, 5.0)])
def test_a_clip_that_starts_and_ends_anyhow_is_led_from_standing_and_back(name, start_s, end_s):
    clip = load_clip(name, start_s=start_s, end_s=end_s)
    whole = check_clip(from_and_to_standing(clip))
    assert_stands(whole.frames(0)), assert_stands(whole.frames(len(whole)))
    start = abs(whole.q - clip.q[len(clip) // 2]).max(1).argmin() - len(clip) // 2
    assert whole.q[start : start + len(clip)] == pytest.approx(clip.q)
    assert abs(np.diff(whole.q, axis=0)).max() <= max(abs(np.diff(clip.q, axis=0)).max(), 0.04)


@pytest.mark.parametrize("name", ["wave", "hop", "trot"])
def test_from_any_frame_there_is_a_short_smooth_way_to_standing(name):
    clip = load_clip(name)
    for frame in [*range(0, len(clip), 7), len(clip) - 1]:
        way = check_clip(to_standing(clip, frame))
        assert way.q[0] == pytest.approx(clip.q[frame]) and way.duration_s < 2.5
        assert abs(np.diff(way.q, axis=0)).max() < 1.2 * abs(np.diff(clip.q, axis=0)).max()
        assert_stands(way.frames(len(way)))


def test_a_hop_that_is_left_in_the_crouch_never_jumps_and_one_left_in_the_air_lands_first():
    hop = load_clip("hop")
    crouched, flying = to_standing(hop, 55), to_standing(hop, 80)
    assert crouched.frames(np.arange(len(crouched))).contact.all()
    assert flying.position_m[:15] == pytest.approx(hop.position_m[80:95])
