import io
import shutil

import numpy as np
import pytest
import yaml

from go2_policy import Command, Controller, Go2Error, RobotState
from go2_policy.robot.joints import STAND_POSE_RAD
from support.bundles import TERMS, make_bundle

STATE = {"quat_wxyz": [1, 0, 0, 0], "gyro": [0, 0, 0], "q": STAND_POSE_RAD, "dq": np.zeros(12)}


@pytest.fixture
def folder(tmp_path):
    return make_bundle(tmp_path / "my policy", gain=0.05, observation={"terms": TERMS, "history": [0, 1]})


def swap_joints(data):
    names = data["joint_names"]
    names[0], names[3] = names[3], names[0]


@pytest.mark.parametrize(
    "edit, cause",
    [
        (lambda data: data["observation"]["terms"][4].update(scale=0.051), "term joint_vel"),
        (lambda data: data["observation"]["terms"][0].update(center=0.01), "term ang_vel"),
        (lambda data: data["observation"].update(history=[1, 0]), r"term ang_vel \(x, age 1\)"),
        (lambda data: data["observation"]["terms"].pop(), "give 90 values, but policy.onnx takes 98"),
        (lambda data: data["default_pose"].__setitem__(4, 0.81), r"joint_pos \(FL_thigh_joint"),
        (lambda data: data.update(action_scale=0.26), "action_scale"),
        (lambda data: data.update(dt=0.01), "dt is 0.01, but was 0.02"),
        (swap_joints, "FL_hip_joint in place of FR_hip_joint"),
        (lambda data: data.update(format_version=2), "newer"),
        (lambda data: data.update(action_scales=1), "did you mean 'action_scale'"),
        (lambda data: data.update(kp=float("nan")), "kp"),
    ],
)
def test_an_edited_bundle_is_refused_and_the_message_names_what_differs(folder, edit, cause):
    data = yaml.safe_load((folder / "policy.yaml").read_text())
    edit(data)
    (folder / "policy.yaml").write_text(yaml.safe_dump(data))
    with pytest.raises(Go2Error, match=cause):
        Controller.load(folder)


@pytest.mark.parametrize("name", ["policy.yaml", "policy.onnx", "vectors.npz"])
@pytest.mark.parametrize("damage", ["missing", "empty", "cut"])
def test_a_damaged_file_is_named(folder, name, damage):
    data = (folder / name).read_bytes()
    (folder / name).unlink()
    if damage != "missing":
        (folder / name).write_bytes(data[: len(data) // 5 if damage == "cut" else 0])
    with pytest.raises(Go2Error, match=name):
        Controller.load(folder)


def test_another_policys_network_is_refused(folder, tmp_path):
    other = make_bundle(tmp_path / "other", gain=0.06, observation={"terms": TERMS, "history": [0, 1]})
    shutil.copy(other / "policy.onnx", folder)
    with pytest.raises(Go2Error, match=r"policy\.onnx's \w+ output"):
        Controller.load(folder)


def test_pickled_vectors_are_refused_unread(folder):
    file = io.BytesIO()
    np.savez(file, q=np.array([{}], dtype=object))
    (folder / "vectors.npz").write_bytes(file.getvalue())
    with pytest.raises(Go2Error, match="allow_pickle=False"):
        Controller.load(folder)


def test_a_term_that_the_robot_cannot_supply_is_refused_at_deployment(tmp_path):
    make_bundle(tmp_path, observation={"terms": [*TERMS, {"name": "height_scan", "points": 9}]})
    with pytest.raises(Go2Error, match="cannot supply observation term height_scan"):
        Controller.load(tmp_path)


def test_steps_give_new_objects_and_a_reset_repeats_them(folder):
    controller = Controller.load(folder)
    first, second = (controller.step(RobotState(**STATE), Command(vx=0.5)) for _ in range(2))
    assert not np.allclose(first.q, second.q)
    assert not any(np.shares_memory(getattr(first, name), getattr(second, name)) for name in vars(first))
    assert first.kp.tolist() == [30] * 12 and not first.tau.any() and not first.dq.any()
    controller.reset()
    assert np.array_equal(controller.step(RobotState(**STATE), Command(vx=0.5)).q, first.q)


@pytest.mark.parametrize("bad", [{"q": np.zeros(11)}, {"gyro": [0, np.nan, 0]}, {"quat_wxyz": [0, 0, 0, 0]}])
def test_a_bad_state_is_named_and_changes_nothing(folder, bad):
    controller = Controller.load(folder)
    with pytest.raises(Go2Error, match=next(iter(bad))):
        controller.step(RobotState(**{**STATE, **bad}))
    good = RobotState(**STATE)
    assert np.array_equal(controller.step(good).q, Controller.load(folder).step(good).q)
