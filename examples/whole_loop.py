"""Record a simulated robot that is unlike the one trained for, fit it, fine-tune, and measure the gain.

    python examples/whole_loop.py

It trains for five minutes, and `go2 train` is told only what the fit found. Further options, such as --seed,
go to `go2 train` too.
"""

import argparse
import json
import sys
from pathlib import Path

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.cli.main import main as go2
from go2_policy.control.limits import load_limits
from go2_policy.control.options import Options
from go2_policy.errors import report_errors
from go2_policy.recording.recorder import Recorder
from go2_policy.robot.dynamics import Dynamics
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.session import Session

ODD_ROBOT = Dynamics(delay_ms=35, payload_kg=6, motor_strength=(1, 1, 0.7) * 4)
COMMANDS = [(0.5, 0, 0), (1.0, 0, 0), (0.4, 0, 0.8), (0, 0.4, 0), (-0.5, 0, 0)]
FRAME_S, GETTING_UP_S, SETTLING_FRAMES, FRAMES = 0.02, 4.0, 40, 150


def drive(policy: str, robot: Dynamics, log: Path) -> dict:
    """Walk this robot through `COMMANDS` under the safety layer, and judge it by ground truth."""
    options = Options(on_robot=False, autostart=True)
    session = Session(SimulatedRobot(dynamics=robot), Bundle.load(policy), load_limits(), options)
    errors = []
    with Recorder(session.runner.core, log):
        session.advance(GETTING_UP_S)
        for command in COMMANDS:
            for frame in range(FRAMES):
                session.runner.set_velocity(*command)
                session.advance(FRAME_S)
                truth = session.robot.truth()
                if frame >= SETTLING_FRAMES:
                    errors.append(np.subtract([*truth.lin_vel[:2], truth.ang_vel[2]], command))
    vx, vy, yaw_rate = np.square(errors).mean(0)
    return {
        "linear_rmse_m_s": round((vx + vy) ** 0.5, 4),
        "yaw_rmse_rad_s": round(yaw_rate**0.5, 4),
        "fell": session.fell,
        "stopped": session.runner.snapshot.reason,
    }


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--out", type=Path, default=Path("runs/whole_loop"))
    parser.add_argument("--policy", default="default")
    args, training = parser.parse_known_args()
    log, fit, tuned = args.out / "before.mcap", args.out / "fit", args.out / "tuned"

    usual = drive(args.policy, Dynamics(), args.out / "usual.mcap")
    before = drive(args.policy, ODD_ROBOT, log)
    print("on the usual robot:", json.dumps(usual))
    print("before:", json.dumps(before), flush=True)
    length = [] if any(x.startswith(("--minutes", "--iterations")) for x in training) else ["--minutes", 5]
    dynamics = fit / "dynamics.yaml"
    for command in (
        ["fit", log, "--out", fit, "--no-net"],
        ["train", "--from", args.policy, "--dynamics", dynamics, "--out", tuned, *length, *training],
    ):
        print("go2", *command, flush=True)
        if status := go2(list(map(str, command))):
            return status
    after = drive(str(tuned / "bundle"), ODD_ROBOT, args.out / "after.mcap")
    print("after:", json.dumps(after))
    for name in ("linear_rmse_m_s", "yaw_rmse_rad_s"):
        added, left = before[name] - usual[name], after[name] - usual[name]
        print(f"{name}: the odd robot added {added:.3f}, and after fine-tuning adds {left:.3f}")
    return 0


if __name__ == "__main__":
    sys.exit(report_errors(main))
