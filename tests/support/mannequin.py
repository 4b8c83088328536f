"""A robot without physics, for testing the controller's logic where MuJoCo is absent.

It reports the real robot's healthy message, cooled down, with joints that creep the way their torque pushes.
"""

import json
from dataclasses import replace

import numpy as np

from go2_policy.link.base import Reply
from go2_policy.link.services import MOTION_SWITCHER, Switcher
from go2_policy.robot.joints import LYING_POSE_RAD
from go2_policy.wire.remote import NO_REMOTE, Remote
from support.captures import real_state

STEP_S = 0.002


class Mannequin:
    """`changes` replaces fields of each state. `stuck` joints do not move."""

    def __init__(self, q=LYING_POSE_RAD, mode=""):
        self.q, self.mode = np.array(q), mode
        self.remote, self.changes, self.stuck = Remote(), {}, np.zeros(12, bool)
        self.time_s, self.motor_command, self.calls, self.links = 0.0, None, [], []
        self._state = replace(real_state(), motor_temperature_c=np.full(12, 40.0))
        self._rng = np.random.default_rng(0)

    def connect(self):
        self.links.append(MannequinLink(self))
        return self.links[-1]

    def step(self):
        command = self.motor_command
        if command is not None:
            self.q = self.q + 0.002 * ~self.stuck * (command.tau + command.kp * (command.q - self.q))
        self.time_s += STEP_S
        self._state = replace(
            self._state,
            tick_ms=(self._state.tick_ms + 2) % 2**32,
            q=self.q,
            dq=0.01 * self._rng.standard_normal(12),
            remote=self.remote.encode() if self.remote else NO_REMOTE,
            bit_flag=0x04 if self.remote else 0x24,
        )
        for link in self.links:
            link.state = None if link.cut else replace(self._state, **self.changes)


class MannequinLink:
    def __init__(self, robot):
        self.robot, self.cut, self.state, self.stall_s = robot, False, None, 0.0
        self._commands, self._announcements, self.address = [], [], "127.0.0.1"

    def _peers(self):
        return [link for link in self.robot.links if link is not self and not (link.cut or self.cut)]

    def now(self):
        return self.robot.time_s + self.stall_s

    def read(self):
        state, self.state = self.state, None
        return state

    def wait(self, timeout_s):
        pass

    def prepare_to_send(self):
        pass

    def send(self, command):
        if not self.cut:
            self.robot.motor_command = command
        for link in self._peers():
            link._commands.append(command)

    def foreign_commands(self):
        commands, self._commands = self._commands, []
        return commands

    def request(self, service, api_id, parameter="{}"):
        self.robot.calls.append((service, api_id))
        if (service, api_id) == (MOTION_SWITCHER, Switcher.RELEASE_MODE):
            self.robot.mode = ""
        return len(self.robot.calls)

    def reply(self, request_id):
        return Reply(0, json.dumps({"form": "0", "name": self.robot.mode}))

    def announce(self, text):
        for link in self._peers():
            link._announcements.append(text)

    def announcements(self):
        texts, self._announcements = self._announcements, []
        return texts

    def close(self):
        self.cut = True
