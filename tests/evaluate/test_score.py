import itertools
import json
import re

import mujoco
import numpy as np
import pytest

from go2_policy import Command
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.cli.main import main
from go2_policy.control.limits import load_limits
from go2_policy.robot.dynamics import Dynamics
from go2_policy.robot.joints import JOINT_NAMES
from go2_tools.evaluate.metrics import copes
from go2_tools.evaluate.rollout import simulate
from go2_tools.evaluate.score import platform, score, staircase
from go2_tools.evaluate.trials import Trial, across
from go2_tools.evaluate.unitree_model import unitree_robot
from go2_tools.evaluate.world import TrialWorld

POSE = np.array([0, 0.8, -1.5] * 4)


def test_unitrees_description_has_its_own_mass_and_the_sdks_order():
    model = TrialWorld([Trial()], Dynamics(), POSE, unitree_robot).model
    assert tuple(model.joint(i).name for i in range(1, 13)) == JOINT_NAMES
    assert model.body("base_link").subtreemass[0] == pytest.approx(16.085, abs=0.01)


def test_rays_meet_each_trials_own_course_where_its_heights_say():
    world = TrialWorld(
        [Trial(course=staircase(1.0, 0.17)), Trial(course=platform(1.0, 0.3))], Dynamics(), POSE
    )
    places_m = np.array([[x_m, 0.0] for x_m in (0.9, 1.1, 1.3, 2.6, 4.0, 7.2, 7.3)])
    wanted_m = [[0, 0.17, 0.34, 1.02, 1.7, 0.17, 0], [0, 0.3, 0.3, 0, 0, 0, 0]]
    assert world.ground_height_m(np.array([places_m] * 2)) == pytest.approx(np.array(wanted_m))
    for row in (0, 1):
        data = world.posed(row)
        hits_m = [
            3 - mujoco.mj_ray(world.model, data, [*xy, 3], [0, 0, -1], None, 1, -1, None) for xy in places_m
        ]
        assert hits_m == pytest.approx(wanted_m[row])


def test_the_default_policy_crosses_a_threshold_and_creeps_every_way_but_is_stopped_by_a_wall():
    bar = (across(0.8, 0.9, 0.06),)
    over = [Trial(command=Command(vx), course=bar, heading_deg=x) for vx in (0.3, 0.5, 1.0) for x in (0, 30)]
    small = [Trial(command=Command(*x)) for x in ((0.05, 0, 0), (-0.05, 0, 0), (0, 0.05, 0), (0, 0, 0.05))]
    wall = Trial(command=Command(0.5), course=platform(0.8, 0.6))
    runs = simulate(
        Bundle.load("default"), [*over, wall, *small], load_limits(), Hardware(), 10, unitree_robot
    )
    assert [copes(run) for run in runs[:7]] == [True] * 6 + [False]
    ahead, back, left = (run.twist.mean(0) for run in runs[7:10])
    assert [ahead[0], -back[0], left[1], runs[10].yaw_rate.mean()] == pytest.approx([0.05] * 4, rel=0.3)


def misprints(card, figures, column=0):
    """The figures that a card lacks, or gives wrong by over 2 % and its last decimal."""
    lines = re.findall(r"^\| (.+?) \| (.+?) \|$", card, re.MULTILINE)
    rows = {label: [*cells.split(" | "), ""][column] for label, cells in lines}

    def agrees(printed, measured):
        (*old, unit), (*new, own_unit) = (
            re.match(r"(\d*(\.\d+)?)(.*)", x).groups() for x in (printed, measured)
        )
        if not (old[0] and new[0]):
            return printed == measured
        # Levels of a ladder have up to two decimals, and must be the very same.
        last_decimal = 0.0011 if len(old[1] or "") > 3 else 0
        return unit == own_unit and abs(float(old[0]) - float(new[0])) <= 0.02 * float(new[0]) + last_decimal

    return {label: (rows.get(label), x) for label, x in figures.items() if not agrees(rows.get(label, ""), x)}


def test_a_wrong_figure_a_wrong_unit_and_a_missing_row_are_misprints():
    card = (
        "| | |\n|---|---|\n| a | 62 W |\n| b | 0.033 m/s |\n| c | 0.14 m |\n| d | 3 m |\n| e | 0 |\n| f | 9 |"
    )
    figures = {"a": "63 W", "b": "0.034 m/s", "c": "0.15 m", "d": "3 m/s", "e": "1", "f": "–", "g": "2"}
    assert list(misprints(card, figures)) == ["c", "d", "e", "f", "g"]
    assert list(misprints("| a | 70 W | 63 W |\n| b | 0.034 m/s |", figures, 1))[:2] == ["b", "c"]


@pytest.mark.slow
@pytest.mark.parametrize("ground", ["level", "obstacles"])
@pytest.mark.parametrize(
    ("name", "engine"),
    [
        *itertools.product(("default", "perceptive"), ("mujoco", "physx")),
        *((name, "mujoco") for name in ("agile", "climber", "examples/from_scratch")),
    ],
)
def test_a_card_gives_the_figures_that_its_policy_scores(name, engine, ground):
    bundle = Bundle.load(name)
    card, limits = (bundle.path / "README.md").read_text(), load_limits().for_bundle(bundle.spec)
    scored = score(bundle, limits, ground == "level", ground == "obstacles", engine)
    assert scored.rows and not misprints(card, scored.figures(), ("mujoco", "physx").index(engine))


@pytest.mark.slow
def test_the_command_scores_a_policy_that_walks_and_one_that_gets_up(capsys, monkeypatch):
    monkeypatch.setattr("go2_tools.evaluate.score._on_obstacles", lambda *_: None)
    assert main(["score", "default"]) == 0 and re.search(r"Top speed +3 m/s", capsys.readouterr().out)
    assert main(["score", "get_up", "--json"]) == 0 and json.loads(capsys.readouterr().out)["stood"] >= 0.9
