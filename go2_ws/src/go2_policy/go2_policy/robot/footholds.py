"""The height of the ground under the feet, which keeps odometry's own height from drifting.

A foot sinks as it lands, too quickly to be believed, and rebounds while it is trusted. Adding up velocities
therefore loses a centimetre or two with each step of a run. Whether the ground is level shows without that
error, in how the four feet stand to one another, and on level ground the height is held to the floor's.
"""

from __future__ import annotations

from typing import Sequence

_UNEVEN_M, _EVEN_M = 0.035, 0.025  # The spread of the four footholds at which level ground ends, and begins.
_SAME_FLOOR_M = 0.045  # Level ground this close to the last is the same; further, after a long flight.
_SHORT_FLIGHT_S, _FLIGHT_DRIFT_M_S = 0.1, 0.5
_LANDING_S = 0.05  # On uneven ground a foothold is measured for this long, and then believed.


class Footholds:
    """A step of under 4.5 cm and a slope of under 4° are taken for level ground.

    Attributes:
        level: Whether the robot is on level ground.
        unsupported_s: Since a foot last stood firm.
    """

    def __init__(self) -> None:
        self._floor_m, self.level, self.unsupported_s = 0.0, True, 0.0
        self._heights_m, self._stood_s, self._flight_s = [0.0] * 4, [0.0] * 4, 0.0

    @property
    def ground_m(self) -> float:
        return self._floor_m if self.level else min(self._heights_m)

    def update(self, dt_s: float, soles_m: Sequence[float | None]) -> float:
        """Take the estimated height of each sole that stands firm, and say by how much they are too high."""
        self._stood_s = [0.0 if sole_m is None else s + dt_s for s, sole_m in zip(self._stood_s, soles_m)]
        firm = [(leg, sole_m) for leg, sole_m in enumerate(soles_m) if sole_m is not None]
        if not firm:
            self.unsupported_s += dt_s
            return 0.0
        if self.unsupported_s:
            self._flight_s, self.unsupported_s = self.unsupported_s, 0.0
        for leg, sole_m in firm:
            moved = abs(sole_m - self._heights_m[leg]) > _EVEN_M
            if self.level or moved or self._stood_s[leg] <= _LANDING_S + dt_s:
                self._heights_m[leg] = sole_m
        was_level, (fr, fl, rr, rl) = self.level, self._heights_m
        spread_m, level_m = max(self._heights_m) - min(self._heights_m), (fr + fl + rr + rl) / 4
        if len(firm) == 2 and firm[0][0] + firm[1][0] == 3:
            # In a trot each diagonal is measured at one moment, so no drift comes between its feet.
            spread_m, level_m = max(abs(fr - rl), abs(fl - rr)), (firm[0][1] + firm[1][1]) / 2
        self.level = spread_m < (_UNEVEN_M if was_level else _EVEN_M)
        if self.level and not was_level:
            reach_m = _SAME_FLOOR_M + _FLIGHT_DRIFT_M_S * max(self._flight_s - _SHORT_FLIGHT_S, 0.0)
            if abs(level_m - self._floor_m) > reach_m:
                self._floor_m = level_m
        errors_m = [sole_m - (self._floor_m if self.level else self._heights_m[leg]) for leg, sole_m in firm]
        return sum(errors_m) / len(errors_m)
