"""The hardest commands that a bundle accepts: on the whole controller, and in `go2 check`."""

import json
import math
import shutil
from dataclasses import replace

import numpy as np
import pytest

from go2_policy import Command
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.cli.main import main
from go2_policy.control.limits import load_limits
from go2_policy.files import read_yaml, write_yaml
from go2_policy.pipeline.commands import STYLE, Together
from go2_policy.robot.dynamics import Dynamics
from go2_sim_bridge.api import SimulatedGo2
from go2_tools.evaluate import corners
from go2_tools.evaluate.diagnosis import with_spec
from go2_tools.evaluate.rollout import simulate
from go2_tools.evaluate.trials import plan

DEFAULT = Bundle.load("default")
ANYTHING = Together(stride=9, turn_m_s2=9, budget=99, other_gaits=9)


def run_for(robot, seconds, *twist):
    """The true speed over that time, and the turn."""
    before, yaw_rad = robot.truth().position_m[:2].copy(), robot.pose().yaw_rad
    robot.move(*twist, seconds=seconds)
    turn_rad = math.remainder(robot.pose().yaw_rad - yaw_rad, math.tau)
    return math.dist(robot.truth().position_m[:2], before) / seconds, turn_rad


def test_a_slow_trot_is_held_to_its_stride_and_a_pronk_begins_once_the_body_has_slowed():
    robot = SimulatedGo2()
    robot.stand()
    robot.set_gait("trot", frequency=2)
    robot.move(3, seconds=2)
    assert run_for(robot, 1, 3)[0] == pytest.approx(1.58, abs=0.2)
    for moment in range(3):
        robot.set_gait()
        robot.move(3, seconds=1.5 + 0.09 * moment)
        assert run_for(robot, 0.3, 3)[0] > 2.8
        robot.set_gait("pronk")
        while robot._backing.snapshot.command.gait != "pronk":
            speed_m_s, _ = run_for(robot, 0.04, 3)
        assert speed_m_s < 2.05 and abs(run_for(robot, 1.2, 3)[1]) < 0.3


def test_the_corners_are_accepted_and_reach_the_limits_and_both_ends_of_every_posture():
    spec = DEFAULT.spec.commands
    commands = [trial.command for trial in plan(spec, Dynamics()) if trial.suite == "corner"]
    for command in commands:
        assert spec.vector(spec.clamp(command)) == pytest.approx(spec.vector(command))
        assert spec.load(command) == pytest.approx(1) or command == Command(3, 0, 0, "trot")
    assert {command.gait for command in commands} == {None, *spec.gaits}
    for name in set(spec.ranges) & set(STYLE):
        assert set(spec.ranges[name]) <= {getattr(command, name) for command in commands}


def test_a_bundle_that_accepts_anything_falls_at_the_corners_and_is_told_the_fix():
    commands = DEFAULT.spec.commands.model_copy(update={"together": ANYTHING})
    bundle = with_spec(DEFAULT, DEFAULT.spec.model_copy(update={"commands": commands}))
    trials = [trial for trial in plan(commands, Dynamics()) if trial.suite == "corner"]
    runs = simulate(bundle, trials, load_limits(), Hardware())
    (reason,) = corners.falls(runs)
    assert "frequency 2" in reason and "lower commands.together" in reason

    upright = next(run for run in runs if not run.stop)
    stuck = replace(upright, velocity=0 * upright.velocity, gyro=0 * upright.gyro)
    assert "reaches 0 %" in next(corners.lags([upright, stuck])) and not list(corners.lags([upright]))


@pytest.mark.slow
@pytest.mark.parametrize(
    "change, named",
    [
        ({"together": ANYTHING.model_dump()}, "lower commands.together"),
        ({"ranges": {"vx": [-1, 1], "pitch": [-2.5, 0.3]}}, "narrow commands.ranges.pitch"),
    ],
)
def test_the_check_fails_what_falls_and_passes_it_with_the_fix_that_it_found(change, named, tmp_path, capsys):
    folder = shutil.copytree(DEFAULT.path, tmp_path / "bundle")

    def check_with(commands):
        spec = read_yaml(folder / "policy.yaml")
        write_yaml(folder / "policy.yaml", {**spec, "commands": {**spec["commands"], **commands}})
        status = main(["check", str(folder), "--engine=mujoco", "--json", f"--report={tmp_path}/report.html"])
        return status, json.loads(capsys.readouterr().out)["bundles"][0]

    status, result = check_with(change)
    assert status == 1 and named in result["reasons"][0]
    assert check_with(result["diagnosis"]["changes"]["commands"])[0] == 0


@pytest.mark.slow
@pytest.mark.parametrize("name", ["default", "agile"])
def test_no_sequence_of_commands_within_the_ranges_makes_it_fall(name):
    rng, spec, robot = np.random.default_rng(0), Bundle.load(name).spec.commands, SimulatedGo2(name)
    robot.stand()
    for _ in range(40):
        ends = {name: rng.choice(ends) for name, ends in spec.ranges.items() if rng.random() < 0.6}
        twist = [ends.pop(name, 0.0) for name in ("vx", "vy", "yaw_rate")]
        robot.set_gait(str(rng.choice(spec.gaits)), **ends)
        robot.move(*twist, seconds=rng.uniform(1, 3))
        assert robot.state == "walking"
