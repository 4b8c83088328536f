"""The adapters, beside a bare environment with the same seed."""

import importlib
import sys

import numpy as np
import pytest
import torch
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from go2_policy import Controller, Go2Error
from go2_training.adapters.gymnasium import Go2VectorEnv
from go2_training.config import load_config
from go2_training.env.env import Go2Env
from support.runs import curve

RSL_RL = "go2_training.adapters.rsl_rl"
STEPS = 5


def make_env(count=3, steps=STEPS, camera=False):
    config = load_config("quick", {"env": {"count": count, "episode": {"length_s": steps * 0.02}}})
    return Go2Env(config.env, threads=1, camera=camera)


def topple(env):
    """Robot 1 will fall in the next step."""
    ids = torch.tensor([1])
    robots = env.backend.read().rows(ids)
    robots.quat_wxyz[:] = torch.tensor([0.0, 1.0, 0.0, 0.0])
    env.backend.write(ids, robots)


def test_gymnasium_gets_the_environments_own_steps_within_its_spaces():
    vector, bare = Go2VectorEnv(make_env()), make_env()
    observation, _ = vector.reset(seed=3)
    np.testing.assert_array_equal(observation, bare.reset(3).policy)
    vector.action_space.seed(0)
    for _ in range(2 * STEPS):
        action = vector.action_space.sample()
        observation, reward, _, truncated, info = vector.step(action.astype(float))
        expected = bare.step(torch.from_numpy(action))
        assert observation in vector.observation_space
        np.testing.assert_array_equal(observation, expected.observation.policy)
        np.testing.assert_array_equal(info["privileged"], expected.observation.privileged)
        np.testing.assert_array_equal(reward, expected.reward)
        np.testing.assert_array_equal(truncated, expected.truncated)


def test_gymnasium_gets_the_last_observation_of_a_robot_that_fell():
    vector, bare = Go2VectorEnv(make_env()), make_env()
    topple(vector.env), topple(bare)
    observation, _, terminated, truncated, info = vector.step(np.zeros((3, 12)))
    final = bare.step(torch.zeros(3, 12)).final
    assert terminated.tolist() == info["_final_obs"].tolist() == [False, True, False] and not truncated.any()
    assert info["final_obs"][0] is None and (info["final_obs"][1] != observation[1]).any()
    np.testing.assert_array_equal(info["final_obs"][1], final.policy[1])
    np.testing.assert_array_equal(info["final_info"]["privileged"][1], final.privileged[1])


def test_gymnasiums_own_wrapper_counts_whole_episodes():
    vector = RecordEpisodeStatistics(Go2VectorEnv(make_env()))
    vector.reset(seed=0)
    for _ in range(2):
        steps = [vector.step(np.zeros((3, 12))) for _ in range(STEPS)]
        episode = steps[-1][-1]["episode"]
        assert episode["l"].tolist() == [STEPS] * 3
        np.testing.assert_allclose(episode["r"], sum(step[1] for step in steps), rtol=1e-5)


def test_gymnasium_renders_only_with_a_camera_and_refuses_a_partial_reset():
    blind, seeing = Go2VectorEnv(make_env()), Go2VectorEnv(make_env(camera=True))
    assert blind.render() is None and seeing.render()[0].shape == (360, 480, 3)
    seeing.close()
    with pytest.raises(Go2Error, match="reset_mask"):
        blind.reset(options={"reset_mask": np.ones(3, bool)})


@pytest.fixture
def rsl_rl_env():
    pytest.importorskip("rsl_rl")
    return importlib.import_module(RSL_RL).RslRlEnv


def test_rsl_rl_is_told_a_fall_from_a_time_out(rsl_rl_env):
    adapter, bare = rsl_rl_env(make_env()), make_env()
    assert (adapter.num_envs, adapter.num_actions, adapter.max_episode_length) == (3, 12, STEPS)
    assert torch.equal(adapter.get_observations()["policy"], bare.observation.policy)
    for step in range(STEPS):
        if step == STEPS - 1:
            topple(adapter.env), topple(bare)
        groups, reward, done, extras = adapter.step(torch.ones(3, 12))
        expected = bare.step(torch.ones(3, 12))
    assert done.all() and extras["time_outs"].tolist() == [True, False, True]
    assert torch.equal(reward, expected.reward) and extras["log"]["/episodes"] == 3
    assert torch.equal(groups["privileged"], expected.observation.privileged)
    assert torch.equal(extras["final_obs"]["policy"], expected.final.policy)


def test_rsl_rl_can_stagger_episodes_even_after_stepping_in_inference_mode(rsl_rl_env):
    adapter = rsl_rl_env(make_env(count=40))
    with torch.inference_mode():
        adapter.step(torch.zeros(40, 12))
    adapter.episode_length_buf = torch.randint_like(adapter.episode_length_buf, STEPS)
    assert all(0 < adapter.step(torch.zeros(40, 12))[2].sum() < 20 for _ in range(STEPS))


def test_the_real_rsl_rl_learns_and_its_actor_becomes_a_bundle_that_acts_alike(rsl_rl_env, tmp_path):
    from rsl_rl.runners import OnPolicyRunner

    # Only to keep its actions small: that is learnt in seconds.
    weights = {**dict.fromkeys(load_config("quick").env.rewards.weights, 0), "action_rate": -1}
    rewards = {"weights": weights, "combine": "sum"}
    changes = {"count": 64, "substeps": 2, "rewards": rewards, "commands": {"thresholds": None}}
    adapter = rsl_rl_env(Go2Env(load_config("quick", {"env": changes}).env, threads=1))
    model = {"class_name": "MLPModel", "hidden_dims": [32], "obs_normalization": True}
    settings = {
        "num_steps_per_env": 12,
        "save_interval": 100,
        "obs_groups": {"actor": ["policy"], "critic": ["policy", "privileged"]},
        "algorithm": {"class_name": "PPO", "gamma": 0.5, "entropy_coef": 0, "desired_kl": 0.05},
        "actor": {**model, "distribution_cfg": {"class_name": "GaussianDistribution", "init_std": 0.5}},
        "critic": model,
    }
    torch.manual_seed(0)
    runner = OnPolicyRunner(adapter, settings, str(tmp_path), "cpu")
    runner.learn(15, init_at_random_ep_len=True)
    costs = curve(tmp_path, "/unweighted/action_rate", within="")
    assert costs[-1] < 0.7 * costs[0]

    adapter.bundle(runner).save(tmp_path / "bundle")
    bundle, seen = Controller.load(tmp_path / "bundle").bundle, adapter.get_observations()
    theirs = runner.get_inference_policy()(seen).detach()
    np.testing.assert_allclose(bundle.network(64)(seen["policy"].numpy()), theirs, atol=1e-4)
    assert "body_height" not in bundle.spec.commands.ranges  # It was asked for, and never followed.


def test_a_missing_rsl_rl_says_how_to_get_it(monkeypatch):
    monkeypatch.setitem(sys.modules, "tensordict", None)
    monkeypatch.delitem(sys.modules, RSL_RL, raising=False)
    with pytest.raises(Go2Error, match="pip install rsl-rl-lib"):
        importlib.import_module(RSL_RL)
