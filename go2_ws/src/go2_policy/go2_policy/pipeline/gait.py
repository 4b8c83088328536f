"""The gait clock: where each foot should be in its cycle. Feet are FR, FL, RR, RL."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Optional

from pydantic import NonNegativeFloat

from go2_policy.arrays import Array, like, namespace
from go2_policy.pipeline.commands import COLUMN, TIMING, TWIST
from go2_policy.schema import Schema

# Which feet (columns) each of phase, offset and bound (rows) shifts.
_SHIFTS = ((0, 1, 1, 0), (1, 1, 0, 0), (0, 1, 0, 1))
_PACING_SHIFTS = (_SHIFTS[0], _SHIFTS[2], _SHIFTS[1])


class GaitSpec(Schema):
    """How commands drive the clock.

    Attributes:
        pacing_offset: Swap the meanings of `offset` and `bound`, as Walk-These-Ways' option does.
        stand_below: With vx, vy and yaw rate all within this of zero, the robot is to stand on four
            feet and every clock observation is zero. Without it the robot steps on the spot.
    """

    pacing_offset: bool = False
    stand_below: Optional[NonNegativeFloat] = None


@dataclass
class GaitState:
    """The clock at one instant.

    Attributes:
        cycle: Position in the cycle, in [0, 1); (N, 1).
        phase: The same for each foot; (N, 4). A foot is down while its phase is under the duty.
        warped: `phase`, stretched so that stance fills [0, 0.5) and swing [0.5, 1).
        stepping: 1 where the robot is to step, 0 where it is to stand; (N, 1).
    """

    cycle: Array
    phase: Array
    warped: Array
    stepping: Array

    def wave(self, multiple: float = 1.0, lead_cycles: float = 0.0) -> Array:
        """Each foot's sine wave, at a multiple of the step frequency."""
        return (
            namespace(self.warped).sin(2 * math.pi * (multiple * self.warped + lead_cycles)) * self.stepping
        )

    def desired_contact(self, smoothing: float) -> Array:
        """Near 1 in stance and 0 in swing, with Gaussian edges `smoothing` cycles wide."""
        xp = namespace(self.warped)
        z = (self.warped[..., None] - like((0.0, 0.5, 1.0, 1.5), self.warped)) / (smoothing * math.sqrt(2))
        cdf = 0.5 + 0.5 * (xp.erf(z) if hasattr(xp, "erf") else xp.vectorize(math.erf)(z))
        contact = cdf[..., 0] * (1 - cdf[..., 1]) + cdf[..., 2] * (1 - cdf[..., 3])
        return 1 + (contact - 1) * self.stepping


def advance_cycle(cycle: Array, commands: Array, dt_s: float) -> Array:
    return (cycle + dt_s * commands[:, COLUMN["frequency"], None]) % 1.0


def stepping(commands: Array, spec: GaitSpec) -> Array:
    """1 where the robot is to step, 0 where it is to stand; (N, 1)."""
    always = namespace(commands).ones_like(commands[:, :1])
    if spec.stand_below is None:
        return always
    return always * (abs(commands[:, TWIST]) > spec.stand_below).any(-1)[:, None]


def gait_state(cycle: Array, commands: Array, spec: GaitSpec) -> GaitState:
    xp = namespace(cycle)
    shifts = like(_PACING_SHIFTS if spec.pacing_offset else _SHIFTS, cycle)
    phase = (cycle + commands[:, TIMING] @ shifts) % 1.0
    duty = commands[:, COLUMN["duty"], None]
    in_stance = xp.minimum(phase, duty)
    warped = 0.5 * (in_stance / duty + (phase - in_stance) / (1 - duty))
    return GaitState(cycle, phase, warped, stepping(commands, spec))
