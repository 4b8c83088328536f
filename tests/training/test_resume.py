"""`--resume`: the run goes on, and each changed key takes effect or is refused."""

import shutil

import pytest
import torch

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.verdict import bundle_sha256
from go2_policy.files import read_yaml
from go2_training.cli.train import resolve
from go2_training.progress.compare import read_run
from support.runs import TINY, curve, refusal, train

EASY = ["env.commands.thresholds={tracking_lin_vel: 0, tracking_ang_vel: 0}", "env.commands.interval_s=0.1"]


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    folder = tmp_path_factory.mktemp("finished")
    train(folder, *TINY, *EASY, "--iterations=3")
    return folder


@pytest.fixture
def run(finished, tmp_path):
    return shutil.copytree(finished, tmp_path / "run")


def test_with_nothing_left_to_train_the_bundle_and_the_checkpoint_stay_as_they_were(run, finished):
    train(run, "--resume")
    assert bundle_sha256(Bundle.load(run / "bundle")) == bundle_sha256(Bundle.load(finished / "bundle"))
    before, after = (torch.load(x / "checkpoint.pt", weights_only=True) for x in (finished, run))
    torch.testing.assert_close([after["ppo"], after["env"]], [before["ppo"], before["env"]], rtol=0, atol=0)


def test_the_counts_the_curriculum_and_the_learning_rate_go_on_from_where_they_were(run):
    assert train(run, "--resume", "--iterations=5")["samples"] == 5 * 6 * 8
    opened, rates = curve(run, "curriculum/open"), curve(run, "rate")
    assert len(opened) == 5 and opened[0] < opened[2] < opened[3]
    assert 0.69 < rates[3] / rates[2] < 1.21  # One iteration steers it no further.


@pytest.mark.parametrize("how", ["option", "edit"])
def test_a_new_learning_rate_and_a_new_weight_take_effect(run, how):
    changes = ["ppo.learning_rate=2e-5", "env.rewards.weights.dof_vel=-1"]
    if how == "edit":
        resolve(["--resume", f"--out={run}", *changes])[1].write(run / "config.yaml")
    train(run, "--resume", "--iterations=4", *changes * (how == "option"))
    assert curve(run, "rate")[-1] == pytest.approx(2e-5, rel=0.31) and curve(run, "terms/dof_vel")[0] < 0
    earlier = [{"until": 3, "settings": {"ppo.learning_rate": 2e-3, "env.rewards.weights.dof_vel": None}}]
    train(run, "--resume", "--iterations=5")
    assert (
        read_yaml(run / "config.yaml")["earlier"]
        == Bundle.load(run / "bundle").spec.origin["earlier"]
        == earlier
    )
    assert read_run(run, "").config["env.rewards.weights.dof_vel"] == "None until iteration 3, then -1.0"


@pytest.mark.parametrize("change", [["ppo.gamma=0.5"], ["--iterations=9", "env.randomization.kick_m_s=2"]])
def test_a_change_that_no_further_iteration_would_use_is_refused(finished, change, capsys):
    assert "would have no effect" in refusal(capsys, finished, "--resume", *change)


@pytest.mark.parametrize(
    "change, cause",
    [
        ("env.commands.curriculum.vx.limit=[-5,5]", "limits or bins"),
        ("env.policy.commands.ranges.vy=[-3,3]", "ranges.vy"),
        ("env.commands.gait_shares.pace=0", "set of gaits"),
        ("env.terrain.start_levels=[2,3]", "start_levels"),
        ("env.privileged.friction=[0,9]", "env.privileged"),
        ("env.policy.observation.terms.joint_pos.scale=1", "terms"),
        ("network.initial_std=2", "initial_std"),
        ("imitation.warm_start.iterations=9", "warm_start"),
        ("ppo.optimizer=adam", "optimizer"),
        ("ppo.estimator_rate=1", "estimator_rate"),
    ],
)
def test_what_would_be_ignored_or_misread_is_refused(finished, change, cause, capsys):
    message = refusal(capsys, finished, "--resume", change)
    assert "--resume cannot change" in message and cause in message


def test_the_same_change_is_refused_when_it_is_made_in_the_runs_config(run, capsys):
    resolve(["--resume", f"--out={run}", "env.commands.curriculum.vx.limit=[-5,5]"])[1].write(
        run / "config.yaml"
    )
    assert "limits or bins" in refusal(capsys, run, "--resume")


def test_a_run_of_several_workers_goes_on_with_one_on_a_gpu_and_refuses_more(run, monkeypatch, capsys):
    monkeypatch.setattr(torch.cuda, "device_count", lambda: 1)
    resolve(["--resume", f"--out={run}", "--workers=4"])[1].write(run / "config.yaml")
    assert resolve(["--resume", f"--out={run}"])[1].workers == 4
    assert resolve(["--resume", f"--out={run}", "--device=cuda"])[1].workers == 0
    assert "use --workers 1" in refusal(capsys, run, "--resume", "--device=cuda", "--workers=4")
