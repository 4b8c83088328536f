"""The process that writes logs, so that no disk or compressor ever holds the controller's interpreter.

It outlives a killed controller and finishes its files.

A file that was cut off lacks its last half second.
`go2` reads it as it is; `mcap recover` mends it for others.
"""

from __future__ import annotations

import contextlib
import io
import json
import os
import pickle
import select
import signal
import struct
import time
from collections import deque
from pathlib import Path
from typing import IO, Any, Iterable, Iterator, NamedTuple

from mcap.writer import Writer

from go2_policy.errors import Go2Error, say
from go2_policy.files import write_atomic, write_folder
from go2_policy.recording.paths import timed_name

HEADER = struct.Struct("<BBQI")  # Topic, flags, time in ns, payload size.
POLICY, GOODBYE = 254, 255  # No topics. The first carries a bundle's hash and files, pickled.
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


class Policies:
    """Logs name a bundle by its hash. A copy is kept on this computer once any log has been written."""

    def __init__(self, folder: str) -> None:
        self._folder = Path(folder)
        self._waiting: dict[str, dict[str, bytes]] = {}

    def add(self, payload: bytes) -> None:
        self._waiting.update([pickle.loads(payload)])

    def keep(self) -> None:
        while self._waiting:
            sha256, files = self._waiting.popitem()
            try:
                write_folder(self._folder / sha256, files)
            except Go2Error as error:
                say(f"{error}: to replay the log, name its bundle with --policy")


class LogFile:
    """An MCAP file. The first error ends it, and is reported."""

    def __init__(self, file: IO[bytes], name: str, setup: dict[str, Any]) -> None:
        self._file, self._name, self.failed = file, name, False
        self._writer = Writer(file, enable_data_crcs=True)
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
                say(f"the recording {self._name} has ended: {error.strerror}")
            self.failed = True

    def write(self, frames: Iterable[Frame], flush: bool = False) -> None:
        if not self.failed:
            with self._guarded():
                for topic, _, time_ns, payload in frames:
                    self._writer.add_message(self._channels[topic], time_ns, payload, time_ns)
                if flush:
                    self._writer.flush()

    def finish(self) -> None:
        if not self.failed:
            with self._guarded():
                self._writer.finish()

    def close(self) -> None:
        self.finish()
        with self._guarded():
            self._file.close()


class Recent:
    """The last 30 s, saved a second after a stop."""

    def __init__(self, setup: dict[str, Any], policies: Policies) -> None:
        self._setup, self._policies = setup, policies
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
        # Numbered, since a robot's clock may start in 1970 each morning.
        earlier = sorted(folder.glob(f"stop-{'[0-9]' * 6}-????????-??????-??????.mcap"))
        number = 1 + int(earlier[-1].name.split("-")[1]) if earlier else 1
        path, file = folder / timed_name(f"stop-{number:06}"), io.BytesIO()
        log = LogFile(file, str(path), self._setup)
        log.write([*(x._replace(time_ns=start_ns) for x in self._in_force.values()), *self._frames])
        log.finish()
        try:
            write_atomic(path, file.getvalue())
        except Go2Error as error:
            say(f"what led to the stop is not saved: {error}")
            return
        say(f"what led to the stop is in {path}")
        self._policies.keep()
        for old in earlier[: 1 - KEPT_STOPS]:
            with contextlib.suppress(OSError):
                old.unlink()


def _batches(fd: int) -> Iterator[list[Frame]]:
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
        if select.select([fd], [], [], _FLUSH_S)[0]:
            more = os.read(fd, 1 << 20)
            if not more:
                return
            data += more


def run(inbox: IO[bytes], _: IO[bytes], setup_json: str) -> int:
    """Write the frames that come in. The exit status is 1 if the recording is not whole."""
    for number in (signal.SIGINT, signal.SIGTERM, signal.SIGHUP):
        signal.signal(number, signal.SIG_IGN)  # The robot's lying down belongs in the log.
    setup = json.loads(setup_json)
    log = LogFile(os.fdopen(setup["fd"], "wb"), setup["path"], setup) if setup["path"] else None
    policies = Policies(setup["policies"])
    recent, last, parted, flushed_s = Recent(setup, policies), None, False, 0.0
    for frames in _batches(inbox.fileno()):
        for frame in frames:
            parted |= frame.topic == GOODBYE
            if frame.topic == POLICY:
                policies.add(frame.payload)
        frames = [frame for frame in frames if frame.topic < POLICY]
        if log:
            due = time.monotonic() - flushed_s >= _FLUSH_S
            log.write(frames, flush=due or any(frame.flags & STOP for frame in frames))
            flushed_s = time.monotonic() if due else flushed_s
            policies.keep()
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
    return int(bool(log and log.failed))
