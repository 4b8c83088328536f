"""What a launch of several robots would start."""

import re
import subprocess

import pytest

from go2_policy.bringup.plan import make_plan
from go2_policy.cli.main import main
from go2_policy.errors import Go2Error


def test_three_robots_get_one_world_and_a_namespace_prefix_domain_and_log_each(tmp_path):
    plan = make_plan("sim", {"robots": "3", "namespace": "/lab/", "record": f"{tmp_path}/run.mcap"})
    started = {process.name: process for process in plan.processes}
    stacks = [f"go2_{n}/{executable}" for n in (1, 2, 3) for executable in ("guard", "policy_node")]
    assert list(started) == ["go2_1/view_node", "sim_bridge_node", *stacks, "team_node"]
    for n in (1, 2, 3):
        node = started[f"go2_{n}/policy_node"]
        assert plan.namespace_of(node.robot) == f"/lab/go2_{n}"
        assert (node.parameters["frame_prefix"], node.parameters["dds_domain"]) == (f"go2_{n}/", n)
        assert node.parameters["record"] == f"{tmp_path}/run-go2_{n}.mcap"
        assert f"--domain={n}" in started[f"go2_{n}/guard"].options


@pytest.mark.parametrize(
    "words, cause",
    [
        ("sim robots:=0", "from 1 to 6"),
        ("sim robots:=3 dds_domain:=231", "lower dds_domain"),
        ("sim robots:=2 team:=default", "no team policy at"),
        ("sim robots:=2 landmarks:=[1,2,3,4]", "give x and y"),
        ("sim robots:=2 landmarks:=[[1,2]]", "1 landmarks for 2 robots"),
        ("sim robots:=2 landmarks:=[[1,2],[NaN,0]]", "in metres"),
        ("sim robots:=2 pose_topic:=/pose", "one topic for all robots"),
        ("sim robots:=2 pose_topic:={name}/pose", "give a topic"),
        ("robot interface:=lo robots:=2", "unknown launch argument"),
    ],
)
def test_a_bad_team_launch_is_one_line_and_starts_nothing(words, cause, capsys, monkeypatch):
    monkeypatch.setattr(subprocess, "Popen", None)
    assert main(["launch", *words.split()]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert re.search(cause, line)


def test_a_parameter_files_section_for_one_robot_is_not_passed_over_in_silence(tmp_path):
    path = tmp_path / "params.yaml"
    path.write_text(
        "/**: {ros__parameters: {robots: 2}}\n/go2_2/policy_node: {ros__parameters: {max_speed: 1}}"
    )
    with pytest.raises(Go2Error, match="is for one robot"):
        make_plan("sim", {"params_file": str(path)})
