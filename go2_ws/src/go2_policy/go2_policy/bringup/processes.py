"""Starts a plan's processes and ends them together, as `ros2 launch` would."""

from __future__ import annotations

import contextlib
import os
import signal
import subprocess
import sys
import time
from dataclasses import dataclass
from typing import Callable, Sequence

from go2_policy.bringup.executable import find_executable
from go2_policy.bringup.plan import Plan
from go2_policy.errors import Go2Error
from go2_policy.helper import end_with_parent

_SAME_KEYPRESS_S = 0.25


def on_stop_signal(handler: Callable[[], None]) -> None:
    """Call `handler` for Ctrl-C, a termination or a closed terminal. A launcher's echo of one is dropped."""
    last_s = -_SAME_KEYPRESS_S

    def handle(*_: object) -> None:
        nonlocal last_s
        if time.monotonic() - last_s >= _SAME_KEYPRESS_S:
            last_s = time.monotonic()
            handler()

    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        if number != signal.SIGHUP or signal.getsignal(number) != signal.SIG_IGN:  # Honour nohup.
            signal.signal(number, handle)


@dataclass(frozen=True)
class Job:
    """A command line. SIGTERM is the default because, unlike SIGINT, it ends a starting Python in silence.

    Attributes:
        on_terminal: Its input is a terminal on which nobody types.
    """

    name: str
    command: Sequence[str]
    ends_launch: Callable[[int], bool]
    stop_signal: int = signal.SIGTERM
    on_terminal: bool = False


def not_sourced(package: str) -> Go2Error:
    return Go2Error(
        f"ROS package {package} is not built and sourced: "
        "put `scripts/with-env --light` before this command, or source go2_ws/install/setup.bash"
    )


def jobs_of(plan: Plan) -> list[Job]:
    jobs = []
    for process in plan.processes:
        path = find_executable(process.package, process.executable)
        if path is None:
            raise not_sourced(process.package)
        namespace = plan.namespace_of(process.robot)
        remap = ["-r", f"__ns:=/{namespace.lstrip('/')}"] if namespace else []
        jobs.append(Job(process.name, [str(path), *process.arguments(), *remap], process.ends_launch))
    return jobs


def _start(job: Job) -> subprocess.Popen:
    """In a session of its own, so that it hears each Ctrl-C once."""
    return subprocess.Popen(
        job.command,
        stdin=os.openpty()[1] if job.on_terminal else subprocess.DEVNULL,
        start_new_session=True,
        preexec_fn=lambda: end_with_parent(job.stop_signal),
    )


class Processes:
    """A context in which the jobs run. `status` is that of the first to fail."""

    def __init__(self, jobs: Sequence[Job], stop_timeout_s: float) -> None:
        self.status = 0
        self._jobs, self._timeout_s = jobs, stop_timeout_s
        self._running: list[tuple[Job, subprocess.Popen]] = []
        self._deadline_s: float | None = None

    def __enter__(self) -> Processes:
        self._running = [(job, _start(job)) for job in self._jobs]
        return self

    def __exit__(self, *_: object) -> None:
        if self._deadline_s is None:
            self.stop()
        while self.poll():
            time.sleep(0.05)

    def stop(self) -> None:
        """The first call lies the robot down, and a second damps it at once."""
        self._deadline_s = self._deadline_s or time.monotonic() + self._timeout_s
        for job, child in self._running:
            # A frozen process must wake to end.
            self._signal(child, job.stop_signal, signal.SIGCONT)

    def poll(self) -> bool:
        """Whether anything still runs."""
        for job, child in list(self._running):
            if child.poll() is not None:
                self._running.remove((job, child))
                self._ended(job, child.returncode)
            elif self._deadline_s is not None and time.monotonic() > self._deadline_s:
                print(f"go2: {job.name} did not end in {self._timeout_s} s, so it is killed", file=sys.stderr)
                self._signal(child, signal.SIGKILL)
                child.wait()
                self.status = self.status or 1
        return bool(self._running)

    def _ended(self, job: Job, status: int) -> None:
        if self._deadline_s is not None:
            return
        if status not in (0, 2):  # With 2 it has said why itself.
            cause = f"signal {-status}" if status < 0 else f"status {status}"
            rest = "" if job.ends_launch(status) else "; the rest keep running until Ctrl-C"
            print(f"go2: {job.name} ended with {cause}{rest}", file=sys.stderr)
        self.status = self.status or (status if status >= 0 else 1)
        if job.ends_launch(status):
            self.stop()

    @staticmethod
    def _signal(child: subprocess.Popen, *numbers: int) -> None:
        with contextlib.suppress(ProcessLookupError):
            for number in numbers:
                os.killpg(child.pid, number)
