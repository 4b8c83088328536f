"""`go2 motion play`."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import Optional, Tuple

import tyro

from go2_policy.cli.arguments import parse_arguments
from go2_policy.errors import Go2Error
from go2_policy.files import write_atomic
from go2_policy.motion.clip import LOOP_S
from go2_policy.motion.files import load_clip, shipped_clips
from go2_sim_bridge.view import FIRST_PORT
from go2_sim_bridge.view.recording import MAX_RECORDINGS, Playhead, Recording


@dataclass
class Arguments:
    """Replay clips in the browser until Ctrl-C, with no physics. Several stand in a grid."""

    clips: tyro.conf.Positional[Tuple[str, ...]] = ()
    """Files, logs, or shipped clips' names. Without any, all that are shipped."""
    speed: float = 1.0
    """Times real time, from 0.001 to 1000."""
    reverse: bool = False
    """Start backwards."""
    robot: Optional[str] = None
    """Whose angles the files hold, where they do not show: go2, go1, a1 or laikago."""
    video: Optional[Path] = None
    """Film one pass into this .gif, .webp, .mp4 or .webm, and open no browser."""
    port: int = FIRST_PORT
    """The page takes the first free port from this one."""


def main(argv: list[str]) -> int:
    args = parse_arguments(Arguments, "motion play", argv)
    if len(args.clips) > MAX_RECORDINGS:
        raise Go2Error(f"there are {len(args.clips)} clips: play at most {MAX_RECORDINGS} at once")
    if not 0.001 <= args.speed <= 1000:
        raise Go2Error(
            f"--speed is {args.speed:g}: give a number from 0.001 to 1000, and --reverse to go back"
        )
    clips = [load_clip(clip, args.robot).repeated(LOOP_S) for clip in args.clips or shipped_clips()]
    playhead = Playhead([Recording.of(clip) for clip in clips], args.speed)
    playhead.reverse = args.reverse
    playhead.restart()
    if args.video:
        from go2_sim_bridge.view.video import film

        write_atomic(args.video, film(playhead, args.video.suffix.lower()))
    else:
        from go2_sim_bridge.view.player import show

        show(playhead, args.port)
    return 0
