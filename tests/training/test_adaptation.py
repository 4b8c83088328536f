"""`go2 train --from BUNDLE --dynamics FILE`, with no other option."""

import json

import pytest

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.cli.main import main
from go2_policy.robot.dynamics import Dynamics
from go2_tools.evaluate.common_test import FALLS, SPEED_ERROR, TURNING_ERROR
from go2_training.cli.train import resolve
from go2_training.env.env import Go2Env
from go2_training.run.against_parent import is_no_worse
from go2_training.settings.adaptation import matched_gains
from support.training import commanded, idle

DEFAULT = Bundle.load("default")
TINY = ["--workers=1", "env.count=8", "ppo.steps=8", "env.terrain.kind=plane"]


def for_robot(folder, **dynamics):
    Dynamics(**dynamics).write(folder / "robot.yaml")
    return ["--from", "default", "--dynamics", str(folder / "robot.yaml"), "--out", str(folder / "run")]


def motors(*strengths):
    return Hardware(dynamics=Dynamics(motor_strength=(*strengths, *[1.0] * (12 - len(strengths)))))


def test_a_weak_motor_gets_the_gains_that_give_its_old_torque_and_only_once():
    gains = matched_gains(DEFAULT, motors(0.6, 0.97, 0.2))
    assert gains == {"kp": [50, 30, 60, *[30] * 9], "kd": [1.333, 0.8, 1.6, *[0.8] * 9]}
    adapted = DEFAULT.trained_for(motors(0.6))
    adapted.spec = adapted.spec.model_copy(update={"kp": (50.0, *[30.0] * 11)})
    assert matched_gains(adapted, motors(0.6))["kp"] == [50, *[30] * 11]
    assert matched_gains(adapted, motors())["kp"] == [30] * 12  # The motor was mended.


def test_only_a_new_robot_with_no_config_is_adapted_to_and_the_users_settings_win(tmp_path):
    words = for_robot(tmp_path, motor_strength=0.75)
    adapting, own = resolve(words)[1], resolve([*words, "env.policy.kp=33", "ppo.gamma=0.9"])[1]
    assert adapting.evaluation.against_parent and adapting.env.policy.kp == (40,) * 12
    assert adapting.env.policy.commands.trim_limits == DEFAULT.spec.commands.trim_limits
    assert adapting.env.policy.commands.trim_lags_s == DEFAULT.spec.commands.trim_lags_s
    assert (own.env.policy.kp, own.ppo.gamma) == ((33,) * 12, 0.9)
    for other in (resolve(["default", *words])[1], resolve(words[:2] + words[4:])[1]):
        assert not other.evaluation.against_parent and other.env.policy.kp == DEFAULT.spec.kp


def test_training_hides_no_steady_error_behind_the_trims_but_the_bundle_and_its_evaluation_have_them(
    tmp_path,
):
    config = resolve([*for_robot(tmp_path, payload_kg=3), *TINY])[1]

    def added_to_the_commands(settings):
        env = Go2Env(settings, threads=1)
        env.commands.values = commanded(env, vx=0.5, yaw_rate=0.5).clone()
        for _ in range(15):  # A robot that does not walk is far too slow.
            env.step(idle(env))
        assert env.trained_spec().commands.speed_trim_per_s == DEFAULT.spec.commands.speed_trim_per_s
        return (env.pipeline.trimmed(env.commands.values) - env.commands.values)[:, [0, 2]]

    assert not added_to_the_commands(config.env).any()
    assert added_to_the_commands(config.evaluation_env()).mean(0).min() > 0.05


@pytest.mark.parametrize(
    ("tuned", "wins"),
    [((0.031, 0.05, 5), True), ((0.03, 0.1, 5), True), ((0.06, 0.05, 5), False), ((0.02, 0.05, 10), False)],
)
def test_a_policy_must_follow_as_closely_and_fall_no_more_often(tuned, wins):
    figures = (dict(zip((SPEED_ERROR, TURNING_ERROR, FALLS), x)) for x in (tuned, (0.03, 0.1, 5)))
    assert is_no_worse(*figures) == wins


def test_the_better_policy_is_left_also_after_a_resume_that_wrecks_it(tmp_path, capsys, monkeypatch):
    monkeypatch.setattr("go2_tools.evaluate.common_test.SECONDS", 2.7)
    monkeypatch.setattr("go2_training.run.trainer.plot_curves", lambda *_: None)
    words, run = for_robot(tmp_path, motor_strength=(1, 1, 0.7) * 4), tmp_path / "run"
    assert main(["train", *words, *TINY, "--iterations=1", "ppo.critic_warmup=1", "--json"]) == 0
    found = json.loads(capsys.readouterr().out)["against_parent"]
    # Only the gains have changed so far.
    assert found["fine-tuned"][TURNING_ERROR] < found["parent"][TURNING_ERROR] / 2
    assert found["kept"] == "fine-tuned" and Bundle.load(run / "bundle").spec.trained_for

    assert main(["train", "--resume", "--out", str(run), "--iterations=3", "ppo.learning_rate=0.1"]) == 0
    said = capsys.readouterr().out
    assert TURNING_ERROR in said and "holds its parent" in said
    assert Bundle.load(run / "bundle").files() == DEFAULT.files()
    assert Bundle.load(run / "rejected").spec.origin["iterations"] == 3
