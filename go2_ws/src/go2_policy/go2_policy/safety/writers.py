"""Listens for other writers on `rt/lowcmd`. Two at once make the legs twitch, so we give way."""

from __future__ import annotations

import math

from go2_policy.link.base import Link
from go2_policy.safety.gate import is_our_damping

_PRESENT_S = 0.1  # A writer heard this recently is still there.
_BUSY_S = 0.04  # Likewise, for whether it is in the middle of writing.
_GIVE_WAY_S = 0.05


class OtherWriters:
    """The damping of our own guard or controller is heard too, but is no second writer.

    Attributes:
        heard_s: When anybody else last wrote.
    """

    def __init__(self, link: Link) -> None:
        self._link = link
        self.heard_s = self._now_s = self._first_s = self._last_s = -math.inf

    def listen(self, now_s: float) -> None:
        self._now_s = now_s
        commands = self._link.foreign_commands()
        if commands:
            self.heard_s = now_s
            if not all(map(is_our_damping, commands)):
                self._first_s, self._last_s = self._first_s if self.present else now_s, now_s

    @property
    def busy(self) -> bool:
        """Whether anybody else is writing right now."""
        return self._now_s - self.heard_s < _BUSY_S

    @property
    def present(self) -> bool:
        return self._now_s - self._last_s < _PRESENT_S

    @property
    def present_for_s(self) -> float:
        return self._last_s - self._first_s if self.present else 0.0

    @property
    def must_give_way(self) -> bool:
        return self.present_for_s >= _GIVE_WAY_S and self.busy
