"""How long after `policy_node` is killed or frozen, while walking, damping appears on `rt/lowcmd`."""

from __future__ import annotations

import contextlib
import signal
import time
from typing import Any

from go2_policy.control.limits import load_limits
from go2_policy.errors import Go2Error
from go2_policy.link.dds import DdsLink
from go2_training.bench.launched import DDS_DOMAIN, walking_stack

_TRIALS = 3


def _listen(link: DdsLink, duration_s: float) -> list[tuple[float, bool]]:
    """When each command was heard, at most a millisecond or so late, and whether it drove the motors."""
    heard, end_s = [], time.monotonic() + duration_s
    while time.monotonic() < end_s:
        time.sleep(0.001)
        heard += [(time.monotonic(), bool(x.kp.any() or x.tau.any())) for x in link.foreign_commands()]
    return heard


def _trial(number: signal.Signals) -> tuple[float, int]:
    """Milliseconds to damping, and how many drive commands came after it."""
    with walking_stack("default") as (driver, nodes), contextlib.closing(DdsLink("lo", DDS_DOMAIN)) as link:
        for _ in range(10):
            driver.set_velocity(0.5, 0.0, 0.0)
            heard = _listen(link, 0.1)
        if not (heard and heard[-1][1]):
            raise Go2Error(f"the robot stopped ({driver.read().reason}): measure on an idle machine")
        struck_s = time.monotonic()
        nodes["policy_node"].send_signal(number)
        heard = _listen(link, 0.5)
        if number == signal.SIGSTOP:
            nodes["policy_node"].resume()
            heard += _listen(link, 0.5)
    damped_s = next((time_s for time_s, drives in heard if not drives), None)
    if damped_s is None:
        raise Go2Error(f"no damping followed {number.name}")
    return 1e3 * (damped_s - struck_s), sum(drives for time_s, drives in heard if time_s > damped_s)


def run() -> dict[str, Any]:
    results: dict[str, Any] = {"threshold_ms": 1e3 * load_limits().controller_lost_s}
    for number in (signal.SIGKILL, signal.SIGSTOP):
        delays_ms, late = zip(*(_trial(number) for _ in range(_TRIALS)))
        results[f"{number.name.lower()}_to_damping_max_ms"] = max(delays_ms)
        results[f"{number.name.lower()}_drive_commands_after"] = sum(late)
    return results
