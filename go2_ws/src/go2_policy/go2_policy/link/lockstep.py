"""Lockstep over DDS, for simulation: time moves on only when every controller has finished with a step.

The simulator leads. After each step's state it sends `STEP TIME STATES NAME...` on the clock topic, and
repeats that until each follower named has answered `NAME STEP MESSAGES`. A follower joins by answering. The
counts say how much was sent on other topics, which DDS may deliver later. Neither side relies on states or
commands, since either may be absent.
"""

from __future__ import annotations

import secrets
import time
from typing import Callable

from go2_policy.link import topics
from go2_policy.link.participant import Participant, Reader

PATIENCE_S = 5.0  # Of wall time. A follower silent for longer is taken for dead, and time goes on without it.
_REPEAT_S = 0.02
_STRAGGLER_S = 0.1  # How long a message that was counted may take before it is taken for lost.
_FAREWELL_S = 1.0
_LEAVING = -1


class Follower:
    def __init__(self, participant: Participant, states: Reader | None) -> None:
        self._clock, self._done = participant.reader(topics.CLOCK), participant.writer(topics.STEP_DONE)
        self._next_tick = participant.waiter(self._clock)
        self._next_state = states and participant.waiter(states)
        self._name = secrets.token_hex(4)
        self._step: int | None = None
        self._answer, self._counted = b"", 0
        self.time_s, self.joined = 0.0, False

    @property
    def between_steps(self) -> bool:
        """It has finished a step, and has not yet heard the next one's tick."""
        return bool(self._answer)

    def advance(self, messages_sent: int, timeout_s: float) -> None:
        """Finish this step, and wait for the next. `messages_sent` counts all commands and calls so far."""
        if self._step is not None and not self._answer:
            self._answer = topics.encode_text(f"{self._name} {self._step} {messages_sent - self._counted}")
            self._done.write(self._answer)
        # What is sent while waiting for a tick, as a damping guard does, is no part of the next step.
        self._counted = messages_sent
        self._next_tick.wait(timeout_s)
        for payload in self._clock.take():
            step, time_s, states, *followers = topics.decode_text(payload).split()
            if int(step) == self._step:
                self._done.write(self._answer)
                continue
            self._step, self.time_s, self._answer = int(step), float(time_s), b""
            self.joined = self._name in followers
            if self.joined and int(states) and self._next_state:
                self._next_state.wait(_STRAGGLER_S)

    def leave(self) -> None:
        """Stays until the leader has heard. A farewell that is lost holds up every robot in its world."""
        self._done.write(topics.encode_text(f"{self._name} {_LEAVING} 0"))
        deadline_s = time.monotonic() + _FAREWELL_S
        while self.joined and self._done.readers() and time.monotonic() < deadline_s:
            self._next_tick.wait(_REPEAT_S)
            for payload in self._clock.take():
                self.joined = self._name in topics.decode_text(payload).split()
        self.joined = False


class Leader:
    """`receive` takes in what has come on the readers `inputs`, and returns how many messages that was."""

    def __init__(self, participant: Participant, inputs: list[Reader], receive: Callable[[], int]) -> None:
        self._clock, self._done = participant.writer(topics.CLOCK), participant.reader(topics.STEP_DONE, 64)
        self._next_answer, self._next_input = participant.waiter(self._done), participant.waiter(*inputs)
        self._receive = receive
        self._followers: set[str] = set()
        self._begun = False
        self._step, self._tick = 0, b""

    def announce(self, step: int, time_s: float, states_sent: int) -> None:
        """Call once the step's states have been sent."""
        self._step = step
        self._tick = topics.encode_text(" ".join([f"{step} {time_s!r} {states_sent}", *self._followers]))
        self._clock.write(self._tick)

    def wait(self, stopped: Callable[[], bool]) -> None:
        """Return when all have finished the step announced. The first step waits for a first follower."""
        step, tick = self._step, self._tick
        answers: dict[str, int] = {}
        silences = 0
        self._collect(step, answers)
        while not (self._begun and self._followers <= answers.keys()) and not stopped():
            if not self._next_answer.wait(_REPEAT_S):
                self._clock.write(tick)
                # Counted, not timed: a pause of the whole machine must not look like a follower's death.
                silences += 1
                if silences * _REPEAT_S > PATIENCE_S:
                    self._followers &= answers.keys()
            self._collect(step, answers)
        missing = sum(answers.values()) - self._receive()
        deadline_s = time.monotonic() + _STRAGGLER_S
        while missing > 0 and self._next_input.wait(deadline_s - time.monotonic()):
            missing -= self._receive()

    def _collect(self, step: int, answers: dict[str, int]) -> None:
        for payload in self._done.take():
            name, answered, messages = topics.decode_text(payload).split()
            if int(answered) == _LEAVING:
                self._followers.discard(name)
                continue
            self._followers.add(name)
            self._begun = True
            if int(answered) == step:
                answers[name] = int(messages)
