"""DDS for tests: on loopback, in a domain that nothing else on this machine is using."""

import contextlib
import socket
import subprocess
import sys
import time
from concurrent.futures import ThreadPoolExecutor

from go2_policy.status.modes import Mode

PATIENCE_S = 60  # Only a failing test waits this long.


@contextlib.contextmanager
def private_domain():
    """An abstract socket is the claim: it belongs to the network namespace, and dies with the process."""
    for domain in range(100, 60, -1):
        with socket.socket(socket.AF_UNIX) as claim:
            try:
                claim.bind(f"\0go2-stack-test-domain-{domain}")
            except OSError:
                continue
            yield domain
            return
    raise RuntimeError("no free DDS domain")


def eventually(attempt, explain=lambda: ""):
    """The first true value of `attempt()`."""
    deadline = time.monotonic() + PATIENCE_S
    while time.monotonic() < deadline:
        result = attempt()
        if result:
            return result
        time.sleep(0.002)
    raise AssertionError(f"it never happened {explain()}")


@contextlib.contextmanager
def running(bridge):
    """Run a bridge in a thread. What it raises is raised here."""
    with ThreadPoolExecutor(1) as pool:
        future = pool.submit(bridge.run)
        try:
            yield bridge
        finally:
            bridge.stop()
            future.result()  # Also after a failure, which a bridge that has died would explain.


@contextlib.contextmanager
def guard_process(domain):
    command = [sys.executable, "-m", "go2_policy.cli.main", "guard", "--domain", str(domain), "--lockstep"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as process:
        try:
            yield process
        finally:
            process.kill()


def step_until(runner, done):
    def attempt():
        for _ in range(20):
            runner.core.link.wait(0.01)
            runner.step()
            assert runner.snapshot.mode is not Mode.STOPPED, runner.snapshot.reason
        return done(runner.snapshot)

    def explain():
        now = runner.snapshot
        return f"by {now.time_s} s: {now.mode.value}, {now.reason or 'no reason'}"

    eventually(attempt, explain)
