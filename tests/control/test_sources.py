"""Sensors beyond `rt/lowstate`, from the simulator, a driver and a log."""

import json

import numpy as np
import pytest

pytest.importorskip("go2_sim_bridge.robot")

from go2_policy.cli.main import main
from go2_policy.control.options import Options
from go2_policy.errors import BundleError, Go2Error
from go2_policy.pipeline.sources import SOURCES, Reading, Source
from go2_policy.pipeline.terms import TERMS, Term
from go2_policy.plugins import add_source, observation_term
from go2_policy.status.modes import Mode
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support.bundles import make_bundle
from support.mannequin import Mannequin
from support.rig import HASTY, Rig, bundle_with

STEP = """<mujoco><worldbody>
    <geom type="plane" size="9 9 1"/><geom type="box" pos="1.8 0 0" size="1 1 0.2"/>
</worldbody></mujoco>"""
SEEING = {
    "observation": {
        "terms": [{"name": name} for name in ("height_scan", "accel", "joint_torque", "foot_force")]
    },
    "sources": {
        "height_scan": {"shape": [2, 1], "geometry": {"x_m": [0, 1.0], "y_m": [0]}, "max_age_s": 0.3}
    },
}


def test_the_scan_comes_through_the_lidar(tmp_path):
    (tmp_path / "step.xml").write_text(STEP)
    robot = SimulatedRobot(Scenario(released=True, lidar={"ripple_m": 0}, scene=str(tmp_path / "step.xml")))
    rig = Rig(robot, bundle_with(**SEEING), HASTY, on_robot=False).stand()
    rig.run(0.6)
    rig.walk()
    height_m = robot.truth().position_m[2]
    assert rig.now.step.observation[:2] == pytest.approx([height_m, height_m - 0.2], abs=0.02)


def test_a_plugins_sensor_can_read_the_lidars_map_too(tmp_path, monkeypatch):
    for registry in (SOURCES, TERMS):
        monkeypatch.setattr(registry, "_items", dict(registry._items))
        monkeypatch.setattr(registry, "_makers", dict(registry._makers))

    def simulate(scene, spec):
        return scene.position_m[:, 2:] - scene.ground_height(scene.position_m[:, None, :2] + [1.0, 0.0])

    @observation_term(("drop",), mirror=(1,), needs="probe")
    def probe(frame):
        return frame.sensors.sources["probe"]

    add_source("probe", simulate, map_points=lambda spec: np.array([[1.0, 0.0]]))
    spec = {"observation": {"terms": [{"name": "probe"}]}, "sources": {"probe": {"shape": [1]}}}
    with pytest.raises(Go2Error, match="needs a calibrated lidar"):
        Options(allow_unchecked=True).load_bundle(make_bundle(tmp_path / "bundle", **spec), HASTY)
    (tmp_path / "step.xml").write_text(STEP)
    robot = SimulatedRobot(Scenario(released=True, lidar={"ripple_m": 0}, scene=str(tmp_path / "step.xml")))
    rig = Rig(robot, bundle_with(**spec), HASTY, on_robot=False).stand()
    rig.run(0.6)
    rig.walk()
    assert rig.now.step.observation[0] == pytest.approx(robot.truth().position_m[2] - 0.2, abs=0.02)


def test_a_log_supplies_every_sensor_again(tmp_path, capsys, monkeypatch):
    monkeypatch.setenv("HOME", str(tmp_path))
    bundle, log = make_bundle(tmp_path / "seeing", **SEEING), str(tmp_path / "log.mcap")
    assert main(["sim", "--policy", str(bundle), "--headless", "--seconds=0.5", "--record", log]) == 0
    capsys.readouterr()
    assert main(["replay", log, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["steps"] >= 25


def test_a_real_robot_walks_by_no_lidar_that_is_not_calibrated(tmp_path):
    with pytest.raises(Go2Error, match="needs a calibrated lidar"):
        Options(allow_unchecked=True).load_bundle("perceptive", HASTY)
    far = {"height_scan": {"shape": [1, 1], "geometry": {"x_m": [1.6], "y_m": [0]}}}
    with pytest.raises(BundleError, match=r"reaches 1\.60 m"):
        Options(on_robot=False).load_bundle(make_bundle(tmp_path, **{**SEEING, "sources": far}), HASTY)


def test_a_real_robot_needs_a_driver_for_any_other_sensor_and_never_acts_on_an_old_reading(monkeypatch):
    simulate, readings = SOURCES["height_scan"].simulate, [None]
    monkeypatch.setitem(SOURCES._items, "sonar", Source(lambda scene, spec: scene.position_m[:, 1:]))
    monkeypatch.setitem(
        TERMS._items, "sonar", Term(lambda x: x.sensors.sources["sonar"], ("a", "b"), {}, ("sonar",))
    )
    for registry in (SOURCES, TERMS):
        monkeypatch.setitem(registry._makers, "sonar", registry._makers["height_scan"])
    bundle = bundle_with(
        observation={"terms": [{"name": "sonar"}]}, sources={"sonar": {"shape": [2], "max_age_s": 0.1}}
    )
    with pytest.raises(BundleError, match="no driver for the sensor sonar"):
        Rig(Mannequin(), bundle, HASTY)
    monkeypatch.setitem(SOURCES._items, "sonar", Source(simulate, lambda spec: lambda: readings[-1]))
    rig = Rig(Mannequin(), bundle, HASTY).stand()
    assert "sonar" in rig.refusal("walk")
    readings.append(Reading(np.array([0.3, 0.1]), 0.05))
    rig.step()
    rig.ask("walk").until(Mode.WALKING).run(0.05)
    assert rig.now.step.observation[:2] == pytest.approx([0.3, 0.1])
    readings.append(Reading(np.zeros(2), 0.11))
    assert "no reading of sonar" in rig.until(Mode.STOPPED, 0.03).now.reason
