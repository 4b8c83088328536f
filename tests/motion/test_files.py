"""Every layout that a clip comes in, and what may be wrong with one."""

import json
import math
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from go2_policy.cli.main import main
from go2_policy.errors import Go2Error
from go2_policy.motion.files import load_clip, save_clip
from go2_policy.robot.joints import JOINT_NAMES
from go2_policy.robot.kinematics import foot_kinematics
from support.clips import HEIGHT_M, STAND, standing_frames, write_frames, write_keyframes

STORED = Path(__file__).parents[1] / "formats" / "v1"
GYM_ORDER = [3, 4, 5, 0, 1, 2, 9, 10, 11, 6, 7, 8]


def imitation_rows(clip):
    return np.hstack([clip.position_m, clip.quat_wxyz[:, [1, 2, 3, 0]], clip.q])


def test_the_stored_files_keep_their_values():
    clip, keyframes = load_clip(STORED / "clip.json"), load_clip(STORED / "keyframes.yaml")
    assert (len(clip), clip.dt, clip.weight, clip.q[1, :3].tolist()) == (2, 0.05, 2.0, [0.1, 0.9, -1.6])
    assert clip.prop.position_m[1].tolist() == [0.61, 0, 0.3] and clip.prop.support.yaw_rad == 0.5
    assert keyframes.position_m[[25, 50]] == pytest.approx(np.array([[0, 0, 0.3], [0.02, 0, 0.28]]))
    assert keyframes.feet_m[50, 0, 2] == pytest.approx(0.072) and keyframes.q[75, 1] == pytest.approx(-0.2)


@pytest.mark.parametrize("name", ["clip.json", "keyframes.yaml"])
def test_a_later_version_is_refused_by_name(tmp_path, name):
    text = (
        (STORED / name).read_text().replace('version": 1', 'version": 9').replace("version: 1", "version: 9")
    )
    (tmp_path / name).write_text(text)
    with pytest.raises(Go2Error, match="format version 9 is newer"):
        load_clip(tmp_path / name)


def test_a_saved_clip_comes_back_with_its_prop(tmp_path):
    clip = load_clip("nudge_box").placed((1, 2), 0.7)
    save_clip(clip, tmp_path / "copy.json")
    copy = load_clip(tmp_path / "copy.json")
    assert copy.table[:, :19] == pytest.approx(clip.table[:, :19], abs=6e-4)
    assert copy.prop.quat_wxyz == pytest.approx(clip.prop.quat_wxyz, abs=1e-4)
    assert copy.prop.support.position_m == pytest.approx(clip.prop.support.position_m, abs=1e-4)


def test_motion_imitations_layout_with_the_go2s_own_angles_is_kept_as_it_is(tmp_path):
    trot = load_clip("trot")
    clip = load_clip(write_frames(tmp_path / "trot.txt", imitation_rows(trot).tolist()))
    assert clip.table == pytest.approx(trot.table) and not clip.loop


@pytest.mark.parametrize("order", [list(range(12)), GYM_ORDER])
def test_amps_leg_order_is_read_from_where_the_feet_are(tmp_path, order):
    wave = load_clip("wave")
    feet_m = foot_kinematics(wave.q)[0].reshape(-1, 12)
    rows = np.hstack(
        [imitation_rows(wave)[:, :7], wave.q[:, order], feet_m[:, order], np.zeros((len(wave), 30))]
    )
    clip = load_clip(write_frames(tmp_path / "amp.txt", rows.tolist(), MotionWeight=0.5))
    assert clip.q == pytest.approx(wave.q) and clip.weight == 0.5
    rows[9, 9] = 0.3
    with pytest.raises(Go2Error, match="frame 9: impossible pose"):
        load_clip(write_frames(tmp_path / "amp.txt", rows.tolist()))


@pytest.mark.parametrize("name", ["slalom", "pace", "wave"])
@pytest.mark.parametrize(
    "order", [list(range(12)), GYM_ORDER], ids=["angles as the feet", "angles otherwise"]
)
def test_amps_feet_may_be_in_the_worlds_frame_over_a_floor_that_is_not_at_zero(tmp_path, name, order):
    clip = load_clip(name)
    rows = np.hstack(
        [
            imitation_rows(clip)[:, :7],
            clip.q[:, order],
            clip.feet_m.reshape(-1, 12),
            np.zeros((len(clip), 30)),
        ]
    )
    rows[:, [2, 21, 24, 27, 30]] -= 0.1
    read = load_clip(write_frames(tmp_path / "amp.json", rows.tolist()))
    assert read.q == pytest.approx(clip.q) and read.feet_m == pytest.approx(clip.feet_m, abs=0.02)


def test_amps_last_velocities_may_be_left_out_and_arrays_are_refused_as_such(tmp_path):
    wave = load_clip("wave")
    rows = np.hstack([imitation_rows(wave), wave.feet_m.reshape(-1, 12), np.zeros((len(wave), 18))])
    assert load_clip(write_frames(tmp_path / "amp.txt", rows.tolist())).q == pytest.approx(wave.q)
    np.savez(tmp_path / "amp.npz", frames=rows)
    with pytest.raises(Go2Error, match="it is a NumPy file"):
        load_clip(tmp_path / "amp.npz")


def test_amps_front_feet_may_both_be_held_to_one_side_but_feet_they_must_be(tmp_path):
    rows = np.array([[0, 0, 0.33, 0, 0, 0, 1, *STAND]] * 3, float)
    rows[:, [7, 10]] = 0.55, -0.2
    feet_m = foot_kinematics(rows[:, 7:])[0].reshape(-1, 12)
    assert feet_m[0, 1] > 0
    clip = load_clip(write_frames(tmp_path / "amp.txt", np.hstack([rows, feet_m]).tolist()))
    assert clip.q == pytest.approx(rows[:, 7:])
    with pytest.raises(Go2Error, match="are not four feet"):
        load_clip(write_frames(tmp_path / "amp.txt", np.hstack([rows, 0 * feet_m + 1]).tolist()))


@pytest.mark.parametrize("signs", [1, -1], ids=["jointed alike", "jointed otherwise"])
def test_a_robot_half_as_large_again_is_retargeted_by_its_feet(tmp_path, signs):
    trot = load_clip("trot")
    feet_m = 1.5 * foot_kinematics(trot.q)[0].reshape(-1, 12)
    rows = np.hstack(
        [imitation_rows(trot) * ([1.5] * 3 + [1] * 4 + [signs] * 12), feet_m, 0 * trot.table[:, :30]]
    )
    clip = load_clip(write_frames(tmp_path / "big.txt", rows.tolist()))
    planted = (trot.frames(np.arange(len(trot))).contact > 0)[1:]
    slip_m, own_slip_m = (
        np.linalg.norm(np.diff(x.feet_m, axis=0), axis=-1)[planted].mean() for x in (clip, trot)
    )
    scale = clip.position_m[-1, 0] / trot.position_m[-1, 0]
    assert slip_m == pytest.approx(scale * own_slip_m, rel=0.05)
    if signs == 1:
        assert clip.q == pytest.approx(trot.q, abs=1e-3)
    else:  # Its size is unknown, so it is taken to stand as high as a Go2.
        assert foot_kinematics(clip.q)[0][..., 2].mean() == pytest.approx(-0.3, abs=0.01)


def test_a_laikago_is_known_by_its_y_up_and_its_feet_go_where_they_were(tmp_path):
    # In PyBullet's model, both sides' hips swing outwards as they turn forwards. The front right foot is up.
    legs = [0.2, 0.6, -1.6, 0.2, 0.27, -0.86, *[0.0, 0.27, -0.86] * 2]
    frames = [[0.01 * index, 0, 0.44, 0.5, 0.5, 0.5, 0.5, *legs] for index in range(5)]
    clip = load_clip(write_frames(tmp_path / "dog.txt", frames, LoopMode="Wrap"))
    frame, feet_m = clip.frames(2), clip.feet_m[2]
    assert frame.quat_wxyz == pytest.approx([1, 0, 0, 0]) and clip.loop
    # Its legs are 0.503 m long, and the Go2's 0.426.
    assert frame.lin_vel == pytest.approx([0.5 * 0.426 / 0.503, 0, 0], abs=1e-3)
    assert feet_m[0, 1] < -0.17 < feet_m[2, 1] and feet_m[1, 1] > 0.19 > feet_m[3, 1]
    assert (
        feet_m[0, 2] > 0.1
        and frame.contact[2:].all()
        and frame.position_m[2] == pytest.approx(0.345, abs=0.01)
    )


def test_an_a1s_angles_are_retargeted_when_it_is_named(tmp_path):
    path = write_frames(tmp_path / "a1.txt", standing_frames(speed_m_s=1.0))
    assert load_clip(path, "a1").frames(5).lin_vel[0] == pytest.approx(0.213 / 0.2)


def test_a_wrap_that_nearly_closes_is_closed_and_one_that_does_not_is_no_loop(tmp_path):
    rows = imitation_rows(load_clip("sit"))
    near = load_clip(write_frames(tmp_path / "near.txt", rows[:-30].tolist(), LoopMode="Wrap"))
    assert (
        near.loop and near.q[-1] == pytest.approx(near.q[0]) and near.q[100] == pytest.approx(rows[100, 7:])
    )
    assert not load_clip(write_frames(tmp_path / "far.txt", rows[:100].tolist(), LoopMode="Wrap")).loop


def own(tmp_path, names, angles, **keys):
    frames = [[0, 0, HEIGHT_M, 1, 0, 0, 0, *angles]] * 2
    (tmp_path / "own.json").write_text(
        json.dumps({"dt": 0.02, "joint_names": names, "frames": frames, **keys})
    )
    return load_clip(tmp_path / "own.json")


def test_joints_are_matched_by_name_with_defaults_for_fewer_and_a_warning_for_more(tmp_path, caplog):
    clip = own(tmp_path, ["tail", "RL_calf", "FR_hip_joint"], [9, -1.7, 0.1], default_pose={"FL_hip": 0.2})
    assert clip.q[0].tolist() == [0.1, 0.8, -1.5, 0.2, 0.8, -1.5, 0, 0.8, -1.5, 0, 0.8, -1.7]
    assert "'tail'" in caplog.text


@pytest.mark.parametrize(
    ("names", "cause"),
    [
        (["FR_hip", "FR_tigh"], "did you mean 'FR_thigh_joint'"),
        (["FR_hip", " fr_calf_joint "], "did you mean 'FR_calf_joint'"),
        (["FR_hip", "FR_hip_joint"], "twice"),
        (["LF_HAA", "LF_HFE"], "none of the Go2's joints"),
    ],
)
def test_names_that_would_leave_a_joint_at_its_default_by_mistake_are_refused(tmp_path, names, cause):
    with pytest.raises(Go2Error, match=cause):
        own(tmp_path, names, [0, 0])


def change(column, value):
    return lambda frame: [*frame[:column], value, *frame[column + 1 :]]


@pytest.mark.parametrize(
    ("spoil", "cause"),
    [
        (change(8, math.nan), "FR_thigh_joint is NaN"),
        (change(0, math.inf), "x is infinite"),
        (change(9, None), "FR_calf_joint is null"),
        (lambda frame: frame[:-1], "wrong length: it has 18 values, and needs 19"),
        (lambda frame: frame[:7] + np.degrees(frame[7:]).tolist(), "FR_thigh_joint is 45.84, .* degrees"),
        (change(12, 0.3), "impossible pose: FL_calf_joint is 0.30 rad, outside its range"),
        (change(2, 0.2), "impossible pose: foot FR is 0.13 m under the floor"),
        (change(2, 333.0), "impossible pose: the trunk is 333 m above"),
        (change(6, 0.0), "the quaternion has length 0"),
        (change(8, 2.5), "FR_thigh_joint moves at 85 rad/s"),
        (change(1, 1.0), "the trunk jumps"),
    ],
)
def test_a_bad_frame_is_named_with_its_cause(tmp_path, spoil, cause):
    frames = standing_frames()
    frames[7] = spoil(frames[7])
    with pytest.raises(Go2Error, match=f"bad.txt: frame 7: {cause}"):
        load_clip(write_frames(tmp_path / "bad.txt", frames))


@pytest.mark.parametrize(
    ("keyframe", "cause"),
    [
        ("time: 1, height: .nan", "keyframes.1.height: input should be a finite number"),
        ("time: 1, pitch: 20", r"keyframe 1 \(at 1 s\): pitch .* degrees"),
        ("time: 1, joints: {FR_calf: -90}", "keyframe 1 .* FR_calf_joint is -90, .* degrees"),
        ("time: 1, height: 0.6", "keyframe 1 .* impossible pose: foot FR is 0.1.. m out of its leg's reach"),
        ("time: 1, feet: {FR: [0, 0]}", "keyframes.1.feet.FR.2: missing"),
        ("time: 0", "keyframe 1 .* its time must be after"),
        ("time: 1, hieght: 0.3", "did you mean 'height'"),
        ("time: 1, prop: [1, 0, 0, 0]", "a prop needs its size"),
    ],
)
def test_a_bad_keyframe_is_named_with_its_cause(tmp_path, keyframe, cause):
    with pytest.raises(Go2Error, match=cause):
        load_clip(write_keyframes(tmp_path / "bad.yaml", "time: 0", keyframe))


def test_planted_feet_stay_put_and_a_foot_that_moves_is_lifted(tmp_path):
    path = write_keyframes(
        tmp_path / "step.yaml", "time: 0", "time: 1, x: 0.05, roll: 0.1, feet: {RL: [0.1, 0, 0]}"
    )
    moved_m = load_clip(path).feet_m - load_clip(path).feet_m[0]
    assert abs(moved_m[:, :3]).max() < 1e-9
    assert moved_m[[25, 50], 3] == pytest.approx(np.array([[0.05, 0, 0.05], [0.1, 0, 0]]))


def test_keyframes_of_angles_alone_keep_the_robot_on_the_floor(tmp_path):
    low = ", ".join(f"{name}: {angle}" for name, angle in zip(JOINT_NAMES, [0, 1.1, -2.2] * 4))
    clip = load_clip(write_keyframes(tmp_path / "low.yaml", "time: 0", f"time: 1, joints: {{{low}}}"))
    assert clip.feet_m[..., 2] == pytest.approx(0.022)
    assert clip.position_m[-1, 2] == pytest.approx(0.022 + 0.426 * math.cos(1.1))


VALUES = st.recursive(
    st.none() | st.booleans() | st.floats() | st.integers() | st.text(max_size=3),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(st.text(max_size=3), inner, max_size=2),
    max_leaves=5,
)


@settings(max_examples=150)
@given(st.data(), st.sampled_from(["own", "imitation", "amp", "keyframes"]), VALUES)
def test_whatever_replaces_one_value_gives_a_sound_clip_or_a_message(tmp_path_factory, data, layout, value):
    feet_m = (1.1 * foot_kinematics(np.array(STAND))[0]).ravel().tolist()
    content = {
        "own": json.loads((STORED / "clip.json").read_text()),
        "imitation": {"FrameDuration": 0.02, "LoopMode": "Wrap", "Frames": standing_frames(2)},
        "amp": {"FrameDuration": 0.02, "Frames": [frame + feet_m + [0] * 30 for frame in standing_frames(2)]},
        "keyframes": {"keyframes": [{"time": 0}, {"time": 0.3, "yaw": 0.1, "feet": {"FR": [0, 0, 0.1]}}]},
    }[layout]
    inner = content
    while True:
        key = data.draw(st.sampled_from(list(inner) if isinstance(inner, dict) else range(len(inner))))
        if not isinstance(inner[key], (list, dict)) or not data.draw(st.integers(0, 4)):
            break
        inner = inner[key]
    inner[key] = value
    path = tmp_path_factory.getbasetemp() / "fuzzed.json"
    path.write_text(json.dumps(content))
    try:
        assert np.isfinite(load_clip(path).table).all()
    except Go2Error as error:
        assert "fuzzed.json" in str(error)


def test_convert_cuts_mirrors_and_resamples_and_overwrites_nothing(tmp_path, capsys):
    out = tmp_path / "left.JSON"
    command = [
        "motion",
        "convert",
        "wave",
        "--start=2",
        "--end=3",
        "--fps=100",
        "--mirror",
        f"--out={out}",
        "--json",
    ]
    assert main(command) == 0 and json.loads(capsys.readouterr().out)["frames"] == 101
    assert load_clip(out).q[0, 3:6].tolist() == [0, -0.8, -1.5]
    assert main(command) == 2 and "does not exist yet" in capsys.readouterr().err


def test_an_unknown_name_is_one_line_with_a_suggestion(capsys):
    assert main(["motion", "convert", "dnace"]) == 2
    assert capsys.readouterr().err.endswith("did you mean 'dance'?\n")


def test_a_clip_that_is_too_long_can_be_cut_as_its_refusal_says(tmp_path, capsys):
    path = tmp_path / "long.json"
    path.write_text(json.dumps({"dt": 1, "frames": [[0, 0, HEIGHT_M, 1, 0, 0, 0, *STAND]] * 602}))
    assert main(["motion", "convert", str(path)]) == 2
    assert "601 s" in (refusal := capsys.readouterr().err) and "--end" in refusal
    assert main(["motion", "convert", str(path), "--end", "600", "--out", str(tmp_path / "part.json")]) == 0
    assert load_clip(tmp_path / "part.json").duration_s == 600
    path.write_text(json.dumps({"dt": 1, "loop": True, "frames": [[0, 0, HEIGHT_M, 1, 0, 0, 0, *STAND]] * 2}))
    with pytest.raises(Go2Error, match="as far as 600 s"):
        load_clip(path, end_s=700)


def test_a_clip_from_part_of_a_log_is_saved_with_exit_status_1(tmp_path, capsys):
    log = tmp_path / "cut.mcap"
    log.write_bytes((STORED / "log.mcap").read_bytes()[:-20])
    assert main(["motion", "convert", str(log), "--out", str(tmp_path / "part.json")]) == 1
    assert "cut off" in capsys.readouterr().err and len(load_clip(tmp_path / "part.json")) > 1
