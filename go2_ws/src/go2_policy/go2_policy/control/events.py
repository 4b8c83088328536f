"""Lets a recorder or a publisher see everything that happens, with no way to delay it."""

from __future__ import annotations

from collections import deque
from typing import Any, NamedTuple, Sequence

from go2_policy.errors import known

KINDS = ("state", "command", "policy_step", "transition")


class Event(NamedTuple):
    """`data` is a LowState, a MotorCommand as sent, a PolicyStep or a Transition. Do not change it."""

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

    def put(self, event: Event) -> None:
        if len(self._events) < self._capacity:
            self._events.append(event)
        else:
            self.dropped += 1

    def drain(self) -> list[Event]:
        return [self._events.popleft() for _ in range(len(self._events))]


class Events:
    """The control loop never calls a reader's code, and takes no lock."""

    def __init__(self) -> None:
        self._taps: list[Tap] = []

    def tap(self, capacity: int = 10_000, kinds: Sequence[str] = KINDS) -> Tap:
        tap = Tap(capacity, kinds)
        self._taps.append(tap)
        return tap

    def emit(self, kind: str, time_s: float, data: Any) -> None:
        for tap in self._taps:
            if kind in tap.kinds:
                tap.put(Event(kind, time_s, data))
