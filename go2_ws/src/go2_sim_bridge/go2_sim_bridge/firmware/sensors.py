"""Fills `rt/lowstate` as the robot does, down to the constants seen in a real message."""

from __future__ import annotations

import math
from typing import Literal

import mujoco
import numpy as np

from go2_policy.robot.rotations import quat_from_rpy
from go2_policy.wire.layout import HEAD, LOW_STATE, Message
from go2_policy.wire.remote import NO_REMOTE, Remote
from go2_sim_bridge.conditions import Conditions
from go2_sim_bridge.physics.body import Body
from go2_sim_bridge.physics.motors import Motors, battery_volts

IdleRemote = Literal["centred", "zeros", "timed_out"]

_UNTOUCHED = Remote()
_NOT_CHARGING, _REMOTE_TIMEOUT, _COMMAND_TIMEOUT = 0x04, 0x20, 0x01
_FOOT_COUNTS_PER_N = 0.7
# Standard deviations for q, dq, gyro and accel, about the scatter in a standing robot's message.
_NOISE = np.repeat([1e-4, 0.025, 0.008, 0.04], [12, 12, 3, 3])


def _rpy(w: float, x: float, y: float, z: float) -> tuple[float, float, float]:
    """`rpy_from_quat` for one unit quaternion, ten times cheaper."""
    return (
        math.atan2(2 * (w * x + y * z), 1 - 2 * (x * x + y * y)),
        math.asin(max(-1.0, min(1.0, 2 * (w * y - z * x)))),
        math.atan2(2 * (w * z + x * y), 1 - 2 * (y * y + z * z)),
    )


class Sensors:
    def __init__(self, rng: np.random.Generator, noisy: bool) -> None:
        self._rng, self._noise = rng, _NOISE * noisy
        self._message = Message(LOW_STATE)
        self.fields = top = self._message.fields
        imu, self._motors, self._bms = top["imu_state"], top["motor_state"][:12], top["bms_state"]
        self._views = {
            "quat": imu["quaternion"], "gyro": imu["gyroscope"], "accel": imu["accelerometer"],
            "rpy": imu["rpy"], **{name: self._motors[name] for name in ("q", "dq", "tau_est")},
        }  # fmt: skip
        top["head"], top["temperature_ntc1"], top["temperature_ntc2"] = list(HEAD), 45, 41
        imu["temperature"], self._motors["lost"], self._motors["reserve"] = 79, 5, (0, 525)
        self._bms[...] = (1, 16, 8, 0, 0, 17, (31, 30), (32, 32), 0)

    def measure(self, body: Body, motors: Motors, faults: Conditions) -> None:
        views, noise = self._views, self._noise * self._rng.standard_normal(len(_NOISE))
        quat = -body.quat_wxyz  # The same rotation. The robot does not keep w positive either.
        if faults.rpy_bias_rad is not None:
            mujoco.mju_mulQuat(quat, quat.copy(), quat_from_rpy(faults.rpy_bias_rad))
        views["quat"][:], views["rpy"][:] = quat, _rpy(*quat.tolist())
        views["q"][:] = body.q + noise[:12]
        views["dq"][:] = body.dq + noise[12:24]
        views["gyro"][:] = body.ang_vel + noise[24:27] + faults.gyro_bias_rad_s
        views["accel"][:] = body.accel + noise[27:] + faults.accel_bias_m_s2
        views["tau_est"][:] = motors.reported_nm
        self.fields["foot_force"] = np.minimum(_FOOT_COUNTS_PER_N * body.foot_force_n, 4095)
        for name in faults.nan_fields:
            views[name][0] = math.nan

    def report_health(self, motors: Motors, faults: Conditions) -> None:
        self._motors["mode"] = faults.motor_on * motors.powered
        self._motors["reserve"][:, 0] = faults.motor_error
        heat_c = np.maximum(motors.temperature_c, faults.least_temperature_c)
        self._motors["temperature"] = np.minimum(heat_c, 127)
        percent = min(motors.battery_percent, faults.most_battery_percent)
        volts = battery_volts(percent)
        self._bms["soc"], self._bms["current"] = math.ceil(percent), -1000 * motors.drawn_w / volts
        self._bms["cell_vol"][:8] = 1000 * volts / 8
        self.fields["power_v"], self.fields["power_a"] = volts, motors.motor_w / volts

    def report_inputs(self, remote: Remote | None, commands_timed_out: bool, idle: IdleRemote) -> None:
        untouched = remote == _UNTOUCHED and idle != "centred"
        lost = remote is None or (untouched and idle == "timed_out")
        self.fields["wireless_remote"] = np.frombuffer(
            remote.encode() if remote and not untouched else NO_REMOTE, np.uint8
        )
        self.fields["bit_flag"] = (
            _NOT_CHARGING | _REMOTE_TIMEOUT * lost | _COMMAND_TIMEOUT * commands_timed_out
        )

    def payload(self, tick_ms: int, faults: Conditions) -> bytes:
        if not faults.tick_frozen:
            self.fields["tick"] = tick_ms
        payload = self._message.pack()
        if faults.corrupt_share and self._rng.random() < faults.corrupt_share:
            damaged = bytearray(payload)
            # Any byte that holds data: the checksum does not cover padding.
            damaged[self._rng.choice(np.trim_zeros(np.unique(LOW_STATE.payload_index)))] ^= 0x10
            return bytes(damaged)
        return payload
