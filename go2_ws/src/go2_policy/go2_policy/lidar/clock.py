"""Puts the lidar's stamps on our clock. Its own may be months off, drifts, and restarts with the robot."""

from __future__ import annotations

from collections import deque

_TRANSIT_S = 0.006  # From a cloud's last point to its arrival, at best.
_CLOUDS_KEPT = 45  # Three seconds, in which a clock that is 300 ppm off gains a millisecond.
_JUMP_S, _JUMP_CLOUDS = 0.5, 5


class LidarClock:
    """The quickest recent cloud tells the offset, as every other was only held up on the way."""

    def __init__(self) -> None:
        self._offsets_s: deque[float] = deque(maxlen=_CLOUDS_KEPT)
        self._late = 0

    def offset_s(self, end_s: float, arrived_s: float) -> float:
        """What to add to a stamp. `end_s` is the time of a cloud's last point, by the lidar."""
        offset_s = arrived_s - _TRANSIT_S - end_s
        self._late = self._late + 1 if offset_s > min(self._offsets_s, default=offset_s) + _JUMP_S else 0
        if self._late >= _JUMP_CLOUDS:  # Its clock was set back.
            self._offsets_s.clear()
        self._offsets_s.append(offset_s)
        return min(self._offsets_s)
