"""The shipped perceptive policy, through the lidar and under every safety stop."""

import json

import numpy as np
import pytest

pytest.importorskip("go2_sim_bridge.robot")

from go2_policy.cli.main import main
from go2_policy.lidar.mapper import Mapper
from go2_policy.lidar.mount import usual_mount
from go2_policy.pipeline.commands import Command
from go2_policy.robot.uncertainty import Uncertainty
from support.seeing import drive, scene_with, walking, warnings


def test_it_climbs_a_staircase_halts_on_it_while_the_lidar_is_dead_and_odometry_knows_its_errors():
    session, doubt, truth = walking("perceptive", scene="staircase"), Uncertainty(), []
    body = session.robot.body

    def errors_in_deviations():
        now = session.runner.snapshot
        doubt.update(now.time_s, now.estimate)
        truth.append(body.position_m.copy())
        velocity = (now.estimate.lin_vel - session.robot.truth().lin_vel) / doubt.velocity_m_s
        return [*velocity, *(now.estimate.position - body.position_m) / doubt.position_m]

    errors = drive(session, 4.5, 0.6, each=errors_in_deviations)
    session.robot.inject({"kind": "bad_lidar", "for_s": 5})
    errors += drive(session, 5, 0.6, each=errors_in_deviations)
    assert "halted, as the height map is over 0.5 s old" in warnings(session)
    assert 0.8 < truth[-1][2] < 1.9 and np.linalg.norm(truth[-1] - truth[-20]) < 0.05
    errors += drive(session, 13, 0.6, each=errors_in_deviations)
    assert max(z for *_, z in truth) > 1.95 and truth[-1][0] > 8.4 and not warnings(session)
    assert (abs(np.array(errors)) < 2).mean(0).min() >= 0.93  # Two deviations cover 95 % of a normal error.


@pytest.mark.parametrize(
    ("scenario", "said"),
    [
        ({"events": [{"kind": "bad_lidar", "clouds": "empty"}]}, "there is no height map"),
        ({"lidar": {"kind": "L1", "xyz_error_m": (0, 0, -0.12)}}, "sees the floor +0.1"),
        ({"lidar": {"kind": "L1", "xyz_error_m": (0, 0, 0.12)}}, "sees the floor -0.1"),
    ],
)
def test_on_level_ground_it_walks_blind_and_says_why_when_it_has_no_map_or_a_wrong_one(scenario, said):
    session = walking("perceptive", **scenario)
    assert session.runner.request("ignore_obstacles").accepted  # As a blind policy would need.
    drive(session, 2, vx=0.5)
    start_m = session.robot.body.position_m.copy()
    drive(session, 2, vx=0.5)
    assert "it walks blind, as" in warnings(session) and said in warnings(session)
    assert np.linalg.norm(session.robot.body.position_m - start_m) == pytest.approx(1.0, abs=0.1)
    scan_m = session.runner.snapshot.step.inputs.readings.sources["height_scan"]
    assert abs(scan_m - session.robot.body.position_m[2]).max() < 0.02


def test_with_no_map_it_stays_where_it_is_until_it_is_told_to_ignore_obstacles():
    session = walking("perceptive", events=[{"kind": "bad_lidar", "clouds": "empty"}])
    drive(session, 1)
    start_m = session.robot.body.position_m.copy()
    drive(session, 2, vx=0.5)
    assert "there is no height map" in warnings(session) and "ignore_obstacles" in warnings(session)
    assert np.linalg.norm(session.robot.body.position_m - start_m) < 0.03


def test_with_a_dead_lidar_it_walks_on_but_halts_before_a_step_that_it_would_climb_by_sight(tmp_path):
    session = walking("perceptive", scene=scene_with(tmp_path / "step.xml", (1.3, 4, -2, 2, 0.18)))
    place_m = session.robot.body.position_m
    drive(session, 1)
    session.robot.inject({"kind": "bad_lidar", "for_s": 5})
    drive(session, 1)
    drive(session, 3.5, vx=0.5)
    assert "it walks blind" in warnings(session) and "halted before a rise" in warnings(session)
    assert 0.6 < place_m[0] < 1
    drive(session, 4, vx=0.5)
    assert place_m[2] > 0.45 and not warnings(session)


def test_it_halts_before_a_step_in_a_gait_that_was_not_checked_there_and_climbs_it_in_a_trot(tmp_path):
    session = walking("perceptive", scene=scene_with(tmp_path / "step.xml", (1.3, 4, -2, 2, 0.18)))
    place_m = session.robot.body.position_m
    drive(session, 1)
    assert session.runner.set_gait(Command(gait="pace")).accepted
    drive(session, 3.5, vx=0.5)
    assert "halted before a rise that it may not take in this gait" in warnings(session)
    assert 0.6 < place_m[0] < 1
    assert session.runner.set_gait(Command(gait="trot")).accepted
    drive(session, 4, vx=0.5)
    assert place_m[2] > 0.45 and not warnings(session)


def test_a_real_robots_mapper_doubts_the_usual_mount_but_not_a_calibrated_one():
    session = walking("perceptive")
    for mount, doubted in ((None, True), (usual_mount("L2"), False)):
        session.link.map.mapper = Mapper(mount, on_robot=True)
        drive(session, 1, vx=0.3)
        assert ("not calibrated" in warnings(session)) == doubted == ("walks blind" in warnings(session))


def test_go2_sim_turns_the_lidar_on_and_its_log_replays_exactly(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    log, words = (
        str(tmp_path / "log.mcap"),
        ["--headless", "--seconds=2", "--vx=0.6", "--scene=stairs", "--json"],
    )
    assert main(["sim", "--policy=perceptive", *words, "--record", log]) == 0
    assert json.loads(capsys.readouterr().out)["distance_m"] > 0.9
    assert main(["replay", log, "--tolerance", "0", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["steps"] >= 100
