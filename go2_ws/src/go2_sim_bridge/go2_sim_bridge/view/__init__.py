"""The browser view: a running robot, or recordings of one."""

import os

from go2_policy.errors import Go2Error

FIRST_PORT = 8080
_NICENESS = 5


def check_port(port: int) -> None:
    if not (port == 0 or 1024 <= port <= 64000):
        raise Go2Error(f"the view's port is {port}: give one from 1024 to 64000, or 0 for any")


def step_aside() -> None:
    """Let a control loop have the processor first. Threads inherit this, so call it before starting any."""
    if hasattr(os, "nice"):
        os.nice(_NICENESS)
