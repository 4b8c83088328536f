"""Helper processes, for work that must never hold a control loop's interpreter. Standard library only."""

from __future__ import annotations

import contextlib
import ctypes
import importlib
import os
import signal
import subprocess
import sys
from typing import Sequence

from go2_policy.errors import report_errors

_LIBC = ctypes.CDLL(None)
_PR_SET_PDEATHSIG = 1
# With the parent's path, where `python -m` would import whatever lies in the current folder.
_START = "import sys; sys.path[:] = sys.argv.pop().split(':'); from go2_policy import helper; helper._run()"


def end_with_parent(number: int = signal.SIGTERM) -> None:
    """Have Linux send this process a signal once the thread that started it has gone, however it went."""
    if sys.platform == "linux":
        _LIBC.prctl(_PR_SET_PDEATHSIG, int(number))


def start_helper(
    function: str, *words: str, outlives_parent: bool = False, pass_fds: Sequence[int] = ()
) -> subprocess.Popen[bytes]:
    """Call "module:function" in a new process, as `function(inbox, outbox, *words)`, for its exit status.

    `inbox` and `outbox` are the far ends of the result's `stdin` and `stdout`. The helper hears no Ctrl-C
    and has no real-time priority. Unless it `outlives_parent`, it ends with the thread that calls this.
    """
    parent = "" if outlives_parent else str(os.getpid())
    command = [sys.executable, "-c", _START, function, parent, *words, ":".join(map(str, sys.path))]
    pipe = subprocess.PIPE
    process = subprocess.Popen(command, stdin=pipe, stdout=pipe, pass_fds=pass_fds, start_new_session=True)
    with contextlib.suppress(AttributeError, OSError):
        os.sched_setscheduler(process.pid, os.SCHED_OTHER, os.sched_param(0))
    return process


def _run() -> None:
    function, parent, *words = sys.argv[1:]
    if parent:
        end_with_parent(signal.SIGKILL)
        if os.getppid() != int(parent):  # It went before we asked.
            sys.exit(1)
    inbox, outbox = open(os.dup(0), "rb"), open(os.dup(1), "wb")  # noqa: SIM115
    # Neither a stray print nor a program that the helper starts may touch the pipes.
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    module, name = function.split(":")
    status = report_errors(lambda: getattr(importlib.import_module(module), name)(inbox, outbox, *words) or 0)
    with contextlib.suppress(OSError):
        outbox.close()
    sys.exit(status)
