"""One tick on the wire (decode and check a state, sign and encode a command), beside unitree_sdk2py's."""

from __future__ import annotations

import time
import timeit
from typing import Any, Callable

from go2_policy.errors import Go2Error
from go2_policy.robot.joints import STAND_POSE_RAD
from go2_policy.robot.state import MotorCommand
from go2_policy.wire.codec import decode_state, encode_command
from go2_sim_bridge.robot import SimulatedRobot

_ROUNDS = 30


def _our_tick(payload: bytes, command: MotorCommand) -> Callable[[], bytes]:
    def tick() -> bytes:
        if decode_state(payload) is None:
            raise RuntimeError("the state's checksum is wrong")
        return encode_command(command)

    return tick


def _sdk_tick(payload: bytes, command: MotorCommand) -> Callable[[], bytes]:
    """To the SDK's advantage, its command is filled in once, and its state is never made into arrays."""
    try:
        from unitree_sdk2py.idl.default import unitree_go_msg_dds__LowCmd_
        from unitree_sdk2py.idl.unitree_go.msg.dds_ import LowState_
        from unitree_sdk2py.utils.crc import CRC

        crc = CRC()
    except (ImportError, OSError):
        raise Go2Error("the baseline, unitree_sdk2py, is missing: run `scripts/with-env go2 bench`") from None
    message = unitree_go_msg_dds__LowCmd_()
    message.head, message.level_flag = [0xFE, 0xEF], 0xFF
    for motor in message.motor_cmd:
        motor.mode = 1
    for motor, q, kp, kd in zip(message.motor_cmd, command.q, command.kp, command.kd):
        motor.q, motor.kp, motor.kd = float(q), float(kp), float(kd)

    def tick() -> bytes:
        state = LowState_.deserialize(payload)
        if crc.Crc(state) != state.crc:
            raise RuntimeError("the state's checksum is wrong")
        message.crc = crc.Crc(message)
        return message.serialize()

    return tick


def _cpu_us(tick: Callable[[], bytes], calls: int) -> float:
    return timeit.timeit(tick, number=calls, timer=time.thread_time) / calls * 1e6


def run() -> dict[str, Any]:
    payload, command = SimulatedRobot().step().states[0], MotorCommand.position(STAND_POSE_RAD, 25.0, 0.5)
    ours, sdk = _our_tick(payload, command), _sdk_tick(payload, command)
    if ours() != sdk():
        raise RuntimeError("the two codecs disagree, so their times cannot be compared")
    rounds = [(_cpu_us(ours, 1000), _cpu_us(sdk, 50)) for _ in range(_ROUNDS)]
    ours_us, sdk_us = map(min, zip(*rounds))
    return {"tick_us": ours_us, "unitree_sdk2py_tick_us": sdk_us, "times_cheaper": sdk_us / ours_us}
