"""A crude model-based gait, which a new actor copies for a few iterations.

It stumbles and often falls, but it steps on time and in the right direction. That spares PPO its long
search for a first step. It reads the true state, which the actor learns to infer.
"""

from __future__ import annotations

import math

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.pipeline.gait import GaitState, advance_cycle, gait_state
from go2_policy.robot.description import FOOT_RADIUS_M, GRAVITY_M_S2, MASS_KG
from go2_policy.robot.joints import sdk_indices
from go2_policy.robot.kinematics import foot_kinematics, joint_angles
from go2_policy.robot.rotations import quat_from_rpy, rotation_matrix, rpy_from_quat
from go2_training.env.env import Go2Env
from go2_training.env.reward_terms import foot_lead_s, neutral_stance
from go2_training.env.state import State

# Gains from a short random search, at kp 30.
_LATENCY_S = 0.035
_PUSH_S = 0.08  # A stance foot's push, for each m/s that the trunk is too slow.
_CATCH_S = 0.03  # A swinging foot's extra reach, for each m/s that it is too fast.
_LEVELLING, _LEVELLING_S = 0.7, 0.06  # Leg length against tilt, and against its rate.
_AIM = (0.6, 0.75)  # How far off-centre feet aim their force at the trunk, along x and y.


def _feet_xy(state: State, gait: GaitState, stance: Tensor) -> tuple[Tensor, Tensor]:
    """Stance feet push towards the commanded velocity, and the others head for their next footholds."""
    (x0, y0), lead_s, targets = neutral_stance(state), foot_lead_s(state, gait), []
    for axis, (now, neutral, arm) in enumerate(zip(state.foot_xy_m, (x0, y0), (-y0, x0))):
        asked = state.commands[:, axis, None] + state.command("yaw_rate") * arm
        excess = state.lin_vel[:, axis, None] + state.robots.gyro[:, 2:] * arm - asked
        swinging = neutral + lead_s * (asked + 0.6 * excess) + _CATCH_S * excess
        targets.append(swinging.lerp(now - _LATENCY_S * asked + _PUSH_S * excess, 0.8 * stance))
    return targets[0], targets[1]


def _feet_z(state: State, height_m: Tensor, tilt_rad: Tensor, arch: Tensor, stance: Tensor) -> Tensor:
    x0, y0 = neutral_stance(state)
    error = tilt_rad[:, :2] - torch.cat([state.command("roll"), state.command("pitch")], 1)
    correction = _LEVELLING * error + _LEVELLING_S * state.robots.gyro[:, :2]
    standing = y0 * correction[:, :1] - x0 * correction[:, 1:] - height_m
    swinging = state.command("swing_height") * (-arch).clamp(min=0) - state.body_height_m[:, None]
    return FOOT_RADIUS_M + swinging.lerp(standing, stance)


def _support_nm(state: State, tilt: Tensor, load: Tensor, stance: Tensor, height_m: Tensor) -> Tensor:
    """Joint torques that carry the weight. At the true pose: at the target, they would undo the push."""
    share = stance / (stance.sum(1, keepdim=True) + 1e-3)
    lean = [-aim * (share * feet).sum(1, keepdim=True) / height_m for aim, feet in zip(_AIM, state.foot_xy_m)]
    direction = torch.cat([*lean, torch.ones_like(height_m)], 1)[:, None] @ tilt
    force_n = MASS_KG * GRAVITY_M_S2 / 4 * load[..., None] * direction
    return -(foot_kinematics(state.robots.q)[1] * force_n[..., None]).sum(2).flatten(1)


def guide_action(env: Go2Env) -> Tensor:
    state, spec = env.state, env.config.policy
    gait = gait_state(advance_cycle(state.gait.cycle, state.commands, _LATENCY_S), state.commands, spec.gait)
    arch, stepping = torch.sin(2 * math.pi * gait.warped) * gait.stepping, gait.stepping > 0
    stance = torch.where(stepping, (0.5 + 3 * arch).clamp(0, 1), 1.0)
    # Half a square wave and half a sine, which averages one over a cycle.
    load = torch.where(stepping, (stance + arch.clamp(min=0) * math.pi / 2) / 2 / state.command("duty"), 1.0)
    height_m = (env.config.rewards.body_height_m + state.command("body_height")).clamp(min=0.1)
    tilt_rad = rpy_from_quat(state.robots.quat_wxyz) * like((1.0, 1.0, 0.0), arch)
    tilt = rotation_matrix(quat_from_rpy(tilt_rad))

    feet_m = torch.stack(
        [*_feet_xy(state, gait, stance), _feet_z(state, height_m, tilt_rad, arch, stance)], -1
    )
    target = joint_angles(feet_m @ tilt) + _support_nm(state, tilt, load, stance, height_m) / env.pipeline.kp
    offset = (target - env.pipeline.default_pose)[:, sdk_indices(spec.joint_names)]
    return (offset / like(spec.action_scale, offset)).clamp(*spec.action_clip)
