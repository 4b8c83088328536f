"""Damps the robot when the controller cannot. It is kept small, and runs as a process of its own.

A controller that froze in the act of writing still sends that one command. Damping follows at the next tick.
"""

from __future__ import annotations

import math
import threading
import time
from typing import Callable

from go2_policy.control.limits import Limits
from go2_policy.link.base import Link
from go2_policy.operator.buttons import stop_pressed
from go2_policy.realtime import GUARD_PRIORITY, collect_garbage, real_time
from go2_policy.safety import heartbeat
from go2_policy.safety.gate import Gate
from go2_policy.safety.heartbeat import Beat, Pulse
from go2_policy.safety.writers import OtherWriters
from go2_policy.wire.remote import Remote

_POLL_S = 0.004
_BEAT_PERIOD_S = 0.05
_QUIET_S = 0.02
_DEAF_GRACE_S = 0.15
_TOGETHER_S = 1.5 * heartbeat.BEAT_PERIOD_S
_ROBOT_LOST_S = 2.0
_LINGER_S = 10.0


class Guard:
    """Watches the controller that holds the robot. It writes nothing but damping.

    Once tripped, it damps until that controller reports itself latched, or until the robot has had time to
    sink to the ground. It then falls silent, and it gives way to any other writer, so that it never
    fights whoever takes the robot next.
    """

    def __init__(self, link: Link, limits: Limits) -> None:
        self._link, self._limits = link, limits
        self._gate = Gate(link, limits)
        self._pulse = Pulse(link, min(_BEAT_PERIOD_S, limits.guard_lost_s / 3))
        self._writers = OtherWriters(link)
        self._watched = Beat(heartbeat.CONTROLLER, "", "none", heartbeat.IDLE)
        self._beat_s = self._state_s = self._hearing_s = self._command_s = self._damp_until_s = -math.inf
        self._deaf_s = -math.inf  # The last state before the latest gap.
        self._stop_held = False
        self.tripped = ""
        self.damping = self.hears_robot = False
        link.prepare_to_send()

    @property
    def armed(self) -> bool:
        return self._watched.status != heartbeat.IDLE and not self.tripped

    def tick(self) -> None:
        now_s = self._link.now()  # Before listening: a pause of our own must not look like silence.
        self._listen(now_s)
        if self.armed and now_s - self._beat_s > self._patience_s(now_s):
            self._trip(now_s, f"the controller was silent for {self._limits.controller_lost_s * 1e3:.0f} ms")
        # With no controller, a robot may still be holding the last command of a dead one.
        abandoned = not self.armed and now_s - self._command_s > _QUIET_S
        if self._stop_held and (self._watched.status == heartbeat.ACTIVE or abandoned):
            self._trip(now_s, "L2+B on the remote")
        status = heartbeat.TRIPPED if self.tripped else heartbeat.WATCHING
        self._pulse.send(
            now_s, Beat(heartbeat.GUARD, self._link.address, self._watched.controller, status, self.tripped)
        )
        self.damping = now_s < self._damp_until_s and not self._writers.must_give_way
        if self.damping:
            self._gate.damp()

    def _patience_s(self, now_s: float) -> float:
        """If states and heartbeats stopped together, our own receiving thread may be what has stalled."""
        deaf = now_s - self._state_s > _QUIET_S
        if not deaf and now_s - self._hearing_s >= heartbeat.BEAT_PERIOD_S:
            return self._limits.controller_lost_s
        together = abs((self._state_s if deaf else self._deaf_s) - self._beat_s) <= _TOGETHER_S
        return self._limits.controller_lost_s + _DEAF_GRACE_S * together

    def _trip(self, now_s: float, reason: str) -> None:
        if self._watched.status != heartbeat.IDLE:
            self.tripped = self.tripped or reason
        self._damp_until_s = now_s + self._limits.guard_damping_s

    def _listen(self, now_s: float) -> None:
        state = self._link.read()
        if state is not None:
            if now_s - self._state_s > _QUIET_S:
                self._deaf_s, self._hearing_s = self._state_s, now_s
            self._state_s, self._stop_held = now_s, stop_pressed(Remote.decode(state.remote))
        self.hears_robot = now_s - self._state_s < _ROBOT_LOST_S
        self._stop_held &= self.hears_robot
        if not self.armed:
            self._writers.listen(now_s)
        if self.armed or self._writers.heard_s == now_s or self._command_s == -math.inf:
            self._command_s = now_s
        for beat in self._pulse.heard(heartbeat.CONTROLLER):
            if beat.controller != self._watched.controller:
                if self.armed or (self.tripped and beat.status == heartbeat.IDLE):
                    continue
                self.tripped = ""
            self._watched, self._beat_s = beat, now_s
            if self.tripped and beat.status == heartbeat.ACTIVE:
                self._trip(now_s, self.tripped)
            elif self.tripped:
                self.tripped, self._damp_until_s = "", -math.inf

    def describe(self) -> str:
        if self.damping:
            return f"damping: {self.tripped or 'L2+B on the remote'}"
        if not self.hears_robot:
            return "waiting for a robot on rt/lowstate"
        return "watching the controller" if self.armed else "ready; no controller holds the robot"


def run_guard(
    link: Link, limits: Limits, stop: threading.Event | None = None, report: Callable[[str], None] = print
) -> None:
    """Guard until `stop` is set and the robot needs it no more, then close the link.

    `report` gets each change of `Guard.describe`, on a thread of its own, so it may block.
    """
    guard, stop, finished = Guard(link, limits), stop or threading.Event(), threading.Event()

    def narrate() -> None:
        said = ""
        while not finished.wait(0.1):
            if guard.describe() != said:
                said = guard.describe()
                report(said)

    threading.Thread(target=narrate, daemon=True).start()
    leave_by = math.inf
    try:
        with real_time(GUARD_PRIORITY):
            while time.monotonic() < leave_by:
                link.wait(_POLL_S)
                guard.tick()
                collect_garbage()
                if stop.is_set():
                    if not (guard.armed or guard.damping):
                        return
                    leave_by = min(leave_by, time.monotonic() + _LINGER_S)
    finally:
        finished.set()
        link.close()
