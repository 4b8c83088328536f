"""What Unitree's sport calls ask of a controller: ours, or the simulator's built-in one."""

from __future__ import annotations

import math
from typing import Any, Callable

from go2_policy.link.base import Reply
from go2_policy.link.services import VERSION_API, VERSION_REPLY, Code, Sport, arguments_of
from go2_policy.operator.status_line import Steered
from go2_policy.pipeline.commands import Command
from go2_policy.status.modes import Answer, Mode

MOVE_HOLD_S = 1.0  # As on the robot.
_TOP_SPEEDS_M_S = {-1: 0.5, 0: 1.5, 1: math.inf}
_REQUESTS = {
    Sport.DAMP: "estop",
    Sport.BALANCE_STAND: "walk",
    Sport.STAND_UP: "stand",
    Sport.STAND_DOWN: "lie_down",
}
_DONE = Answer(True, "")


def _xyz(arguments: dict[str, Any]) -> tuple[float, float, float] | None:
    values: list[Any] = [arguments.get(name) for name in "xyz"]
    sound = all(type(value) in (int, float) and abs(value) < 1e6 for value in values)
    return (values[0], values[1], values[2]) if sound else None


class SportCalls:
    """Call `update` often. A reply has only a code, so `refused` is told why."""

    def __init__(self, driver: Steered, refused: Callable[[str], None] = lambda _: None) -> None:
        self._driver, self._refused = driver, refused
        self._now_s, self._top_m_s = -math.inf, _TOP_SPEEDS_M_S[0]
        self._twist: tuple[float, float, float] | None = None
        self._moved_s, self._mode = -math.inf, Mode.WAITING
        self._recovering = False

    def call(self, api_id: int, parameter: str) -> Reply:
        if api_id == VERSION_API:
            return VERSION_REPLY
        if api_id not in tuple(Sport):
            return Reply(Code.NOT_IMPLEMENTED)
        answer = self._do(Sport(api_id), arguments_of(parameter))
        if answer is None or not answer.accepted:
            self._refused(
                f"sport call {Sport(api_id).name} refused: {answer.message if answer else 'bad values'}"
            )
        return Reply(Code.BAD_PARAMETER if answer is None else Code.OK if answer.accepted else Code.FAILED)

    def update(self, now_s: float, mode: Mode, goal: Mode = Mode.PASSIVE) -> None:
        """`goal` is where a controller that is still passive means to go."""
        self._now_s, self._mode = now_s, mode
        if self._twist and (now_s - self._moved_s > MOVE_HOLD_S or mode is Mode.STOPPED):
            self._halt()
        elif self._twist:
            self._driver.set_velocity(*self._twist)
        waking = mode is Mode.PASSIVE and goal is not Mode.PASSIVE
        if self._recovering and not waking and mode not in (Mode.STANDING_UP, Mode.GETTING_UP):
            self._recovering = False
            if mode is Mode.STANDING:
                self._driver.request("walk")

    def _halt(self) -> None:
        if self._twist:  # Silent otherwise, so as not to fight another source.
            self._driver.set_velocity(0.0, 0.0, 0.0)
        self._twist = None

    def _do(self, api: Sport, arguments: dict[str, Any]) -> Answer | None:
        """None for arguments that will not do."""
        driver, xyz = self._driver, _xyz(arguments)
        if api is Sport.MOVE:
            return self._move(xyz)
        if api is Sport.EULER:  # No policy follows a yaw.
            return driver.set_gait(Command(roll=xyz[0], pitch=xyz[1])) if xyz and not xyz[2] else None
        if api is Sport.SPEED_LEVEL:
            if arguments.get("data") not in tuple(_TOP_SPEEDS_M_S):
                return None
            self._top_m_s = _TOP_SPEEDS_M_S[arguments["data"]]
            return _DONE
        self._halt()
        if api is Sport.STOP_MOVE:
            return _DONE
        self._recovering = False
        if api is not Sport.RECOVERY_STAND:
            return driver.request(_REQUESTS[api])
        if self._mode is Mode.WALKING:
            return driver.request("walk")
        if not (answer := driver.request("stand")).accepted:
            answer = driver.request("get_up")
        self._recovering = answer.accepted
        return answer

    def _move(self, twist: tuple[float, float, float] | None) -> Answer | None:
        if twist is None:
            self._halt()
            return None
        vx, vy, yaw_rate = twist
        share = min(1.0, self._top_m_s / (math.hypot(vx, vy) or 1.0))
        self._twist, self._moved_s = (share * vx, share * vy, yaw_rate), self._now_s
        return _DONE
