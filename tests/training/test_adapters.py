"""The adapters, beside a bare environment with the same seed."""

import importlib
import sys
import types

import numpy as np
import pytest
import torch
from gymnasium.wrappers.vector import RecordEpisodeStatistics

from go2_policy.errors import Go2Error
from go2_training.adapters.gymnasium import Go2VectorEnv
from go2_training.config import load_config
from go2_training.env.env import Go2Env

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
def import_rsl_rl(monkeypatch):
    """Imports the adapter afresh, over the given `tensordict` module."""

    def load(tensordict):
        monkeypatch.setitem(sys.modules, "tensordict", tensordict)
        return importlib.import_module(RSL_RL)

    yield load
    sys.modules.pop(RSL_RL, None)


@pytest.fixture
def rsl_rl_env(import_rsl_rl):
    plain = types.SimpleNamespace(TensorDict=lambda groups, batch_size, device: groups)
    return import_rsl_rl(plain).RslRlEnv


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


def test_a_missing_rsl_rl_says_how_to_get_it(import_rsl_rl):
    with pytest.raises(Go2Error, match="pip install rsl-rl-lib"):
        import_rsl_rl(None)
