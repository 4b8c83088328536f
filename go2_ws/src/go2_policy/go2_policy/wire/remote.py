"""Unitree's hand-held remote, as the 40 bytes that `rt/lowstate` carries."""

from __future__ import annotations

import enum
import math
import struct
from dataclasses import dataclass

NO_REMOTE = bytes(40)
_HEADER = b"\x55\x51"  # Never checked. It keeps an untouched remote from reading as no remote.
_FORMAT = struct.Struct("<2sH3f4xf16x")  # Header, keys, lx, rx, ry, ly.


class Key(enum.IntFlag):
    R1, L1, START, SELECT, R2, L2, F1, F2 = 0x1, 0x2, 0x4, 0x8, 0x10, 0x20, 0x40, 0x80
    A, B, X, Y, UP, RIGHT, DOWN, LEFT = 0x100, 0x200, 0x400, 0x800, 0x1000, 0x2000, 0x4000, 0x8000


_NO_KEYS = Key(0)


def _stick(value: float) -> float:
    return max(-1.0, min(1.0, value)) if math.isfinite(value) else 0.0


@dataclass(frozen=True)
class Remote:
    """Keys held, and the left and right sticks from -1 to 1: x is to the right, y is away from the user."""

    keys: Key = _NO_KEYS
    lx: float = 0.0
    ly: float = 0.0
    rx: float = 0.0
    ry: float = 0.0

    def pressed(self, keys: Key) -> bool:
        """Whether all of `keys` are held."""
        return self.keys & keys == keys

    def encode(self) -> bytes:
        return _FORMAT.pack(_HEADER, self.keys, self.lx, self.rx, self.ry, self.ly)

    @classmethod
    def decode(cls, data: bytes) -> Remote | None:
        """None if there is no remote. A stick that is not a number reads as centred; the keys still count."""
        if data == NO_REMOTE:
            return None
        _, keys, lx, rx, ry, ly = _FORMAT.unpack(data)
        return cls(Key(keys), _stick(lx), _stick(ly), _stick(rx), _stick(ry))
