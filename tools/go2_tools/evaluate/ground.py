"""How far a walking policy gets on a ground of one's own. As with stairs, this is reported and not judged."""

from __future__ import annotations

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.hardware import Hardware
from go2_policy.control.limits import Limits
from go2_policy.pipeline.commands import Command
from go2_policy.terrain.shapes import Terrain
from go2_tools.evaluate.rollout import simulate
from go2_tools.evaluate.trials import Trial

STARTS, SPEED_M_S, SECONDS, FAR_M = 10, 0.5, 8.0, 2.8


def crossed(bundle: Bundle, limits: Limits, hardware: Hardware, ground: Terrain, engine: str) -> float:
    """The share of the robots that set out from the origin along x, and got `FAR_M` away with no stop."""
    trials = [Trial(command=bundle.spec.commands.clamp(Command(vx=SPEED_M_S)))]
    runs = simulate(bundle, trials, limits, hardware, SECONDS, engine=engine, ground=ground, seeds=STARTS)
    return sum(not run.stop and bool(np.hypot(*run.position_m[-1, :2]) >= FAR_M) for run in runs) / STARTS
