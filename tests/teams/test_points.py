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
