"""Recordings, the playhead, the stage and video files."""

import shutil
import subprocess

import mujoco
import numpy as np
import pytest
from PIL import Image

from go2_policy.errors import Go2Error
from go2_policy.robot.kinematics import foot_kinematics
from go2_sim_bridge.view import meshes, video
from go2_sim_bridge.view.recording import Playhead, Recording
from go2_sim_bridge.view.scene import geom_mesh
from go2_sim_bridge.view.stage import Stage

STAND = np.array([0, 0, 0.3, 1, 0, 0, 0, *[0, 0.8, -1.5] * 4])


def walk(times_s=(10, 10.5, 12), **changes):
    """Along x at 1 m/s, with the front right foot down at the second sample."""
    times = np.array(times_s, float)
    poses = np.tile(STAND, (len(times), 1))
    poses[:, 0] = times
    contact = np.zeros((len(times), 4), bool)
    contact[1:2, 0] = True
    parts = {
        "position_m": poses[:, :3],
        "quat_wxyz": poses[:, 3:7],
        "q": poses[:, 7:],
        "foot_contact": contact,
    }
    return Recording("walk", times, **{**parts, **changes})


@pytest.fixture
def plain(monkeypatch):
    monkeypatch.setattr(meshes, "_folder", lambda: None)


def test_poses_are_interpolated_between_uneven_samples_and_contacts_are_held():
    pose, contact = walk().at(1.25)
    assert pose[0] == pytest.approx(11.25) and contact.tolist() == [True, False, False, False]


def test_a_quaternion_that_changes_sign_does_not_spin_the_robot():
    pose, _ = walk(quat_wxyz=[[1, 0, 0, 0], [-1, 0, 0, 0], [1, 0, 0, 0]]).at(0.25)
    assert abs(pose[3]) == pytest.approx(1)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"times_s": ()}, "no samples"),
        ({"times_s": (0, 2, 1)}, "time goes back at sample 2"),
        ({"times_s": (0, np.nan, 1)}, "not finite at sample 1"),
        ({"q": np.zeros((3, 11))}, r"q has shape \(3, 11\)"),
        ({"quat_wxyz": np.zeros((3, 4))}, "quaternion is zero at sample 0"),
    ],
)
def test_a_bad_recording_is_refused_with_the_cause(changes, cause):
    with pytest.raises(Go2Error, match=cause):
        walk(**changes)


def test_a_speed_far_below_one_still_moves():
    head = Playhead([walk()], speed=0.01)
    for _ in range(30):
        head.advance(1 / 30)
    assert head.poses()[0][0, 0] == pytest.approx(0.01)


def test_it_loops_either_way_or_stops_at_the_end_and_starts_again():
    head = Playhead([walk()])
    head.advance(2.5)
    assert head.time_s == 0.5
    head.reverse = True
    head.advance(1)
    assert head.time_s == 1.5
    head.loop = False
    head.advance(9)
    assert (head.time_s, head.playing) == (0, False)
    head.toggle()
    assert (head.time_s, head.playing) == (2, True)


def test_steps_visit_each_sample_of_each_recording_and_stop_at_the_ends():
    head, seen = Playhead([walk(), walk(1.7e9 + np.array([0, 0.75, 1]))]), []
    for direction in [1] * 5 + [-1] * 5:
        head.step(direction)
        seen.append(head.time_s)
    assert seen == [0.5, 0.75, 1, 2, 2, 1, 0.75, 0.5, 0, 0] and not head.playing


def test_a_single_sample_is_a_still():
    head = Playhead([walk([3], foot_contact=None)])
    head.advance(1)
    assert head.poses()[0][0] == pytest.approx(STAND)


def test_several_recordings_keep_to_their_own_cells():
    head = Playhead([walk()] * 5)
    head.advance(1.5)
    assert len({tuple(pose[:2]) for pose in head.poses()[0]}) == 5
    assert head.poses()[0][0, 0] == 0


def test_contact_markers_sit_on_the_feet_that_are_down(plain):
    stage, second = Stage(robots=2), STAND + np.eye(19)[1]
    stage.pose(np.array([STAND, second]), np.array([[0, 0, 0, 0], [0, 1, 0, 0]], bool))
    assert stage.data.geom("1/FL_contact").xpos == pytest.approx(
        second[:3] + foot_kinematics(STAND[7:])[0][1]
    )
    assert stage.data.geom("1/FR_contact").xpos[2] < -100 and stage.data.geom("FL_contact").xpos[2] < -100


def test_a_video_obeys_the_contacts_switch(plain):
    head = Playhead([walk((0, 0.01), foot_contact=np.ones((2, 4)))])
    for head.contacts in (True, False):
        red, green, blue = np.asarray(next(video.pictures(head, (160, 90))), int).T
        assert ((green > red + 50) & (green > blue + 30)).any() == head.contacts


@pytest.mark.skipif(not shutil.which("ffmpeg"), reason="needs ffmpeg")
@pytest.mark.parametrize("ending", [".mp4", ".webm"])
def test_a_film_has_25_frames_a_second_by_ffmpegs_own_count(plain, tmp_path, ending):
    video.write_video([walk((0, 0.1, 0.2))], tmp_path / f"walk{ending}")
    decode = ["ffmpeg", "-v", "error", "-i", tmp_path / f"walk{ending}", "-r", "25", "-pix_fmt", "gray"]
    frames = np.frombuffer(subprocess.check_output([*decode, "-f", "rawvideo", "-"]), np.uint8)
    assert frames.size == 6 * 640 * 360 and frames.std() > 10


def test_the_meshes_fit_the_plain_shapes_that_they_replace():
    if meshes._folder() is None:
        pytest.skip("needs example-robot-data")
    stage = Stage()
    stage.pose(STAND, np.zeros(4, bool))
    model, data = stage.model, stage.data
    for body in range(1, model.nbody):
        boxes = []
        for hidden in (True, False):
            geoms = [
                geom
                for geom in np.flatnonzero(model.geom_bodyid == body)
                if (model.geom_group[geom] == 3) == hidden and "contact" not in model.geom(geom).name
            ]
            turned = [geom_mesh(model, g).vertices @ data.geom_xmat[g].reshape(3, 3).T for g in geoms]
            points = np.vstack([part + data.geom_xpos[g] for part, g in zip(turned, geoms)])
            boxes.append([points.min(0), points.max(0)])
        assert np.abs(np.subtract(*boxes)).max() < 0.11, model.body(body).name


def test_rough_ground_is_drawn_where_the_feet_meet_it(plain):
    stage = Stage("rough")
    (geom,) = np.flatnonzero(stage.model.geom_type == int(mujoco.mjtGeom.mjGEOM_HFIELD))
    for x, y, z in (geom_mesh(stage.model, geom).vertices + stage.data.geom_xpos[geom])[100:1600:97]:
        above, down = np.array([x + 1e-5, y + 2e-5, 1]), np.array([0, 0, -1.0])
        assert 1 - mujoco.mj_ray(stage.model, stage.data, above, down, None, 1, -1, None) == pytest.approx(
            z, abs=1e-3
        )


def test_a_video_at_half_speed_lasts_twice_as_long_and_moves(plain, tmp_path):
    video.write_video([walk((0, 0.1, 0.2))], tmp_path / "walk.GIF", speed=0.5)
    with Image.open(tmp_path / "walk.GIF") as film:
        assert (film.n_frames, film.info["duration"]) == (11, 40)  # Pillow merges frames that are the same.


@pytest.mark.parametrize(
    ("name", "speed", "cause"),
    [
        ("a.txt", 1, "use .gif"),
        ("a.mp4", 1, "install ffmpeg"),
        ("a.gif", 0, "above 0"),
        ("a.gif", 0.01, "at most"),
    ],
)
def test_a_video_that_cannot_be_made_is_refused_before_any_work(name, speed, cause, tmp_path, monkeypatch):
    monkeypatch.setenv("PATH", "")
    with pytest.raises(Go2Error, match=cause):
        video.write_video([walk()], tmp_path / name, speed)
    assert not list(tmp_path.iterdir())
