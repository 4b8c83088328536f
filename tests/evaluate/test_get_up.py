"""`go2 check` of a policy that gets up."""

import json
import shutil

import numpy as np
import pytest

from go2_policy import Controller, RobotState
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.verdict import require_checked, stored_verdicts
from go2_policy.cli.main import main
from go2_policy.control.limits import load_limits
from go2_policy.resources import shipped
from go2_policy.robot.joints import LYING_POSE_RAD
from go2_tools.evaluate import get_up


def checked(tmp_path, capsys, *options, engine="mujoco"):
    folder = shutil.copytree(shipped("models", "get_up"), tmp_path / "get_up")
    options = ("--engine", engine, "--json", "--report", tmp_path / "report.html", *options)
    status = main(["check", str(folder), *map(str, options)])
    return status, json.loads(capsys.readouterr().out)["bundles"][0]


@pytest.mark.parametrize("engine", ["mujoco", pytest.param("physx", marks=pytest.mark.slow)])
def test_the_shipped_policy_earns_its_stored_verdict_again(tmp_path, capsys, engine):
    status, result = checked(tmp_path, capsys, engine=engine)
    assert status == 0 and require_checked(bundle := Bundle.load("get_up"), load_limits())
    assert [x.verdict for x in stored_verdicts(bundle) if x.engine == engine] == [result["verdict"]]
    assert result["behaviour"] == "get_up" and result["stood"] >= 0.95 and result["joint_rad_s"] < 8
    assert "Time to get up" in (tmp_path / "report.html").read_text()


def test_it_fails_on_motors_too_weak_to_stand_on(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr(get_up, "FALLS", 6)
    (tmp_path / "weak.yaml").write_text("motor_strength: 0.2")
    status, result = checked(tmp_path, capsys, "--dynamics", tmp_path / "weak.yaml")
    assert status == 1 and "gets up from 0%" in result["reasons"][0]


def test_it_is_not_compared_with_a_walking_policy(capsys):
    assert main(["check", "get_up", "default"]) == 2 and "check them apart" in capsys.readouterr().err


def test_its_targets_stay_within_half_a_radian_of_the_measured_angles():
    controller, random = Controller.load("get_up"), np.random.default_rng(0)
    reaches = []
    for _ in range(50):
        q, quat = LYING_POSE_RAD + random.uniform(0, 0.5, 12), random.normal(size=4)
        state = RobotState(quat / np.linalg.norm(quat), np.zeros(3), q, np.zeros(12))
        reaches.append(abs(controller.step(state).q - q).max())
    assert 0.4 < max(reaches) <= 0.5 + 1e-6
