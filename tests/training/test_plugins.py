"""Plugins: the example as a user installs it, each kind of thing that one adds, and what goes wrong."""

import json
import os
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

import pytest
import torch

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_policy.files import parse_yaml
from go2_policy.pipeline.terms import TERMS
from go2_policy.registry import load_plugin_file
from go2_training.config import load_config
from go2_training.env.terms import bind
from go2_training.networks.mirror import action_mirror, wrongly_mirrored
from support.installing import installed
from support.runs import TINY, curve, refusal, train
from support.training import PLAIN, fine_tuner, idle, make_env, place

EXAMPLE = Path(__file__).parents[2] / "examples" / "plugin"
pytestmark = pytest.mark.usefixtures("own_plugins")


def write(folder, code):
    (folder / "mine.py").write_text(f"import torch\nfrom go2_policy.plugins import *\n{code}\n")
    return folder / "mine.py"


def go2(*words, site=None):
    path = os.pathsep.join(filter(None, [str(site or ""), os.environ.get("PYTHONPATH")]))
    command = [sys.executable, "-m", "go2_policy.cli.main", *map(str, words)]
    return subprocess.run(command, capture_output=True, text=True, env={**os.environ, "PYTHONPATH": path})


def test_the_installed_example_trains_on_two_workers_and_walks_and_is_refused_by_name_without_it(
    tmp_path, capsys
):
    source, bundle = shutil.copytree(EXAMPLE, tmp_path / "copy"), tmp_path / "run/bundle"
    # From a policy that walks, so that one iteration is enough.
    options = [
        "--from=default",
        "--workers=2",
        "--iterations=1",
        "ppo.critic_warmup=0",
        "ppo.learning_rate=1e-5",
    ]
    with installed(source, tmp_path / "site"):
        train(bundle.parent, source / "train.yaml", *options, "env.count=8")
        assert curve(bundle.parent, "terms/trunk_jolt")[0] < 0
        assert main(["sim", f"--policy={bundle}", "--headless", "--seconds=4", "--vx=0.5", "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["distance_m"] > 0.5
    done = go2("sim", "--policy", bundle, "--headless", "--seconds=1")
    (line,) = done.stderr.splitlines()
    assert done.returncode == 2 and "'go2_smooth' (from go2-smooth), which is not installed" in line


def test_a_bundle_cannot_make_anything_be_imported(tmp_path, monkeypatch):
    (tmp_path / "payload.py").write_text("raise SystemExit('it ran')")
    monkeypatch.syspath_prepend(tmp_path)
    folder = shutil.copytree(Bundle.load("default").path, tmp_path / "bundle")
    spec = folder / "policy.yaml"
    spec.write_text(spec.read_text().replace("\nplugins: {}", "\nplugins: {payload: payload.py}"))
    with pytest.raises(ValueError, match="needs the plugin 'payload'"):
        Bundle.load(folder)
    assert "payload" not in sys.modules


def test_a_broken_installed_plugin_stops_training_but_not_the_guard_or_another_policy(tmp_path):
    (tmp_path / "bad.py").write_text("\nimport no_such_library\n")
    (tmp_path / "bad_pkg-1.dist-info").mkdir()
    (tmp_path / "bad_pkg-1.dist-info/METADATA").write_text("Name: bad-pkg\nVersion: 1\n")
    (tmp_path / "bad_pkg-1.dist-info/entry_points.txt").write_text("[go2_stack.plugins]\nbad = bad\n")
    script = (
        f"import sys; sys.path.append({str(tmp_path)!r}); import go2_policy.cli.guard\n"
        "from go2_policy import Controller; Controller.load('default')\n"
        "from go2_policy.cli.main import main; sys.exit(main(['train', '--out', sys.path[-1]]))"
    )
    done = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True)
    (line,) = done.stderr.splitlines()
    assert (
        done.returncode == 2
        and "plugin 'bad' (from bad-pkg) does not load" in line
        and "bad.py, line 2" in line
    )


def test_a_reward_and_a_termination_get_their_parameters(tmp_path):
    code = (
        "@reward_term\ndef steps(state, times=1.0): return times * state.age\n"
        "@termination_term\ndef aged(state, limit: int): return state.age >= limit"
    )
    load_plugin_file(write(tmp_path, code))
    rewards = {"combine": "sum", "weights": {"steps": 10}, "params": {"steps": {"times": 3}}}
    bare = {"rewards": None, "commands": {"thresholds": None}}
    env = make_env(PLAIN, bare, {"rewards": rewards, "terminations": {"aged": {"limit": 2}}}, count=1)
    first, second = env.step(idle(env)), env.step(idle(env))
    assert [first.reward.item(), second.reward.item()] == pytest.approx([0.6, 1.2])  # 10 × 3 × age × 0.02 s
    assert [first.terminated.item(), second.terminated.item()] == [False, True]


def test_our_own_terminations_can_be_turned_off():
    for terminations, ends in [({}, True), ({"tilt": False}, False)]:
        env = make_env(PLAIN, {"terminations": terminations}, count=1)
        place(env, [0], position_m=[0, 0, 1], quat_wxyz=[0, 1, 0, 0])
        assert env.step(idle(env)).terminated.item() == ends


def test_a_task_and_a_backend_from_a_file_train_and_are_evaluated(tmp_path):
    code = """
from go2_training.backends.mujoco_cpu import MujocoBackend
from go2_training.walk.task import WalkTask
class Moon(MujocoBackend):
    def __init__(self, world):
        super().__init__(world)
        self.set_gravity(torch.tensor([0, 0, -1.62]))
class Falling(WalkTask):
    def figures(self, total):
        return {**super().figures(total), "sinking": -float(self.env.state.robots.lin_vel_world[:, 2].mean())}
add_backend("moon", f"{__name__}:Moon")
add_task("falling", f"{__name__}:Falling")
"""
    high = "env={episode: {start_height_m: 5, start_speed: 0}, randomization: {push_m_s: 0}}"
    own = [f"plugins={write(tmp_path, code)}", "task=falling", "--backend=moon", high]
    evaluation = "evaluation={every: 1, seconds: 0.2, env: {count: 4}}"
    result = train(tmp_path / "run", *TINY, *own, evaluation, "--iterations=1")
    assert result["evaluation"]["sinking"] == pytest.approx(1.62 * 0.2, abs=0.15)  # On Earth, 1.96.


def test_an_algorithm_from_a_file_trains_resumes_and_is_fine_tuned_by_ppo(tmp_path, capsys):
    code = """
import copy
from go2_policy.schema import Schema
from go2_training.learn.algorithm import Algorithm
class Settings(Schema):
    step: float = 1.0
class Drift(Algorithm):
    def __init__(self, task, config, ranks):
        super().__init__(task, config, ranks)
        self.actor, self.step = task.actor().requires_grad_(False), config.algorithm_settings.step
    def iterate(self, after_step):
        self.task.step(self.actor(self.env.observation.policy))
        self.actor.head.bias += self.step
        self.iteration += 1
        return self.env.count, {}
    def averaged_actor(self): return copy.deepcopy(self.actor)
    def start_from(self, weights, origin): self.actor.load_state_dict(weights)
    def state_dict(self): return {"actor": self.actor.state_dict(), "iteration": self.iteration}
    def load_state_dict(self, saved):
        self.actor.load_state_dict(saved["actor"])
        self.iteration = saved["iteration"]
add_algorithm("drift", f"{__name__}:Drift", settings=f"{__name__}:Settings")
"""
    small, run = ["--workers=1", "env.count=4", f"plugins={write(tmp_path, code)}"], tmp_path / "run"
    own = [*small, "algorithm=drift", "network.mirror=false", "algorithm_settings.step=0.25"]
    assert "no effect" in refusal(capsys, run, *own, "ppo.gamma=0.5")
    train(run, *own, "--iterations=1")
    assert train(run, "--resume", "--iterations=3")["samples"] == 12
    ppo = fine_tuner(run / "bundle", *small, "algorithm=ppo", "algorithm_settings=null")
    assert ppo.actor.head.bias.tolist() == [0.75] * 12


TERM = "@observation_term(XYZ, mirror=ROTATION)\ndef new(frame): return "
REWARD = "@reward_term\ndef new(state, gain=1.0): return "


@pytest.mark.parametrize(
    "code, cause",
    [
        ("def broken(:", "SyntaxError"),
        ("1 / 0", "ZeroDivisionError: division by zero (mine.py, line 3)"),
        ("@reward_term\ndef torques(state): ...", "go2-stack and plugin 'mine' (from mine.py) both define"),
        ("@observation_term(XYZ)\ndef new(frame): ...", "new: give `mirror`"),
        ("@observation_term\ndef new(frame): ...", "new: give `parts`"),
        ("@observation_term(XYZ, mirror=(1, -1))\ndef new(frame): ...", "each of the 3 parts"),
        ("@observation_term(LEGS, mirror=(1, -1, 1, 1))\ndef new(frame): ...", "does not mirror back"),
        ("@observation_term(XYZ, mirror=None)\ndef new(frame): return frame.sensors.gyro", "no mirror image"),
        ("@observation_term(XYZ, mirror=VECTOR)\ndef new(frame): return frame.sensors.gyro", "mirror signs"),
        ("@observation_term(XYZ, mirror=VECTOR, needs='acel')\ndef new(frame): ...", "did you mean 'accel'"),
        (TERM + "frame.dq", "shape (8, 3) for 8 robots, found (8, 12)"),
        (TERM + "2 * frame.sensors.accel", "in `needs`"),
        (TERM + "torch.tanh(frame.sensors.gyro)", "fails on numpy arrays"),
        (REWARD + "state.robots.gyro[:, :1]", "shape (8,) for 8 robots, found (8, 1)"),
        (REWARD + "1.0", "must return a torch tensor, found float"),
        (REWARD + "state.height", "no attribute 'height' (mine.py, line 4)"),
        (REWARD + "state.age / 0", "NaN or infinity"),
        ("@reward_term\ndef new(state, gain): ...", "env.rewards.params.new.gain is missing"),
        ("add_task('mine', object)", '"module:Class"'),
    ],
)
def test_a_mistake_in_a_plugin_gets_one_line(code, cause, tmp_path, capsys):
    use = "env.rewards.weights.new=1" if "@reward_term" in code else "env.policy.observation.terms.new={}"
    assert cause in refusal(capsys, tmp_path / "run", *TINY, f"plugins={write(tmp_path, code)}", use)


def test_a_terms_parameter_may_be_written_with_an_exponent():
    def term(state, gain=1.0):
        return gain * state.age

    bound = bind(term, "params", parse_yaml("gain: 1e-3", "text"), None)
    assert bound(SimpleNamespace(age=torch.ones(1))).item() == pytest.approx(0.001)


@pytest.mark.parametrize(
    "setting, cause",
    [
        ("env.rewards.params.new.gian=2", "did you mean 'gain'"),
        ("env.rewards.params.new.gain=big", "must be a number"),
        ("env.rewards.params.dof_vel.gain=2", "give dof_vel a weight"),
        ("env.terminations.tlit=false", "did you mean 'tilt'"),
        ("plugins=absent.py", "absent.py is no Python file"),
    ],
)
def test_a_mistake_in_its_settings_gets_one_line(setting, cause, tmp_path, capsys):
    plugin = write(tmp_path, REWARD + "state.age")
    assert cause in refusal(
        capsys, tmp_path, *TINY, f"plugins={plugin}", "env.rewards.weights.new=1", setting
    )


def test_our_own_mirror_signs_are_what_the_terms_compute():
    terms = [{"name": name} for name, term in TERMS.items() if term.images]
    spec = load_config("quick", {"env": {"policy": {"observation": {"terms": terms}}}}).env.policy
    assert wrongly_mirrored(spec, action_mirror(make_env(count=1))) == []


def test_a_height_scans_grid_is_in_the_spec_and_mirrors_across_the_robot():
    scan = {"policy": {"observation": {"terms": {"height_scan": {}}}}, "terrain": {"scan_points": [2, 3]}}
    spec = load_config("quick", {"env": scan}).env.policy
    assert spec.sources["height_scan"].geometry == {"x_m": (-0.05, 0.05), "y_m": (-0.1, 0.0, 0.1)}
    assert [int(other) for other, _ in spec.images("height_scan").values()] == [2, 1, 0, 5, 4, 3]
