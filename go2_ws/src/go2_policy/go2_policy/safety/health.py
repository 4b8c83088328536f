"""Judges the robot by its state messages."""

from __future__ import annotations

import math

import numpy as np

from go2_policy.control.limits import Limits
from go2_policy.link.base import LowState
from go2_policy.robot.joints import JOINT_NAMES
from go2_policy.safety import checks

_COMMAND_TIMEOUT_FLAG = 0x01
_OUT_OF_ORDER_MS = 1000
_READINGS = ("quat_wxyz", "gyro", "accel", "q", "dq", "tau_est")


class Health:
    """Holds the newest state, and what is wrong with it. Each verdict is a reason, or "" for none.

    Attributes:
        corrupt: The readings cannot be true, so nothing may compute with them.
        warnings: Heat and battery.
        must_rest: Heat or battery has gone past a warning.
    """

    def __init__(self, limits: Limits) -> None:
        self._limits = limits
        self.state: LowState | None = None
        self.corrupt = self.must_rest = ""
        self.warnings: tuple[str, ...] = ()
        self._readings = b""
        self._heard_s = self._changed_s = -math.inf

    def accept(self, now_s: float, state: LowState) -> bool:
        """Take a state, unless it repeats the last or is from just before it. The tick may wrap or jump."""
        if self.state is not None and (self.state.tick_ms - state.tick_ms) % 2**32 < _OUT_OF_ORDER_MS:
            return False
        readings = np.concatenate([getattr(state, name) for name in _READINGS])
        self.corrupt = self._corruption(state, readings)
        if readings.tobytes() != self._readings:
            self._readings, self._changed_s = readings.tobytes(), now_s
        self.state, self._heard_s = state, now_s
        self._judge_reserves(state)
        return True

    def age_s(self, now_s: float) -> float:
        return now_s - self._heard_s

    def silent(self, now_s: float) -> str:
        if self.state is None:
            return "no state has come from the robot yet"
        if self.age_s(now_s) > self._limits.stale_state_s:
            return f"stale state: nothing new on rt/lowstate for {self._limits.stale_state_s * 1e3:.0f} ms"
        return ""

    def broken(self, now_s: float) -> str:
        """What stops the robot even while it lies damped."""
        problem = self.silent(now_s) or self.corrupt
        if not problem and self.state is not None and self.state.motor_error.any():
            slot = int(np.flatnonzero(self.state.motor_error)[0])
            return f"motor error {int(self.state.motor_error[slot]):#x} on {JOINT_NAMES[slot]}"
        return problem

    def tilted(self) -> str:
        if self.state is None or not checks.tilted(self.state.quat_wxyz, self._limits):
            return ""
        return f"tilt: the trunk leans more than {self._limits.tilt_rad:g} rad"

    def unfit_to_drive(self) -> str:
        """What else stops a robot that is driven."""
        assert self.state is not None
        if not self.state.motor_mode.all():
            return f"motor off: {JOINT_NAMES[int(self.state.motor_mode.argmin())]} is in standby"
        if self._limits.stop_on_command_timeout and self.state.bit_flag & _COMMAND_TIMEOUT_FLAG:
            return "command time-out: the robot reports that commands are not reaching it"
        return self.tilted()

    def frozen(self, now_s: float, driven_since_s: float) -> str:
        """A driven robot's sensors never read the same to the last bit, though its tick may run on."""
        if now_s - max(self._changed_s, driven_since_s) > self._limits.stale_state_s:
            return f"stale state: no sensor has changed for {self._limits.stale_state_s * 1e3:.0f} ms"
        return ""

    def _corruption(self, state: LowState, readings: np.ndarray) -> str:
        if not np.isfinite(readings).all():
            name = next(name for name in _READINGS if not np.isfinite(getattr(state, name)).all())
            return f"NaN or infinity in the state's {name}"
        if abs(state.quat_wxyz @ state.quat_wxyz - 1) > 0.2:
            return "corrupt state: the IMU's quaternion is not of unit length"
        outside = checks.out_of_range(state.q, self._limits)
        if outside.any():
            slot = int(outside.argmax())
            return f"joint out of range: {JOINT_NAMES[slot]} reads {state.q[slot]:.2f} rad"
        return ""

    def _judge_reserves(self, state: LowState) -> None:
        limits, slot = self._limits, int(state.motor_temperature_c.argmax())
        heat_c, percent = state.motor_temperature_c[slot], state.battery_percent
        hot = f"hot motor: {JOINT_NAMES[slot]} is at {heat_c:.0f} °C" if heat_c >= limits.motor_warn_c else ""
        low = f"low battery: {percent} %" if percent < limits.battery_warn_percent else ""
        self.warnings = tuple(filter(None, (hot, low)))
        too_hot, too_low = heat_c >= limits.motor_lie_down_c, percent < limits.battery_lie_down_percent
        self.must_rest = hot if too_hot else low if too_low else ""
