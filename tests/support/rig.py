"""A controller, its guard and a robot in lockstep, with an eavesdropper that judges every command."""

import functools
import tempfile
from typing import NamedTuple

import numpy as np

from go2_policy.bundle.bundle import Bundle
from go2_policy.control.limits import load_limits
from go2_policy.control.options import Options
from go2_policy.safety.guard import Guard
from go2_policy.status.modes import Mode
from go2_policy.supervision.runner import Runner
from go2_policy.supervision.supervisor import Supervisor
from go2_policy.wire.remote import Remote
from support.bundles import make_bundle

LIMITS = load_limits()
# For tests that are not about getting up. No file may ask for this.
HASTY = LIMITS.model_copy(update={"stand_up_s": 0.5})
STEP_S = 0.002

# Unitree's figures, typed again so that a slip in the product's copy shows.
LOW_RAD = np.array([-1.0472, -1.5708, -2.7227] * 2 + [-1.0472, -0.5236, -2.7227] * 2)
HIGH_RAD = np.array([1.0472, 3.4907, -0.83776] * 2 + [1.0472, 4.5379, -0.83776] * 2)
PEAK_NM = np.array([23.7, 23.7, 45.43] * 4)


def bundle_with(**changes):
    with tempfile.TemporaryDirectory() as folder:
        return Bundle.load(make_bundle(folder, **changes))


@functools.lru_cache(maxsize=None)
def standing_bundle():
    """A policy that takes commands and ignores them."""
    ranges = {"vx": [-1, 2], "vy": [-0.5, 0.5], "yaw_rate": [-1.5, 1.5], "frequency": [2, 4]}
    return bundle_with(commands={"ranges": ranges, "gaits": ["trot", "pace", "pronk"]})


def is_damping(command):
    return not (command.kp.any() or command.tau.any() or command.dq.any()) and command.kd.min() > 0


def implied_torque(command, state):
    return command.tau + command.kp * (command.q - state.q) + command.kd * (command.dq - state.dq)


class Sent(NamedTuple):
    time_s: float
    command: object


class Auditor:
    """Holds each of the controller's commands to the gate's promises, knowing nothing of the gate."""

    def __init__(self):
        self.latched, self.driving, self.state = False, False, None
        self.low, self.high = LOW_RAD, HIGH_RAD
        self.drives = self.resumptions = 0

    def see(self, command):
        if is_damping(command):
            self.driving = False
            return
        assert not self.latched, "a drive command followed a latch"
        assert all(np.isfinite(value).all() for value in vars(command).values())
        if not self.driving:
            assert abs(command.q - self.state.q).max() < 0.02, "a jump on resuming"
            self.low, self.high = np.minimum(LOW_RAD, self.state.q), np.maximum(HIGH_RAD, self.state.q)
            self.driving, self.resumptions = True, self.resumptions + 1
        assert ((self.low <= command.q) & (command.q <= self.high)).all(), "a target is out of range"
        assert (abs(implied_torque(command, self.state)) <= PEAK_NM + 1e-3).all(), "too much torque"
        self.low, self.high = np.minimum(LOW_RAD, command.q), np.maximum(HIGH_RAD, command.q)
        self.drives += 1


class Rig:
    """Clear `controller_runs` or `guard_runs` to freeze one. `wire` has all that either has written."""

    def __init__(self, robot, bundle=None, limits=LIMITS, address=None, **options):
        self.robot, self.auditor, self.wire = robot, Auditor(), []
        self.link, self.guard_link = robot.connect(), robot.connect()
        if address:
            self.link.address = self.guard_link.address = address
        self.core = Supervisor(self.link, bundle or standing_bundle(), limits, Options(**options))
        self.runner, self.guard = Runner(self.core), Guard(self.guard_link, limits)
        self.controller_runs = self.guard_runs = True
        self._states = self.core.events.tap(kinds=["state"])
        self._eavesdrop(self.link, self._audit)
        self._eavesdrop(self.guard_link, self._audit_guard)
        for _ in range(10):
            self.step()

    def _eavesdrop(self, link, audit):
        send = link.send

        def overheard(command):
            audit(command)
            if not link.cut:
                self.wire.append(Sent(self.robot.time_s, command))
            send(command)

        link.send = overheard

    def _audit(self, command):
        for event in self._states.drain():
            self.auditor.state = event.data
        self.auditor.see(command)

    def _audit_guard(self, command):
        assert is_damping(command), "the guard drove the robot"

    @property
    def now(self):
        return self.runner.snapshot

    @property
    def mode(self):
        return self.core.machine.mode

    def step(self):
        self.robot.step()
        if self.controller_runs:
            self.runner.step()
            self.auditor.latched = self.mode is Mode.STOPPED
        if self.guard_runs:
            self.guard.tick()

    def run(self, seconds, each=None):
        end_s = self.robot.time_s + seconds - STEP_S / 2
        while self.robot.time_s < end_s:
            if each:
                each()
            self.step()

    def until(self, mode, within_s=12.0):
        deadline_s = self.robot.time_s + within_s
        while self.mode is not mode:
            assert self.robot.time_s < deadline_s, f"still {self.mode.value}: {self.now.reason}"
            self.step()
        return self

    def ask(self, name):
        answer = self.runner.request(name)
        assert answer.accepted, answer.message
        return self

    def refusal(self, name):
        answer = self.runner.request(name)
        assert not answer.accepted
        return answer.message

    def press(self, keys):
        for remote in (Remote(keys), Remote()):
            self.robot.remote = remote
            self.run(0.02)
        return self

    def stand(self):
        return self.ask("stand").until(Mode.STANDING)

    def walk(self):
        self.stand().ask("walk").until(Mode.WALKING).run(0.2)
        return self

    def damped_after_s(self, since_s):
        """How long after `since_s` damping reached the wire, to stay."""
        last_drive_s = max(sent.time_s for sent in self.wire if not is_damping(sent.command))
        damping_s = [
            time_s for time_s, command in self.wire if is_damping(command) and time_s >= last_drive_s
        ]
        assert is_damping(self.wire[-1].command), "the robot is still driven"
        return damping_s[0] - since_s
