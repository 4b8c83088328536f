"""What the controller and the guard tell each other, on a channel that the robot ignores."""

from __future__ import annotations

import math
import secrets
from typing import NamedTuple

from go2_policy.control.limits import Limits
from go2_policy.link.base import Link

_VERSION = "2"
CONTROLLER, GUARD = "controller", "guard"
# A controller is idle (the robot is not its own), active, or stopped (latched, and damping).
IDLE, ACTIVE, STOPPED = "idle", "active", "stopped"
# A guard is watching a controller, or has tripped and says why.
WATCHING, TRIPPED = "watching", "tripped"
BEAT_PERIOD_S = 0.01
_NO_CABLE = ("127.", "192.168.123.18 ")  # A simulator on this computer, and the robot's own Jetson.


class Beat(NamedTuple):
    """`controller` is the run of the controller that it is from, or about. `address` is the sender's."""

    role: str
    address: str
    controller: str
    status: str
    reason: str = ""


class Pulse:
    """Sends a beat as soon as it changes, and repeats it every `period_s`."""

    def __init__(self, link: Link, period_s: float) -> None:
        self._link, self._period_s = link, period_s
        self._last: Beat | None = None
        self._sent_s = -math.inf

    def send(self, now_s: float, beat: Beat) -> None:
        if beat != self._last or now_s - self._sent_s >= self._period_s - 1e-6:
            self._link.announce(" ".join((_VERSION, *beat)))
            self._last, self._sent_s = beat, now_s

    def heard(self, role: str) -> list[Beat]:
        fields = (text.split(" ", 5) for text in self._link.announcements())
        return [Beat(*parts[1:]) for parts in fields if len(parts) == 6 and parts[:2] == [_VERSION, role]]


class GuardContact:
    """The controller's end. A guard counts as alive only if it can hear this very controller.

    Attributes:
        onboard: One would still reach the robot with the controller's cable pulled.
    """

    def __init__(self, link: Link, limits: Limits) -> None:
        self._pulse, self._limits = Pulse(link, BEAT_PERIOD_S), limits
        self._name = secrets.token_hex(4)
        self._address = link.address
        self._cabled = not f"{link.address} ".startswith(_NO_CABLE)
        self._heard_s = self._onboard_s = -math.inf
        self.alive = self.onboard = False

    def listen(self, now_s: float) -> str:
        """Why a guard has stopped the robot, if one has."""
        reason = ""
        for beat in self._pulse.heard(GUARD):
            if beat.controller == self._name:
                self._heard_s = now_s
                if not self._cabled or beat.address != self._address:
                    self._onboard_s = now_s
                if beat.status == TRIPPED:
                    reason = f"the guard stopped the robot: {beat.reason}"
        self.alive = now_s - self._heard_s <= self._limits.guard_lost_s
        self.onboard = now_s - self._onboard_s <= self._limits.guard_lost_s
        return reason

    def tell(self, now_s: float, status: str) -> None:
        self._pulse.send(now_s, Beat(CONTROLLER, self._address, self._name, status))
