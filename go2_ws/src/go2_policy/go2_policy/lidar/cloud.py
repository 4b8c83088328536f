"""`rt/utlidar/cloud`: a sensor_msgs/PointCloud2, as CDR bytes."""

from __future__ import annotations

import struct
from typing import NamedTuple

import numpy as np

from go2_policy.errors import Go2Error
from go2_policy.wire.layout import CDR_LITTLE_ENDIAN

FRAME = "utlidar_lidar"
MAX_POINTS = 50_000
POINT = np.dtype(
    {
        "names": ["x", "y", "z", "intensity", "ring", "time"],
        "formats": ["<f4", "<f4", "<f4", "<f4", "<u2", "<f4"],
        "offsets": [0, 4, 8, 16, 20, 24],
        "itemsize": 32,
    }
)

_UINT16, _FLOAT32 = 4, 7  # PointField's codes.
_MAX_FIELDS, _AT_ONE_TIME = 32, 100
_LONGEST_S, _FURTHEST_M = 0.2, 100.0


class Cloud(NamedTuple):
    """`points_m` are in the lidar's frame. Each was measured `after_s` past the lidar's stamp."""

    stamp_s: float
    points_m: np.ndarray
    after_s: np.ndarray


class _Writer:
    def __init__(self) -> None:
        self.data = bytearray()

    def put(self, code: str, *values: int) -> None:
        self.data += bytes(-len(self.data) % struct.calcsize(code))
        self.data += struct.pack(f"<{len(values)}{code}", *values)

    def put_bytes(self, data: bytes) -> None:
        self.put("I", len(data))
        self.data += data


class _Reader:
    def __init__(self, data: memoryview) -> None:
        self._data, self._at = data, 0

    def get(self, code: str) -> int:
        size = struct.calcsize(code)
        self._at += -self._at % size + size
        return struct.unpack_from(f"<{code}", self._data, self._at - size)[0]

    def get_bytes(self) -> memoryview:
        size = self.get("I")
        self._at += size
        if self._at > len(self._data):
            raise struct.error
        return self._data[self._at - size : self._at]


def encode_cloud(cloud: Cloud) -> bytes:
    points, out = np.zeros(len(cloud.points_m), POINT), _Writer()
    points["x"], points["y"], points["z"] = cloud.points_m.T
    points["intensity"], points["ring"], points["time"] = 100.0, 1, cloud.after_s
    out.put("i", int(cloud.stamp_s), int(cloud.stamp_s % 1 * 1e9))
    out.put_bytes(FRAME.encode() + b"\0")
    out.put("I", 1, len(points), len(POINT.names or ()))
    for name, (kind, offset, *_) in (POINT.fields or {}).items():
        out.put_bytes(name.encode() + b"\0")
        out.put("I", offset)
        out.put("B", _FLOAT32 if kind.kind == "f" else _UINT16)
        out.put("I", 1)
    out.put("B", False)
    out.put("I", POINT.itemsize, points.nbytes)
    out.put_bytes(points.tobytes())
    out.put("B", True)
    return CDR_LITTLE_ENDIAN + out.data


def _parse(payload: bytes) -> tuple[float, np.ndarray]:
    """The stamp, and each point's x, y, z and time."""
    read, offsets = _Reader(memoryview(payload)[4:]), {}
    stamp_s = read.get("i") + read.get("I") / 1e9
    read.get_bytes()
    count, fields = read.get("I") * read.get("I"), read.get("I")
    if count > MAX_POINTS:
        raise Go2Error(f"it has {count} points, and the limit is {MAX_POINTS}")
    if payload[:2] != CDR_LITTLE_ENDIAN[:2] or fields > _MAX_FIELDS:
        raise struct.error
    for _ in range(fields):
        name, offset, kind, _ = bytes(read.get_bytes()[:-1]), read.get("I"), read.get("B"), read.get("I")
        if kind == _FLOAT32:
            offsets[name] = offset
    big_endian, size, _, data = read.get("B"), read.get("I"), read.get("I"), read.get_bytes()
    if not count:
        raise Go2Error("it is empty")
    for name in (name for name in (b"x", b"y", b"z", b"time") if name not in offsets):
        raise Go2Error(f"it has no float32 field {name.decode()}")
    wanted = [offsets[name] for name in (b"x", b"y", b"z", b"time")]
    if big_endian or len(data) != count * size or max(wanted) + 4 > size:
        raise struct.error
    return stamp_s, np.stack([np.ndarray(count, "<f4", data, offset, size) for offset in wanted], 1)


def decode_cloud(payload: bytes) -> Cloud:
    """Raises Go2Error, with the reason, for a cloud of no use. Stray bad points are left out."""
    try:
        stamp_s, values = _parse(payload)
    except struct.error:
        raise Go2Error("it is malformed") from None
    sound = (abs(values[:, :3]) < _FURTHEST_M).all(1) & (values[:, 3] >= 0) & (values[:, 3] < _LONGEST_S)
    if 2 * sound.sum() < len(sound):
        raise Go2Error("most of its points are NaN or out of range")
    values = values[sound].astype(float)
    if len(values) > _AT_ONE_TIME and not np.ptp(values[:, 3]):
        raise Go2Error("its points have no times")
    return Cloud(stamp_s, values[:, :3], values[:, 3])
