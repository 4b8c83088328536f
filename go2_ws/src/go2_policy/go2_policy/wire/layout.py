"""`LowCmd_` and `LowState_` as bytes.

Each has two layouts. The *image* is the C struct, over which the checksum runs, and which numpy can view in
place. The *payload* is the CDR that DDS carries: it packs the first motor's `mode` into the padding
before it, and so is four bytes shorter.
"""

from __future__ import annotations

import zlib
from typing import Any, Iterator

import numpy as np

HEAD = b"\xfe\xef"
CDR_LITTLE_ENDIAN = b"\x00\x01\x00\x00"
_BITS_REVERSED = bytes(int(f"{byte:08b}"[::-1], 2) for byte in range(256))

STRUCT_NAMES: dict[np.dtype, str] = {}
"""Each struct's name in the package `unitree_go`."""


def _struct(name: str, **fields: Any) -> np.dtype:
    dtype = np.dtype(list(fields.items()), align=True)
    STRUCT_NAMES[dtype] = name
    return dtype


_HEADER = {
    "head": "2u1", "level_flag": "u1", "frame_reserve": "u1", "sn": "2u4", "version": "2u4",
    "bandwidth": "u2",
}  # fmt: skip
_MOTOR_CMD = _struct("MotorCmd_", mode="u1", q="f4", dq="f4", tau="f4", kp="f4", kd="f4", reserve="3u4")
_LOW_CMD = _struct(
    "LowCmd_",
    **_HEADER, motor_cmd=(_MOTOR_CMD, 20), bms_cmd=_struct("BmsCmd_", off="u1", reserve="3u1"),
    wireless_remote="40u1", led="12u1", fan="2u1", gpio="u1", reserve="u4", crc="u4",
)  # fmt: skip
_IMU = _struct(
    "IMUState_", quaternion="4f4", gyroscope="3f4", accelerometer="3f4", rpy="3f4", temperature="u1"
)
_MOTOR_STATE = _struct(
    "MotorState_",
    mode="u1", q="f4", dq="f4", ddq="f4", tau_est="f4", q_raw="f4", dq_raw="f4", ddq_raw="f4",
    temperature="u1", lost="u4", reserve="2u4",
)  # fmt: skip
_BMS = _struct(
    "BmsState_",
    version_high="u1", version_low="u1", status="u1", soc="u1", current="i4", cycle="u2",
    bq_ntc="2u1", mcu_ntc="2u1", cell_vol="15u2",
)  # fmt: skip
_LOW_STATE = _struct(
    "LowState_",
    **_HEADER, imu_state=_IMU, motor_state=(_MOTOR_STATE, 20), bms_state=_BMS,
    foot_force="4i2", foot_force_est="4i2", tick="u4", wireless_remote="40u1", bit_flag="u1",
    adc_reel="f4", temperature_ntc1="u1", temperature_ntc2="u1", power_v="f4", power_a="f4",
    fan_frequency="4u2", reserve="u4", crc="u4",
)  # fmt: skip


def _leaves(dtype: np.dtype, offset: int = 0) -> Iterator[tuple[int, int]]:
    """The offset and size of every number in a struct, in order."""
    if dtype.subdtype:
        for start in range(offset, offset + dtype.itemsize, dtype.base.itemsize):
            yield from _leaves(dtype.base, start)
    elif dtype.fields:
        for field in dtype.fields.values():
            yield from _leaves(field[0], offset + field[1])
    else:
        yield offset, dtype.itemsize


def checksum(image: np.ndarray) -> int:
    """Unitree's CRC of an image's bytes, less the last four: CRC-32/MPEG-2 over little-endian words.

    zlib runs the same polynomial with every bit mirrored, so mirror what goes in and what comes out.
    """
    words = image.view("<u4")[:-1].byteswap().tobytes()
    mirrored = zlib.crc32(words.translate(_BITS_REVERSED)) ^ 0xFFFFFFFF
    return int.from_bytes(mirrored.to_bytes(4, "little").translate(_BITS_REVERSED), "big")


class Layout:
    """Where each byte of a message lies, in its image and in its payload."""

    def __init__(self, dtype: np.dtype) -> None:
        self.dtype = dtype
        # Padding is read from the payload's first byte, which is zero: a sender's own may hold anything.
        self.payload_index = np.zeros(dtype.itemsize, np.intp)
        end = len(CDR_LITTLE_ENDIAN)
        for offset, size in _leaves(dtype):
            start = end + -end % size
            end = start + size
            self.payload_index[offset : offset + size] = range(start, end)
        self.payload_size = end
        self.image_index = np.full(end, np.argmin(self.payload_index), np.intp)
        self.image_index[self.payload_index] = np.arange(dtype.itemsize)
        self.image_index = self.image_index[len(CDR_LITTLE_ENDIAN) :]


LOW_CMD, LOW_STATE = Layout(_LOW_CMD), Layout(_LOW_STATE)


class Message:
    """One message's memory. `fields` views it under the SDK's names, and stays valid as it is refilled."""

    def __init__(self, layout: Layout) -> None:
        self._layout = layout
        self._image = np.zeros(layout.dtype.itemsize, np.uint8)
        self.fields: Any = self._image.view(layout.dtype).reshape(())
        self._crc = self._image.view("<u4")[-1:]

    def pack(self) -> bytes:
        """Sign the message, and return its payload."""
        self._crc[0] = checksum(self._image)
        return CDR_LITTLE_ENDIAN + self._image.take(self._layout.image_index).tobytes()

    def unpack(self, payload: bytes) -> bool:
        """Fill the message from a payload. False, and the fields mean nothing, unless it is intact."""
        if len(payload) < self._layout.payload_size or payload[:2] != CDR_LITTLE_ENDIAN[:2]:
            return False
        np.frombuffer(payload, np.uint8).take(self._layout.payload_index, out=self._image, mode="clip")
        return payload[4:6] == HEAD and checksum(self._image) == self._crc.item()
