"""Makes the README's picture: a policy going through its gaits in simulation, under the safety checks.

usage: scripts/with-env python scripts/make_gif.py [POLICY [FILE]]
"""

import sys
from pathlib import Path

import numpy as np
from PIL import Image

from go2_policy.control.limits import load_limits
from go2_policy.control.options import Options
from go2_policy.errors import Go2Error, report_errors
from go2_policy.files import write_atomic
from go2_policy.pipeline.commands import Command
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.session import Session
from go2_sim_bridge.view.recording import Playhead, Recording
from go2_sim_bridge.view.video import FRAME_S, encode, pictures

SPEED_M_S, GAIT_S, SIZE, MAX_BYTES = 0.6, 1.64, (448, 252), 1_500_000


def walk(session: Session, gait: str, seconds: float) -> Recording:
    session.runner.core.mux.set_gait(Command(gait=gait))
    truths = []
    for _ in range(round(seconds / FRAME_S)):
        session.runner.set_velocity(SPEED_M_S, 0, 0)
        session.advance(FRAME_S)
        truths.append(session.robot.truth())
    if session.fell or session.runner.snapshot.mode != "walking":
        raise Go2Error(f"the robot did not keep walking in {gait}: {session.report()}")
    fields = ("time_s", "position_m", "quat_wxyz", "q", "foot_contact")
    return Recording(gait, *(np.array([getattr(truth, field) for truth in truths]) for field in fields))


def in_few_colours(frames: list[Image.Image]) -> list[Image.Image]:
    """The floor's two, and some greys and greens: a quarter of the bytes."""
    floor = [colour for _, colour in sorted(frames[0].getcolors(1 << 20), reverse=True)[:2]]
    greys = [(level, level, level + 6) for level in (25, 125, 150, 170, 188, 204, 219, 234, 249)]
    palette = Image.new("P", (1, 1))
    palette.putpalette(np.ravel([*floor, *greys, (20, 150, 70), (30, 215, 100)]).tolist())
    return [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]


def main(policy: str = "default", file: str = str(Path(__file__).parents[1] / "docs/walk.gif")) -> int:
    limits, options = load_limits(), Options(on_robot=False, autostart=True)
    session = Session(SimulatedRobot(), options.load_bundle(policy, limits), limits, options)
    gaits = session.runner.snapshot.trained.gaits
    if not gaits:
        raise Go2Error(f"{policy} has no named gaits to show")
    walk(session, gaits[0], 9.0)  # Standing up, and getting into its stride.
    playheads = [Playhead([walk(session, gait, GAIT_S)]) for gait in gaits]
    gif = encode(in_few_colours([frame for head in playheads for frame in pictures(head, SIZE)]), ".gif")
    if len(gif) > MAX_BYTES:
        raise Go2Error(
            f"the picture takes {len(gif):,} bytes, over {MAX_BYTES:,}: make it smaller or shorter"
        )
    write_atomic(file, gif)
    print(f"{file}: {len(gif):,} bytes")
    return 0


if __name__ == "__main__":
    sys.exit(report_errors(lambda: main(*sys.argv[1:3])))
