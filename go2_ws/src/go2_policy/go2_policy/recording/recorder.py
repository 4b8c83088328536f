"""Carries the controller's events to the process that writes them."""

from __future__ import annotations

import contextlib
import functools
import json
import logging
import math
import subprocess
import sys
import threading
import time
from pathlib import Path
from typing import Any, Iterator

import numpy as np

from go2_policy import __version__
from go2_policy.bundle.bundle import Bundle
from go2_policy.bundle.vectors import pack_vectors
from go2_policy.bundle.verdict import bundle_sha256
from go2_policy.control.events import Event
from go2_policy.control.status import Mode, PolicyStep
from go2_policy.control.supervisor import Supervisor
from go2_policy.errors import Go2Error
from go2_policy.link.codec import encode_command
from go2_policy.pipeline.commands import COMMAND_NAMES
from go2_policy.recording import log_writer, messages
from go2_policy.recording.messages import BUNDLE, COMMAND, NOTE, STATE, STEP, TOPICS, TRANSITION, Topic
from go2_policy.recording.paths import new_log_path, stops_folder

_BACKLOG = 10_000  # Events: ten seconds' worth.
_PERIOD_S = 0.02
_CLOSING_S = 10.0

log = logging.getLogger(__name__)


def _encode_bundle(bundle: Bundle) -> bytes:
    return messages.encode(
        BUNDLE,
        path=str(bundle.path or ""),
        sha256=bundle_sha256(bundle),
        spec_json=bundle.spec.model_dump_json(exclude_none=True),
        onnx=np.frombuffer(bundle.model, np.uint8),
        vectors_npz=np.frombuffer(pack_vectors(bundle.vectors), np.uint8),
    )


def _encode_step(step: PolicyStep) -> bytes:
    inputs, given = step.inputs, (getattr(step.command, name) for name in COMMAND_NAMES)
    optional = {"lin_vel": inputs.readings.lin_vel, "foot_contact": inputs.readings.foot_contact}
    optional.update(memory=inputs.memory, reference=inputs.reference)
    return messages.encode(
        STEP,
        number=step.number,
        first=inputs.first,
        command=[math.nan if value is None else value for value in given],
        gait=step.command.gait or "",
        observation=step.observation,
        action=step.action,
        **{name: () if x is None else x for name, x in optional.items()},
        **vars(step.target),
    )


class Recorder:
    """Records to `path`, if given, for the length of a `with` block, and always keeps the last 30 s.

    The loop only appends to a bounded queue. If the disk cannot keep up, events are lost and the log says so.
    """

    def __init__(self, core: Supervisor, path: str | Path | None = None) -> None:
        self.path = new_log_path(path) if path else None
        self._core = core
        self._epoch_ns = time.time_ns() - round(core.link.now() * 1e9)
        self._encode_state = messages.StateEncoder()
        self._bundle = core.walker.bundle
        # Slow, so not while the robot moves. A run goes back and forth between these two.
        self._encode_bundle = functools.lru_cache(maxsize=2)(_encode_bundle)
        if core.performer.tracker:
            self._encode_bundle(core.performer.tracker.bundle)
        self._unsent: bytes | None = self._encode_bundle(self._bundle)
        self._dropped = 0
        self._done = threading.Event()
        self._thread = threading.Thread(target=self._pump, name="recorder", daemon=True)

    def __enter__(self) -> Recorder:
        about = {
            "format_version": str(messages.FORMAT_VERSION),
            "go2_stack": __version__,
            "robot": "real" if self._core.options.on_robot else "simulated",
            "torque_mode": self._core.options.torque_mode,
        }
        last_words = messages.encode(NOTE, data="the controller died here")
        setup = {
            "path": str(self.path or ""),
            "stops": str(stops_folder()),
            "metadata": (messages.METADATA, about),
            "topics": TOPICS,
            "last_words": (TOPICS.index(NOTE), last_words.hex()),
        }
        with contextlib.ExitStack() as files:
            fds = []
            if self.path:
                try:
                    self.path.parent.mkdir(parents=True, exist_ok=True)
                    fds.append(files.enter_context(self.path.open("ab")).fileno())
                except OSError as error:
                    raise Go2Error(f"cannot record to {self.path}: {error.strerror}") from None
            self._scribe = subprocess.Popen(
                [sys.executable, log_writer.__file__, json.dumps({**setup, "fd": fds[0] if fds else None})],
                stdin=subprocess.PIPE,
                stdout=subprocess.DEVNULL,
                pass_fds=fds,
                start_new_session=True,
            )
        self._tap = self._core.events.tap(_BACKLOG)
        self._thread.start()
        return self

    def __exit__(self, *_: Any) -> None:
        self._done.set()
        self._thread.join(_CLOSING_S)
        with contextlib.suppress(subprocess.TimeoutExpired):  # A disk that hangs must not hang the exit.
            self._scribe.wait(_CLOSING_S)

    def _pump(self) -> None:
        assert self._scribe.stdin is not None
        try:
            with self._scribe.stdin as pipe:
                done = False
                while not done:
                    done = self._done.wait(_PERIOD_S)
                    pipe.write(b"".join(self._frames(self._tap.drain())))
                    pipe.flush()
                pipe.write(log_writer.HEADER.pack(log_writer.GOODBYE, 0, 0, 0))
        except OSError:
            log.warning("the recording has ended: the process that writes it has gone")

    def _frames(self, events: list[Event]) -> Iterator[bytes]:
        for kind, time_s, data in events:
            if kind == "policy_step" and data.inputs.bundle is not self._bundle:
                self._bundle = data.inputs.bundle
                self._unsent = self._encode_bundle(self._bundle)
            if self._unsent:
                yield self._frame(BUNDLE, time_s, self._unsent, log_writer.STICKY)
                self._unsent = None
            if kind == "state":
                yield self._frame(STATE, time_s, self._encode_state(data))
            elif kind == "command":
                yield self._frame(COMMAND, time_s, encode_command(data))
            elif kind == "policy_step":
                yield self._frame(STEP, time_s, _encode_step(data))
            else:
                before, after, reason = data
                stop = after is Mode.STOPPED or (after is Mode.LYING_DOWN and bool(reason))
                payload = messages.encode(TRANSITION, before=before.value, after=after.value, reason=reason)
                yield self._frame(TRANSITION, time_s, payload, log_writer.STICKY | log_writer.STOP * stop)
        lost = self._tap.dropped - self._dropped
        if lost and events:
            self._dropped += lost
            note = messages.encode(NOTE, data=f"the disk was too slow, and {lost} messages were lost")
            yield self._frame(NOTE, events[-1].time_s, note)

    def _frame(self, topic: Topic, time_s: float, payload: bytes, flags: int = 0) -> bytes:
        time_ns = self._epoch_ns + round(time_s * 1e9)
        return log_writer.HEADER.pack(TOPICS.index(topic), flags, time_ns, len(payload)) + payload
