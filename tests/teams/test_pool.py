"""Routing, the queue and bad input."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from go2_policy.errors import Go2Error
from go2_training.pool import Arena, make

# So crowded and short that contacts and restarts are the rule.
TIGHT = Arena(half_width_m=0.4, spacing_m=0.0, radius_m=0.15, speed_m_s=2.0, steps=3)


def split(result):
    """What each environment got, by its id."""
    observation, reward, terminated, truncated, info = result
    for place, env in enumerate(info["env_id"]):
        rows = info["players"]["env_id"] == env
        flags = terminated[place], truncated[place], info["elapsed_step"][place]
        yield env, (observation[rows], reward[rows], (*flags, *info["players"]["contact"][rows]))


def shuffled_run(pool, random, calls):
    """Sends to random subsets in random order, in every form. Gives each one's actions and results."""
    sent, got = ([[] for _ in range(len(pool))] for _ in range(2))
    idle, width = [], pool.action_space.shape
    pool.async_reset()
    while calls > 0 or len(idle) < len(pool):
        if calls > 0 and idle and (len(idle) == len(pool) or random.random() < 0.7):
            ids = random.permutation(idle)[: random.integers(len(idle)) + 1]
            idle = [env for env in idle if env not in ids]
            owners = np.repeat(ids, pool.num_agents[ids])
            action = random.random((len(owners), *width)) if width else random.integers(5, size=len(owners))
            if random.random() < 0.5:
                pool.send(action, ids)
            else:
                owners = random.permutation(owners)
                pool.send({"action": action, "env_id": ids, "players.env_id": owners})
            for env in ids:
                sent[env].append(action[owners == env])
            action[:] = 0  # The pool must have its own copy.
        else:
            result = pool.recv()
            assert len(result[2]) == min(pool.batch_size, len(pool) - len(idle))
            for env, outcome in split(result):
                got[env].append(outcome)
                idle.append(env)
        calls -= 1
    return sent, got


def assert_each_is_as_if_alone(task, sizes, batch_size, seed, calls, tolerance=0.0, **options):
    pool = make(task, len(sizes), sizes, batch_size, seed, **options)
    sent, got = shuffled_run(pool, np.random.default_rng(seed), calls)
    for env, size in enumerate(sizes):
        alone = make(task, 1, size, seed=seed + env, **options)
        alone.async_reset()
        expected = [alone.recv(), *map(alone.step, sent[env])]
        assert len(got[env]) == len(expected)
        for (observation, reward, flags), result in zip(got[env], expected):
            ((_, wanted),) = split(result)
            used, padding = np.hsplit(observation, [wanted[0].shape[1]])
            np.testing.assert_allclose(used, wanted[0], rtol=0, atol=tolerance)
            np.testing.assert_allclose(reward, wanted[1], rtol=0, atol=tolerance)
            assert flags == wanted[2] and not padding.any()
    return sent


@settings(max_examples=100, deadline=None)
@given(st.lists(st.integers(1, 5), min_size=1, max_size=6), st.integers(0, 2**32), st.booleans(), st.data())
def test_however_points_are_batched_ordered_or_subset_each_runs_as_if_alone(sizes, seed, continuous, data):
    task = "simple" if max(sizes) == 1 and seed % 2 else "simple_spread"
    batch_size = data.draw(st.integers(1, len(sizes)))
    assert_each_is_as_if_alone(task, sizes, batch_size, seed, 30, continuous_actions=continuous, arena=TIGHT)


@pytest.mark.parametrize("sizes, batch_size, continuous", [([3, 3, 3], 3, False), ([2, 1, 2, 3], 2, True)])
def test_so_does_each_team_of_robots(sizes, batch_size, continuous):
    """Not to the bit, as some processors round a network differently in batches of another size."""
    options = {"continuous_actions": continuous, "arena": Arena(steps=4), "dynamics": "go2", "num_threads": 1}
    sent = assert_each_is_as_if_alone("simple_spread", sizes, batch_size, 5, 45, 1e-4, **options)
    assert min(map(len, sent)) > 5  # Each went through a restart.


@pytest.mark.parametrize("order", [[0, 1], [1, 0]])
def test_of_two_teams_of_three_the_second_named_gets_rows_three_to_five(order):
    pool = make("simple_spread", num_envs=2, num_agents=3, arena=Arena())
    pool.reset()
    observation, *_, info = pool.step([0, 1, 2, 3, 4, 0], order)
    assert info["env_id"].tolist() == order and info["env_id"].dtype == np.int32
    assert info["players"]["env_id"].tolist() == [order[0]] * 3 + [order[1]] * 3
    directions = observation[:, :2] / (0.25 * 0.5)
    assert directions.tolist() == [[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1], [0, 0]]


def test_the_call_after_an_episodes_end_restarts_it_and_discards_the_action():
    outcomes = []
    for last_action in (1, 4):
        pool = make("simple", arena=TIGHT)
        first, _ = pool.reset()
        assert [pool.step([2])[3][0] for _ in range(3)] == [False, False, True]
        observation, reward, terminated, truncated, info = pool.step([last_action])
        assert (reward[0], terminated[0], truncated[0], info["elapsed_step"][0]) == (0, False, False, 0)
        assert not observation[0, :2].any() and (observation != first).any()
        outcomes.append(observation)
    assert (outcomes[0] == outcomes[1]).all()


def test_resetting_some_leaves_the_rest_and_a_seed_repeats_an_episode():
    pool = make("simple_spread", num_agents=[2, 3], seed=7)
    first, _ = pool.reset()
    pool.step([1] * 5)
    again, info = pool.reset([1], seed=7)
    assert (again == first[2:]).all() and info["env_id"].tolist() == [1]
    assert pool.step([1] * 5)[4]["elapsed_step"].tolist() == [2, 1]


@pytest.mark.parametrize(
    "continuous, action, env_id, cause",
    [
        (False, [1, 1], None, r"shape \(2,\).*shape \(6,\)"),
        (False, np.ones((2, 3), int), None, "shape"),
        (False, [1] * 6, [0], "shape"),
        (False, [1] * 6, [0, 2], "env_id 2 is unknown"),
        (False, [1] * 6, [0, -1], "env_id -1 is unknown"),
        (False, [1] * 6, [1, 1], "env_id 1 is repeated"),
        (False, [1] * 6, [0.0, 1.0], "env_id holds float"),
        (False, [1] * 6, [True, False], "env_id holds bool"),
        (False, [1] * 3, 0, "env_id has shape"),
        (False, [1, 1, 1, 1, 1, 5], None, "action holds 5"),
        (False, [1, 1, 1, 1, 1, -1], None, "action holds -1"),
        (False, [1.5] * 6, None, "action holds float"),
        (False, {"action": [1] * 6, "players": {"env_id": [0, 0, 0, 0, 1, 1]}}, None, "does not match"),
        (False, {"actions": [1] * 6}, None, "did you mean 'action'"),
        (True, np.ones((6, 2)), None, r"shape \(6, 5\)"),
        (True, [[1] * 5] * 5 + [[1]], None, "action"),
        (True, [[1] * 5] * 5 + [[np.nan] * 5], None, "action holds nan"),
    ],
)
def test_a_bad_call_raises_and_steps_nothing(continuous, action, env_id, cause):
    pool, twin = (make("simple_spread", 2, continuous_actions=continuous) for _ in range(2))
    pool.reset(), twin.reset()
    with pytest.raises(Go2Error, match=cause):
        pool.step(action, env_id)
    with pytest.raises(Go2Error, match="no environment is queued"):
        pool.recv()
    good = np.eye(5)[[2] * 6] if continuous else [2] * 6
    np.testing.assert_equal(pool.step(good), twin.step(good))


def test_an_environment_that_is_still_queued_takes_no_second_action():
    pool = make("simple", 2)
    pool.reset()
    pool.send([1], [1])
    with pytest.raises(Go2Error, match="environment 1 is still queued"):
        pool.send([2, 2], [0, 1])
    observation, *_, info = pool.recv()
    assert info["env_id"].tolist() == [1] and observation[0, 0] == -0.5


@pytest.mark.parametrize(
    "options, cause",
    [
        ({"task": "simple_sprad"}, "did you mean 'simple_spread'"),
        ({"task": "simple", "num_agents": 3}, "has one agent"),
        ({"dynamics": "points"}, "did you mean 'point'"),
        ({"num_envs": 0}, "num_envs is 0"),
        ({"num_envs": 10**12}, "num_envs"),
        ({"num_envs": 10**6, "num_agents": 64}, "too many"),
        ({"num_envs": 3, "num_agents": [2, 2]}, "lists 2 teams for 3"),
        ({"num_agents": [2, 0]}, "num_agents is 0"),
        ({"num_envs": 2, "batch_size": 3}, "batch_size is 3"),
        ({"seed": -1}, "seed is -1"),
        ({"local_ratio": float("nan")}, "local_ratio is nan"),
        ({"dynamics": "go2", "num_agents": 9}, "larger half_width_m"),
        ({"dynamics": "go2", "policy": "nowhere"}, "no bundle"),
    ],
)
def test_make_names_what_is_wrong(options, cause):
    with pytest.raises(Go2Error, match=cause):
        make(**{"task": "simple_spread", **options})
