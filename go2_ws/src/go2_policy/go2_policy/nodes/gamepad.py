"""A `joy` message as Unitree's remote, so that a gamepad has the same keys. Needs no ROS."""

from __future__ import annotations

import math
from typing import Sequence

from go2_policy.link.remote import Key, Remote

_NONE = Key(0)
_FACE = (Key.A, Key.B, Key.X, Key.Y)
_JOY_NODE_BUTTONS = (*_FACE, Key.L1, Key.R1, Key.SELECT, Key.START)
_JOY_NODE_AXES = ("lx", "ly", "l2", "rx", "ry", "r2", "left", "up")
_GAME_CONTROLLER_BUTTONS = (
    *_FACE, Key.SELECT, _NONE, Key.START, _NONE, _NONE, Key.L1, Key.R1, Key.UP, Key.DOWN, Key.LEFT, Key.RIGHT,
)  # fmt: skip
_GAME_CONTROLLER_AXES = ("lx", "ly", "rx", "ry", "l2", "r2")
# Axes that act as keys, and the way that presses them. A trigger rests at 1 or at 0.
_AXIS_KEYS = (
    ("l2", -1, Key.L2), ("r2", -1, Key.R2),
    ("left", 1, Key.LEFT), ("left", -1, Key.RIGHT), ("up", 1, Key.UP), ("up", -1, Key.DOWN),
)  # fmt: skip


def remote_from_joy(axes: Sequence[float], buttons: Sequence[int]) -> Remote:
    """Reads an Xbox pad through `joy_node`, or any pad through `game_controller_node`, told by its shape."""
    standard = len(axes) == len(_GAME_CONTROLLER_AXES) and len(buttons) >= len(_GAME_CONTROLLER_BUTTONS)
    axis = dict.fromkeys(_JOY_NODE_AXES, 0.0)
    for name, value in zip(_GAME_CONTROLLER_AXES if standard else _JOY_NODE_AXES, axes):
        axis[name] = min(max(float(value), -1.0), 1.0) if math.isfinite(value) else 0.0
    keys = _NONE
    for key, pressed in zip(_GAME_CONTROLLER_BUTTONS if standard else _JOY_NODE_BUTTONS, buttons):
        keys |= key if pressed else _NONE
    for name, sign, key in _AXIS_KEYS:
        keys |= key if sign * axis[name] > 0.5 else _NONE
    # ROS counts left as positive, and the remote right.
    return Remote(keys, lx=-axis["lx"], ly=axis["ly"], rx=-axis["rx"], ry=axis["ry"])
