"""Whole robots in one world: the pool's, and the simulator's."""

from types import SimpleNamespace

import numpy as np
import pytest

from go2_policy.robot.joints import Q_MAX_RAD, STAND_POSE_RAD
from go2_policy.robot.state import MotorCommand
from go2_policy.team.conventions import action_of
from go2_policy.wire.codec import decode_state
from go2_sim_bridge.robot import make_fleet, step_together
from go2_sim_bridge.scenario import Scenario
from go2_training.pool import Arena, make
from support.bundles import make_bundle


def robots(count, agents, **options):
    return make("simple_spread", count, agents, dynamics="go2", num_threads=1, **options)


def test_each_action_walks_a_robot_that_way_in_the_world_wherever_it_heads():
    pool = robots(5, 1)
    pool.reset()
    velocities = [pool.step(np.arange(5))[0][:, :2] for _ in range(20)]
    expected = 0.5 * np.array([[0, 0], [-1, 0], [1, 0], [0, -1], [0, 1]])
    np.testing.assert_allclose(np.mean(velocities[8:], 0), expected, atol=0.2)


def test_two_robots_sent_at_each_other_collide_and_a_third_is_not_blamed():
    pool = robots(1, 3, continuous_actions=True, seed=1, arena=Arena(half_width_m=1.5))
    observation, _ = pool.reset()
    for _ in range(60):
        to_mates = observation.view(np.complex64)[:, 5:7]
        push = np.array([to_mates[0, 0], to_mates[1, 0], -to_mates[2].sum()])
        observation, *_, info = pool.step(action_of(push / abs(push)))
        if info["players"]["contact"].any():
            break
    assert info["players"]["contact"].tolist() == [True, True, False]
    assert 0.25 < abs(observation.view(np.complex64)[0, 5]) < 0.85


def test_a_fall_ends_the_episode_and_the_next_call_stands_the_robot_up(tmp_path):
    pool = robots(1, 1, policy=make_bundle(tmp_path, kp=0.5, kd=0.1))
    pool.reset()
    *_, truncated, info = next(result for _ in range(20) if (result := pool.step([0]))[2][0])
    assert info["players"]["fallen"][0] and not truncated[0]
    assert pool.step([0])[4]["elapsed_step"][0] == 0
    assert not pool.step([0])[2][0]


def test_a_pools_commands_pass_the_gate_and_arrive_late_and_a_reset_drops_those_on_their_way(monkeypatch):
    pool = robots(2, 1)
    pool.reset()
    team = pool._teams[0].dynamics
    world, kp, torques_nm = team.world, team._walkers.kp, []
    beyond = world.q[0] + 0.2 * np.eye(12)[0] + 5 * np.eye(12)[2]

    def step(ids):  # The robots are held still, so that their commands alone decide the torques.
        torques_nm.append(world.torque_nm[ids[0], 0, :3].copy())

    engine = SimpleNamespace(step=step, reset=world.engine.reset, forward=world.engine.forward)
    monkeypatch.setattr(world, "engine", engine)
    monkeypatch.setattr(team._walkers, "step", lambda *_: (beyond, kp))
    knee_nm = kp[2] * (Q_MAX_RAD[2] - world.q[0, 0, 2])  # The gate keeps a target within the range.
    for _ in range(2):
        team.step(np.array([1]), np.zeros((1, 1), complex))
        expected_nm = [[0, 0, 0], [0, 0, 0], [0.2 * kp[0], 0, knee_nm]]  # 10 ms is two steps.
        np.testing.assert_allclose(torques_nm[:3], expected_nm, atol=1e-4)
        team.reset(np.array([1]), np.zeros((1, 1), complex), [np.random.default_rng(0)] * 2)
        torques_nm.clear()


def test_each_robot_of_a_fleet_obeys_and_reports_for_itself_alone():
    fleet = make_fleet(Scenario(start="standing", released=True), 3)
    links = [robot.connect() for robot in fleet]
    assert [robot.truth().position_m[1] for robot in fleet] == pytest.approx([-1.5, 0, 1.5], abs=0.02)
    stand = MotorCommand.position(STAND_POSE_RAD, 60.0, 5.0)
    for _ in range(400):
        for link, command in zip(links, (stand, MotorCommand.damping(0.5), stand)):
            link.send(command)
        traffic = step_together(fleet)
    assert [robot.truth().position_m[2] > 0.25 for robot in fleet] == [True, False, True]
    assert [decode_state(each.states[0]).q[2] > -2 for each in traffic] == [True, False, True]
    assert fleet[2].truth().foot_contact.all()


def test_one_robot_of_a_fleet_can_be_pushed_into_another():
    fleet = make_fleet(Scenario(start="standing"), 2)
    fleet[0].inject({"kind": "push", "velocity_m_s": [0, 5, 1]})
    for _ in range(300):
        step_together(fleet)
    assert fleet[1].truth().position_m[1] > 0.75 + 0.1
