"""`go2 launch sim` in real time, for trials of the whole stack."""

from __future__ import annotations

import contextlib
import os
import subprocess
import sys
import time
from pathlib import Path
from typing import TYPE_CHECKING, Iterator

import psutil

from go2_policy.bringup.network import ros_on_loopback
from go2_policy.bringup.plan import make_plan
from go2_policy.bringup.processes import jobs_of
from go2_policy.errors import Go2Error

if TYPE_CHECKING:
    from go2_policy.nodes.console import RosDriver

# Apart from a simulation that the user has running.
DDS_DOMAIN, _ROS_DOMAIN, _NAMESPACE = 94, 95, "trial"
_START_S = 60.0


@contextlib.contextmanager
def walking_stack(policy: str) -> Iterator[tuple[RosDriver, dict[str, psutil.Process]]]:
    """Yields once the policy runs: a way to drive it, and each node's process by its executable's name."""
    arguments = {"headless": "true", "namespace": _NAMESPACE, "dds_domain": str(DDS_DOMAIN), "policy": policy}
    jobs_of(make_plan("sim", arguments))  # Says what to do where there is no ROS.
    from go2_policy.nodes.console import RosDriver
    from go2_policy.nodes.lifetime import ros_node

    os.environ.update(ros_on_loopback(), ROS_DOMAIN_ID=str(_ROS_DOMAIN))
    command = [sys.executable, "-m", "go2_policy.cli.main", "launch", "sim"]
    command += [f"{name}:={value}" for name, value in arguments.items()]
    quiet = subprocess.DEVNULL
    launch = psutil.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet)
    try:
        with ros_node("trial", namespace=_NAMESPACE) as node:
            driver, deadline_s = RosDriver(node), time.monotonic() + _START_S
            while (line := driver.read()).mode != "walking":
                if launch.poll() is not None or line.mode == "stopped" or time.monotonic() > deadline_s:
                    raise Go2Error(
                        f"the stack did not reach walking ({line.headline()}): try `go2 launch sim`"
                    )
                time.sleep(0.1)
            yield driver, {Path(child.cmdline()[1]).name: child for child in launch.children()}
    finally:
        with contextlib.suppress(psutil.NoSuchProcess):
            launch.terminate()
        launch.wait()
