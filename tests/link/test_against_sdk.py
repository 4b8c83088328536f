"""Unitree's own SDK is the oracle."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from hypothesis.extra.numpy import arrays

pytest.importorskip("unitree_sdk2py")

from unitree_sdk2py.idl import default
from unitree_sdk2py.idl.unitree_api.msg.dds_ import Request_, Response_
from unitree_sdk2py.idl.unitree_go.msg.dds_ import LowCmd_, LowState_
from unitree_sdk2py.utils.crc import CRC

from go2_policy.link import topics
from go2_policy.robot.state import MotorCommand
from go2_policy.wire.codec import decode_command, decode_state, encode_command
from go2_policy.wire.layout import LOW_STATE, Message


@given(arrays(np.float32, (5, 12), elements=st.floats(width=32, allow_nan=False)))
def test_a_command_has_the_sdks_bytes(values):
    command, theirs = MotorCommand(*values.astype(float)), default.unitree_go_msg_dds__LowCmd_()
    theirs.head, theirs.level_flag = [0xFE, 0xEF], 0xFF
    for slot, motor in enumerate(theirs.motor_cmd):
        motor.mode = 1
        if slot < 12:
            motor.q, motor.dq, motor.kp, motor.kd, motor.tau = values[:, slot].tolist()
    theirs.crc = CRC().Crc(theirs)
    assert encode_command(command) == theirs.serialize()
    np.testing.assert_equal(vars(decode_command(theirs.serialize())), vars(command))


@given(st.integers(0, 2**32))
def test_a_state_with_every_field_random_has_the_sdks_bytes_and_values(seed):
    # Bytes below 127: no float is NaN, and no temperature is one that the SDK's checksum raises on.
    noise = np.random.default_rng(seed).integers(0, 127, 1176, np.uint8).tobytes()
    theirs = LowState_.deserialize(b"\0\1\0\0\xfe\xef" + noise[2:])
    theirs.crc = CRC().Crc(theirs)
    message = Message(LOW_STATE)
    assert message.unpack(theirs.serialize())
    assert message.pack() == theirs.serialize()

    imu, motors = theirs.imu_state, theirs.motor_state[:12]
    expected = {
        "tick_ms": theirs.tick, "quat_wxyz": imu.quaternion, "gyro": imu.gyroscope,
        "accel": imu.accelerometer,
        "q": [m.q for m in motors], "dq": [m.dq for m in motors], "tau_est": [m.tau_est for m in motors],
        "motor_mode": [m.mode for m in motors], "motor_error": [m.reserve[0] for m in motors],
        "motor_temperature_c": [m.temperature for m in motors], "foot_force": theirs.foot_force,
        "battery_percent": theirs.bms_state.soc, "battery_v": theirs.power_v,
        "battery_a": theirs.bms_state.current / 1000, "bit_flag": theirs.bit_flag,
        "remote": bytes(theirs.wireless_remote),
    }  # fmt: skip
    np.testing.assert_equal(vars(decode_state(theirs.serialize())), expected)


@pytest.mark.parametrize(
    ("ours", "theirs"),
    [
        (topics.LOW_STATE.type, LowState_),
        (topics.LOW_CMD.type, LowCmd_),
        (topics.Request, Request_),
        (topics.Response, Response_),
    ],
)
def test_each_type_has_the_sdks_hash(ours, theirs):
    assert ours.__idl__.get_type_id() == theirs.__idl__.get_type_id() is not None
