import math
import struct

from hypothesis import given
from hypothesis import strategies as st

from go2_policy.wire.remote import Key, Remote


def test_keys_and_sticks_lie_where_unitree_puts_them():
    data = bytearray(40)
    data[2], data[3] = 0b0010_0000, 0b0000_0010
    for offset, value in ((4, 0.25), (8, -0.5), (12, 0.75), (20, 1.0)):
        struct.pack_into("<f", data, offset, value)
    remote = Remote.decode(bytes(data))
    assert remote == Remote(Key.L2 | Key.B, lx=0.25, rx=-0.5, ry=0.75, ly=1.0)
    assert remote.encode()[2:] == data[2:]


def test_an_untouched_remote_differs_from_none():
    assert Remote.decode(bytes(40)) is None
    assert Remote.decode(Remote().encode()) == Remote()


def test_a_chord_needs_all_its_keys():
    assert Remote(Key.L2 | Key.B | Key.UP).pressed(Key.L2 | Key.B)
    assert not Remote(Key.B).pressed(Key.L2 | Key.B)


def test_the_stop_survives_a_broken_stick():
    assert Remote.decode(Remote(Key.L2 | Key.B, ly=math.nan).encode()) == Remote(Key.L2 | Key.B)


@given(st.binary(min_size=40, max_size=40).filter(any))
def test_any_bytes_give_sticks_in_range_that_encode_to_the_same(data):
    remote = Remote.decode(data)
    assert all(-1 <= stick <= 1 for stick in (remote.lx, remote.ly, remote.rx, remote.ry))
    assert Remote.decode(remote.encode()) == remote
