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
from go2_policy.safety import lying
from go2_policy.safety.health import Health
from go2_policy.safety.writers import OtherWriters

T = TypeVar("T")
Steps = Generator[str, None, T]

QUIET_S = 0.5
_REPLY_S = 1.5
_SLOW_REPLY_S = 6.0  # For calls that may answer only once they are done.
_RETRY_S = 0.5
_BUSY_S = 15.0  # The switcher is reported to stay busy for 10 s after a change.
_LIE_DOWN_S = 8.0
_TRIES = 3


class HandoverError(Exception):
    """The message says which step failed, and what to try."""


def _outcome(reply: Reply | None) -> str:
    return "no reply" if reply is None else f"error {reply.code}" if reply.code else "an unreadable reply"


class Handover:
    def __init__(self, link: Link, limits: Limits, health: Health, writers: OtherWriters) -> None:
        self._link, self._limits, self._health, self._writers = link, limits, health, writers
        self._taken_from = ""

    def take_over(self) -> Steps[None]:
        """Ends only when the mode is confirmed empty and rt/lowcmd has been quiet since."""
        name = yield from self._mode()
        if name:
            self._taken_from = name
            waiting = "releasing the built-in controller"
            yield from self._switch(Switcher.RELEASE_MODE, "{}", waiting, self._lie_down)
            give_up_s = self._link.now() + _SLOW_REPLY_S
            while (yield from self._mode()):
                if self._link.now() > give_up_s:
                    raise HandoverError(f"mode {name!r} is still active after its release: restart the robot")
                yield from self.pause(_RETRY_S, "waiting for the release")
        # A guard may still be damping, after the death of an earlier controller.
        patience_s, waiting = self._limits.guard_damping_s + 2 * QUIET_S, "listening for other writers"
        yield from self.pause(QUIET_S, waiting)
        if not (yield from self._until(self._quiet, patience_s, waiting)):
            raise HandoverError("a second writer is on rt/lowcmd: stop the other program")

    def hand_back(self) -> Steps[None]:
        yield from self.pause(0.1, "handing back")  # Our last commands must arrive first.
        name = self._taken_from or (yield from self._installed_mode())
        yield from self._switch(
            Switcher.SELECT_MODE, json.dumps({"name": name}), "handing back", self._stay_down
        )

    def damp_built_in(self) -> Steps[bool]:
        """Whether it has confirmed."""
        for _ in range(_TRIES):
            reply = yield from self._call(SPORT, Sport.DAMP, "", timeout_s=_RETRY_S)
            if reply and reply.code == Code.OK:
                return True
        return False

    def active_mode(self) -> Steps[Optional[str]]:
        """Empty once the built-in controller is released, and None if the robot does not say."""
        self._reply = yield from self._call(
            MOTION_SWITCHER, Switcher.CHECK_MODE, "asking for the active mode"
        )
        return mode_name(self._reply) if self._reply else None

    def _mode(self) -> Steps[str]:
        for _ in range(_TRIES):
            name = yield from self.active_mode()
            if name is not None:
                return name
            yield from self.pause(_RETRY_S, "asking for the active mode")
        raise HandoverError(
            f"motion_switcher gave {_outcome(self._reply)}: wait for the robot to finish booting; "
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
        """Release drops all torque. The legs tell more than the reply does."""
        waiting = "lying the robot down"
        yield from self._call(SPORT, Sport.STAND_DOWN, waiting)
        if not (yield from self._until(self._lying, _LIE_DOWN_S, waiting)):
            state = self._health.state
            if state is not None and lying.tilt_rad(state) > lying.SAFE_TILT_RAD:
                raise HandoverError(f"the robot leans too far to be let go: {lying.CURE}")
            raise HandoverError("the robot did not lie down: lie it down with the remote, and ask again")

    def _stay_down(self) -> Steps[None]:
        """The built-in controller may stand the robot up, wherever and however it lies."""
        if not (yield from self._until(self._lying, _REPLY_S, "handing back")):
            raise HandoverError("the robot does not lie folded and still: ask again when it does")

    def _lying(self) -> bool:
        return self._health.lies_still(self._link.now())

    def _quiet(self) -> bool:
        return self._link.now() - self._writers.heard_s >= QUIET_S

    def _switch(
        self, api: Switcher, parameter: str, waiting: str, prepare: Callable[[], Steps[None]]
    ) -> Steps[None]:
        """`prepare` comes before every try, as somebody may have moved the robot since the last."""
        give_up_s = self._link.now() + _BUSY_S
        while True:
            yield from prepare()
            reply = yield from self._call(MOTION_SWITCHER, api, waiting, parameter, _SLOW_REPLY_S)
            if reply and reply.code == Code.OK:
                return
            if not reply or reply.code != Code.BUSY or self._link.now() > give_up_s:
                raise HandoverError(f"motion_switcher gave {_outcome(reply)} while {waiting}: ask again")
            yield from self.pause(_RETRY_S, waiting)

    def _call(
        self, service: str, api: int, waiting: str, parameter: str = "{}", timeout_s: float = _REPLY_S
    ) -> Steps[Optional[Reply]]:
        request_id = self._link.request(service, api, parameter)
        return (yield from self._until(lambda: self._link.reply(request_id), timeout_s, waiting))

    def pause(self, duration_s: float, waiting: str) -> Steps[None]:
        yield from self._until(lambda: False, duration_s, waiting)

    def _until(self, look: Callable[[], T], timeout_s: float, waiting: str) -> Steps[T]:
        """The first true result of `look`, or its last."""
        give_up_s = self._link.now() + timeout_s
        while not (result := look()) and self._link.now() < give_up_s:
            yield waiting
        return result
