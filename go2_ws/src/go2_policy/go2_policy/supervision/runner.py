"""Runs the supervisor against the link's clock, and lets other threads talk to it without delaying it."""

from __future__ import annotations

import threading
import time
from collections import deque
from concurrent.futures import Future, TimeoutError
from pathlib import Path
from typing import Callable

from go2_policy.behaviours.clip_validation import prepare_apart
from go2_policy.behaviours.motion_player import Performance
from go2_policy.errors import Go2Error
from go2_policy.pipeline.commands import Command
from go2_policy.realtime import CONTROL_PRIORITY, collect_garbage, real_time
from go2_policy.status.modes import Answer, Mode
from go2_policy.supervision.supervisor import Supervisor
from go2_policy.wire.remote import Remote

CONNECT_TIMEOUT_S = 6.0
_POLL_S = 0.004
_ANSWER_S = 2.0
_PARTING_S = 0.2  # Of damping before the exit, so that one lost packet does not matter.
_JOYS_KEPT = 64


def _failure(error: Exception) -> Answer:
    """No request may take the controller down, however it fails."""
    return Answer(False, str(error) if isinstance(error, Go2Error) else f"{type(error).__name__}: {error}")


def _safely(call: Callable[[], Answer]) -> Answer:
    try:
        return call()
    except Exception as error:
        return _failure(error)


class Runner:
    """`run`, or `step`, belongs to one thread. Any thread may use the rest.

    Attributes:
        core: The supervisor.
        snapshot: The controller after its latest tick.
        real_time: Whether the loop got real-time priority.
        finished: The robot is at rest after an `interrupt`.
    """

    def __init__(self, core: Supervisor, where: str = "the link") -> None:
        self.core, self._where = core, where
        self.snapshot = core.snapshot()
        self.real_time = self.finished = False
        self._calls: deque[tuple[Callable[[], Answer], Future[Answer]]] = deque()
        self._velocities: deque[tuple[float, float, float]] = deque(maxlen=1)
        self._joys: deque[Remote] = deque(maxlen=_JOYS_KEPT)
        self._notices: deque[str] = deque(maxlen=1)
        self._interrupts = 0
        self._reading_clip = threading.Lock()
        self._loading = threading.Lock()
        self._driven_s = self.snapshot.time_s
        self._thread: int | None = None

    def request(self, name: str) -> Answer:
        """One of `modes.REQUESTS`. A stop is carried out however late; any other request lapses."""
        if self._interrupts and name != "estop":
            return Answer(False, "the controller is exiting")
        return self._call(lambda: self.core.request(name), lapses=name != "estop")

    def load_policy(self, policy: str | Path) -> Answer:
        """Read a bundle anew, on the caller's thread, and select it. One that is refused changes nothing."""
        return self._select(policy, reload=True)

    def select_policy(self, policy: str | Path) -> Answer:
        """Change to a loaded policy, blending if the robot walks. One that is not loaded is loaded first."""
        return self._select(policy, reload=False)

    def _select(self, policy: str | Path, reload: bool) -> Answer:
        core = self.core
        if not self._loading.acquire(blocking=False):
            return Answer(False, "another policy is being loaded: wait for it")
        try:
            runner = None if reload else core.policies.find(policy)
            if runner is None and (reload or core.options.on_robot) and (refusal := core.cannot_load()):
                return Answer(False, f"{policy} must be loaded first, but {refusal}")
            chosen = runner or core.policies.load(policy)
            return self._call(lambda: core.select(chosen))
        except Exception as error:
            return _failure(error)
        finally:
            self._loading.release()

    def perform(self, performance: Performance) -> None:
        """Waits while its clip is read, but not while it is played. A refusal is its `result`."""
        if not self._reading_clip.acquire(blocking=False):
            performance.result = Answer(False, "another clip is being read: wait for it")
            return
        core = self.core
        core.player.loading = performance
        try:
            if refusal := core.cannot_perform():
                raise Go2Error(refusal)
            dt = core.player.load_tracker().spec.dt
            clip = prepare_apart(performance.source, dt, core.limits, core.options)
            if self._interrupts:
                raise Go2Error("cancelled")
            answer = self._call(lambda: core.perform(performance, clip))
        except Exception as error:
            answer = _failure(error)
        finally:
            core.player.loading = None
            self._reading_clip.release()
        if not answer.accepted:
            performance.result = answer

    def set_gait(self, command: Command) -> Answer:
        return self._call(lambda: self.core.set_gait(command))

    def limit_speed(self, speed_m_s: float) -> Answer:
        def limit() -> Answer:
            self.core.mux.limit_speed(speed_m_s)
            return Answer(True, "")

        return self._call(limit)

    def set_velocity(self, vx: float, vy: float, yaw_rate: float) -> None:
        self._velocities.append((float(vx), float(vy), float(yaw_rate)))

    def set_joy(self, joy: Remote) -> None:
        self._joys.append(joy)

    def notify(self, text: str) -> None:
        """Show this among the warnings for a few seconds."""
        self._notices.append(text)

    def interrupt(self) -> None:
        """The first call lies the robot down, and the second damps it at once. Safe in a signal handler."""
        self._interrupts += 1

    def timing(self) -> dict[str, float]:
        return self.core.timing.summary()

    def run(self) -> None:
        """Control the robot until interrupted, then close the link.

        Raises:
            Go2Error: No robot answers, a lockstep simulator has gone, or an automatic start failed.
        """
        link, starting = self.core.link, self.core.options.autostart
        try:
            with real_time(CONTROL_PRIORITY) as self.real_time:
                heard_at, heard_s = time.monotonic(), self.snapshot.time_s
                while not self.finished:
                    link.wait(_POLL_S)
                    self.step()
                    collect_garbage()
                    now = self.snapshot
                    if now.state is not None and now.time_s != heard_s:
                        heard_at, heard_s = time.monotonic(), now.time_s
                    elif self._interrupts and time.monotonic() - heard_at > 1.0:
                        return
                    elif time.monotonic() - heard_at > CONNECT_TIMEOUT_S:
                        raise Go2Error(
                            f"no robot: nothing on rt/lowstate ({self._where}) for {CONNECT_TIMEOUT_S:g} s: "
                            "start the simulator, or check the cable, the interface and the domain"
                        )
                    starting = starting and now.mode in (Mode.WAITING, Mode.TAKING_OVER)
                    if starting and now.mode is Mode.WAITING and now.reason:
                        raise Go2Error(f"cannot start: {now.reason}")
        finally:
            self.close()

    def step(self) -> None:
        """One tick, and then whatever other threads have asked for."""
        self._thread, core = threading.get_ident(), self.core
        core.tick()
        if self._velocities:
            core.set_velocity(*self._velocities.pop())
        if self._notices:
            core.notify(self._notices.pop())
        for _ in range(len(self._joys)):
            core.set_joy(self._joys.popleft())
        answers = []
        for _ in range(len(self._calls)):
            call, future = self._calls.popleft()
            if future.set_running_or_notify_cancel():
                answers.append((future, _safely(call)))
        if self._interrupts:
            self._wind_down()
        if core.machine.driving:
            self._driven_s = core.now_s
        self.snapshot = core.snapshot()
        for future, answer in answers:
            future.set_result(answer)

    def close(self) -> None:
        self.finished = True
        try:
            self.core.events.emit("exit", self.core.now_s, None)
            self.core.leave()
            self.snapshot = self.core.snapshot()
        finally:
            self.core.link.close()

    def _wind_down(self) -> None:
        core, machine = self.core, self.core.machine
        if machine.driving and self._interrupts > 1:
            core.stop("interrupted twice")
        elif machine.driving:
            core.resting.insist()  # On every tick, so that the remote cannot countermand it.
        else:
            machine.goal = Mode.PASSIVE
            self.finished = not core.ownership.ours or core.now_s - self._driven_s >= _PARTING_S

    def _call(self, call: Callable[[], Answer], lapses: bool = True) -> Answer:
        if self.finished:
            return Answer(False, "the controller has exited")
        if threading.get_ident() == self._thread:
            answer, self.snapshot = _safely(call), self.core.snapshot()
            return answer
        future: Future[Answer] = Future()
        self._calls.append((call, future))
        try:
            return future.result(_ANSWER_S)
        except TimeoutError:
            if lapses:
                future.cancel()
            return Answer(False, "the control loop is not running")
