"""The person at the controls: Unitree's remote, and a ROS joystick with the same keys."""

from __future__ import annotations

import math

from go2_policy.control.limits import Limits
from go2_policy.operator.buttons import Buttons, stop_pressed
from go2_policy.operator.command_mux import CommandMux
from go2_policy.robot.state import LowState
from go2_policy.wire.remote import NO_REMOTE, Remote

_REMOTE_TIMEOUT_FLAG = 0x20
_UNTOUCHED = Remote()
_IDLE_PROOF_S = 2.0


class Pad:
    """One set of sticks and keys. `source` is its name in `CommandMux`."""

    def __init__(self, source: str, mux: CommandMux, limits: Limits) -> None:
        self._source, self._mux, self._limits = source, mux, limits
        self._buttons = Buttons()
        self._stop_s = -math.inf

    def update(self, now_s: float, remote: Remote) -> str | None:
        """Pass the sticks on, and return what the keys ask for."""
        self._mux.set_sticks(now_s, self._source, remote)
        pressed, stop = self._buttons.press(remote), stop_pressed(remote)
        self._stop_s = now_s if stop else -math.inf
        return "estop" if stop else pressed

    def holds_stop(self, now_s: float) -> bool:
        return now_s - self._stop_s <= self._limits.remote_lost_s


class UnitreeRemote(Pad):
    """All zeros is an untouched remote. Only the robot's time-out flag says that it is off.

    Attributes:
        heard_when_idle: This robot has shown that it does not raise that flag for an untouched remote.
    """

    def __init__(self, mux: CommandMux, limits: Limits) -> None:
        super().__init__("remote", mux, limits)
        self._bytes, self._remote = NO_REMOTE, _UNTOUCHED
        self._heard_s = -math.inf
        self._touched_s = math.inf
        self._exists = self.heard_when_idle = False

    def hear(self, now_s: float, state: LowState) -> str | None:
        if state.remote != self._bytes:
            self._bytes = state.remote
            self._remote = Remote.decode(state.remote) or _UNTOUCHED
            self._exists = True
            self._touched_s = now_s
        if state.bit_flag & _REMOTE_TIMEOUT_FLAG:
            self._touched_s = now_s
            if self._bytes != NO_REMOTE and not stop_pressed(self._remote):
                # Its last bytes may stay, with a stick pushed or a key down.
                self._mux.set_sticks(now_s, self._source, None)
                return None
        elif self._exists:
            self._heard_s = now_s
            self.heard_when_idle |= now_s - self._touched_s > _IDLE_PROOF_S and self._remote == _UNTOUCHED
        return self.update(now_s, self._remote)

    def alive(self, now_s: float) -> bool:
        return now_s - self._heard_s <= self._limits.remote_lost_s
