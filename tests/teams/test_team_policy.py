"""The team policy: its file, its training, and the shipped one's score."""

import json
import re
import shutil

import numpy as np
import pytest

from go2_policy.cli.main import main
from go2_policy.errors import Go2Error
from go2_policy.resources import shipped
from go2_policy.team.features import ways_to_go
from go2_policy.team.policy import TeamPolicy
from go2_training.pool import make
from go2_training.pool.score import score
from support.bundles import make_bundle


def run(capsys, *words):
    assert main([*map(str, words), "--json"]) == 0
    return json.loads(capsys.readouterr().out)


def test_two_agents_in_line_both_move_up_rather_than_one_passing_the_other():
    assert ways_to_go(np.array([[0j, 2]]), np.array([[4 + 0j, 2]])).tolist() == [[2, 2]]


def test_the_shipped_team_covers_the_landmarks_on_whole_robots(capsys):
    result = run(capsys, "team", "--episodes", 4)
    assert (result["successes"], result["falls"], result["contacts"]) == (4, 0, 0)
    assert result["closest_robots_m"] > 0.8


@pytest.mark.parametrize("agents", [1, 2, 3, 4])
def test_it_serves_teams_of_other_sizes_on_points(agents):
    assert score(TeamPolicy.load("team"), 100, agents, seed=0)["successes"] >= 90


def test_it_reaches_the_landmark_of_simple_too():
    team = TeamPolicy.load("team")
    pool = make("simple", 10, continuous_actions=True, arena=team.spec.arena)
    observation, _ = pool.reset()
    for _ in range(150):
        observation, reward, *_ = pool.step(team.act(observation))
    assert reward.min() > -(0.3**2)


def test_robots_that_fall_score_nothing(tmp_path, capsys):
    result = run(
        capsys, "team", "--episodes", 2, "--seed", 5, "--policy", make_bundle(tmp_path, kp=0.5, kd=0.1)
    )
    assert (result["successes"], result["falls"], result["failed_seeds"]) == (0, 2, [5, 6])


@pytest.mark.slow
def test_a_team_learns_on_points_goes_on_on_robots_and_resumes(tmp_path, capsys):
    points, robots = tmp_path / "points", tmp_path / "robots"
    run(capsys, "train", "team", "--out", points, "--iterations", 40, "env.count=64", "ppo.steps=16")
    learnt = TeamPolicy.load(points / "bundle")
    assert score(learnt, 50, 3, seed=0)["median_gap_m"] < 0.8  # Standing still leaves 1.9 m.
    small = "env.count=1", "ppo.steps=12"
    run(capsys, "train", "team_go2", "--from", points / "bundle", "--out", robots, "--iterations", 1, *small)
    assert run(capsys, "train", "--resume", "--out", robots, "--iterations", 2)["iterations"] == 2
    tuned = TeamPolicy.load(robots / "bundle")
    assert (tuned.spec.origin["dynamics"], tuned.spec.origin["fine_tuned_from"]["dynamics"]) == (
        "go2",
        "point",
    )
    # So far only the new critic has learnt.
    np.testing.assert_allclose(tuned.vectors["push"], learnt.vectors["push"], atol=1e-5)


@pytest.mark.parametrize(
    "name, damage, cause",
    [
        ("team.onnx", lambda data: data[:500], "team.onnx is not a model"),
        ("team.onnx", lambda data: data[:9000] + bytes(2000) + data[11000:], "the recorded push"),
        ("vectors.npz", lambda data: data[:-30], "vectors.npz is damaged"),
        ("team.yaml", lambda data: data.replace(b"format_version: 1", b"format_version: 2"), "newer"),
        ("team.yaml", lambda data: data.replace(b"radius_m", b"radius"), "did you mean 'radius_m'"),
    ],
)
def test_a_damaged_team_policy_is_refused(name, damage, cause, tmp_path):
    path = shutil.copytree(shipped("models", "team"), tmp_path / "team") / name
    path.write_bytes(damage(path.read_bytes()))
    with pytest.raises(Go2Error, match=cause):
        TeamPolicy.load(path.parent)


@pytest.mark.parametrize(
    "words, cause",
    [
        ("team default", "no team policy at"),
        ("team --policy team", "is a team policy, not a walking bundle"),
        ("team --robots 7", "from 1 to 6"),
        ("train team --backend warp --out {}", "leave out --backend"),
    ],
)
def test_a_bad_command_is_one_line(words, cause, tmp_path, capsys):
    assert main(words.format(tmp_path).split()) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert cause in line


def test_the_manuals_examples_run(pytestconfig):
    page, names = (pytestconfig.rootpath / "docs" / "teams.md").read_text(), {}
    for block in re.findall(r"^```python\n(.*?)^```", page, re.DOTALL | re.MULTILINE):
        exec(block, names)
    assert names["obs"].shape == (3, 18)


def test_the_stored_first_version_still_loads_and_heads_for_its_landmark(pytestconfig):
    team = TeamPolicy.load(pytestconfig.rootpath / "tests" / "formats" / "v1" / "team")
    assert team.act(np.array([[0, 0, 0, -2.0]])).argmax() == 3
