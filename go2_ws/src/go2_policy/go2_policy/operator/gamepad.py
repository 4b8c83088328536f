"""The person at the controls: Unitree's remote, and a ROS joystick with the same keys."""

from __future__ import annotations

import math

from go2_policy.control.limits import Limits
from go2_policy.link.base import LowState
from go2_policy.link.remote import Remote
from go2_policy.operator.buttons import Buttons, stop_pressed
from go2_policy.operator.command_mux import CommandMux

_REMOTE_TIMEOUT_FLAG = 0x20


class Pad:
    """One set of sticks and keys. `source` is its name in `CommandMux`."""

    def __init__(self, source: str, steering: CommandMux, limits: Limits) -> None:
        self._source, self._steering, self._limits = source, steering, limits
        self._buttons = Buttons()
        self._heard_s = self._stop_s = -math.inf

    def update(self, now_s: float, remote: Remote | None) -> str | None:
        """Pass the sticks on, and return what the keys ask for. None is a pad that is off."""
        self._steering.set_sticks(now_s, self._source, remote)
        if remote is not None:
            self._heard_s = now_s
        chord = self._buttons.press(remote)
        self._stop_s = now_s if stop_pressed(remote) else -math.inf
        return "estop" if stop_pressed(remote) else chord

    def alive(self, now_s: float) -> bool:
        return now_s - self._heard_s <= self._limits.remote_lost_s

    def holds_stop(self, now_s: float) -> bool:
        return now_s - self._stop_s <= self._limits.remote_lost_s


def remote_in(state: LowState) -> Remote | None:
    """The remote, unless the robot has lost it: its last bytes may then stay, with a stick pushed."""
    remote = Remote.decode(state.remote)
    return None if state.bit_flag & _REMOTE_TIMEOUT_FLAG and not stop_pressed(remote) else remote
