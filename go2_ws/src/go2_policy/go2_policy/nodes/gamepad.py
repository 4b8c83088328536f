"""A `joy` message as Unitree's remote, so that a gamepad has the same keys. Needs no ROS."""

from __future__ import annotations

import math
from typing import Sequence

from go2_policy.errors import Go2Error
from go2_policy.wire.remote import Key, Remote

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
# By the numbers of axes and buttons. An Xbox pad on Bluetooth has 8 and 15 or 16, in another order.
_LAYOUTS = {
    (8, 11): (_JOY_NODE_AXES, _JOY_NODE_BUTTONS),
    (8, 12): (_JOY_NODE_AXES, _JOY_NODE_BUTTONS),
    (6, 21): (_GAME_CONTROLLER_AXES, _GAME_CONTROLLER_BUTTONS),
}


def remote_from_joy(axes: Sequence[float], buttons: Sequence[int]) -> Remote:
    """Reads a wired Xbox pad through `joy_node`, or any pad through `game_controller_node`.

    Raises:
        Go2Error: The message has neither's shape.
    """
    if (len(axes), len(buttons)) not in _LAYOUTS:
        raise Go2Error(
            f"joy is ignored, its stop too: {len(axes)} axes and {len(buttons)} buttons is no known pad; "
            "use `ros2 run joy game_controller_node`, or an Xbox pad on a cable"
        )
    axis_names, button_keys = _LAYOUTS[len(axes), len(buttons)]
    axis = dict.fromkeys(_JOY_NODE_AXES, 0.0)
    for name, value in zip(axis_names, axes):
        axis[name] = min(max(float(value), -1.0), 1.0) if math.isfinite(value) else 0.0
    keys = _NONE
    for key, pressed in zip(button_keys, buttons):
        keys |= key if pressed else _NONE
    for name, sign, key in _AXIS_KEYS:
        keys |= key if sign * axis[name] > 0.5 else _NONE
    # ROS counts left as positive, and the remote right.
    return Remote(keys, lx=-axis["lx"], ly=axis["ly"], rx=-axis["rx"], ry=axis["ry"])
