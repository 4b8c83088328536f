"""The example's skill under the whole controller, at its best and its worst moments."""

import math
from pathlib import Path

import pytest

from go2_policy import Command, Go2Error
from go2_policy.bundle.bundle import Bundle
from go2_policy.control.limits import load_limits
from go2_policy.logs.log import read_log
from go2_policy.operator.command_ranges import command_ranges
from go2_policy.pipeline.skills import SKILLS
from go2_policy.recording.replay import Replay
from go2_policy.registry import load_plugin_file
from go2_policy.robot.rotations import rpy_from_quat
from go2_policy.status.modes import Mode
from go2_sim_bridge.api import SimulatedGo2
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from go2_tools.evaluate.skill import check_skill
from support.rig import HASTY, Rig, is_damping

EXAMPLE = Path(__file__).parents[2] / "examples" / "rear"
BUNDLE = EXAMPLE / "bundle"


@pytest.fixture(autouse=True)
def plugin(own_plugins):
    load_plugin_file(EXAMPLE / "go2_rear.py")


def nose_up_rad(truth):
    return -rpy_from_quat(truth.quat_wxyz)[1]


def on_four_feet(truth):
    return truth.foot_contact.all() and abs(rpy_from_quat(truth.quat_wxyz)[:2]).max() < 0.1


def rearing(seconds, **options):
    rig = Rig(SimulatedRobot(Scenario(released=True)), Bundle.load(BUNDLE), HASTY, **options).walk()
    rig.ask("allow_cmd_vel")
    assert rig.runner.set_gait(Command(rear=1)).accepted
    rig.run(seconds)
    return rig


def test_a_program_walks_rears_and_walks_on_and_its_log_replays(tmp_path):
    with SimulatedGo2(policies=[BUNDLE], record=tmp_path / "run.mcap") as robot:
        robot.stand()
        robot.move(0.5, seconds=1)
        robot.stand()
        with pytest.raises(Go2Error, match="does not follow rear"):
            robot.set_gait(rear=1)
        robot.select_policy(BUNDLE)
        robot.set_gait(rear=1)
        robot.wait(2)
        assert nose_up_rad(robot.truth()) > 0.8 and not robot.truth().foot_contact[:2].any()
        with pytest.raises(Go2Error, match="middle of a skill"):
            robot.select_policy("default")
        robot.stand()
        assert on_four_feet(robot.truth())
        robot.select_policy("default")
        before_m = robot.truth().position_m
        robot.move(0.5, seconds=1.5)
        assert math.dist(before_m, robot.truth().position_m) > 0.5
    replay = Replay()
    for block in read_log(tmp_path / "run.mcap"):
        replay.see(block)
    assert replay.steps > 250 and replay.first is None and len(replay.bundles) == 2


@pytest.mark.parametrize("seconds", [0.2, pytest.param(1.5, marks=pytest.mark.slow)])
def test_a_stand_ends_it_and_a_later_walk_does_not_bring_it_back(seconds):
    rig = rearing(seconds, on_robot=False)
    assert command_ranges(rig.now)["rear"] == (0, 1, 1)
    rig.ask("stand").until(Mode.STANDING, 3)
    assert on_four_feet(rig.robot.truth())
    assert "not running" in rig.runner.set_gait(Command(rear=1)).message
    rig.ask("walk").until(Mode.WALKING).run(0.5)
    assert on_four_feet(rig.robot.truth()) and not rig.core._context.footing.uneven


@pytest.mark.parametrize("cause", ["lie_down", "guard", "low_battery", "remote_lost"])
def test_whatever_lies_it_down_it_comes_to_a_stand_first(cause):
    rig = rearing(1.8, require_onboard_guard=False)
    assert nose_up_rad(rig.robot.truth()) > 0.8
    if cause == "lie_down":
        rig.ask(cause)
    elif cause == "guard":
        rig.guard_runs = False
    else:
        rig.robot.inject({"kind": cause})
    rig.until(Mode.LYING_DOWN, 6)
    assert on_four_feet(rig.robot.truth()) and not rig.now.cmd_vel_allowed


def test_the_view_has_its_buttons_and_a_halt_or_a_lost_page_ends_it():
    view = pytest.importorskip("support.view")
    desk = view.Desk(Bundle.load(BUNDLE))
    for end in (lambda: desk.press("Space"), lambda: setattr(desk, "picture_age_s", 1.1)):
        desk.set("rear", "1")
        desk.until(lambda: nose_up_rad(desk.robot.truth()) > 0.8, within_s=2)
        assert desk.rows["rear"]["value"] == "1"
        end()
        desk.until(lambda: on_four_feet(desk.robot.truth()), within_s=2)
    desk.set("rear", "1")
    assert "the picture is old" in desk.text and desk.now.gait.rear is None


def test_the_tilt_stop_holds_at_the_bundles_limit_which_the_ceiling_bounds():
    rig = rearing(1.5, on_robot=False)
    rig.robot.inject({"kind": "push", "velocity_m_s": [0, 3, 0]})
    rig.robot.inject({"kind": "flip", "roll_rad": 1.3})
    assert "1.2 rad" in rig.until(Mode.STOPPED, 1).now.reason and is_damping(rig.wire[-1].command)
    assert rig.now.gait == Command()
    with pytest.raises(Go2Error, match="tilt_ceiling_rad"):
        HASTY.model_copy(update={"tilt_ceiling_rad": 1.0}).for_bundle(Bundle.load(BUNDLE).spec)


def test_a_scenario_gives_the_command(tmp_path):
    (file := tmp_path / "show.yaml").write_text(
        "released: true\ncommands: {0.5: {rear: 1}, 4: {rear: 1}, 6: {}}"
    )
    with SimulatedGo2(BUNDLE, scenario=file) as robot:
        robot.wait(0.6)
        assert "scenario's command is ignored" in "".join(robot._backing.snapshot.warnings)
        robot.stand()
        robot.move(seconds=5.9 - robot.time_s)
        assert nose_up_rad(robot.truth()) > 0.8
        robot.wait(1.5)
        assert on_four_feet(robot.truth())
    for wrong, words in (("raer", "unknown command 'raer'"), ("vx", "is a velocity")):
        with pytest.raises(Go2Error, match=words):
            Scenario.parse({"commands": {1: {wrong: 1}}}, "scenario")


def test_the_check_fails_a_skill_by_its_own_rule():
    script = {0: Command(rear=1), 0.5: Command()}
    SKILLS._items["rear"] = SKILLS["rear"]._replace(script=script, success=lambda run: run.trial.seed < 8)
    bundle = Bundle.load(BUNDLE)
    result = check_skill(bundle, load_limits().for_bundle(bundle.spec), bundle.hardware())
    assert result.verdict == "fail" and result.measures.successes["when cut short"] == 10
    assert result.reasons[0] == "rear succeeds in 8 of 10 starts as usual: no success by its rule"


@pytest.mark.slow
@pytest.mark.parametrize("engine", ["mujoco", "physx"])
def test_the_shipped_skill_passes_its_check(engine):
    bundle = Bundle.load(BUNDLE)
    result = check_skill(bundle, load_limits().for_bundle(bundle.spec), bundle.hardware(), engine)
    successes = result.measures.successes
    assert min(successes["as usual"], successes["when cut short"]) >= 9
    assert result.verdict != "fail", result.reasons
