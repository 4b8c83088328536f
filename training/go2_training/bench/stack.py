"""CPU, memory and real-time factor of `go2 launch sim`, walking under ROS 2."""

from __future__ import annotations

import os
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Any

import psutil

from go2_policy.bringup.network import ros_on_loopback
from go2_policy.bringup.plan import STOP_TIMEOUT_S, make_plan
from go2_policy.bringup.supervisor import jobs_of
from go2_policy.errors import Go2Error

if TYPE_CHECKING:
    from go2_policy.nodes.console import RosDriver

# Apart from a simulation that the user has running.
_ARGUMENTS = {"headless": "true", "namespace": "bench", "dds_domain": "97"}
_ROS_DOMAIN = "98"
_START_S, _MEASURED_S = 60.0, 20.0


def _drive(driver: RosDriver) -> str:
    driver.set_velocity(0.5, 0.0, 0.3)
    time.sleep(0.1)
    return driver.read().mode


def _clocks(driver: RosDriver) -> tuple[float, float]:
    """Wall and simulated time, just as a status arrives."""
    driver.read()
    before_s, deadline_s = driver.time_s, time.monotonic() + 1
    while driver.time_s == before_s and time.monotonic() < deadline_s:
        time.sleep(0.002)
        driver.read()
    return time.monotonic(), driver.time_s


def _measure(driver: RosDriver, launch: subprocess.Popen) -> dict[str, Any]:
    deadline_s = time.monotonic() + _START_S
    while _drive(driver) != "walking":
        if launch.poll() is not None or time.monotonic() > deadline_s:
            raise Go2Error("the stack did not reach walking: run `go2 launch sim` to see why")
    launcher = psutil.Process(launch.pid)
    processes = {
        "launcher": launcher,
        **{Path(child.cmdline()[1]).name: child for child in launcher.children()},
    }
    for process in processes.values():
        process.cpu_percent()
    wall_start_s, sim_start_s = _clocks(driver)
    while time.monotonic() - wall_start_s < _MEASURED_S:
        if _drive(driver) != "walking":
            raise Go2Error(f"the robot stopped ({driver.read().reason}): measure on an idle machine")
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


def run() -> dict[str, Any]:
    jobs_of(make_plan("sim", _ARGUMENTS))  # Says what to do where there is no ROS.
    from go2_policy.nodes.console import RosDriver
    from go2_policy.nodes.lifetime import ros_node

    os.environ.update(ros_on_loopback(), ROS_DOMAIN_ID=_ROS_DOMAIN)
    command = [sys.executable, "-m", "go2_policy.cli.main", "launch", "sim"]
    command += [f"{name}:={value}" for name, value in _ARGUMENTS.items()]
    launch = subprocess.Popen(
        command, stdin=subprocess.DEVNULL, stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    try:
        with ros_node("bench", namespace=_ARGUMENTS["namespace"]) as node:
            return _measure(RosDriver(node), launch)
    finally:
        launch.terminate()
        launch.wait(2 * STOP_TIMEOUT_S)
