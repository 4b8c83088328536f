"""The twelve motor drives and the battery that feeds them."""

from __future__ import annotations

import numpy as np

from go2_policy.pipeline.actuator_net import ActuatorNetSpec
from go2_policy.pipeline.motors import MotorModel
from go2_policy.robot import joints
from go2_policy.robot.state import MotorCommand
from go2_sim_bridge.conditions import Conditions
from go2_sim_bridge.physics.body import STEP_S

# Heat and drain are plausible, not measured: an hour or two of walking, and a minute of stall to overheat.
_AMBIENT_C = 30.0
_THERMAL_TIME_S = 900.0
_RISE_C_PER_W = 5.0
_LOSS_W_PER_NM2 = 0.3 / np.array([1.0, 1.0, joints.KNEE_REDUCTION] * 4) ** 2
_IDLE_W = 70.0
_CAPACITY_AS = 8.0 * 3600
_EMPTY_V, _FULL_V = 25.6, 33.0


class Motors:
    """`reported_nm` is what the drives believe that they give; a weak motor gives less."""

    def __init__(
        self, strength: tuple[float, ...] | None, net: ActuatorNetSpec | None, battery_percent: float
    ) -> None:
        self._strength = np.array(strength or [1.0] * 12)
        self._model = MotorModel(np.zeros(12), STEP_S, net)
        self.reported_nm = np.zeros(12)
        self.temperature_c = np.full(12, _AMBIENT_C)
        self.battery_percent = battery_percent
        self.motor_w = 0.0
        self.powered = battery_percent > 0

    def torque(self, command: MotorCommand, q: np.ndarray, dq: np.ndarray, faults: Conditions) -> np.ndarray:
        """The torque on the joints for one physics step."""
        tau, on = command.tau + command.kd * command.dq, faults.motor_on if self.powered else 0.0
        strength = self._strength * faults.motor_strength * on
        torque_nm = self._model.torque(command.q, q, dq, command.kp, command.kd, strength, tau)
        self.reported_nm = self._model.reported_nm * on
        return torque_nm

    def wear(self, dq: np.ndarray, dt_s: float) -> None:
        """Heat the motors and drain the battery, as if the present load had lasted `dt_s`."""
        loss_w = _LOSS_W_PER_NM2 * self.reported_nm**2
        settled_c = _AMBIENT_C + _RISE_C_PER_W * loss_w
        self.temperature_c += (settled_c - self.temperature_c) * (dt_s / _THERMAL_TIME_S)
        self.motor_w = float(np.maximum(loss_w + self.reported_nm * dq, 0.0).sum())
        amps = self.drawn_w / battery_volts(self.battery_percent)
        self.battery_percent = max(0.0, self.battery_percent - 100 * amps * dt_s / _CAPACITY_AS)
        self.powered &= self.battery_percent > 0

    @property
    def drawn_w(self) -> float:
        return _IDLE_W + self.motor_w


def battery_volts(percent: float) -> float:
    return _EMPTY_V + (_FULL_V - _EMPTY_V) * percent / 100
