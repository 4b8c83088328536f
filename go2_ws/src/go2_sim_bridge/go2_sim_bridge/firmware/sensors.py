"""Fills `rt/lowstate` as the robot does, down to the constants seen in a real message."""

from __future__ import annotations

import math
from typing import Literal

import mujoco
import numpy as np

from go2_policy.robot.joints import KNEE_REDUCTION
from go2_policy.robot.rotations import quat_from_rpy, rpy_of_one
from go2_policy.wire.layout import HEAD, LOW_STATE, Message
from go2_policy.wire.remote import NO_REMOTE, Remote
from go2_sim_bridge.conditions import Conditions
from go2_sim_bridge.physics.body import Body
from go2_sim_bridge.physics.motors import Motors, battery_volts

IdleRemote = Literal["centred", "zeros", "timed_out"]

_UNTOUCHED = Remote()
_NOT_CHARGING, _REMOTE_TIMEOUT, _COMMAND_TIMEOUT = 0x04, 0x20, 0x01
_FOOT_COUNTS_PER_N = 0.7
# For q, dq, gyro, accel and tau_est, as real robots' logs have them: the scatter of a standing robot's
# readings, and the steps in which they come. They read gravity as 9.3 to 9.6 m/s².
_JOINT_STEPS = np.array([1, 1, 1 / KNEE_REDUCTION] * 4)
_NOISE = np.repeat([1e-4, 0.025, 0.008, 0.04, 0.0], [12, 12, 3, 3, 12])
_STEPS = np.hstack([
    3.028e-5 * _JOINT_STEPS, 0.003876 * _JOINT_STEPS, [0.001065] * 3, [0.001197] * 3, 0.02474 / _JOINT_STEPS
])  # fmt: skip
_SCALES = np.repeat([1.0, 0.97, 1.0], [29, 1, 12])  # The accelerometer's z.


class Sensors:
    def __init__(self, rng: np.random.Generator, noisy: bool) -> None:
        self._rng, self._noisy = rng, noisy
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
        views, noise = self._views, _NOISE * self._rng.standard_normal(len(_NOISE))
        read = np.concatenate((body.q, body.dq, body.ang_vel, body.accel, motors.reported_nm))
        if self._noisy:
            read = np.rint((_SCALES * read + noise) / _STEPS) * _STEPS
        quat = -body.quat_wxyz  # The same rotation. The robot does not keep w positive either.
        if faults.rpy_bias_rad is not None:
            mujoco.mju_mulQuat(quat, quat.copy(), quat_from_rpy(faults.rpy_bias_rad))
        views["quat"][:], views["rpy"][:] = quat, rpy_of_one(quat)
        views["q"][:], views["dq"][:], views["tau_est"][:] = read[:12], read[12:24], read[30:]
        views["gyro"][:] = read[24:27] + faults.gyro_bias_rad_s
        views["accel"][:] = read[27:30] + faults.accel_bias_m_s2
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
