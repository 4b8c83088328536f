"""A model-based gait, which a new actor copies for a few iterations (behaviour cloning, with DAgger).

It steps on time and in the right direction, which spares PPO its long search for a first step.
It reads the true state, which the actor learns to infer.
"""

from __future__ import annotations

import math
from typing import NamedTuple

import torch
from torch import Tensor

from go2_policy.arrays import columns, indices_like, like
from go2_policy.pipeline.gait import GaitState, advance_cycle, gait_state
from go2_policy.robot.description import FOOT_RADIUS_M, GRAVITY_M_S2, MASS_KG
from go2_policy.robot.joints import sdk_indices
from go2_policy.robot.kinematics import foot_kinematics, joint_angles
from go2_policy.robot.rotations import quat_from_rpy, rotation_matrix, rpy_from_quat
from go2_training.env.env import Go2Env
from go2_training.env.reward_terms import foot_lead_s, neutral_stance
from go2_training.env.state import State


class AxisGains(NamedTuple):
    """For the trunk's speed along x or y, or about z. Each gives a foot's offset in metres.

    Attributes:
        drive_s: A stance foot's push, for each m/s that is asked.
        drag_m: Its push against dry friction.
        push_s: Its push for each m/s that the trunk is too slow.
        stride: A swinging foot's reach, as a share of the one at which it would not slip.
        catch_s: Its extra reach, for each m/s that the trunk is too fast.
    """

    drive_s: float
    drag_m: float
    push_s: float
    stride: float
    catch_s: float


class TiltGains(NamedTuple):
    """For roll or pitch.

    Attributes:
        angle: Leg length against the error; `rate_s` is against the tilt's rate.
        aim: How far off-centre feet aim their force at the trunk.
    """

    angle: float
    rate_s: float
    aim: float


class Gains(NamedTuple):
    """Found by an evolution strategy on `quick`'s reward, so at kp 30.

    Attributes:
        lead_s: How far the gait's clock runs ahead, for the motors' delay.
        hold: How far a stance foot's target follows the foot rather than the plan.
        edge: How sharply a foot changes between stance and swing; `overlap` is its stance share then.
        weight: The share of the weight that the torques carry; `square` of it comes as a square wave.
        height: How far a stance leg's length follows the commanded height rather than the present one.
        bounce_s: Leg length against the trunk's vertical speed.
        lift: Of the commanded swing height, with `lift_m` more. The arc is a sine to the power `rise`.
    """

    x: AxisGains = AxisGains(0.052, 0.0, 0.1, 1.15, 0.016)
    y: AxisGains = AxisGains(0.046, 0.0, 0.04, 1.13, 0.024)
    yaw: AxisGains = AxisGains(0.052, 0.009, 0.2, 1.13, 0.018)
    roll: TiltGains = TiltGains(0.7, 0.065, 1.06)
    pitch: TiltGains = TiltGains(0.54, 0.03, 0.45)
    lead_s: float = 0.038
    hold: float = 0.75
    edge: float = 1.9
    overlap: float = 0.93
    weight: float = 1.01
    square: float = 1.17
    height: float = 0.5
    bounce_s: float = 0.017
    lift: float = 1.03
    lift_m: float = 0.005
    rise: float = 1.2


def _feet_xy(state: State, gait: GaitState, stance: Tensor, gains: Gains) -> list[Tensor]:
    """Stance feet push towards the commanded velocity, and the others head for their next footholds."""
    (x0, y0), lead_s = neutral_stance(state), foot_lead_s(state, gait)

    def offsets(axis: AxisGains, asked: Tensor, actual: Tensor) -> tuple[Tensor, Tensor]:
        excess = actual - asked
        pushing = axis.push_s * excess - axis.drive_s * asked - axis.drag_m * (5 * asked).tanh()
        return pushing, lead_s * (axis.stride * asked + 0.6 * excess) + axis.catch_s * excess

    turn_push, turn_reach = offsets(gains.yaw, state.command("yaw_rate"), state.robots.gyro[:, 2:])
    targets = []
    for i, (now, neutral, arm) in enumerate(zip(state.foot_xy_m, (x0, y0), (-y0, x0))):
        push, reach = offsets((gains.x, gains.y)[i], state.commands[:, i, None], state.lin_vel[:, i, None])
        planned = neutral + reach + turn_reach * arm
        targets.append(planned + stance * (gains.hold * (now - planned) + push + turn_push * arm))
    return targets


def _feet_z(
    state: State, height_m: Tensor, tilt_rad: Tensor, arch: Tensor, stance: Tensor, gains: Gains
) -> Tensor:
    (x0, y0), now_m = neutral_stance(state), state.body_height_m[:, None]
    roll, pitch = (
        tilt.angle * (tilt_rad[:, i, None] - state.command(name))
        + tilt.rate_s * state.robots.gyro[:, i, None]
        for i, (name, tilt) in enumerate((("roll", gains.roll), ("pitch", gains.pitch)))
    )
    length_m = now_m + gains.height * (height_m - now_m) - gains.bounce_s * state.robots.lin_vel_world[:, 2:]
    lift_m = (gains.lift * state.command("swing_height") + gains.lift_m) * (-arch).clamp(min=0) ** gains.rise
    return FOOT_RADIUS_M + (lift_m - now_m).lerp(y0 * roll - x0 * pitch - length_m, stance)


def _support_nm(
    state: State, tilt: Tensor, load: Tensor, stance: Tensor, height_m: Tensor, gains: Gains
) -> Tensor:
    """Joint torques that carry the weight. At the true pose: at the target, they would undo the push."""
    share, aims = stance / (stance.sum(1, keepdim=True) + 1e-3), (gains.pitch.aim, gains.roll.aim)
    lean = [-aim * (share * feet).sum(1, keepdim=True) / height_m for aim, feet in zip(aims, state.foot_xy_m)]
    direction = torch.cat([*lean, torch.ones_like(height_m)], 1)[:, None] @ tilt
    force_n = MASS_KG * GRAVITY_M_S2 / 4 * (gains.weight * load)[..., None] * direction
    return -(foot_kinematics(state.robots.q)[1] * force_n[..., None]).sum(2).flatten(1)


def guide_action(env: Go2Env, gains: Gains = Gains()) -> Tensor:  # noqa: B008
    state, spec = env.state, env.config.policy
    gait = gait_state(
        advance_cycle(state.gait.cycle, state.commands, gains.lead_s), state.commands, spec.gait
    )
    arch, stepping = torch.sin(2 * math.pi * gait.warped) * gait.stepping, gait.stepping > 0
    stance = torch.where(stepping, (gains.overlap + gains.edge * arch).clamp(0, 1), 1.0)
    # A square wave and a half sine, each of which averages one over a cycle.
    load = (arch.clamp(min=0) * math.pi / 2).lerp(stance, gains.square) / state.command("duty")
    load = torch.where(stepping, load, 1.0)
    height_m = (env.config.rewards.body_height_m + state.command("body_height")).clamp(min=0.1)
    tilt_rad = rpy_from_quat(state.robots.quat_wxyz) * like((1.0, 1.0, 0.0), arch)
    tilt = rotation_matrix(quat_from_rpy(tilt_rad))

    feet_z = _feet_z(state, height_m, tilt_rad, arch, stance, gains)
    target = joint_angles(torch.stack([*_feet_xy(state, gait, stance, gains), feet_z], -1) @ tilt)
    target = target + _support_nm(state, tilt, load, stance, height_m, gains) / env.pipeline.kp
    order = indices_like(tuple(sdk_indices(spec.joint_names)), target)
    offset = columns(target - env.pipeline.default_pose, order)
    return (offset / like(spec.action_scale, offset)).clamp(*spec.action_clip)
