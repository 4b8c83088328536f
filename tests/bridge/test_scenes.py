import math

import mujoco
import numpy as np
import pytest

from go2_policy.errors import Go2Error
from go2_policy.robot.joints import Q_MAX_RAD
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support.simulated import height, make, run

ROOM = """<mujoco>
  <option timestep="0.01"/>
  <default><geom rgba="1 0 0 1"/></default>
  <worldbody>
    <geom name="floor" type="box" size="2 2 0.1" pos="0 0 0.2" euler="0 0 45"/>
    <body name="base_link" pos="1 0 1"><freejoint/><geom size="0.1"/></body>
  </worldbody>
</mujoco>"""


def ground_m(scene, xs):
    body = make(scene=scene)[0].body
    down, hit = np.array([0.0, 0, -1]), np.zeros(1, np.int32)
    return [5 - mujoco.mj_ray(body.model, body.data, [x, 0.01, 5], down, None, 1, -1, hit) for x in xs]


def test_the_obstacles_have_the_stated_sizes():
    assert ground_m("stairs", [1.4, 1.6, 1.9, 3.5, 6]) == pytest.approx([0, 0.08, 0.16, 0.4, 0])
    slope = math.tan(math.radians(10))
    assert ground_m("slopes", [1.4, 2.5, 4, 7]) == pytest.approx([0, slope, 0.3473, 0], abs=1e-3)
    bumps = ground_m("rough", np.linspace(2, 7, 50))
    assert 0.03 < max(bumps) <= 0.05
    assert np.std(bumps) > 0.005


@pytest.mark.parametrize("scene", ["flat", "stairs", "slopes", "rough"])
def test_the_robot_starts_on_level_ground(scene):
    robot, link = make(scene=scene, start="standing")
    run(robot, link, 0.2)
    assert height(robot) == pytest.approx(0.31, abs=0.02)


def test_a_users_scene_is_found_beside_the_scenario_and_leaves_the_robot_as_it_is(tmp_path):
    (tmp_path / "room.xml").write_text(ROOM)
    (tmp_path / "trip.yaml").write_text("scene: room.xml\nstart: standing")
    robot = SimulatedRobot(Scenario.read(tmp_path / "trip.yaml"))
    run(robot, robot.connect(), 0.5)
    model = robot.body.model
    assert height(robot) == pytest.approx(0.3 + 0.31, abs=0.02)
    assert model.opt.timestep == 0.002
    assert model.jnt_range[1:13, 1] == pytest.approx(Q_MAX_RAD)
    assert model.geom("scene/floor").quat[0] == pytest.approx(math.cos(math.radians(22.5)))


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<mujoco><worldbody>", "MuJoCo cannot load it"),
        ("", "MuJoCo cannot load it"),
        ("<mujoco/>", "no ground"),
        (
            '<mujoco><worldbody><body><joint name="j"/><geom size="1"/></body></worldbody>'
            '<actuator><motor joint="j"/></actuator></mujoco>',
            "surroundings alone",
        ),
    ],
)
def test_a_bad_scene_file_is_refused_in_one_line(tmp_path, text, words):
    (tmp_path / "room.xml").write_text(text)
    with pytest.raises(Go2Error, match=f"^[^\n]*room.xml[^\n]*{words}[^\n]*$"):
        make(scene=str(tmp_path / "room.xml"))


@pytest.mark.parametrize(("scene", "words"), [("stair", "did you mean 'stairs'"), ("no.xml", "cannot read")])
def test_an_unknown_scene_is_refused(scene, words):
    with pytest.raises(Go2Error, match=words):
        make(scene=scene)


@pytest.mark.parametrize(
    "part",
    [
        '<asset><hfield name="h" nrow="30000" ncol="30000" size="5 5 1 1"/></asset>',
        '<size memory="100G"/>',
    ],
)
def test_a_small_file_that_asks_for_gigabytes_is_refused(tmp_path, monkeypatch, capfd, part):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "big.xml").write_text(f"<mujoco>{part}</mujoco>")
    with pytest.raises(Go2Error, match="limit of 512 MiB"):
        make(scene="big.xml")
    assert capfd.readouterr() == ("", "") and len(list(tmp_path.iterdir())) == 1
