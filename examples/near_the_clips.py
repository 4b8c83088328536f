"""A test for `go2 compare --test`: the usual scores, and how far the joints are from `amp`'s clips."""

from __future__ import annotations

import numpy as np
from scipy.spatial import KDTree

from go2_policy import Command
from go2_policy.bundle.bundle import Bundle
from go2_policy.motion.files import load_clip
from go2_tools.evaluate.common_test import common_test
from go2_tools.evaluate.rollout import simulate

CLIPS = ("walk", "trot", "back", "sidestep", "turn", "slalom")
COMMANDS = [Command(vx=0.5), Command(vx=0.9), Command(vx=-0.5), Command(yaw_rate=1)]
POSES = KDTree(np.concatenate([load_clip(name).q for name in CLIPS]))


def test(bundle: Bundle) -> dict[str, float | None]:
    runs = [run for run in simulate(bundle, COMMANDS, seconds=4) if not run.stop]
    misses_rad = [POSES.query(run.q)[0].mean() / 12**0.5 for run in runs]  # RMS over the joints.
    return {**common_test(bundle), "From the clips (rad)": float(np.mean(misses_rad)) if runs else None}
