"""The cloud's codec, against another project's CDR and against damage."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from go2_policy.errors import Go2Error
from go2_policy.lidar.clock import LidarClock
from go2_policy.lidar.cloud import MAX_POINTS, Cloud, decode_cloud, encode_cloud

CLOUD = Cloud(1_700_000_000.25, np.array([[1.0, 2.0, 3.0], [-0.5, 0.25, 0.125]]), np.array([0.0, 0.0625]))
TYPE = "sensor_msgs/msg/PointCloud2"


@pytest.fixture(scope="module")
def store():
    typesys = pytest.importorskip("rosbags.typesys")
    return typesys.get_typestore(typesys.Stores.ROS2_FOXY)


def test_rosbags_reads_our_cloud_with_the_real_robots_layout(store):
    message = store.deserialize_cdr(encode_cloud(CLOUD), TYPE)
    assert (message.header.stamp.sec, message.header.stamp.nanosec) == (1_700_000_000, 250_000_000)
    assert (message.header.frame_id, message.height, message.width) == ("utlidar_lidar", 1, 2)
    fields = {field.name: (field.offset, field.datatype) for field in message.fields}
    assert fields == {
        "x": (0, 7),
        "y": (4, 7),
        "z": (8, 7),
        "intensity": (16, 7),
        "ring": (20, 4),
        "time": (24, 7),
    }
    assert message.point_step == 32 and message.data.view("<f4")[[8, 9, 10, 14]].tolist() == [
        -0.5,
        0.25,
        0.125,
        0.0625,
    ]


def test_we_read_a_cloud_that_rosbags_wrote_in_another_layout(store):
    message = store.deserialize_cdr(encode_cloud(CLOUD), TYPE)
    field = type(message.fields[0])
    message.header.frame_id, message.point_step, message.row_step = "a", 16, 32
    message.fields = [field(name, 4 * i, 7, 1) for i, name in enumerate(("time", "z", "y", "x"))]
    message.data = np.array([[0.01, 3, 2, 1], [0.02, 6, 5, 4]], "<f4").view(np.uint8).ravel()
    cloud = decode_cloud(bytes(store.serialize_cdr(message, TYPE)))
    assert cloud.points_m.tolist() == [[1, 2, 3], [4, 5, 6]] and cloud.after_s == pytest.approx([0.01, 0.02])
    message.fields = message.fields[1:]
    with pytest.raises(Go2Error, match="no float32 field time"):
        decode_cloud(bytes(store.serialize_cdr(message, TYPE)))


@pytest.mark.parametrize(
    ("count", "value", "cause"),
    [
        (0, 1, "empty"),
        (MAX_POINTS + 1, 1, "limit"),
        (9, np.nan, "NaN"),
        (9, 1e30, "range"),
        (999, 1, "no times"),
    ],
)
def test_a_useless_cloud_is_refused_with_its_cause(count, value, cause):
    with pytest.raises(Go2Error, match=cause):
        decode_cloud(encode_cloud(Cloud(0.0, np.full((count, 3), value), np.zeros(count))))


def test_a_stray_nan_costs_only_its_point():
    points_m = np.array([[1.0, 0, 0], [np.nan, 0, 0], [3.0, 0, 0]])
    assert decode_cloud(encode_cloud(Cloud(0.0, points_m, np.zeros(3)))).points_m[:, 0].tolist() == [1, 3]


@given(st.lists(st.tuples(st.integers(0, 260), st.integers(0, 255)), max_size=4), st.integers(0, 400))
def test_any_damage_gives_finite_points_or_a_reason(changes, length):
    payload = bytearray(encode_cloud(CLOUD))
    for place, value in changes:
        payload[place % len(payload)] = value
    try:
        cloud = decode_cloud(bytes(payload[:length]))
    except Go2Error:
        return
    assert np.isfinite(cloud.points_m).all() and len(cloud.points_m) == len(cloud.after_s) > 0


@pytest.mark.parametrize("jump_s", [0.0, 3600.0, -273 * 86400.0])
def test_the_lidars_clock_is_followed_through_drift_jitter_and_a_jump(jump_s):
    clock, rng, misses_s = LidarClock(), np.random.default_rng(0), []
    for number in range(2000):
        true_s = 0.065 * number
        stamp_s = 1.7e9 + true_s * (1 + 300e-6) + jump_s * (number >= 1000)
        offset_s = clock.offset_s(stamp_s, true_s + 0.006 + rng.exponential(0.01))
        misses_s.append(abs(stamp_s + offset_s - true_s))
    assert max(misses_s[30:1000] + misses_s[1030:]) < 0.003
