"""What the keys of Unitree's remote ask for."""

from __future__ import annotations

from go2_policy.link.remote import Key, Remote

STOP = Key.L2 | Key.B
CHORDS = {
    Key.L2 | Key.R2: "take_over",
    Key.L2 | Key.A: "stand",
    Key.START: "walk",
    Key.L2 | Key.X: "lie_down",
    Key.L2 | Key.Y: "reset_estop",
    Key.L2 | Key.R1: "hand_back",
    Key.SELECT: "toggle_cmd_vel",
    Key.RIGHT: "next_gait",
    Key.LEFT: "previous_gait",
}


def stop_pressed(remote: Remote | None) -> bool:
    """The stop counts for as long as it is held, and whatever else is."""
    return remote is not None and remote.pressed(STOP)


class Buttons:
    """A chord counts once, as its last key goes down, and only alone. Keys held from the start never do."""

    def __init__(self) -> None:
        self._held: Key | None = None

    def press(self, remote: Remote | None) -> str | None:
        before, self._held = self._held, remote.keys if remote else None
        if before is None or self._held is None or not int(self._held) & ~int(before):
            return None
        return CHORDS.get(self._held)
