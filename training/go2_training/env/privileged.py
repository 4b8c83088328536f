"""What only a simulator knows: inputs of the critic, and targets of the estimator."""

from __future__ import annotations

from typing import Any, Callable, NamedTuple

import torch
from torch import Tensor

from go2_policy.errors import Go2Error, known
from go2_policy.pipeline.symmetry import FEET, JOINTS, ROTATION, VECTOR
from go2_policy.pipeline.terms import XYZ
from go2_policy.robot.joints import JOINT_NAMES, LEGS
from go2_training.env.randomization import Randomization
from go2_training.env.reward_terms import stance_error_m, tilt_error
from go2_training.env.state import State

_ONE, _SAME = ("",), (1,) * 12


class PrivilegedTerm(NamedTuple):
    """`parts` names its values, and `mirror` has their signs. A height scan's parts are its points."""

    compute: Callable[[Any, Randomization], Tensor]
    parts: tuple[str, ...] = _ONE
    mirror: tuple[int, ...] = (1,)


def _drawn(name: str, parts: tuple[str, ...] = _ONE, mirror: tuple[int, ...] = (1,)) -> PrivilegedTerm:
    return PrivilegedTerm(lambda _, drawn: drawn.values[name], parts, mirror)


PRIVILEGED_TERMS = {
    "friction": _drawn("friction"),
    "ground_friction": _drawn("ground_friction"),
    "restitution": _drawn("restitution"),
    "payload": _drawn("payload_kg"),
    "com_offset": _drawn("com_offset_m", XYZ, VECTOR),
    "motor_strength": _drawn("motor_strength", JOINT_NAMES, _SAME),
    "motor_offset": _drawn("motor_offset_rad", JOINT_NAMES, JOINTS),
    "kp_factor": _drawn("kp_factor"),
    "kd_factor": _drawn("kd_factor"),
    "delay": _drawn("delay_ms"),
    "gravity_offset": PrivilegedTerm(
        lambda s, drawn: drawn.gravity_offset.expand(len(s.age), 3), XYZ, VECTOR
    ),
    "foot_torsion": _drawn("foot_torsion_m"),
    "foot_rolling": _drawn("foot_rolling_m"),
    "body_height": PrivilegedTerm(lambda s, _: s.body_height_m[:, None]),
    "height_less_command": PrivilegedTerm(lambda s, _: s.body_height_m[:, None] - s.command("body_height")),
    "tilt_error": PrivilegedTerm(lambda s, _: tilt_error(s), XYZ[:2], VECTOR[:2]),
    "stance_error": PrivilegedTerm(lambda s, _: stance_error_m(s), ("length", "width"), (1, 1)),
    "lin_vel": PrivilegedTerm(lambda s, _: s.lin_vel, XYZ, VECTOR),
    "lin_vel_error": PrivilegedTerm(lambda s, _: s.lin_vel[:, :2] - s.commands[:, :2], XYZ[:2], VECTOR[:2]),
    "ang_vel": PrivilegedTerm(lambda s, _: s.robots.gyro, XYZ, ROTATION),
    "clock": PrivilegedTerm(lambda s, _: s.gait.wave(), LEGS, FEET),
    "desired_contact": PrivilegedTerm(lambda s, _: s.desired_contact, LEGS, FEET),
    "foot_contact": PrivilegedTerm(lambda s, _: s.foot_contact, LEGS, FEET),
    "foot_height": PrivilegedTerm(lambda s, _: s.foot_height_m, LEGS, FEET),
    "eased": PrivilegedTerm(lambda s, _: (s.age < 0 if s.eased is None else s.eased).float()[:, None]),
    "height_scan": PrivilegedTerm(lambda s, _: s.height_scan_m, (), ()),
}


class Privileged:
    """Maps each term's range to [-1, 1]. `slots` gives the term and part of each value."""

    def __init__(
        self,
        ranges: dict[str, tuple[float, float]],
        scan_points: int,
        device: torch.device,
        table: dict[str, PrivilegedTerm] = PRIVILEGED_TERMS,
    ) -> None:
        self._terms = [table[known("privileged term", name, table)] for name in ranges]
        points = tuple(map(str, range(scan_points)))
        self.slots = [
            (name, part) for name, term in zip(ranges, self._terms) for part in term.parts or points
        ]
        for name, (low, high) in ranges.items():
            if low == high:
                raise Go2Error(f"env.privileged.{name} needs a range with some width, as in [0, 1]")
        low, high = torch.tensor([ranges[name] for name, _ in self.slots], device=device).view(-1, 2).T
        self.center, self._scale = (low + high) / 2, 2 / (high - low)

    def observe(self, state: State, drawn: Randomization) -> Tensor:
        values = [state.commands[:, :0], *(term.compute(state, drawn) for term in self._terms)]
        return ((torch.cat(values, 1) - self.center) * self._scale).clamp(-10, 10)
