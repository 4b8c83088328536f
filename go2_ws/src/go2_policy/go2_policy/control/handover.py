"""Taking the robot from its built-in controller, and giving it back.

Each is a generator that the control loop advances once a tick. It yields what it is waiting for, and
raises `HandoverError` if it gives up.
"""

from __future__ import annotations

import json
from typing import Callable, Generator, Optional, TypeVar

from go2_policy.control.limits import Limits
from go2_policy.link.base import Link, Reply
from go2_policy.link.services import (
    MODE_SERVICES,
    MOTION_SWITCHER,
    ROBOT_STATE,
    SPORT,
    Code,
    RobotStateApi,
    Sport,
    Switcher,
    mode_name,
)
from go2_policy.safety.health import Health

T = TypeVar("T")
Steps = Generator[str, None, T]

QUIET_S = 0.5
_REPLY_S = 1.5
_SLOW_REPLY_S = 6.0  # For calls that may answer only once they are done.
_RETRY_S = 0.5
_BUSY_S = 15.0  # The switcher is reported to stay busy for 10 s after a change.
_LIE_DOWN_S = 8.0
_FOLDED_KNEE_RAD = -2.4
_STILL_RAD_S = 0.5


class HandoverError(Exception):
    """The message says which step failed, and what to try."""


def _outcome(reply: Reply | None) -> str:
    return "no reply" if reply is None else f"error {reply.code}" if reply.code else "an unreadable reply"


class Handover:
    """`quiet_for_s` gives the time since anyone else wrote rt/lowcmd."""

    def __init__(self, link: Link, limits: Limits, health: Health, quiet_for_s: Callable[[], float]) -> None:
        self._link, self._limits, self._health, self._quiet_for_s = link, limits, health, quiet_for_s
        self._taken_from = ""

    def take_over(self) -> Steps[None]:
        """Ends only when the mode is confirmed empty and rt/lowcmd has been quiet since."""
        name = yield from self._mode()
        if name:
            self._taken_from = name
            yield from self._lie_down()  # Release drops all torque.
            yield from self._switch(Switcher.RELEASE_MODE, "{}", "releasing the built-in controller")
            give_up_s = self._link.now() + _SLOW_REPLY_S
            while (yield from self._mode()):
                if self._link.now() > give_up_s:
                    raise HandoverError(f"mode {name!r} is still active after its release: restart the robot")
                yield from self._pause(_RETRY_S, "waiting for the release")
        # A guard may still be damping, after the death of an earlier controller.
        patience_s, waiting = self._limits.guard_damping_s + 2 * QUIET_S, "listening for other writers"
        yield from self._pause(QUIET_S, waiting)
        if not (yield from self._until(lambda: self._quiet_for_s() >= QUIET_S, patience_s, waiting)):
            raise HandoverError("a second writer is on rt/lowcmd: stop the other program")

    def hand_back(self) -> Steps[None]:
        yield from self._pause(0.1, "handing back")  # Our last commands must arrive first.
        name = self._taken_from or (yield from self._installed_mode())
        yield from self._switch(Switcher.SELECT_MODE, json.dumps({"name": name}), "handing back")

    def damp_built_in(self) -> None:
        """The only stop there is while the robot is not ours."""
        self._link.request(SPORT, Sport.DAMP)

    def _mode(self) -> Steps[str]:
        for _ in range(3):
            reply = yield from self._call(MOTION_SWITCHER, Switcher.CHECK_MODE, "asking for the active mode")
            name = mode_name(reply) if reply else None
            if name is not None:
                return name
            yield from self._pause(_RETRY_S, "asking for the active mode")
        raise HandoverError(
            f"motion_switcher gave {_outcome(reply)}: wait for the robot to finish booting; "
            "its firmware must be 1.0.24 or newer"
        )

    def _installed_mode(self) -> Steps[str]:
        """For a robot that was already released. Selecting a mode that its firmware lacks can hang it."""
        reply = yield from self._call(ROBOT_STATE, RobotStateApi.SERVICE_LIST, "handing back")
        try:
            services = {entry["name"] for entry in json.loads(reply.data if reply else "")}
        except (ValueError, TypeError, KeyError):
            services = set()
        for name in ("mcf", "normal"):
            if MODE_SERVICES[name] in services:
                return name
        raise HandoverError("the robot does not say which mode it has: use Unitree's app, or restart it")

    def _lie_down(self) -> Steps[None]:
        waiting = "lying the robot down"
        yield from self._call(SPORT, Sport.STAND_DOWN, waiting)  # The legs tell more than the reply.
        if not (yield from self._until(self._lying, _LIE_DOWN_S, waiting)):
            raise HandoverError("the robot did not lie down: lie it down with the remote, and ask again")

    def _lying(self) -> bool:
        state = self._health.state
        return bool(state and state.q[2::3].max() < _FOLDED_KNEE_RAD and abs(state.dq).max() < _STILL_RAD_S)

    def _switch(self, api: Switcher, parameter: str, waiting: str) -> Steps[None]:
        give_up_s = self._link.now() + _BUSY_S
        while True:
            reply = yield from self._call(MOTION_SWITCHER, api, waiting, parameter, _SLOW_REPLY_S)
            if reply and reply.code == Code.OK:
                return
            if not reply or reply.code != Code.BUSY or self._link.now() > give_up_s:
                raise HandoverError(f"motion_switcher gave {_outcome(reply)} while {waiting}: ask again")
            yield from self._pause(_RETRY_S, waiting)

    def _call(
        self, service: str, api: int, waiting: str, parameter: str = "{}", timeout_s: float = _REPLY_S
    ) -> Steps[Optional[Reply]]:
        request_id = self._link.request(service, api, parameter)
        return (yield from self._until(lambda: self._link.reply(request_id), timeout_s, waiting))

    def _pause(self, duration_s: float, waiting: str) -> Steps[None]:
        yield from self._until(lambda: False, duration_s, waiting)

    def _until(self, look: Callable[[], T], timeout_s: float, waiting: str) -> Steps[T]:
        """The first true result of `look`, or its last."""
        give_up_s = self._link.now() + timeout_s
        while not (result := look()) and self._link.now() < give_up_s:
            yield waiting
        return result
