"""Logs of simulated runs, as `go2 replay` hands them to the player and the video."""

import mujoco
import numpy as np
import pytest

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_policy.pipeline.commands import Command
from go2_policy.recording.recorder import Recorder
from go2_sim_bridge.physics.scenes import build_model
from go2_sim_bridge.view.floor import Floor
from support.view import Simulated

STAND = np.array([0, 0, 0.0, 1, 0, 0, 0, *[0, 0.8, -1.6] * 4])


def clearances_m(recording):
    """Between the robot and a flat floor, by MuJoCo's own distance function."""
    model = build_model("flat", 0.002)
    data, floor = mujoco.MjData(model), model.geom("floor").id
    for pose in np.hstack([recording.position_m, recording.quat_wxyz, recording.q]):
        data.qpos[:] = pose
        mujoco.mj_kinematics(model, data)
        others = (geom for geom in range(model.ngeom) if geom != floor)
        yield min(mujoco.mj_geomDistance(model, data, floor, geom, 9.0, None) for geom in others)


@pytest.mark.parametrize(
    ("policy", "scene", "gait", "vx"),
    [("default", "flat", "pronk", 0.5), ("agile", "flat", "trot", 3.0), ("agile", "stairs", "trot", 0.8)],
)
def test_a_replay_stays_on_the_ground_to_the_end_of_a_fall(policy, scene, gait, vx, tmp_path, monkeypatch):
    sim, log, played = Simulated(Bundle.load(policy), scene), tmp_path / "run.mcap", []
    with Recorder(sim.session.runner.core, log):
        sim.session.advance(0.02)
        sim.session.runner.set_gait(Command(gait=gait))
        while sim.session.elapsed_s < (4 if scene == "stairs" else 2):
            sim.session.runner.set_velocity(vx, 0, 0)
            sim.session.advance(0.1)
        assert scene != "stairs" or sim.robot.truth().position_m[2] > 0.45
        sim.robot.inject({"kind": "flip"})
        sim.session.advance(1.5)
        sim.session.runner.close()
    monkeypatch.setattr("go2_sim_bridge.view.player.play", lambda *arguments: played.extend(arguments))
    main(["replay", str(log), "--view", "--port", "9123"])
    (recording,), port = played
    heights_m = np.array(list(clearances_m(recording)))
    print(heights_m.min(), np.median(heights_m), heights_m.max(), heights_m[-1])
    assert port == 9123 and heights_m.min() > -0.001
    assert np.median(heights_m) < 0.01 and heights_m[-1] < 0.02


def test_a_jump_keeps_its_height_and_a_drift_or_a_climb_is_taken_out():
    floor, down, up = Floor(), np.ones(4, bool), np.zeros(4, bool)
    path = [(0.0, -2.0, down), (0.2, -1.9, up), (0.4, -2.1, up), (0.5, 0.7, down), (2.0, 3.0, up)]
    heights_m = [floor.trunk_height_m(t, STAND + z * np.eye(19)[2], feet) for t, z, feet in path]
    standing_m = 2 * 0.213 * np.cos(0.8) + 0.022
    assert heights_m == pytest.approx(standing_m + np.array([0, 0.1, 0, 0, 0]), abs=0.002)
