import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from go2_policy.robot.state import MotorCommand
from go2_policy.wire.codec import decode_command, decode_foreign, decode_state, encode_command
from go2_policy.wire.layout import LOW_CMD, LOW_STATE, Message, checksum
from support.captures import COMMAND_CRC, STATE_CRC, real_command, real_state, real_state_payload


def carried_crc(payload):
    return int.from_bytes(payload[-4:], "little")


def test_the_two_real_messages_give_their_checksums():
    assert carried_crc(encode_command(real_command())) == COMMAND_CRC
    assert carried_crc(real_state_payload()) == STATE_CRC


def test_the_images_have_the_sizes_of_the_c_structs():
    assert (LOW_CMD.dtype.itemsize, LOW_STATE.dtype.itemsize) == (812, 1180)


@given(st.lists(st.integers(0, 2**32 - 1), min_size=1, max_size=20))
def test_the_checksum_equals_one_worked_bit_by_bit(words):
    crc = 0xFFFFFFFF
    for word in words:
        crc ^= word
        for _ in range(32):
            crc = (crc << 1 ^ 0x04C11DB7 * (crc >> 31)) & 0xFFFFFFFF
    assert checksum(np.array([*words, 0], "<u4").view(np.uint8)) == crc


def test_the_real_state_decodes_to_its_readings():
    state = real_state()
    assert (state.tick_ms, state.battery_percent, state.bit_flag) == (5129489, 63, 0x24)
    assert (state.battery_v, state.battery_a) == pytest.approx((29.543966, -3.63))
    assert (state.quat_wxyz[0], state.accel[2], state.q[11]) == pytest.approx(
        (-0.94954824, 9.5492735, -1.5223)
    )
    assert state.motor_temperature_c[11] == 78
    assert not state.motor_error.any()
    assert state.remote == bytes(40)


def test_a_decoded_state_is_not_changed_by_the_next():
    state = real_state()
    decode_state(Message(LOW_STATE).pack())
    assert state.q[0] == pytest.approx(0.04810357)


def test_any_flipped_bit_is_refused_unless_it_is_padding():
    payload = real_state_payload()
    accepted = []
    for position in range(4, len(payload)):
        damaged = bytearray(payload)
        damaged[position] ^= 1 << position % 8
        state = decode_state(bytes(damaged))
        if state:
            accepted.append(position)
            np.testing.assert_equal(vars(state), vars(real_state()))
    # After the bandwidth, the first mode, 19 more modes, 20 temperatures, the flags and the board's heat.
    assert len(accepted) == 2 + 2 + 19 * 3 + 20 * 3 + 3 + 2


@given(st.binary(max_size=1300))
def test_arbitrary_bytes_are_refused_quietly(data):
    for payload in (data, real_state_payload()[:6] + data.ljust(1200, b"\1")):
        assert decode_state(payload) is None
        assert decode_command(payload) is None
        assert np.isnan(decode_foreign(payload).kp).all()


def test_a_signed_command_with_the_wrong_head_is_refused():
    assert decode_command(Message(LOW_CMD).pack()) is None


def test_hazardous_fields_stay_zero_even_after_reading_a_command_that_sets_them():
    message = Message(LOW_CMD)
    message.unpack(encode_command(real_command()))
    message.fields["bms_cmd"]["off"], message.fields["gpio"] = 0xA5, 3
    assert decode_command(message.pack())
    assert message.unpack(encode_command(MotorCommand(*np.full((5, 12), -1e30))))
    assert (message.fields["bms_cmd"]["off"], message.fields["gpio"]) == (0, 0)


def test_a_motor_on_standby_has_no_set_points():
    message = Message(LOW_CMD)
    message.unpack(encode_command(real_command()))
    message.fields["motor_cmd"]["mode"][4] = 0
    assert decode_command(message.pack()).kp.tolist() == [40] * 4 + [0] + [40] * 7


def test_a_motor_below_freezing_does_not_read_as_hot():
    message = Message(LOW_STATE)
    message.unpack(real_state_payload())
    message.fields["motor_state"]["temperature"][0] = 251
    assert decode_state(message.pack()).motor_temperature_c[0] == -5
