"""Listens to a robot for a few seconds. It asks which mode is active, and sends nothing else."""

from __future__ import annotations

import json
import time
from dataclasses import dataclass, field

from go2_policy.link.base import Reply
from go2_policy.link.dds import DdsLink
from go2_policy.link.services import (
    MODE_SERVICES,
    MOTION_SWITCHER,
    ROBOT_STATE,
    RobotStateApi,
    Switcher,
    mode_name,
)
from go2_policy.robot.state import LowState

_DISCOVERY_S = 5.0
_ANSWER_S, _ATTEMPTS = 0.7, 2


@dataclass
class Survey:
    """`mode` is empty if the built-in controller is released, and None if nobody would say."""

    seconds: float
    arrivals_s: list[float] = field(default_factory=list)
    first: LowState | None = None
    last: LowState | None = None
    damaged_states: int = 0
    commands: int = 0
    command_writers: int = 0
    mode: str | None = None


def _ask(link: DdsLink, service: str, api_id: int) -> Reply | None:
    for _ in range(_ATTEMPTS):
        request, deadline_s = link.request(service, api_id), time.monotonic() + _ANSWER_S
        while time.monotonic() < deadline_s:
            time.sleep(0.01)
            reply = link.reply(request)
            if reply:
                return reply
    return None


def _active_mode(link: DdsLink) -> str | None:
    reply = _ask(link, MOTION_SWITCHER, Switcher.CHECK_MODE)
    if reply:
        return mode_name(reply)
    reply = _ask(link, ROBOT_STATE, RobotStateApi.SERVICE_LIST)
    try:
        running = [entry["name"] for entry in json.loads(reply.data if reply else "") if entry["status"] == 0]
    except (ValueError, KeyError, TypeError):
        return None
    return next((mode for mode, service in MODE_SERVICES.items() if service in running), "")


def listen(link: DdsLink, seconds: float) -> Survey:
    survey = Survey(seconds)
    deadline_s = time.monotonic() + _DISCOVERY_S
    while not (survey.first or link.damaged_states) and time.monotonic() < deadline_s:
        link.wait(0.1)
        survey.first = link.read()
    if not (survey.first or link.damaged_states):
        return survey
    survey.mode = _active_mode(link)
    link.foreign_commands()
    deadline_s = time.monotonic() + seconds
    while time.monotonic() < deadline_s:
        link.wait(0.01)
        state = link.read()
        if state:
            survey.first, survey.last = survey.first or state, state
            survey.arrivals_s.append(time.monotonic())
        survey.commands += len(link.foreign_commands())
    survey.arrivals_s.append(time.monotonic())  # A silence at the end is a gap too.
    survey.damaged_states, survey.command_writers = link.damaged_states, link.foreign_writers()
    return survey
