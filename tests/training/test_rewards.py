"""Each term against a value worked out by hand."""

import dataclasses
import math

import pytest
import torch

from go2_policy.pipeline.commands import COLUMN
from go2_policy.pipeline.gait import GaitSpec, gait_state
from go2_policy.plugins import REWARDS
from go2_training.env.config import RewardConfig
from go2_training.env.foot_friction import foot_moments
from go2_training.env.rewards import Rewards, centered
from go2_training.walk.guide import guide_action
from support.training import PLAIN, commanded, make_env

# Level and facing +y, with each foot 0.213 m straight below its hip: the legs are equilateral triangles.
Q = [0.0, math.pi / 3, -2 * math.pi / 3] * 4
COMMAND = {"vx": 1.0, "vy": 0.2, "yaw_rate": 0.5, "gait": "trot", "frequency": 2.5, "swing_height": 0.1}
COMMAND.update(body_height=-0.02, pitch=0.1, roll=0.0, stance_width=0.284, stance_length=0.3868)


def row(values):
    return torch.tensor([values], dtype=torch.float32)


@pytest.fixture(scope="module")
def state():
    """In mid-stance for FR and RL, but FR and FL are the feet that touch."""
    env = make_env(PLAIN, count=1)
    robots = dataclasses.replace(
        env.state.robots,
        position_m=row([3, 4, 0.24]),
        quat_wxyz=row([0.5**0.5, 0, 0, 0.5**0.5]),
        lin_vel_world=row([0, 0.5, -0.2]),
        q=row(Q),
    )
    forces = torch.zeros(1, 13, 3)
    forces[0, [0, 1, 5, 9], 2] = torch.tensor([130.0, 10.0, 0.2, 0.05])
    commands, ones = commanded(env, **COMMAND), torch.ones(1, 12)
    before = dataclasses.replace(env.state, robots=dataclasses.replace(robots, dq=0.1 * ones))
    return dataclasses.replace(
        env.state,
        robots=robots,
        forces_n=forces,
        torque_nm=2 * ones,
        commands=commands,
        gait=gait_state(row([0.25]), commands, GaitSpec()),
        contact_smoothing=0.01,
        age=torch.tensor([9]),
        actions=(0.5 * ones, 0.2 * ones),
        targets=(0.4 * ones, 0.1 * ones, 0.3 * ones),
        default_pose=row(Q)[0] + 0.1,
        previous=before,
    )


def changed(state, **robots):
    values = {name: row(value) for name, value in robots.items()}
    return dataclasses.replace(state, robots=dataclasses.replace(state.robots, **values))


def at_touchdown(state):
    return dataclasses.replace(state, gait=gait_state(row([0.0]), state.commands, GaitSpec()))


def with_stance(state, length_m, width_m):
    commands = state.commands.clone()
    commands[0, [COLUMN["stance_length"], COLUMN["stance_width"]]] = torch.tensor([length_m, width_m])
    return dataclasses.replace(state, commands=commands)


def landing(state):
    return dataclasses.replace(state, previous=changed(state, lin_vel_world=[0, 0, -0.5]))


def standing(state):
    moving = changed(state, dq=[-0.5] * 12)
    return dataclasses.replace(moving, gait=dataclasses.replace(state.gait, stepping=row([0])))


def speeding_up(state):
    """From 0 to 2 rad/s at 3 N·m, then on to 4 rad/s against 1 N·m."""
    strokes = [(row([3] * 12), row([0] * 12)), (row([-1] * 12), row([2] * 12))]
    return dataclasses.replace(changed(state, dq=[4] * 12), strokes=strokes)


def creeping(state):
    commands = state.commands.clone()
    commands[0, :3] = torch.tensor([0.1, 0.0, 0.1])
    return dataclasses.replace(state, commands=commands)


def against_a_wall(state):
    forces = state.forces_n.clone()
    forces[0, :2, 0] = 30.0
    return dataclasses.replace(state, forces_n=forces)


BY_HAND = {
    "living_bonus": (1, None),
    "creep_error": (0.4 + 0.1 / 2, creeping),
    "step_clearance": (0, None),  # test_obstacles.py has a step.
    "chin_clearance": (0.06 - (0.15 - 0.105), lambda s: changed(s, position_m=[3, 4, 0.15])),
    "feet_stumble": (1, against_a_wall),
    "tracking_lin_vel": (math.exp(-0.29 / 0.25), None),
    "tracking_ang_vel": (math.exp(-1), None),
    "lin_vel_error": (0.29**0.5, None),
    "ang_vel_error": (0.5, None),
    "tracking_contacts_shaped_force": ((1 - math.exp(-1)) / 4, None),
    "tracking_contacts_shaped_vel": (2 * (1 - math.exp(-0.029)) / 4, None),
    "missed_contacts": (0.25, None),
    "body_height": (0.04**2, None),
    "orientation": (math.sin(0.2) ** 2, lambda s: changed(s, quat_wxyz=[math.cos(0.1), math.sin(0.1), 0, 0])),
    "orientation_control": (
        (math.sin(0.2) - math.sin(0.1)) ** 2,
        lambda s: changed(s, quat_wxyz=[math.cos(0.1), 0, math.sin(0.1), 0]),
    ),
    # Each foot should lead or trail by 0.1 s of its hip's motion.
    "raibert_heuristic": (4 * (0.1**2 + 0.00967**2), at_touchdown),
    "foot_placement": (2 * (0.1071**2 + 0.0929**2 + 0.02967**2 + 0.01033**2), at_touchdown),
    "stance": (0.05**2 + 0.02**2, lambda s: with_stance(s, 0.3868 + 0.05, 0.284 - 0.02)),
    "feet_clearance_cmd_linear": (2 * (0.12 - 0.027) ** 2, None),
    # A quarter of the way through their swing, two feet should be at sin(45°) of its height.
    "swing_apex": (
        2 * 0.5**3 * (0.1 * 0.5**0.5 + 0.022 - 0.027) ** 2,
        lambda s: dataclasses.replace(s, gait=gait_state(row([0.125]), s.commands, GaitSpec())),
    ),
    # Late in their swing, FL has been 1 cm too high, and RR no higher than it is now.
    "swing_peak": (
        0.01**2 + (0.1 + 0.022 - 0.027) ** 2,
        lambda s: dataclasses.replace(
            s, gait=gait_state(row([0.4]), s.commands, GaitSpec()), peak_before_m=row([0.3, 0.132, 0, 0.3])
        ),
    ),
    "feet_slip": (2 * 0.25, None),
    "feet_contact_vel": (4 * 0.29, None),
    "feet_contact_forces": (30, None),
    "feet_impact_vel": (2 * 0.25, landing),
    "collision": (1, None),
    "dof_pos": (12 * 0.01, None),
    "dof_pos_limits": (1.0 - 0.9 * 1.0472, lambda s: changed(s, q=[-1.0, *Q[1:]])),
    "dof_vel": (12 * 4, lambda s: changed(s, dq=[2] * 12)),
    "dof_acc": (12 * 25, None),
    "action_rate": (12 * 0.09, None),
    "action_smoothness_1": (12 * 0.09, None),
    "action_smoothness_2": (12 * 0.25, None),
    "torques": (48, None),
    "power": (72, lambda s: changed(s, dq=[3, -3] * 6)),
    "mean_power": (12 * (3 * 1 + 1 * 3) / 2, speeding_up),
    "cruise_power": (36 / (1 + 0.2**2), speeding_up),
    "log_power": (math.log(1 + 36 / 30), speeding_up),
    "lin_vel_z": (0.04, None),
    "ang_vel_xy": (5, lambda s: changed(s, gyro=[1, 2, 3])),
    "stand_still": (6, standing),
}


@pytest.mark.parametrize("name", REWARDS)
def test_a_term_has_its_hand_worked_value(state, name):
    expected, prepare = BY_HAND[name]
    value = REWARDS[name](prepare(state) if prepare else state, RewardConfig())
    assert value.tolist() == pytest.approx([expected], rel=2e-4)


def test_a_foots_peak_is_kept_through_a_swing_and_forgotten_after_it():
    env, heights, peaks, swinging = make_env(PLAIN, count=1), [], [], []
    env.commands.values = commanded(env, vx=0.5, gait="trot", frequency=2.5)
    terms = env.rewards.terms
    env.rewards.terms = lambda state: peaks.append(state.foot_peak_m[0, 0].item()) or terms(state)
    for step in range(40):
        env.step(guide_action(env) * (1 if step < 20 else 0.3))
        heights.append(env.state.foot_height_m[0, 0].item())
        swinging.append(env.state.gait.warped[0, 0].item() > 0.5)
    ends = [step for step in range(39) if swinging[step] and not swinging[step + 1]]
    assert [peaks[end] for end in ends] == pytest.approx([max(heights[end - 9 : end + 1]) for end in ends])
    assert peaks[ends[0]] > heights[ends[0]] + 0.01 and peaks[ends[0]] > peaks[ends[1]] + 0.01


def test_loaded_feet_resist_twisting_and_rolling(state):
    # Facing +y, a foot that pitches forward turns about -x. FR's 130 N counts as 110, and FL bears 10.
    turning = changed(state, gyro=[0, 0, 1], dq=[0, 2, 1, 0, 0.5, -0.75] + [1] * 6)
    moments = foot_moments(turning, row([0.02]), row([0.01]))[0]
    expected = [[1.1, 0, -2.2], [-0.05, 0, -0.2], [0, 0, 0], [0, 0, 0]]
    torch.testing.assert_close(moments, torch.tensor(expected), atol=1e-5, rtol=0)


def test_smoothness_is_not_judged_against_the_last_episode(state):
    fresh = dataclasses.replace(state, age=torch.tensor([1]))
    assert [REWARDS[f"action_smoothness_{n}"](fresh, RewardConfig()).item() for n in (1, 2)] == [0, 0]


def rewards(**settings):
    return Rewards(RewardConfig(weights={"tracking_lin_vel": 2, "torques": -1}, **settings), 0.02, "cpu")


@pytest.mark.parametrize(
    "combine, totals",
    [
        ("exponential", [0.04 * math.exp(-0.5), 0.02 * math.exp(-3)]),
        ("positive", [0.03, 0]),
        ("sum", [0.03, -0.04]),
    ],
)
def test_terms_combine_and_a_fall_is_charged_afterwards(combine, totals):
    terms, fell = torch.tensor([[1, 0.5], [0.5, 3]]), torch.tensor([False, True])
    total = rewards(combine=combine, termination=-50).total(terms, fell)
    assert total.tolist() == pytest.approx([totals[0], totals[1] - 1], rel=1e-5)


def test_cruise_power_falls_with_the_square_of_a_run_and_outside_a_trot(state):
    state = speeding_up(state)
    state.commands = state.commands.clone()
    state.commands[0, :2], state.commands[0, 5:8] = torch.tensor([1.2, 1.6]), torch.tensor([0.5, 0, 0])
    assert REWARDS["cruise_power"](state, None, 0.5).item() == pytest.approx(9)
    state.commands[0, 5] = 0
    assert REWARDS["cruise_power"](state, None, 0.5).item() == pytest.approx(4.5)


def test_a_burst_saves_on_a_cost_unless_the_terms_are_summed():
    def stride(costs, **settings):
        terms = torch.tensor([[1.0, cost] for cost in costs])
        return rewards(**settings).total(terms, torch.zeros(2, dtype=torch.bool)).sum().item()

    assert stride([4, 0]) > 3 * stride([2, 2])
    assert stride([4, 0], combine="sum") == pytest.approx(stride([2, 2], combine="sum"), abs=1e-6)


def test_a_robots_reward_does_not_depend_on_the_rest_of_the_batch():
    """A user's term may take either sign, and the batch's sum must not decide which it counts as."""
    calm, fell = torch.tensor([1, 0.5]), torch.zeros(2, dtype=torch.bool)
    totals = [rewards().total(torch.stack([calm, torch.tensor([1.0, other])]), fell)[0] for other in (9, -9)]
    assert totals == pytest.approx([0.04 * math.exp(-0.5)] * 2)


@pytest.mark.parametrize("time_s, weight", [(0, -0.002), (5, -0.011), (10, -0.02), (99, -0.02)])
def test_only_ramped_weights_rise_with_time(time_s, weight):
    ramped = rewards(ramped=("torques",), ramp_s=10)
    ramped.ramp(time_s)
    assert ramped.weights.tolist() == pytest.approx([0.04, weight])


def test_centered_rewards_pay_nothing_for_being_eased_and_a_fall_does_not_move_the_mean():
    reward, eased = torch.tensor([-30.0, -20.0, 1.0, 3.0, -8.0]), torch.tensor([0, 0, 1, 1, 1]) > 0
    fell = reward == -8
    assert centered(reward, fell, eased).tolist() == [-5, 5, -1, 1, -10]
    assert centered(reward, fell, None).tolist() == [-18.5, -8.5, 12.5, 14.5, 3.5]
    assert centered(reward[4:], fell[4:], eased[4:]).tolist() == [-8]
