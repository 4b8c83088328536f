"""From joint targets to the torque on each joint, through the delay and the shared motor model."""

from __future__ import annotations

import math

import torch
from torch import Tensor

from go2_policy.pipeline.motors import MotorModel
from go2_policy.robot.description import ROTOR_INERTIA_KG_M2
from go2_training.env.config import EnvConfig


class Motors:
    """Call `command` once a policy step, and `torque` once a physics step.

    `values` are the randomised quantities. `targets` holds the last few commands, newest first.
    """

    def __init__(self, config: EnvConfig, values: dict[str, Tensor], kp: Tensor, kd: Tensor) -> None:
        self._config, self._values, self._kp, self._kd = config, values, kp, kd
        randomization = config.randomization
        longest_ms = max(randomization.delay_ms[1], 2 * (randomization.dynamics.delay_ms or 0.0))
        depth = max(3, 2 + math.ceil(longest_ms / 1000 / config.policy.dt))
        self.targets = kp.new_zeros(depth, config.count, 12)
        self.motor_torque_nm = kp.new_zeros(config.count, 12)
        self.strokes: list[tuple[Tensor, Tensor]] = []
        self._rows = torch.arange(config.count, device=kp.device)
        net = config.motors.net
        if net:
            net.require_gains(config.policy.kp, config.policy.kd)
        self._model = MotorModel(self.motor_torque_nm, config.physics_dt_s, net, not config.motors.curve)
        # Dry friction is this steep near rest: any steeper and it would reverse a joint within one step.
        rotor = randomization.dynamics.rotor_inertia_kg_m2 or ROTOR_INERTIA_KG_M2
        self._friction_slope = kp.new_tensor(rotor) / config.physics_dt_s / 2

    def reset(self, ids: Tensor, q: Tensor) -> None:
        """Until the first command arrives, the motors hold the pose."""
        self.targets[:, ids] = q
        self._model.reset(ids)

    def command(self, target: Tensor) -> None:
        self.targets = torch.cat([target[None], self.targets[:-1]])
        self.strokes = []
        self._delay_steps = (
            (self._values["delay_ms"][:, 0] / (1000 * self._config.physics_dt_s)).round().long()
        )
        self._gains = self._kp * self._values["kp_factor"], self._kd * self._values["kd_factor"]

    def torque(self, substep: int, q: Tensor, dq: Tensor) -> Tensor:
        """The motor's torque, less the joint's friction."""
        values, substeps = self._values, self._config.substeps
        age = torch.div(self._delay_steps + (substeps - 1 - substep), substeps, rounding_mode="floor")
        target = self.targets[age, self._rows] + values["motor_offset_rad"]
        self.motor_torque_nm = self._model.torque(target, q, dq, *self._gains, values["motor_strength"])
        self.strokes.append((self.motor_torque_nm, dq))
        dry = (self._friction_slope * dq).clamp(-values["joint_friction_nm"], values["joint_friction_nm"])
        return self.motor_torque_nm - dry - values["joint_damping"] * dq
