import json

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
from go2_training.evaluate.metrics import copes
from go2_training.evaluate.rollout import simulate
from go2_training.evaluate.score import platform, staircase
from go2_training.evaluate.trials import Trial, across
from go2_training.evaluate.unitree_model import unitree_robot
from go2_training.evaluate.world import TrialWorld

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


@pytest.mark.slow
def test_the_command_scores_a_policy_as_its_card_does(capsys):
    assert main(["score", "default"]) == 0
    card = (Bundle.load("default").path / "README.md").read_text()
    assert all(f"| {line[2:40].strip()} |" in card for line in capsys.readouterr().out.splitlines()[1:])
    assert main(["score", "get_up", "--json"]) == 0 and json.loads(capsys.readouterr().out)["stood"] >= 0.9
