"""Follows the four task pages as a reader would, with every block read from the page.

- Files are saved, and `cp`, `pip`, `python` and `go2` commands run, at the size that `SMALL` gives.
  A skill of one iteration cannot rear, so the example's own bundle takes its place for the launch.
- The skill's `go2 launch sim` runs on loopback, with no view.
- `make sim`, and what needs the robot or Nav2, go through the real parser with `lo` for the interface.
  A launch also loads its bundle under its rules, but starts nothing. tests/bridge and tests/ros run those.
- Other people's programs, and what is typed on the Jetson, are only parsed by bash.
"""

import contextlib
import functools
import importlib
import math
import os
import runpy
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

from go2_policy.bringup.plan import make_plan
from go2_policy.bringup.preflight import load_controller
from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.arguments import parse_arguments
from go2_policy.cli.main import COMMANDS, main
from go2_tools.evaluate import check, common_test, skill
from go2_training.progress.compare import curve_names, read_run
from go2_training.run import sweep, trainer
from support import foreign
from support.installing import installed
from support.pages import DOCS, steps
from support.parents import NAV2, install
from support.ros import Probe, Running, launch, need_ros, new_domain
from support.trials import thinned

ROOT = DOCS.parent
TRAINING = ["--iterations=1", "--workers=1", "env.count=4", "ppo.steps=6"]
SMALL = {
    "sim": ["--headless", "--seconds=0.2"],
    "fit": ["--no-net"],
    "train": TRAINING,
    "sweep": [*TRAINING, "--seeds=1", "--jobs=1"],
    "check": ["--no-diagnose", "--engine=mujoco"],
}
ONLY_PARSED = ("nmcli", "scp", "ssh", "sudo", "go2-offline/install", "scripts/pack-offline")


class Reader:
    def __init__(self, stack):
        self.stack = stack
        self.launched = stack.enter_context(contextlib.ExitStack())
        self.small, self.names, self.probe = dict(SMALL), {}, None

    def follow(self, page, after):
        """`after` has what to look at after a command, by some of its words. Each must come up."""
        for step in steps(page):
            program, *words = [""] if step.file else step.words
            if step.file:
                Path(step.file).write_text(step.text)
            elif program in ONLY_PARSED:
                subprocess.run(["bash", "-nc", step.text], check=True)
                assert "scripts/" not in program or os.access(ROOT / program, os.X_OK)
            else:
                getattr(self, program)(*words)
                for key in [key for key in after if key in step.text]:
                    after.pop(key)()
        assert not after

    def make(self, target):
        recipe = subprocess.check_output(["make", "-snC", ROOT, target, "ARGS="], text=True).split()
        self.go2(*recipe[recipe.index("go2") + 1 :])

    def cp(self, *words):
        subprocess.run(["cp", *words[:-2], ROOT / words[-2], words[-1]], check=True)

    def pip(self, *words):
        """As a copy, into a folder of the test's own."""
        assert words[:-1] == ("install", "-e")
        self.stack.enter_context(installed(Path(words[-1]).resolve(), Path("site").resolve()))

    def python(self, file, *words):
        if self.probe:
            command = [sys.executable, Path(file).resolve(), *words]
            with Running(command, ROS_DOMAIN_ID=self.domain) as program:
                self.probe.until(lambda: program.process.poll() is not None)
                assert program.wait() == 0
        else:
            self.names = runpy.run_path(file)

    def go2(self, command, *words):
        if command == "launch":
            self.launch(*words)
        elif command in ("doctor", "guard"):
            parse_arguments(importlib.import_module(COMMANDS[command][0]).Arguments, command, list(words))
        else:
            status = main([command, *words, *self.small.get(command, ())])
            untrained = any(word.startswith(("runs/mine/", "runs/skill/")) for word in words)
            assert status == 0 or (status == 1 and untrained), (command, words)

    def launch(self, target, *words):
        arguments = dict(
            word.replace("enp3s0", "lo").split(":=") for word in words if word != "--prefer-ros2"
        )
        if target != "sim" or "policy" not in arguments:
            load_controller(make_plan(target, arguments).settings)
            return
        need_ros()
        arguments["policy"] = Path(arguments["policy"]).resolve()
        self.domain = new_domain()
        stack = launch("sim", self.domain, dds_domain=new_domain(), **arguments)
        self.probe = self.launched.enter_context(Probe(self.domain, "", self.launched.enter_context(stack)))
        self.probe.reach("walking")


@pytest.fixture
def reader(tmp_path, monkeypatch, own_plugins):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HOME", str(tmp_path))
    for module, name in ((check, "plan"), (skill, "_trials"), (common_test, "_hardships")):
        monkeypatch.setattr(module, name, thinned(getattr(module, name)))
    monkeypatch.setattr(common_test, "SECONDS", 2.2)
    monkeypatch.setattr(check, "simulate", functools.partial(check.simulate, seconds=3.6))
    monkeypatch.setattr(sweep, "run_here", run_in_this_process)
    monkeypatch.setattr(trainer, "plot_curves", lambda *_: None)
    with contextlib.ExitStack() as stack:
        yield Reader(stack)


def run_in_this_process(jobs, at_once):
    for job in jobs:
        job()
    return {}, False


def test_drive(reader, capsys):
    reader.follow("drive.md", {})
    assert "no fall" in capsys.readouterr().out


def test_my_robot(reader, capsys):
    foreign.isaac_lab(Path("my_run"))
    reader.follow(
        "my-robot.md", {"go2 import": lambda: reader.small.update(sim=["--headless", "--seconds=2"])}
    )
    assert Bundle.load("runs/imported").spec.dt == 0.02 and Path("walk.png").read_bytes()[1:4] == b"PNG"
    assert "<html" in Path("mine.html").read_text()
    assert "Simulated, on this robot" in capsys.readouterr().out
    assert 0 < abs(reader.names["q_target"] - [0, 0.8, -1.5] * 4).max() < 1.5


def test_my_skill(reader):
    def use_the_trained_one():
        assert Bundle.load("runs/skill/bundle").spec.behaviour == "rear"
        shutil.rmtree("runs/skill/bundle")
        shutil.copytree("my_skill/bundle", "runs/skill/bundle")

    def until_nose_up(lowest, highest):
        from nav_msgs.msg import Odometry

        def there():
            q = reader.probe.collect("ground_truth/odom", Odometry)[-1].pose.pose.orientation
            return lowest < math.asin(2 * (q.x * q.z - q.w * q.y)) < highest

        reader.probe.until(there)
        assert reader.probe.status.state == "walking"

    after = {
        "go2 check": use_the_trained_one,
        "trigger.py 1": lambda: until_nose_up(0.8, 1.2),
        "trigger.py 0": lambda: (until_nose_up(-0.1, 0.1), reader.launched.close()),
    }
    reader.follow("my-skill.md", after)
    runs = [read_run(folder, folder.parent.name) for folder in Path("runs/steady").glob("*/seed0")]
    assert curve_names(runs)[0] == "unweighted/wobble"
    assert [run.final()["unweighted/wobble"] > 0 for run in runs] == [True, True]
    assert Path("paper/scores.md").read_text().count("wobble=") == 2 and Path("paper/curves.png").exists()


def test_navigate(reader, capsys, tmp_path, monkeypatch):
    def arrived():
        assert math.dist(reader.names["robot"].truth().position_m[:2], reader.names["goal"]) < 0.25
        reader.small.update(sim=["--headless", "--seconds=3.5"])

    def halted():
        assert "halted before" in "".join(capsys.readouterr())
        reader.small.update(SMALL)

    def calibrated():
        Path("mount.yaml").write_text("{kind: L2, xyz_m: [0.29, 0, -0.05], rpy_rad: [0, 2.88, 0]}")

    for package, executable in {**NAV2, "slam_toolbox": "async_slam_toolbox_node", "rviz2": "rviz2"}.items():
        install(tmp_path, package, executable)
    monkeypatch.setenv("AMENT_PREFIX_PATH", str(tmp_path), prepend=os.pathsep)
    reader.follow("navigate.md", {"go_to.py": arrived, "--lidar --scene": halted, "go2 doctor": calibrated})


def test_the_walk_to_a_point_ends_for_one_that_is_close_beside_the_robot():
    (code,) = (step.text for step in steps("navigate.md") if step.file == "go_to.py")
    timed = code.replace("(1.0, 0.5)", "(-0.05, 0.2)").replace("> 0.1:", "> 0.1 and robot.time_s < 15:")
    names = {}
    exec(timed, names)
    assert timed != code and names["robot"].time_s < 15
