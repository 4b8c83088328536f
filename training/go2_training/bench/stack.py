"""CPU, memory and real-time factor of `go2 launch sim`, walking under ROS 2."""

from __future__ import annotations

import time
from typing import TYPE_CHECKING, Any

from go2_policy.errors import Go2Error
from go2_training.bench.launched import walking_stack

if TYPE_CHECKING:
    from go2_policy.nodes.console import RosDriver

_MEASURED_S = 20.0


def _clocks(driver: RosDriver) -> tuple[float, float]:
    """Wall and simulated time, just as a status arrives."""
    for _ in range(2):  # The first may have been waiting.
        before_s, deadline_s = driver.time_s, time.monotonic() + 0.2
        while driver.time_s == before_s and time.monotonic() < deadline_s:
            time.sleep(0.002)
            driver.read()
    return time.monotonic(), driver.time_s


def run(policy: str = "default") -> dict[str, Any]:
    with walking_stack(policy) as (driver, nodes):
        processes: dict[str, Any] = {**nodes, "launcher": nodes["policy_node"].parent()}
        for name, node in nodes.items():
            processes.update({f"{name}_child_{i}": child for i, child in enumerate(node.children(True))})
        for process in processes.values():
            process.cpu_percent()
        wall_start_s, sim_start_s = _clocks(driver)
        while time.monotonic() - wall_start_s < _MEASURED_S:
            driver.set_velocity(0.5, 0.0, 0.3)
            time.sleep(0.1)
            if (line := driver.read()).mode != "walking":
                raise Go2Error(f"the robot is {line.headline()}: measure on an idle machine")
        wall_end_s, sim_end_s = _clocks(driver)
        cpu = {f"{name}_cpu_percent": process.cpu_percent() for name, process in processes.items()}
        memory = {f"{name}_rss_mb": process.memory_info().rss / 1e6 for name, process in processes.items()}
    return {
        "real_time_factor": (sim_end_s - sim_start_s) / (wall_end_s - wall_start_s),
        "cpu_percent_of_one_core": sum(cpu.values()),
        "rss_mb": sum(memory.values()),
        **cpu,
        **memory,
    }
