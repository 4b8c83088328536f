"""States and commands to and from their DDS payloads, in microseconds. Values travel as float32."""

from __future__ import annotations

import threading

import numpy as np

from go2_policy.robot.state import LowState, MotorCommand
from go2_policy.wire.layout import HEAD, LOW_CMD, LOW_STATE, Message

_SET_POINTS = ("q", "dq", "kp", "kd", "tau")  # MotorCommand's order.


class _Buffers(threading.local):
    """Messages and views into them, made once for each thread: making a view costs more than using it."""

    def __init__(self) -> None:
        # Nothing but the set points is ever written here, so `bms_cmd.off` and `gpio`, which can cut the
        # robot's power, stay zero.
        outgoing = Message(LOW_CMD)
        outgoing.fields["head"], outgoing.fields["level_flag"] = list(HEAD), 0xFF
        motors = outgoing.fields["motor_cmd"]
        motors["mode"] = 1
        self.outgoing = outgoing, [motors[name][:12] for name in _SET_POINTS]

        incoming = Message(LOW_CMD)
        motors = incoming.fields["motor_cmd"][:12]
        self.incoming = incoming, motors["mode"], [motors[name] for name in _SET_POINTS]

        state = Message(LOW_STATE)
        top = state.fields
        imu, motors, bms = top["imu_state"], top["motor_state"][:12], top["bms_state"]
        self.state = state, (
            top["tick"], imu["quaternion"], imu["gyroscope"], imu["accelerometer"],
            motors["q"], motors["dq"], motors["tau_est"], motors["mode"], motors["reserve"][:, 0],
            motors["temperature"].view(np.int8),  # Signed in the firmware: a frost is not 250 °C.
            top["foot_force"], bms["soc"], top["power_v"], bms["current"], top["bit_flag"],
            top["wireless_remote"],
        )  # fmt: skip


_buffers = _Buffers()


def encode_command(command: MotorCommand) -> bytes:
    message, (q, dq, kp, kd, tau) = _buffers.outgoing
    q[:], dq[:], kp[:], kd[:], tau[:] = command.q, command.dq, command.kp, command.kd, command.tau
    return message.pack()


def decode_command(payload: bytes) -> MotorCommand | None:
    """The command, if the payload is intact. A motor told to stand by has all its set points zero."""
    message, mode, set_points = _buffers.incoming
    if not message.unpack(payload):
        return None
    values = np.array(set_points, dtype=float)
    if np.count_nonzero(mode) < 12:
        values[:, mode == 0] = 0.0
    return MotorCommand(*values)


def decode_foreign(payload: bytes) -> MotorCommand:
    """Another writer's command; all NaN if it cannot be read."""
    return decode_command(payload) or MotorCommand(*np.full((5, 12), np.nan))


def decode_state(payload: bytes) -> LowState | None:
    """The state, if the payload is intact."""
    message, views = _buffers.state
    if not message.unpack(payload):
        return None
    tick, quat, gyro, accel, q, dq, tau, mode, error, heat, feet, soc, volts, milliamps, flags, remote = views
    return LowState(
        tick_ms=tick.item(),
        quat_wxyz=quat.astype(float),
        gyro=gyro.astype(float),
        accel=accel.astype(float),
        q=q.astype(float),
        dq=dq.astype(float),
        tau_est=tau.astype(float),
        motor_mode=mode.astype(int),
        motor_error=error.astype(int),
        motor_temperature_c=heat.astype(float),
        foot_force=feet.astype(float),
        battery_percent=soc.item(),
        battery_v=volts.item(),
        battery_a=milliamps.item() / 1000,
        bit_flag=flags.item(),
        remote=remote.tobytes(),
    )
