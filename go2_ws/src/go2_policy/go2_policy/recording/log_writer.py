"""The process that writes logs, so that no disk or compressor ever holds the controller's interpreter.

It outlives a killed controller and finishes its files. It is run as a script, and imports nothing of ours.
Its argument is JSON, and its input is frames.
"""

from __future__ import annotations

import contextlib
import json
import os
import select
import signal
import struct
import sys
import time
from collections import deque
from pathlib import Path
from typing import IO, Any, Iterable, Iterator, NamedTuple

from mcap.writer import Writer

HEADER = struct.Struct("<BBQI")  # Topic, flags, time in ns, payload size.
GOODBYE = 255
STICKY = 1  # It stays in force after it has left the last 30 s.
STOP = 2
KEPT_NS, AFTERMATH_NS = 30 * 10**9, 10**9
KEPT_STOPS = 20
_KEPT_FRAMES = 200_000  # For a clock that stands still.
_FLUSH_S = 0.25


class Frame(NamedTuple):
    topic: int
    flags: int
    time_ns: int
    payload: bytes


def _say(text: str) -> None:
    with contextlib.suppress(OSError):
        print(f"go2: {text}", file=sys.stderr, flush=True)


class LogFile:
    """An MCAP file. The first error ends it, and is reported."""

    def __init__(self, file: IO[bytes], name: str, setup: dict[str, Any]) -> None:
        self._file, self._name, self.failed = file, name, False
        self._writer = Writer(file)
        self._channels = []
        with self._guarded():
            self._writer.start("ros2")
            self._writer.add_metadata(*setup["metadata"])
            for topic, kind, definition in setup["topics"]:
                schema = self._writer.register_schema(kind, "ros2msg", definition.encode())
                qos = {"offered_qos_profiles": ""}
                self._channels.append(self._writer.register_channel(topic, "cdr", schema, qos))

    @contextlib.contextmanager
    def _guarded(self) -> Iterator[None]:
        try:
            yield
        except OSError as error:
            if not self.failed:
                _say(f"the recording {self._name} has ended: {error.strerror}")
            self.failed = True

    def write(self, frames: Iterable[Frame], flush: bool = False) -> None:
        if not self.failed:
            with self._guarded():
                for topic, _, time_ns, payload in frames:
                    self._writer.add_message(self._channels[topic], time_ns, payload, time_ns)
                if flush:
                    self._writer.flush()

    def close(self) -> None:
        with self._guarded(), self._file:
            if not self.failed:
                self._writer.finish()


class Recent:
    """The last 30 s, saved a second after a stop."""

    def __init__(self, setup: dict[str, Any]) -> None:
        self._setup = setup
        self._frames: deque[Frame] = deque()
        self._in_force: dict[int, Frame] = {}
        self.stopped_ns: int | None = None

    def add(self, frame: Frame) -> None:
        if self.stopped_ns is not None and frame.time_ns - self.stopped_ns > AFTERMATH_NS:
            self.save()
        frames = self._frames
        frames.append(frame)
        if frame.flags & STOP and self.stopped_ns is None:
            self.stopped_ns = frame.time_ns
        oldest_ns = (self.stopped_ns or frame.time_ns) - KEPT_NS
        while frames[0].time_ns < oldest_ns or len(frames) > _KEPT_FRAMES:
            old = frames.popleft()
            if old.flags & STICKY:
                self._in_force[old.topic] = old

    def save(self) -> None:
        self.stopped_ns = None
        folder, start_ns = Path(self._setup["stops"]), self._frames[0].time_ns
        path = folder / f"stop-{time.strftime('%Y%m%d-%H%M%S')}-{time.time_ns() // 1000 % 10**6:06}.mcap"
        try:
            folder.mkdir(parents=True, exist_ok=True)
            log = LogFile(path.open("xb"), str(path), self._setup)
            log.write([*(x._replace(time_ns=start_ns) for x in self._in_force.values()), *self._frames])
            log.close()
            if not log.failed:
                _say(f"what led to the stop is in {path}")
                for old in sorted(folder.glob("stop-????????-??????-??????.mcap"))[:-KEPT_STOPS]:
                    if old != path:  # A robot's clock may have jumped back.
                        old.unlink()
        except OSError as error:
            _say(f"cannot save what led to the stop in {folder}: {error.strerror}")


def _batches() -> Iterator[list[Frame]]:
    """The frames that have come, at least once in `_FLUSH_S`, until the input ends."""
    data = bytearray()
    while True:
        frames, start = [], 0
        while start + HEADER.size <= len(data):
            topic, flags, time_ns, size = HEADER.unpack_from(data, start)
            end = start + HEADER.size + size
            if end > len(data):
                break
            frames.append(Frame(topic, flags, time_ns, bytes(data[end - size : end])))
            start = end
        del data[:start]
        yield frames
        if select.select([0], [], [], _FLUSH_S)[0]:
            more = os.read(0, 1 << 20)
            if not more:
                return
            data += more


def main() -> None:
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # The robot's lying down belongs in the log.
    with contextlib.suppress(AttributeError, OSError):
        os.sched_setscheduler(0, os.SCHED_OTHER, os.sched_param(0))
    setup = json.loads(sys.argv[1])
    log = LogFile(os.fdopen(setup["fd"], "wb"), setup["path"], setup) if setup["path"] else None
    recent, last, parted, flushed_s = Recent(setup), None, False, 0.0
    for frames in _batches():
        if frames and frames[-1].topic == GOODBYE:
            parted, frames = True, frames[:-1]
        if log:
            due = time.monotonic() - flushed_s >= _FLUSH_S
            log.write(frames, flush=due or any(frame.flags & STOP for frame in frames))
            flushed_s = time.monotonic() if due else flushed_s
        for last in frames:
            recent.add(last)
    if last and not parted:
        topic, payload = setup["last_words"]
        note = Frame(topic, STOP, last.time_ns, bytes.fromhex(payload))
        recent.add(note)
        if log:
            log.write([note])
    if log:
        log.close()
        if last is None and os.path.isfile(setup["path"]):
            os.unlink(setup["path"])  # No robot was heard; do not stand in the way of the next try.
    if recent.stopped_ns is not None:
        recent.save()


if __name__ == "__main__":
    main()
