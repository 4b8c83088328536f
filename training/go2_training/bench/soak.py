"""Healthy walking in real time under ROS 2: is there a false stop, and does memory stay flat?

Too long for `go2 bench`: run `scripts/with-env python -m go2_training.bench.soak [MINUTES [POLICY]]`.
"""

from __future__ import annotations

import contextlib
import json
import multiprocessing
import os
import random
import sys
import time
from typing import TYPE_CHECKING, Any, Iterator

from go2_policy.control.limits import load_limits
from go2_policy.errors import Go2Error, report_errors
from go2_policy.pipeline.commands import Command
from go2_policy.realtime import GUARD_PRIORITY, raise_priority
from go2_training.bench.launched import walking_stack

if TYPE_CHECKING:
    from go2_policy.nodes.console import RosDriver

_LEG_S = 5.0
_WARM_UP_SHARE = 0.1
_NAP_S = 0.01


def _witness(core: int, longest_s: float, pauses: Any) -> None:
    """Outranks the whole stack, so only a pause of the core itself delays it. Else it says nothing."""
    os.sched_setaffinity(0, {core})
    if raise_priority(GUARD_PRIORITY + 1):
        while True:
            before_s = time.monotonic()
            time.sleep(_NAP_S)
            if (late_s := time.monotonic() - before_s - _NAP_S) > longest_s:
                pauses.put((time.monotonic(), late_s))


@contextlib.contextmanager
def _machine_pauses(longest_s: float) -> Iterator[Any]:
    """A queue of (when, how long) for each time that a core froze, as a virtual machine's do."""
    context = multiprocessing.get_context("fork")
    pauses = context.SimpleQueue()
    with contextlib.ExitStack() as stack:
        for core in os.sched_getaffinity(0):
            process = context.Process(target=_witness, args=(core, longest_s, pauses))
            process.start()
            stack.callback(process.kill)
        yield pauses


def _walk_again(driver: RosDriver) -> None:
    for _ in range(60):
        time.sleep(0.5)
        mode = driver.read().mode
        if mode == "walking":
            return
        driver.request({"stopped": "reset_estop", "passive": "stand"}.get(mode, "walk"))
    raise Go2Error(f"the robot did not walk again: {driver.read().headline()}")


def run(minutes: float = 10.0, policy: str = "default") -> dict[str, Any]:
    """Every few seconds the robot gets a new random velocity and gait. After a stop it is started again.

    A stop is false unless a core had just frozen for longer than the controller may stall.
    """
    rng, memory_mb, stops, walked_s = random.Random(0), [], [], 0.0
    with _machine_pauses(load_limits().overrun_s) as pauses, walking_stack(policy) as (driver, nodes):
        line = driver.read()
        while walked_s < 60 * minutes:
            twist = rng.uniform(-0.5, 1.2), rng.uniform(-0.3, 0.3), rng.uniform(-0.8, 0.8)
            if line.gaits:
                driver.set_gait(Command(gait=rng.choice(line.gaits)))
            start_s = time.monotonic()
            while (line := driver.read()).mode == "walking" and time.monotonic() < start_s + _LEG_S:
                driver.set_velocity(*twist)
                time.sleep(0.1)
            end_s = time.monotonic()
            walked_s += end_s - start_s
            memory_mb.append({name: node.memory_info().rss / 1e6 for name, node in nodes.items()})
            if line.mode != "walking":
                _walk_again(driver)
                frozen_s = 0.0
                while not pauses.empty():
                    when_s, late_s = pauses.get()
                    frozen_s = max(frozen_s, late_s * (-0.6 < when_s - end_s < 0.15))
                stops.append({"after_s": walked_s, "why": line.headline(), "core_frozen_ms": 1e3 * frozen_s})
                print(stops[-1], file=sys.stderr)
    warm, last = memory_mb[int(_WARM_UP_SHARE * len(memory_mb))], memory_mb[-1]
    return {
        "walked_s": walked_s,
        "false_stops": sum(not stop["core_frozen_ms"] for stop in stops),
        "stops": stops,
        "rss_mb": last,
        "rss_growth_after_warm_up_mb": {name: last[name] - warm[name] for name in last},
    }


def _main(minutes: str = "10", policy: str = "default") -> int:
    results = run(float(minutes), policy)
    print(json.dumps(results, indent=1))
    return int(bool(results["false_stops"]))


if __name__ == "__main__":
    sys.exit(report_errors(lambda: _main(*sys.argv[1:])))
