import math

import pytest

from go2_policy.errors import Go2Error
from go2_policy.nodes.gamepad import remote_from_joy
from go2_policy.wire.remote import Key, Remote


def buttons(count, *pressed):
    return [int(index in pressed) for index in range(count)]


def test_a_pad_at_rest_asks_for_nothing():
    assert remote_from_joy([0, 0, 1, 0, 0, 1, 0, 0], buttons(11)) == Remote()
    assert remote_from_joy([0] * 8, buttons(11)) == Remote()
    assert remote_from_joy([0] * 6, buttons(21)) == Remote()


@pytest.mark.parametrize(("axes", "count"), [(8, 15), (8, 16), (8, 13), (6, 15), (0, 0)])
def test_a_pad_whose_stop_would_not_work_is_refused(axes, count):
    with pytest.raises(Go2Error, match=f"{axes} axes and {count} buttons.*game_controller_node"):
        remote_from_joy([0] * axes, buttons(count))


def test_the_left_trigger_and_b_stop_in_both_layouts():
    assert remote_from_joy([0, 0, -1, 0, 0, 1, 0, 0], buttons(11, 1)).keys == Key.L2 | Key.B
    assert remote_from_joy([0, 0, 0, 0, -1, 0], buttons(21, 1)).keys == Key.L2 | Key.B


def test_start_and_the_cross_are_found_in_both_layouts():
    assert remote_from_joy([0, 0, 1, 0, 0, 1, -1, 0], buttons(11, 7)).keys == Key.START | Key.RIGHT
    assert remote_from_joy([0] * 6, buttons(21, 6, 14)).keys == Key.START | Key.RIGHT


def test_sticks_pushed_forward_and_left_read_as_on_the_remote():
    expected = Remote(lx=-0.25, ly=0.5, rx=-1.0)
    assert remote_from_joy([0.25, 0.5, 1, 1, 0, 1, 0, 0], buttons(11)) == expected
    assert remote_from_joy([0.25, 0.5, 1, 0, 0, 0], buttons(21)) == expected


def test_wild_axes_stay_in_range():
    assert remote_from_joy([math.nan, 7.0, 0, 0, 0, 0], buttons(21)) == Remote(ly=1.0)
