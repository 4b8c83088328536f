"""What a state adds while it follows a clip, and the reward and privileged terms that read it."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import Callable

import torch
from torch import Tensor

from go2_policy.motion.clip import Frames
from go2_policy.pipeline import reference as columns
from go2_policy.pipeline.symmetry import JOINTS, VECTOR
from go2_policy.pipeline.terms import heading_error
from go2_policy.robot.joints import JOINT_NAMES
from go2_training.backends.base import TRUNK
from go2_training.env.privileged import PRIVILEGED_TERMS, PrivilegedTerm
from go2_training.env.state import TOUCH_N, State


@dataclass
class TrackState(State):
    """`frame` is where the clip is now, and `reference` what the tracker sees of it."""

    frame: Frames = None  # type: ignore[assignment]
    reference: Tensor = None  # type: ignore[assignment]

    @cached_property
    def joint_error_rad(self) -> Tensor:
        return self.robots.q - self.frame.q

    @cached_property
    def joint_rms_rad(self) -> Tensor:
        return self.joint_error_rad.square().mean(1).sqrt()

    @cached_property
    def tilt_error(self) -> Tensor:
        return self.gravity[:, :2] - self.reference[:, 0, columns.GRAVITY]

    @cached_property
    def height_error_m(self) -> Tensor:
        return self.robots.position_m[:, 2] - self.frame.position_m[:, 2]


def alive(state: TrackState) -> Tensor:
    """A gain for the costs to eat into."""
    return torch.ones_like(state.body_height_m)


def trunk_contact(state: TrackState) -> Tensor:
    return (state.force_sizes_n[:, TRUNK] > TOUCH_N).float()


def clip_joints(state: TrackState) -> Tensor:
    return state.joint_rms_rad


def clip_lin_vel(state: TrackState) -> Tensor:
    return (state.lin_vel - state.frame.lin_vel).norm(dim=1)


def clip_ang_vel(state: TrackState) -> Tensor:
    return (state.robots.gyro - state.frame.ang_vel).norm(dim=1)


def clip_tilt(state: TrackState) -> Tensor:
    return state.tilt_error.norm(dim=1)


def clip_heading(state: TrackState) -> Tensor:
    return heading_error(state.robots.quat_wxyz, state.reference)[:, 0].abs().clamp(max=0.6)


def clip_height(state: TrackState) -> Tensor:
    return state.height_error_m.abs()


def clip_contacts(state: TrackState) -> Tensor:
    """The share of the feet that are down when they should be up, or up when they should be down."""
    return (state.foot_contact - state.frame.contact).abs().mean(1)


_OWN = (
    alive,
    trunk_contact,
    clip_joints,
    clip_lin_vel,
    clip_ang_vel,
    clip_tilt,
    clip_heading,
    clip_height,
    clip_contacts,
)
TRACK_REWARD_TERMS: dict[str, Callable] = {term.__name__: term for term in _OWN}
TRACK_PRIVILEGED_TERMS = dict(
    PRIVILEGED_TERMS,
    clip_joint_error=PrivilegedTerm(lambda s, _: s.joint_error_rad, JOINT_NAMES, JOINTS),
    clip_tilt_error=PrivilegedTerm(lambda s, _: s.tilt_error, ("x", "y"), VECTOR[:2]),
    clip_height_error=PrivilegedTerm(lambda s, _: s.height_error_m[:, None]),
)
