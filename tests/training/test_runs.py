"""`go2 train`, on runs small enough to take a second."""

import json
import os
import shutil
import signal
import socket
import subprocess
import sys
import time

import pytest
import torch
import yaml
from PIL import Image

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main
from go2_training.cli.train import resolve
from go2_training.config import load_config, presets
from support.bundles import make_bundle
from support.runs import TINY, logged, refusal, train

GO2 = [sys.executable, "-m", "go2_policy.cli.main"]


@pytest.fixture(scope="module")
def run(tmp_path_factory):
    folder = tmp_path_factory.mktemp("runs") / "lr=1 [a]"
    train(folder, *TINY, "--iterations=3", "--seed=7", plots=True)
    return folder


def test_a_run_leaves_its_config_logs_curves_and_a_bundle_that_says_how_it_was_made(run):
    origin = Bundle.load(run / "bundle").spec.origin
    assert (origin["config"], origin["seed"], origin["samples"]) == ("quick", 7, 3 * 6 * 8) and origin[
        "commit"
    ]
    saved = yaml.safe_load((run / "config.yaml").read_text())
    assert (saved["seed"], saved["env"]["count"], saved["network"]["actor"]) == (7, 8, [16])
    assert [event.step for event in logged(run).Scalars("terms/power")] == [1, 2, 3]
    assert Image.open(run / "curves.png").size == (1200, 600)


def test_a_runs_config_gives_the_same_run_again_and_another_seed_another(run, tmp_path):
    train(tmp_path / "7", str(run / "config.yaml"))
    train(tmp_path / "8", str(run / "config.yaml"), "--seed=8")
    first, same, other = (
        Bundle.load(path / "bundle").model for path in (run, tmp_path / "7", tmp_path / "8")
    )
    assert first == same != other


@pytest.mark.parametrize(
    "number, status", [(signal.SIGINT, 130), pytest.param(signal.SIGKILL, -9, marks=pytest.mark.slow)]
)
def test_an_interrupted_run_of_two_workers_resumes_and_leaves_no_process(tmp_path, number, status):
    command = [*GO2, "train", "--out", str(tmp_path), *TINY[1:], "--workers=2", "checkpoint_s=0.01"]
    process = subprocess.Popen(
        command, start_new_session=True, stdout=subprocess.PIPE, stderr=subprocess.PIPE
    )
    while not (tmp_path / "curves.png").exists():
        assert process.poll() is None, process.stderr.read()
        time.sleep(0.1)
    assert main(["train", "--out", str(tmp_path), "--resume"]) == 2  # The folder is in use.
    (os.killpg if number == signal.SIGINT else os.kill)(process.pid, number)
    _, errors = process.communicate(timeout=120)  # The pipes close when the last worker has gone.
    assert process.returncode == status and b"Traceback" not in errors
    done = torch.load(tmp_path / "checkpoint.pt", weights_only=True)["ppo"]["iteration"]
    assert train(tmp_path, "--resume", "--workers=1", f"--iterations={done + 1}")["iterations"] == done + 1


@pytest.mark.slow
def test_two_torchrun_ranks_keep_equal_weights_and_curricula_and_learn(tmp_path):
    script = tmp_path / "rank.py"
    script.write_text(
        "import sys, torch\n"
        "from go2_policy.cli.main import main\n"
        "from go2_training.run.trainer import Trainer\n"
        "run = Trainer.run\n"
        "def run_and_report(self, *arguments):\n"
        "    summary = run(self, *arguments)\n"
        "    held = self.learner.weights, self.env.commands.curriculum.weights, self.env.observation.policy\n"
        "    torch.save(held, self.folder / f'rank{self.ranks.rank}.pt')\n"
        "    return summary\n"
        "Trainer.run = run_and_report\n"
        "sys.exit(main())\n"
    )
    with socket.socket() as probe:
        probe.bind(("127.0.0.1", 0))
        port = probe.getsockname()[1]
    torchrun = [sys.executable, "-m", "torch.distributed.run", "--nproc-per-node=2", f"--master-port={port}"]
    easy = [
        "env.commands.thresholds={tracking_lin_vel: 0.3, tracking_ang_vel: 0}",
        "env.commands.interval_s=1",
    ]
    arguments = ["train", "--out", str(tmp_path), "--iterations=14", "env.count=48", *easy, "--json"]
    environment = {**os.environ, "GLOO_SOCKET_IFNAME": "lo"}
    result = subprocess.run([*torchrun, script, *arguments], capture_output=True, text=True, env=environment)
    assert result.returncode == 0, result.stderr
    assert json.loads(result.stdout)["samples"] == 14 * 2 * 48 * 24
    first, second = (torch.load(tmp_path / f"rank{rank}.pt") for rank in (0, 1))
    assert [torch.equal(*pair) for pair in zip(first, second)] == [True, True, False]
    assert first[1][:, 0].min() > 0
    matched = [event.value for event in logged(tmp_path).Scalars("gait_match")]
    assert matched[-1] > matched[0] + 0.15


def test_evaluation_uses_a_config_of_its_own_and_leaves_a_video(tmp_path):
    own = "evaluation={every: 1, seconds: 0.1, video: true, env: {count: 3, episode: {length_s: 0.02}}}"
    train(tmp_path, *TINY, "--iterations=1", own)
    assert [event.value for event in logged(tmp_path).Scalars("evaluation/episodes")] == [15]
    assert Image.open(tmp_path / "videos" / "000001.gif").n_frames == 3


@pytest.mark.parametrize("preset", [name for name in presets() if hasattr(load_config(name).env, "policy")])
def test_any_field_of_a_preset_can_be_set_in_three_ways(preset):
    changes = [
        "--env.rewards.weights.torques",
        "-1e-3",
        "--ppo.gae-lambda=0.5",
        "env.randomization.friction=[1,2]",
    ]
    config = resolve([preset, "--out=x", *changes])[1]
    assert config.env.rewards.weights["torques"] == -0.001 and config.ppo.gae_lambda == 0.5
    assert config.env.randomization.friction == (1, 2) and config.name == preset


def test_observation_terms_are_added_changed_and_removed_by_name():
    change = "env.policy.observation.terms={accel: {}, joint_vel: {scale: 0.5}, clock_cos: null}"
    old, new = (
        {x.name: x for x in resolve(["--out=x", *c])[1].env.policy.observation.terms} for c in ([], [change])
    )
    assert list(new) == [*(name for name in old if name != "clock_cos"), "accel"]
    assert new["joint_vel"].scale == (0.5,) and new["commands"] == old["commands"]


def test_a_users_file_extends_quick_and_null_removes_a_key(tmp_path):
    (tmp_path / "mine.yaml").write_bytes(
        b"\xef\xbb\xbfenv:\r\n  noise: {gravity: null}\r\n  count: 7\r\nppo:\r\n"
    )
    config, quick = load_config(tmp_path / "mine.yaml"), load_config("quick")
    assert config.env.count == 7 and config.ppo == quick.ppo
    assert set(quick.env.noise) - set(config.env.noise) == {"gravity"}


@pytest.mark.parametrize(
    "arguments, cause",
    [
        (["quik"], "did you mean 'quick'"),
        (["--ppo.gama=1"], "did you mean 'gamma'"),
        (["--ppo.gama=null"], "did you mean 'gamma'"),
        (["--env.rewards.weights.torque=-1"], "did you mean 'torques'"),
        (["--env.privileged.mass=[0,1]"], "unknown privileged term 'mass'"),
        (["--env.noise.gyro=1"], "unknown observation term 'gyro'"),
        (["--env.count=1000000"], "env.count"),
        (["--env.count"], "needs a value"),
        (["--env.randomization.delay_ms=[-5,5]"], "delay_ms"),
        (["--evaluation.env.cout=1"], "did you mean 'count'"),
        (["--minutes=0"], "minutes"),
        (["--minutes=soon"], "--minutes"),
        (["--backend=isaac"], "did you mean 'isaacgym'"),
        (["--device=cuda:99"], "no GPU"),
        (["quick", "rough"], "stray word: rough"),
        (["--minuts=1"], "unknown option"),
        (["env.policy.observation.terms.accel=null"], "accel: {}"),
        (["--resume"], "no checkpoint"),
        (["--from=nowhere"], "no bundle at nowhere"),
    ],
)
def test_bad_input_gets_one_line_and_writes_nothing(arguments, cause, tmp_path, capsys):
    assert main(["train", "--out", str(tmp_path), "--workers=1", *arguments]) == 2
    message = capsys.readouterr().err
    assert cause in message and message.count("\n") == 1
    assert not list(tmp_path.iterdir())


def test_a_finished_run_is_never_overwritten_or_spoiled(run, tmp_path, capsys):
    before = {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}
    foreign = str(make_bundle(tmp_path / "foreign"))
    for arguments, cause in [
        (TINY, "already holds"),
        (["--resume", "network.actor=[8]"], "cannot change network.actor"),
        (["--resume", "env.policy.action_scale=0.5"], "cannot change"),
        (["--from", foreign], "not made by `go2 train`"),
    ]:
        assert main(["train", "--out", str(run), *arguments]) == 2
        assert cause in capsys.readouterr().err
    assert before == {path: path.read_bytes() for path in run.rglob("*") if path.is_file()}


@pytest.mark.parametrize("name", ["config.yaml", "curves.png", "videos/mine.gif"])
def test_a_users_file_in_the_folder_is_not_replaced_even_beside_tensorboard_logs(name, tmp_path, capsys):
    for path in (tmp_path / name, tmp_path / "tensorboard" / "events.out.tfevents.1"):
        path.parent.mkdir(exist_ok=True)
        path.write_text("seed: 3\n")
    message = refusal(capsys, tmp_path, *TINY, "--iterations=1")
    assert "already holds" in message and "--resume" not in message
    assert (tmp_path / name).read_text() == "seed: 3\n"


def test_a_run_killed_before_its_first_checkpoint_can_start_again(run, tmp_path):
    shutil.copy(run / "config.yaml", tmp_path)
    shutil.copytree(run / "tensorboard", tmp_path / "tensorboard")
    assert train(tmp_path, *TINY, "--iterations=1")["iterations"] == 1


@pytest.mark.parametrize(
    "death, cause", [("os.kill(os.getpid(), 9)", "signal 9"), ("1 / 0", "ZeroDivisionError")]
)
def test_a_worker_that_dies_at_start_up_gives_one_line(death, cause, tmp_path, capsys, own_plugins):
    plugin = tmp_path / "fatal.py"
    plugin.write_text(f"import os\nif os.getpid() != {os.getpid()}:\n    {death}\n")
    message = refusal(capsys, tmp_path / "run", *TINY[1:], "--workers=2", f"plugins={plugin}")
    assert "worker 1 did not start" in message and cause in message


@pytest.mark.slow
def test_a_worker_that_fails_in_mid_run_gives_its_own_reason(tmp_path, capsys, own_plugins):
    plugin = tmp_path / "fatal.py"
    plugin.write_text(
        "import os\nfrom go2_policy.plugins import reward_term\n@reward_term\n"
        f"def fatal(state): return state.age if os.getpid() == {os.getpid()} else state.lost\n"
    )
    own = ["--workers=2", f"plugins={plugin}", "env.rewards.weights.fatal=1"]
    message = refusal(capsys, tmp_path / "run", *TINY[1:], *own)
    assert "a worker failed" in message and "no attribute 'lost'" in message
