"""`go2 motion convert`."""

from __future__ import annotations

import json
import math
import os
from dataclasses import dataclass
from pathlib import Path
from typing import Optional

import numpy as np
import tyro

from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.motion.checks import MAX_FRAMES
from go2_policy.motion.files import load_clip, save_clip


@dataclass
class Arguments:
    """Check a clip and describe it. With --out, save it for the Go2 in go2-stack's own layout.

    The exit status is 1 if it comes from a log that is not whole.
    """

    clip: tyro.conf.Positional[str]
    """Keyframes, a clip in any layout, a log, or a shipped clip's name."""
    out: Optional[Path] = None
    """A new .json file."""
    start: float = 0.0
    """Leave out what comes before this many seconds."""
    end: float = math.inf
    """And what comes after this many. A loop is repeated that far."""
    fps: Optional[float] = None
    """Resample to this many frames a second."""
    mirror: bool = False
    """Swap left and right."""
    robot: Optional[str] = None
    """Whose angles the file holds, where it does not show: go2, go1, a1 or laikago."""
    json: bool = False
    """Print one JSON object."""


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "motion convert", argv)
    if args.out and (args.out.suffix.lower() != ".json" or os.path.lexists(args.out)):
        raise Go2Error(f"--out is {args.out}: name a .json file that does not exist yet")
    clip = load_clip(args.clip, args.robot, args.start, args.end)
    if args.fps is not None:
        most = min(1000, (MAX_FRAMES - 1) / clip.duration_s)
        if not 1 <= args.fps <= most:
            raise Go2Error(f"--fps is {args.fps:g}: give a number from 1 to {most:.0f}")
        # A loop keeps its whole cycle, so its rate is the nearest that fits.
        steps = max(round(clip.duration_s * args.fps), 1)
        clip = clip.resampled(clip.duration_s / steps if clip.loop else 1 / args.fps)
    clip = clip.mirrored() if args.mirror else clip
    if args.out:
        save_clip(clip, args.out)
    distance_m = float(np.hypot(*(clip.position_m[-1] - clip.position_m[0])[:2]))
    report = {"frames": len(clip), "dt": clip.dt, "seconds": clip.duration_s, "distance_m": distance_m}
    report.update(loop=clip.loop, prop=clip.prop is not None)
    text = f"{len(clip)} frames, {clip.duration_s:.2f} s, ending {distance_m:.2f} m from where it starts"
    text += ", a loop" * clip.loop + ", with a prop" * (clip.prop is not None)
    print(json.dumps(report) if args.json else text + f"; saved in {args.out}" * bool(args.out))
    return int(bool(clip.losses))
