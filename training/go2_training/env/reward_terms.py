"""Reward terms, under Walk-These-Ways' names. None is ever negative: its weight gives it a sign."""

from __future__ import annotations

import math
from typing import Callable

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.pipeline.gait import GaitState
from go2_policy.robot.description import FOOT_RADIUS_M, FRONT_SIGNS, LEFT_SIGNS
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD
from go2_training.backends.base import FEET, LIMBS
from go2_training.env.config import RewardConfig
from go2_training.env.state import TOUCH_N, State

RewardTerm = Callable[[State, RewardConfig], Tensor]
REWARD_TERMS: dict[str, RewardTerm] = {}
"""Add a function here to give it a weight in a config."""


def term(function: RewardTerm) -> RewardTerm:
    REWARD_TERMS[function.__name__] = function
    return function


def _squares(values: Tensor) -> Tensor:
    return values.square().sum(-1)


def linear_error(state: State) -> Tensor:
    """Squared."""
    return _squares(state.commands[:, :2] - state.lin_vel[:, :2])


def yaw_error(state: State) -> Tensor:
    """Squared."""
    return (state.commands[:, 2] - state.robots.gyro[:, 2]).square()


@term
def tracking_lin_vel(state: State, config: RewardConfig) -> Tensor:
    return torch.exp(-linear_error(state) / config.tracking_sigma)


@term
def tracking_ang_vel(state: State, config: RewardConfig) -> Tensor:
    return torch.exp(-yaw_error(state) / config.tracking_sigma)


@term
def lin_vel_error(state: State, config: RewardConfig) -> Tensor:
    """Not squared, so that it pulls as hard on a small error as on a large one."""
    return linear_error(state).sqrt()


@term
def ang_vel_error(state: State, config: RewardConfig) -> Tensor:
    return yaw_error(state).sqrt()


@term
def tracking_contacts_shaped_force(state: State, config: RewardConfig) -> Tensor:
    """Force on feet that should swing."""
    loaded = 1 - torch.exp(-state.force_sizes_n[:, FEET].square() / config.force_sigma)
    return ((1 - state.desired_contact) * loaded).mean(1)


@term
def tracking_contacts_shaped_vel(state: State, config: RewardConfig) -> Tensor:
    """Speed of feet that should stand."""
    moving = 1 - torch.exp(-_squares(state.foot_velocity) / config.foot_speed_sigma)
    return (state.desired_contact * moving).mean(1)


@term
def missed_contacts(state: State, config: RewardConfig) -> Tensor:
    """Feet in the air that should stand."""
    return (state.desired_contact * (1 - state.foot_contact)).mean(1)


@term
def body_height(state: State, config: RewardConfig) -> Tensor:
    """Walk-These-Ways calls this `jump`."""
    return (state.body_height_m - config.body_height_m - state.command("body_height")[:, 0]).square()


@term
def orientation(state: State, config: RewardConfig) -> Tensor:
    return _squares(state.gravity[:, :2])


@term
def orientation_control(state: State, config: RewardConfig) -> Tensor:
    pitch, roll = state.command("pitch"), state.command("roll")
    return _squares(state.gravity[:, :2] - torch.cat([pitch.sin(), -roll.sin() * pitch.cos()], 1))


def neutral_stance(state: State) -> tuple[Tensor, Tensor]:
    front, left = like(FRONT_SIGNS, state.commands), like(LEFT_SIGNS, state.commands)
    return front * state.command("stance_length") / 2, left * state.command("stance_width") / 2


def _lead(phase: Tensor) -> Tensor:
    """0.5 at touchdown, falling to -0.5 at lift-off."""
    return (1 - 2 * phase).abs() - 0.5


@term
def raibert_heuristic(state: State, config: RewardConfig) -> Tensor:
    """Feet away from where the commanded stance, vx and yaw rate put them."""
    (x, y), (x0, y0) = state.foot_xy_m, neutral_stance(state)
    lead_s = _lead(state.gait.phase) * state.gait.stepping / (2 * state.command("frequency"))
    x_error = x0 + lead_s * state.command("vx") - x
    return _squares(x_error) + _squares(y0 + lead_s * state.command("yaw_rate") * x0 - y)


def foot_lead_s(state: State, gait: GaitState) -> Tensor:
    """Times the trunk's velocity, how far a foot that does not slip is ahead of its neutral place."""
    return _lead(gait.warped) * gait.stepping * state.command("duty") / state.command("frequency")


def _placement_errors_m(state: State) -> tuple[Tensor, Tensor]:
    (x, y), (x0, y0) = state.foot_xy_m, neutral_stance(state)
    lead_s, turn = foot_lead_s(state, state.gait), state.command("yaw_rate")
    x_error = x0 + lead_s * (state.command("vx") - turn * y0) - x
    return x_error, y0 + lead_s * (state.command("vy") + turn * x0) - y


@term
def foot_placement(state: State, config: RewardConfig) -> Tensor:
    """As `raibert_heuristic`, but for the whole twist and any duty."""
    x_error, y_error = _placement_errors_m(state)
    return _squares(x_error) + _squares(y_error)


@term
def stance(state: State, config: RewardConfig) -> Tensor:
    """Errors in the stance's length and width alone. It can weigh more, as catching a push costs none."""
    errors = torch.stack(_placement_errors_m(state), 1)
    return _squares((errors * like((FRONT_SIGNS, LEFT_SIGNS), errors)).sum(2) / 2)


def _swing_share(state: State) -> Tensor:
    """0 until lift-off, rising to 1 at touchdown."""
    return (2 * state.gait.warped - 1).clamp(0, 1)


@term
def feet_clearance_cmd_linear(state: State, config: RewardConfig) -> Tensor:
    """Swinging feet away from a triangle that peaks at the commanded height."""
    rise = 1 - (1 - 2 * _swing_share(state)).abs()
    error_m = state.command("swing_height") * rise + 0.02 - state.foot_height_m
    return ((1 - state.desired_contact) * error_m.square()).sum(1)


@term
def swing_apex(state: State, config: RewardConfig) -> Tensor:
    """Feet away from the commanded height around mid-swing. Their way there and back is free."""
    arc = torch.sin(math.pi * _swing_share(state)) * state.gait.stepping
    error_m = state.command("swing_height") * arc + FOOT_RADIUS_M - state.foot_height_m
    return (arc**6 * error_m.square()).sum(1)


@term
def feet_slip(state: State, config: RewardConfig) -> Tensor:
    touching = torch.maximum(state.foot_contact, state.before.foot_contact)
    return (touching * _squares(state.foot_velocity[..., :2])).sum(1)


@term
def feet_contact_vel(state: State, config: RewardConfig) -> Tensor:
    return ((state.foot_height_m < 0.03) * _squares(state.foot_velocity)).sum(1)


@term
def feet_contact_forces(state: State, config: RewardConfig) -> Tensor:
    return (state.force_sizes_n[:, FEET] - config.max_foot_force_n).clamp(min=0).sum(1)


@term
def feet_impact_vel(state: State, config: RewardConfig) -> Tensor:
    falling = state.before.foot_velocity[..., 2].clamp(max=0)
    return _squares((state.force_sizes_n[:, FEET] > TOUCH_N) * falling)


@term
def collision(state: State, config: RewardConfig) -> Tensor:
    """Thighs and calves that touch anything."""
    return (state.force_sizes_n[:, LIMBS] > 0.1).float().sum(1)


@term
def dof_pos(state: State, config: RewardConfig) -> Tensor:
    return _squares(state.robots.q - state.default_pose)


@term
def dof_pos_limits(state: State, config: RewardConfig) -> Tensor:
    q = state.robots.q
    middle, reach = like((Q_MAX_RAD + Q_MIN_RAD) / 2, q), like((Q_MAX_RAD - Q_MIN_RAD) / 2, q)
    return ((q - middle).abs() - config.soft_limit * reach).clamp(min=0).sum(1)


@term
def dof_vel(state: State, config: RewardConfig) -> Tensor:
    return _squares(state.robots.dq)


@term
def dof_acc(state: State, config: RewardConfig) -> Tensor:
    return _squares(state.robots.dq - state.before.robots.dq) / state.dt_s**2


@term
def action_rate(state: State, config: RewardConfig) -> Tensor:
    return _squares(state.actions[0] - state.actions[1])


@term
def action_smoothness_1(state: State, config: RewardConfig) -> Tensor:
    return _squares(state.targets[0] - state.targets[1]) * (state.age > 1)


@term
def action_smoothness_2(state: State, config: RewardConfig) -> Tensor:
    return _squares(state.targets[0] - 2 * state.targets[1] + state.targets[2]) * (state.age > 2)


@term
def torques(state: State, config: RewardConfig) -> Tensor:
    return _squares(state.torque_nm)


@term
def power(state: State, config: RewardConfig) -> Tensor:
    """Mechanical, in watts, with braking counted as driving."""
    return (state.torque_nm * state.robots.dq).abs().sum(1)


@term
def mean_power(state: State, config: RewardConfig) -> Tensor:
    """As `power`, but over the whole step, and at each physics step's mean speed.

    At the end speed, a coarse simulation charges for work that no motor does.
    """
    if not state.strokes:
        return power(state, config)
    torques_nm, before = map(torch.stack, zip(*state.strokes))
    after = torch.cat([before[1:], state.robots.dq[None]])
    return (torques_nm * (before + after)).abs().mean(0).sum(1) / 2


@term
def log_power(state: State, config: RewardConfig) -> Tensor:
    """Of `mean_power`. A watt weighs less in a costly gait, so saving them does not bend that gait."""
    return torch.log1p(mean_power(state, config) / config.power_scale_w)


@term
def lin_vel_z(state: State, config: RewardConfig) -> Tensor:
    return state.lin_vel[:, 2].square()


@term
def ang_vel_xy(state: State, config: RewardConfig) -> Tensor:
    return _squares(state.robots.gyro[:, :2])


@term
def stand_still(state: State, config: RewardConfig) -> Tensor:
    """Joint speeds of a robot that should stand."""
    return state.robots.dq.abs().sum(1) * (1 - state.gait.stepping[:, 0])
