"""The two ends of the pipe between a session and its view. This module is quick to import."""

from __future__ import annotations

import contextlib
import pickle
import queue
import threading
from collections import deque
from typing import IO, TYPE_CHECKING, Any, Iterator

from go2_policy.helper import start_helper
from go2_policy.operator.status_line import StatusLine
from go2_policy.pipeline.commands import Command
from go2_policy.status.modes import Answer
from go2_sim_bridge.view.session_source import SessionSource
from go2_sim_bridge.view.source import Report

if TYPE_CHECKING:
    from go2_sim_bridge.session import Session

_BACKLOG = 100
_ANSWER_S = 1.0
_PARTING_S = 3.0


def _send(pipe: IO[bytes], message: object) -> None:
    with contextlib.suppress(OSError, ValueError):  # The other end has gone, and the reader will notice.
        pickle.dump(message, pipe)
        pipe.flush()


def _received(pipe: IO[bytes]) -> Iterator[Any]:
    with contextlib.suppress(EOFError, OSError, pickle.UnpicklingError):
        while True:
            yield pickle.load(pipe)


class Feed:
    """Starts a session's view. Nothing here waits for it: one that is slow or dead only misses samples."""

    def __init__(self, session: Session, port: int) -> None:
        self._source = SessionSource(session)
        scenario = session.robot.scenario
        self.process = start_helper(
            "go2_sim_bridge.view.process:run", scenario.scene, scenario.engine, str(port)
        )
        self._outbox: queue.SimpleQueue[object] = queue.SimpleQueue()
        self._calls: deque[tuple[str, tuple]] = deque()
        self._threads = [threading.Thread(target=job, daemon=True) for job in (self._write, self._read)]
        for thread in self._threads:
            thread.start()

    @property
    def steered(self) -> bool:
        return self._source.steered

    def _write(self) -> None:
        assert self.process.stdin
        with contextlib.suppress(OSError), self.process.stdin as pipe:
            while (message := self._outbox.get()) is not None:
                _send(pipe, message)

    def _read(self) -> None:
        assert self.process.stdout
        with self.process.stdout as pipe:
            for call in _received(pipe):
                self._calls.append(call)

    def update(self) -> None:
        """Call after each `advance`, on its thread."""
        for _ in range(len(self._calls)):
            name, arguments = self._calls.popleft()
            if answer := getattr(self._source, name)(*arguments):
                self._outbox.put(answer)
        if self._outbox.qsize() < _BACKLOG:
            self._outbox.put(self._source.report())

    def close(self) -> None:
        self._outbox.put(None)
        self.process.kill()  # It holds nothing to save.
        self.process.wait()
        for thread in self._threads:
            thread.join(_PARTING_S)


class PipeSource:
    """The view's end."""

    def __init__(self, inbox: IO[bytes], outbox: IO[bytes]) -> None:
        self._in, self._out = inbox, outbox
        self._reports: deque[Report] = deque(maxlen=_BACKLOG)
        self._answers: queue.SimpleQueue[Answer] = queue.SimpleQueue()
        self._last = Report(StatusLine("starting"), {}, [])
        self._reader = threading.Thread(target=self._read, daemon=True)
        self._reader.start()

    def _read(self) -> None:
        for message in _received(self._in):
            (self._answers.put if isinstance(message, Answer) else self._reports.append)(message)

    def report(self) -> Report | None:
        reports = [self._reports.popleft() for _ in range(len(self._reports))]
        self._last = reports[-1] if reports else self._last
        samples = [sample for report in reports for sample in report.samples]
        performed = next((report.performed for report in reports if report.performed), None)
        seen_m = {name: points_m for report in reports for name, points_m in report.seen_m.items()}
        news = self._last._replace(samples=samples, performed=performed, seen_m=seen_m)
        return news if self._reader.is_alive() else None

    def _call(self, name: str, argument: object) -> Answer:
        while not self._answers.empty():
            self._answers.get()
        _send(self._out, (name, (argument,)))
        try:
            return self._answers.get(timeout=_ANSWER_S)
        except queue.Empty:
            return Answer(False, "the simulator does not answer")

    def request(self, name: str) -> Answer:
        return self._call("request", name)

    def set_gait(self, command: Command) -> Answer:
        return self._call("set_gait", command)

    def select_policy(self, policy: str) -> Answer:
        return self._call("select_policy", policy)

    def inject(self, fault: dict[str, Any]) -> Answer:
        return self._call("inject", fault)

    def perform(self, clip: str) -> Answer:
        return self._call("perform", clip)

    def cancel_clip(self) -> None:
        _send(self._out, ("cancel_clip", ()))

    def set_velocity(self, vx: float, vy: float, yaw_rate: float) -> None:
        _send(self._out, ("set_velocity", (vx, vy, yaw_rate)))
