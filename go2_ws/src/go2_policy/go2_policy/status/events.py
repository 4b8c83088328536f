"""Lets a recorder or a publisher see everything that happens, with no way to delay it."""

from __future__ import annotations

import time
from collections import deque
from typing import Any, NamedTuple, Sequence

from go2_policy.errors import known

KINDS = ("state", "command", "policy_step", "transition", "exit")
_POLL_S = 0.005


class Event(NamedTuple):
    """`data` is a LowState, a MotorCommand as sent, a PolicyStep or a Transition. Do not change it.

    "exit" has none. It comes before the stop with which a controller leaves a robot that it still drives.
    """

    kind: str
    time_s: float
    data: Any


class Tap:
    """A bounded queue for one reader. While it is full, new events are counted in `dropped`."""

    def __init__(self, capacity: int, kinds: Sequence[str]) -> None:
        self.kinds = frozenset(known("event", kind, KINDS) for kind in kinds)
        self.dropped = 0
        self._capacity = capacity
        self._events: deque[Event] = deque()
        self._hung = False

    def put(self, event: Event) -> None:
        if len(self._events) < self._capacity:
            self._events.append(event)
        else:
            self.dropped += 1

    def drain(self) -> list[Event]:
        self._hung = False
        return [self._events.popleft() for _ in range(len(self._events))]

    def wait_for_room(self, patience_s: float) -> None:
        """Wait while it is over half full. A reader that outlasts this is ignored until it reads."""
        polls = 0
        while 2 * len(self._events) > self._capacity and not self._hung:
            time.sleep(_POLL_S)
            polls += 1
            self._hung = polls * _POLL_S > patience_s


class Events:
    """The control loop never calls a reader's code, and takes no lock."""

    def __init__(self) -> None:
        self._taps: list[Tap] = []

    def tap(self, capacity: int = 10_000, kinds: Sequence[str] = KINDS) -> Tap:
        tap = Tap(capacity, kinds)
        self._taps.append(tap)
        return tap

    def wait_for_readers(self, patience_s: float) -> None:
        """Only for a simulation that owns the clock, and so may outrun its readers. A robot does not wait."""
        for tap in self._taps:
            tap.wait_for_room(patience_s)

    def emit(self, kind: str, time_s: float, data: Any) -> None:
        for tap in self._taps:
            if kind in tap.kinds:
                tap.put(Event(kind, time_s, data))
