import math

import mujoco
import numpy as np
import pytest

from go2_policy.errors import Go2Error
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.joints import Q_MAX_RAD
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from support.simulated import height, make, run

ROOM = """<mujoco>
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


def test_a_scene_may_have_its_suffix_in_capitals_and_its_parts_in_a_folder(tmp_path):
    (tmp_path / "parts").mkdir()
    (tmp_path / "parts/room.xml").write_text(ROOM)
    (tmp_path / "parts/all.xml").write_text('<mujoco><include file="parts/room.xml"/></mujoco>')
    (tmp_path / "HOUSE.XML").write_text('<mujoco><include file="parts/all.xml"/></mujoco>')
    assert ground_m(str(tmp_path / "HOUSE.XML"), [-1]) == pytest.approx([0.3])


def on_floor(tmp_path, floor="", head="", **dynamics):
    path = tmp_path / "floor.xml"
    path.write_text(
        f'<mujoco>{head}<worldbody><geom type="plane" size="0 0 1" {floor}/></worldbody></mujoco>'
    )
    return SimulatedRobot(Scenario(scene=str(path), released=True), Dynamics(**dynamics))


def slide_m(robot, speed_m_s=2.0):
    """How far it slides on its belly."""
    start_m = robot.truth().position_m[0]
    robot.body.world_vel[0] = speed_m_s
    for _ in range(600):
        robot.step()
    return robot.truth().position_m[0] - start_m


@pytest.mark.parametrize(
    ("floor", "head", "dynamics", "friction", "gravity"),
    [
        ('friction="0.2 0.005 0.0001"', "", {}, 0.2, 9.81),
        ("", '<default><geom friction="0.2"/></default>', {}, 0.2, 9.81),
        (
            'class="ice"',
            '<default><default class="ice"><geom friction="0.2"/></default></default>',
            {},
            0.2,
            9.81,
        ),
        ('friction="0.2"', "", {"floor_friction": 0.5}, 0.2, 9.81),
        ('solref="0.03 1"', "", {"floor_friction": 0.2}, 0.2, 9.81),
        ('friction="0.6" priority="-1"', "", {"floor_friction": 0.2}, 0.2, 9.81),
        ('friction="0.4"', '<option gravity="0 0 -4.9"/>', {}, 0.4, 4.9),
    ],
)
def test_the_robot_slides_as_far_as_coulomb_says(tmp_path, floor, head, dynamics, friction, gravity):
    robot = on_floor(tmp_path, floor, head, **dynamics)
    assert slide_m(robot) == pytest.approx(2.0**2 / (2 * friction * gravity), rel=0.1)


@pytest.mark.parametrize(
    ("floor", "field", "expected"),
    [
        ('friction="1"', "friction", [1, 1, 0.005, 0.0001, 0.0001]),
        ('friction="1 0.02 0.01" condim="6"', "friction", [1, 1, 0.02, 0.01, 0.01]),
        ('condim="1"', "dim", 1),
        ('condim="6"', "friction", [0.8, 0.8, 0.005, 0.0001, 0.0001]),
        ('solref="0.05 0.5"', "solref", [0.05, 0.5]),
        ('solimp="0.5 0.9 0.01"', "solimp", [0.5, 0.9, 0.01, 0.5, 2]),
        ('friction="0.3" priority="1"', "friction", [0.3, 0.3, 0.005, 0.0001, 0.0001]),
        ('margin="0.01"', "includemargin", 0.01),
        ('adhesion="2"', "adhesion", 2),
    ],
)
def test_a_geoms_setting_is_that_of_its_contacts_with_the_robot(tmp_path, floor, field, expected):
    contacts = on_floor(tmp_path, floor).body.data.contact
    assert getattr(contacts[0], field) == pytest.approx(expected)


def test_a_scenes_options_hold_and_leave_no_warning(tmp_path, monkeypatch, capfd, recwarn):
    monkeypatch.chdir(tmp_path)
    head = (
        '<option timestep="0.002" cone="elliptic" impratio="10" wind="1 0 0" density="1.2">'
        '<flag warmstart="disable"/></option><size memory="40M"/>'
    )
    model = on_floor(tmp_path, head=head).body.model
    assert (model.opt.cone, model.opt.impratio, model.opt.wind[0], model.opt.density) == (1, 10, 1, 1.2)
    assert model.opt.disableflags == mujoco.mjtDisableBit.mjDSBL_WARMSTART and model.narena == 40 << 20
    assert capfd.readouterr() == ("", "") and not recwarn and len(list(tmp_path.iterdir())) == 1


@pytest.mark.parametrize("dynamics", [{}, {"floor_friction": 0.3}])
def test_a_scene_that_says_nothing_is_the_built_in_floor(tmp_path, dynamics):
    flat = SimulatedRobot(Scenario(released=True), Dynamics(**dynamics))
    assert slide_m(on_floor(tmp_path, **dynamics)) == slide_m(flat)


def test_included_and_attached_files_keep_their_settings(tmp_path):
    (tmp_path / "ice.xml").write_text('<mujoco><default><geom friction="1"/></default></mujoco>')
    (tmp_path / "crate.xml").write_text(
        '<mujoco><worldbody><body name="crate" pos="2 0 1"><geom name="plain" size="0.1"/>'
        '<geom name="waxed" size="0.1" friction="0.1"/></body></worldbody></mujoco>'
    )
    head = (
        '<include file="ice.xml"/><asset><model name="crate" file="crate.xml"/></asset>'
        '<worldbody><attach model="crate" body="crate" prefix="a/"/></worldbody>'
    )
    body = on_floor(tmp_path, head=head).body
    assert body.data.contact[0].friction[0] == 1
    plain, robot, waxed = (body.model.geom(x).priority for x in ("scene/a/plain", "trunk", "scene/a/waxed"))
    assert plain < robot < waxed


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("<mujoco><worldbody>", "MuJoCo cannot load it"),
        ("", "MuJoCo cannot load it"),
        ("<mujoco/>", "no ground"),
        ('<mujoco><option timestep="0.01"/></mujoco>', "timestep"),
        ('<mujoco><compiler settotalmass="5"/></mujoco>', "settotalmass"),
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
