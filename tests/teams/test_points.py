"""The particle tasks against mpe2, and PettingZoo's own checks of the adapter."""

import importlib

import numpy as np
import pytest

from go2_policy.errors import Go2Error
from go2_training.pool import make

pytest.importorskip("mpe2")


def oracle(task, **options):
    return importlib.import_module(f"mpe2.{task}.{task}").parallel_env(**options)


@pytest.mark.parametrize("continuous", [False, True])
@pytest.mark.parametrize(
    "task, agents, ratio",
    [("simple", 1, 0.5), ("simple_spread", 3, 0.5), ("simple_spread", 2, 0.0), ("simple_spread", 6, 0.9)],
)
def test_whole_episodes_match_mpe2_step_for_step(task, agents, ratio, continuous):
    count, random, contacts = 3, np.random.default_rng(0), 0
    pool = make(task, count, agents, seed=11, continuous_actions=continuous, local_ratio=ratio)
    options = {} if task == "simple" else {"N": agents, "local_ratio": ratio}
    envs = [oracle(task, continuous_actions=continuous, **options) for _ in range(count)]
    assert pool.action_space == envs[0].action_space("agent_0")
    assert pool.observation_space == envs[0].observation_space("agent_0")

    def rows(results, part):
        return np.array([value for result in results for value in result[part].values()])

    action = None
    for episode in range(2):
        observation = pool.step(action)[0] if episode else pool.reset()[0]
        starts = [env.reset(seed=None if episode else 11 + index) for index, env in enumerate(envs)]
        np.testing.assert_allclose(observation, rows(starts, 0), rtol=0, atol=1e-5)
        for _ in range(25):
            # Random, but drawn towards the middle, where they collide.
            weights = random.random((count * agents, 5)) - observation[:, 2:4] @ [
                [0, -1, 1, 0, 0],
                [0, 0, 0, -1, 1],
            ]
            action = weights.clip(0, 1).astype(np.float32) if continuous else weights.argmax(1)
            observation, reward, terminated, truncated, info = pool.step(action)
            results = [
                env.step(dict(zip(env.agents, own))) for env, own in zip(envs, np.split(action, count))
            ]
            np.testing.assert_allclose(observation, rows(results, 0), rtol=0, atol=1e-5)
            np.testing.assert_allclose(reward, rows(results, 1), rtol=1e-7, atol=1e-5)
            assert (terminated == rows(results, 2)[::agents]).all()
            assert (truncated == rows(results, 3)[::agents]).all()
            contacts += info["players"]["contact"].sum()
        assert truncated.all()
    assert contacts > 10 or agents == 1


@pytest.mark.parametrize(
    "task, options",
    [
        ("simple", {}),
        ("simple_spread", {"continuous_actions": True}),
        ("simple_spread", {"dynamics": "go2", "num_agents": 2, "arena": {"steps": 3}}),
    ],
)
def test_the_adapter_passes_pettingzoos_checks(task, options):
    from pettingzoo.test import parallel_api_test, parallel_seed_test

    from go2_training.adapters.pettingzoo import TeamEnv

    parallel_api_test(TeamEnv(task, **options), num_cycles=30)
    parallel_seed_test(lambda: TeamEnv(task, **options), num_cycles=30)


def test_the_adapter_stands_in_for_mpe2_and_takes_actions_by_name():
    from go2_training.adapters.pettingzoo import TeamEnv

    ours, theirs = TeamEnv("simple_spread"), oracle("simple_spread")
    ours.reset(seed=3), theirs.reset(seed=3)
    with pytest.raises(Go2Error, match="one for each"):
        ours.step({"agent_0": 1})
    while theirs.agents:
        actions = {"agent_2": 1, "agent_0": 4, "agent_1": 2}
        for mine, wanted in list(zip(ours.step(actions), theirs.step(actions)))[:4]:
            assert mine.keys() == wanted.keys()
            assert all(mine[name] == pytest.approx(wanted[name], abs=1e-5) for name in mine)
    with pytest.raises(Go2Error, match="call reset"):
        ours.step(actions)


def test_the_reproduction_in_envpools_report_runs():
    envs = make("simple_spread", num_envs=4, max_num_players=3, num_agents=3, num_landmarks=3, seed=1)
    envs.reset()
    for _ in range(30):
        action = np.array([envs.action_space.sample() for _ in range(12)])
        observation, reward, *_ = envs.step(action, env_id=np.arange(4))
    assert observation.shape == (12, 18) and (reward.reshape(4, -1).sum(-1) < 0).all()
    with pytest.raises(Go2Error, match="max_num_players is 2"):
        make("simple_spread", num_agents=3, max_num_players=2)


@pytest.mark.parametrize(("agents", "landmarks"), [(2, 5), (4, 1)])
def test_landmarks_apart_from_agents_match_mpe2_with_a_world_of_that_size(agents, landmarks):
    env, other = oracle("simple_spread", N=agents), oracle("simple_spread", N=landmarks)
    env.unwrapped.world.landmarks = other.unwrapped.world.landmarks
    pool = make("simple_spread", num_agents=agents, num_landmarks=landmarks, seed=5)
    np.testing.assert_allclose(pool.reset()[0], list(env.reset(seed=5)[0].values()), atol=1e-5)
    ours, theirs = pool.step(np.arange(agents)), env.step(dict(zip(env.agents, range(agents))))
    for part in (0, 1):
        np.testing.assert_allclose(ours[part], list(theirs[part].values()), atol=1e-5)


def test_action_noise_has_its_size_and_each_environment_its_own():
    def velocities(count):
        pool = make("simple", count, action_noise=0.2)
        pool.reset()
        return pool.step(np.zeros(count, int))[0][:, :2]

    # A full push is 5 N, and acts on 1 kg for 0.1 s.
    assert velocities(2000).std() == pytest.approx(0.2 * 5 * 0.1, rel=0.05)
    np.testing.assert_array_equal(velocities(2000)[:3], velocities(3))


def test_the_dm_env_flavour_marks_an_episodes_steps_and_keeps_to_its_specs():
    dm_env = pytest.importorskip("dm_env")
    from go2_training.adapters.dm_env import DmPool

    pool, plain = DmPool("simple_spread", num_agents=[2, 3]), make("simple_spread", num_agents=[2, 3])
    action = np.array([pool.action_spec().validate(np.int32(index)) for index in range(5)])
    steps = [pool.reset(), *(pool.step(action) for _ in range(26))]
    kind = dm_env.StepType
    assert [step.step_type[1] for step in steps] == [kind.FIRST, *[kind.MID] * 24, kind.LAST, kind.FIRST]
    assert steps[25].discount.tolist() == [1] * 5  # A time-out is no fall.
    assert steps[1].observation.players.env_id.tolist() == [0, 0, 1, 1, 1]
    plain.reset()
    np.testing.assert_array_equal(steps[1].reward, plain.step(action)[1])
    pool.observation_spec().validate(steps[1].observation.obs[0])
