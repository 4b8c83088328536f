"""Keeps the operating system and the Python runtime from delaying a control loop."""

from __future__ import annotations

import contextlib
import gc
import os
import sys
from pathlib import Path
from typing import Iterator

# All below the kernel's interrupt threads (50), which deliver the robot's packets.
GUARD_PRIORITY, CONTROL_PRIORITY, HELPER_PRIORITY = 45, 40, 10

_SWITCH_INTERVAL_S = 0.0002  # How long another thread keeps the interpreter; Python's default is 5 ms.
_YOUNG_OBJECTS = 500


def raise_priority(priority: int = CONTROL_PRIORITY) -> bool:
    """Give this thread, and those that it starts from now on, real-time priority if that is permitted."""
    try:
        os.sched_setscheduler(0, os.SCHED_FIFO, os.sched_param(priority))
    except (AttributeError, OSError):
        return False
    return True


@contextlib.contextmanager
def real_time(priority: int | None) -> Iterator[bool]:
    """Run a loop that calls `collect_garbage` when it has time. Yields whether it got the priority."""
    with contextlib.ExitStack() as undo:
        undo.callback(sys.setswitchinterval, sys.getswitchinterval())
        sys.setswitchinterval(_SWITCH_INTERVAL_S)
        if gc.isenabled():
            undo.callback(gc.enable)
        gc.disable()
        gc.collect()
        gc.freeze()  # Later collections skip all that start-up made, and so take microseconds.
        undo.callback(gc.unfreeze)
        raised = False
        for thread in (0, *_receiving_threads()) if priority else ():
            with contextlib.suppress(AttributeError, OSError):
                before = os.sched_getscheduler(thread), os.sched_getparam(thread)
                os.sched_setscheduler(thread, os.SCHED_FIFO, os.sched_param(priority or 0))
                undo.callback(_restore, thread, *before)
                raised = True
        yield raised


def _receiving_threads() -> Iterator[int]:
    """Cyclone DDS's threads that every state passes through. A loop is no more punctual than they are."""
    for name in Path("/proc/self/task").glob("*/comm"):
        with contextlib.suppress(OSError):
            if name.read_bytes().startswith((b"recv", b"dq.user")):
                yield int(name.parent.name)


def _restore(thread: int, policy: int, parameters: os.sched_param) -> None:
    with contextlib.suppress(OSError):  # It may have ended.
        os.sched_setscheduler(thread, policy, parameters)


def collect_garbage() -> None:
    """Do what the automatic collector would have, at a moment of the caller's choice."""
    young, middle, old = gc.get_count()
    if young > _YOUNG_OBJECTS:
        gc.collect(2 if old > 100 else 1 if middle > 2 else 0)
