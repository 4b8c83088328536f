import json
from unittest import mock

import numpy as np
import pytest

pytest.importorskip("mjbatch")

from go2_policy.cli.main import main
from go2_policy.logs import log
from go2_policy.robot.dynamics import Dynamics
from go2_sim_bridge.physics.engines import installed_engines
from go2_tools.identify import prediction
from support.logs import HEADER, hanging, plain_walk, springy_walk, write_csv


@pytest.fixture
def predict(tmp_path, capsys, monkeypatch):
    """The report, or with `status=2` the message."""
    monkeypatch.setattr(prediction, "_STARTS", 8)

    def run(table, *options, status=0):
        path = write_csv(tmp_path / "log.csv", table)
        assert main(["predict", str(path), "--json", *map(str, options)]) == status
        out, errors = capsys.readouterr()
        return errors if status == 2 else json.loads(out)

    return run


def test_the_true_dynamics_predict_a_walk_and_the_nominal_ones_do_not(predict, tmp_path):
    truth = Dynamics(payload_kg=2, joint_friction_nm=0.3, rotor_inertia_kg_m2=[0.01, 0.01, 0.02] * 4)
    truth.write(tmp_path / "true.yaml")
    report = predict(plain_walk(), "--dynamics", tmp_path / "true.yaml", "--plot", tmp_path / "errors.svg")
    assert list(report["engines"]) == list(installed_engines()) and report["path_from"] == "odometry"
    nominal, fitted = report["engines"]["mujoco"].values()
    assert fitted["delay_ms"] == 8 and fitted["joints_rad"] < 0.75 * nominal["joints_rad"]
    plot = (tmp_path / "errors.svg").read_text()
    for engine, models in report["engines"].items():
        assert models["fitted"]["joints_rad"] < 0.03 and f"{engine}, fitted" in plot


def test_motion_capture_judges_the_trunks_path_where_a_log_has_it(predict, monkeypatch):
    table, reads = springy_walk()[::10].copy(), mock.Mock(wraps=log.read_csv)
    monkeypatch.setattr(log, "read_csv", reads)
    report = predict(table, "--engine", "mujoco")
    assert reads.call_count == 1
    assert report["path_from"] == "motion capture" and report["horizon_s"] == 0.5
    assert report["engines"]["mujoco"]["nominal"]["trunk_m"] < 0.03  # It walks 0.5 m in that time.
    table[:, -3:] *= 1.5
    assert predict(table, "--engine", "mujoco")["engines"]["mujoco"]["nominal"]["trunk_m"] > 0.1


def test_commands_that_were_logged_late_are_moved_and_those_of_another_time_are_named(predict):
    table, targets = springy_walk()[::10].copy(), slice(HEADER.index("FR_hip_q_des"), HEADER.index("kp"))
    table[:, targets] = np.roll(table[:, targets], 3, 0)
    report = predict(table[3:], "--engine", "mujoco")
    assert report["warnings"] == ["the commands are logged 60 ms after their torques, and were moved"]
    assert report["engines"]["mujoco"]["nominal"]["joints_rad"] < 0.04
    table[:, targets] = table[::-1, targets]
    assert "does not follow the commands" in predict(table, "--engine", "mujoco")["warnings"][-1]


def test_what_cannot_be_predicted_is_refused_by_name(predict):
    assert "never moves on its feet" in predict(hanging(3), status=2)
    assert "unknown engine 'bullet'" in predict(plain_walk()[:9], "--engine", "bullet", status=2)
    assert ".png" in predict(plain_walk()[:9], "--plot", "errors.jpg", status=2)
