"""A session with its view, and a stand-in for a browser's tab."""

import contextlib
import json
import os
import threading
import time
from collections import deque
from concurrent.futures import ThreadPoolExecutor
from unittest import mock

import psutil
from websockets.sync.client import connect

from go2_policy.control.options import Options
from go2_sim_bridge.robot import SimulatedRobot
from go2_sim_bridge.scenario import Scenario
from go2_sim_bridge.session import Session
from go2_sim_bridge.view.feed import Feed
from support.rig import HASTY

NO_BROWSER = {"BROWSER": "true"}
PATIENCE_S = 180


def until(done, repeat=lambda: None):
    deadline_s = time.monotonic() + PATIENCE_S
    while not (result := done()):
        assert time.monotonic() < deadline_s, "it never happened"
        repeat()
        time.sleep(0.05)
    return result


class Watched:
    """The loop of `go2 sim` in a thread, with the truth kept for the test to judge by."""

    def __init__(self, bundle):
        self.robot = SimulatedRobot(Scenario(released=True))
        self.session = Session(self.robot, bundle, HASTY, Options(on_robot=False, autostart=True))
        with mock.patch.dict(os.environ, NO_BROWSER):
            self.feed = Feed(self.session, port=0)
        self.view = psutil.Process(self.feed.process.pid)
        self.history = deque(maxlen=100)  # Two seconds of snapshots and truths.
        self.paced = True
        self._done = threading.Event()

    @property
    def now(self):
        return self.session.runner.snapshot

    @property
    def twist(self):
        command = self.now.command
        return command.vx, command.vy, command.yaw_rate

    def _run(self):
        while not self._done.wait(0.02 if self.paced else 0):
            self.session.advance(0.02)
            self.feed.update()
            self.history.append((self.now, self.robot.truth()))

    def wait(self, seconds, repeat=lambda: None):
        """Of simulated time."""
        end_s = self.robot.time_s + seconds
        until(lambda: self.robot.time_s >= end_s, repeat)

    @contextlib.contextmanager
    def running(self):
        with contextlib.closing(self.feed), ThreadPoolExecutor(1) as pool:
            (self.socket,) = until(
                lambda: [c.laddr for c in self.view.net_connections() if c.status == "LISTEN"]
            )
            self.address = f"http://localhost:{self.socket.port}"
            future = pool.submit(self._run)
            try:
                until(lambda: self.now.mode == "walking")
                yield self
            finally:
                self._done.set()
                future.result()


class Tab:
    """Speaks what page.js speaks."""

    def __init__(self, address):
        url = f"{address.replace('http', 'ws')}/page"
        self._socket = connect(url, origin=address, proxy=None, open_timeout=PATIENCE_S, max_queue=None)
        self._banner = {}

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self._socket.close()

    def send(self, **hands):
        self._socket.send(json.dumps(hands))

    @property
    def banner(self):
        with contextlib.suppress(TimeoutError):
            while True:
                self._banner = json.loads(self._socket.recv(0))
        return self._banner

    @property
    def text(self):
        banner = self.banner
        return "\n".join([banner.get("title", ""), *banner.get("lines", [])])
