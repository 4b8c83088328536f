"""A clip from a recording of the robot. Leg odometry gives the trunk's path."""

from __future__ import annotations

from dataclasses import replace
from pathlib import Path

import numpy as np

from go2_policy.errors import Go2Error, say
from go2_policy.logs.overview import PERIOD_S, Overview
from go2_policy.motion.checks import first
from go2_policy.motion.clip import Clip, continuous
from go2_policy.robot.description import FOOT_RADIUS_M
from go2_policy.robot.joints import Q_MAX_RAD, Q_MIN_RAD

_LONGEST_GAP_S = 0.1
_OVERTRAVEL_RAD = 0.15  # Folded knees read past their stops.
_BELLY_M = 0.057


def clip_from_log(path: Path, name: str, start_s: float, end_s: float) -> Clip:
    run = Overview.read(path)
    kept = (run.time_s >= start_s - 1e-6) & (run.time_s <= end_s + 1e-6)
    time_s, q = run.time_s[kept], run.q[kept]
    if len(time_s) < 2:
        raise Go2Error(
            f"the log lasts {run.seconds:.2f} s, and has no two sound states from {start_s:g} s on"
        )
    if at := first(np.diff(time_s) > _LONGEST_GAP_S):
        frame = round((time_s[at] - time_s[0]) / PERIOD_S) + 1
        raise Go2Error(
            f"frame {frame}: the states from {time_s[at]:.2f} to {time_s[at[0] + 1]:.2f} s are missing "
            "or NaN: cut a part out with `go2 motion convert --start S --end S`"
        )
    losses = tuple(run.notes)
    for loss in losses:
        say(f"warning: {loss}")
    inside = q.clip(Q_MIN_RAD, Q_MAX_RAD)
    q = np.where(np.abs(q - inside) < _OVERTRAVEL_RAD, inside, q)
    clip = Clip(name, PERIOD_S, run.position_m[kept], continuous(run.quat_wxyz[kept]), q, losses=losses)
    # Odometry's height drifts, but a foot that bears weight is on the floor.
    grounded = run.foot_contact[kept].max(1) > 0
    grounded[0] |= not grounded.any()
    drift_m = clip.feet_m[grounded, :, 2].min(1) - FOOT_RADIUS_M
    position_m = clip.position_m.copy()
    position_m[:, 2] = np.maximum(position_m[:, 2] - np.interp(time_s, time_s[grounded], drift_m), _BELLY_M)
    even_s = np.arange(time_s[0], time_s[-1] + PERIOD_S / 2, PERIOD_S)
    return replace(clip, position_m=position_m).at(np.interp(even_s, time_s, np.arange(len(time_s)))).placed()
