"""How each simulated robot differs from the description."""

from __future__ import annotations

import torch
from torch import Tensor

from go2_policy.arrays import like
from go2_policy.errors import Go2Error, known
from go2_policy.robot.description import GRAVITY_M_S2
from go2_training.backends.base import Backend
from go2_training.env.config import EnvConfig, JointRanges
from go2_training.env.random import Random

# Values of each quantity for a robot, and how many of them are drawn apart.
_BODY = {
    "friction": (1, 1),
    "ground_friction": (1, 1),
    "restitution": (1, 1),
    "payload_kg": (1, 1),
    "com_offset_m": (3, 3),
}
_MOTORS = {
    "motor_strength": (12, 1),
    "motor_offset_rad": (12, 12),
    "kp_factor": (1, 1),
    "kd_factor": (1, 1),
    "joint_friction_nm": (12, 1),
    "joint_damping": (12, 1),
    "delay_ms": (1, 1),
}
_FEET = {"foot_torsion_m": (1, 1), "foot_rolling_m": (1, 1)}


class Randomization:
    """`values` holds each quantity of `RandomizationConfig`, with a row for each robot."""

    def __init__(self, config: EnvConfig, backend: Backend, random: Random) -> None:
        self._config, self._backend, self._random = config.randomization, backend, random
        sizes = {**_BODY, **_MOTORS, **_FEET}
        self.feet_resist = any(getattr(self._config, name)[1] for name in _FEET)
        self.values = {
            n: torch.zeros(config.count, size, device=random.device) for n, (size, _) in sizes.items()
        }
        self._known = self._config.dynamics.model_dump(exclude_none=True)
        if "floor_friction" in self._known:
            self._known["friction"] = self._known["ground_friction"] = self._known["floor_friction"]
        self._joint_ranges = {
            name: torch.tensor([ranges.hip, ranges.thigh, ranges.calf] * 4, device=random.device).unbind(1)
            for name, ranges in self._config
            if isinstance(ranges, JointRanges)
        }
        self._pinned: set[str] = set()
        self._gravity_steps = config.steps(self._config.gravity_interval_s)
        self._tilted_steps = round(self._config.gravity_share * self._gravity_steps)
        self.gravity_offset = torch.zeros(3, device=random.device)
        self.down = like((0.0, 0.0, -1.0), self.gravity_offset)
        self._redraw_bodies(torch.arange(config.count, device=random.device))

    def pin(self, **values: Tensor) -> None:
        """Give each robot its own value of these quantities, (N,) or (N, size), and draw them no more."""
        count, given = len(self.values["friction"]), {}
        for name, value in values.items():
            target = self.values[known("randomised quantity", name, self.values)]
            rows = torch.as_tensor(value).to(target)
            if rows.shape not in ((count,), (count, 1), target.shape) or not rows.isfinite().all():
                raise Go2Error(f"{name} needs finite values of shape {tuple(target.shape)}, or one a robot")
            # The config knows what is physical.
            type(self._config).parse({name: [float(rows.min()), float(rows.max())]}, "the pinned dynamics")
            if name == "delay_ms" and rows.max() > self._config.delay_ms[1]:
                raise Go2Error(f"a delay of {rows.max():g} ms needs env.randomization.delay_ms to reach it")
            given[name] = rows.reshape(count, -1)
        if "friction" in given and self._config.ground_friction is None:
            given.setdefault("ground_friction", given["friction"])
        for name, rows in given.items():
            self.values[name][:] = rows
        self._pinned.update(given)
        self.feet_resist = self.feet_resist or any(name in given for name in _FEET)
        if any(name in given for name in _BODY):
            self._send_bodies(torch.arange(count, device=self._random.device))

    def redraw(self, ids: Tensor) -> None:
        self._draw(ids, _MOTORS)
        if self.feet_resist:
            self._draw(ids, _FEET)
        if self._config.point_feet_share:
            rubber = ~self._random.chance(self._config.point_feet_share, len(ids), 1)
            for name in _FEET.keys() - self._pinned:
                self.values[name][ids] *= rubber
        if self._config.redraw_bodies:
            self._redraw_bodies(ids)

    def update_gravity(self, step: int) -> None:
        moment = step % self._gravity_steps
        if self._config.gravity_m_s2 == (0.0, 0.0) or moment not in (0, self._tilted_steps):
            return
        self.gravity_offset = self._random.uniform(self._config.gravity_m_s2, 3) * (
            moment < self._tilted_steps
        )
        gravity = self.gravity_offset + like((0.0, 0.0, -GRAVITY_M_S2), self.gravity_offset)
        self.down = gravity / gravity.norm()
        self._backend.set_gravity(gravity)

    def _draw(self, ids: Tensor, quantities: dict[str, tuple[int, int]]) -> None:
        for name, (size, draws) in quantities.items():
            if name in self._pinned:
                continue
            if name in self._known:
                factor = 1 + self._random.around_zero(self._config.spread, len(ids), draws)
                drawn = like(self._known[name], factor) * factor
            elif getattr(self._config, name) is None:  # The ground is as the robot, so their mean is too.
                drawn = self.values["friction"][ids]
            elif name in self._joint_ranges:
                low, high = self._joint_ranges[name]
                drawn = self._random.uniform((low, high), len(ids), size)
            else:
                drawn = self._random.uniform(getattr(self._config, name), len(ids), draws)
            self.values[name].index_copy_(0, ids, drawn.expand(-1, size))

    def _redraw_bodies(self, ids: Tensor) -> None:
        self._draw(ids, _BODY)
        self._send_bodies(ids)

    def _send_bodies(self, ids: Tensor) -> None:
        friction, ground, *rest = (self.values[name][ids] for name in _BODY)
        self._backend.set_bodies(ids, (friction + ground) / 2, *rest)
