"""Healthy walking in real time under ROS 2: is there a false stop, and does memory stay flat?

Too long for `go2 bench`: run `scripts/with-env python -m go2_training.bench.soak [MINUTES [POLICY]]`.
"""

from __future__ import annotations

import json
import random
import sys
import time
from typing import Any

from go2_policy.cli.main import report_errors
from go2_policy.pipeline.commands import Command
from go2_training.bench.launched import walking_stack

_LEG_S = 5.0
_WARM_UP_SHARE = 0.1


def run(minutes: float = 10.0, policy: str = "default") -> dict[str, Any]:
    """Every few seconds the robot gets a new random velocity and gait. The run ends at the first stop."""
    rng, memory_mb = random.Random(0), []
    with walking_stack(policy) as (driver, nodes):
        start_s, line = time.monotonic(), driver.read()
        while line.mode == "walking" and time.monotonic() - start_s < 60 * minutes:
            twist = rng.uniform(-0.5, 1.2), rng.uniform(-0.3, 0.3), rng.uniform(-0.8, 0.8)
            if line.gaits:
                driver.set_gait(Command(gait=rng.choice(line.gaits)))
            end_s = time.monotonic() + _LEG_S
            while (line := driver.read()).mode == "walking" and time.monotonic() < end_s:
                driver.set_velocity(*twist)
                time.sleep(0.1)
            memory_mb.append({name: node.memory_info().rss / 1e6 for name, node in nodes.items()})
        walked_s = time.monotonic() - start_s
    warm, last = memory_mb[int(_WARM_UP_SHARE * len(memory_mb))], memory_mb[-1]
    return {
        "walked_s": walked_s,
        "stopped": line.headline() if line.mode != "walking" else None,
        "rss_mb": last,
        "rss_growth_after_warm_up_mb": {name: last[name] - warm[name] for name in last},
    }


def _main(minutes: str = "10", policy: str = "default") -> int:
    results = run(float(minutes), policy)
    print(json.dumps(results, indent=1))
    return int(bool(results["stopped"]))


if __name__ == "__main__":
    sys.exit(report_errors(lambda: _main(*sys.argv[1:])))
