"""The controller's whole view of a robot. DDS and the in-process simulator both provide it."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Protocol

from go2_policy.robot.state import LowState, MotorCommand

if TYPE_CHECKING:
    from go2_policy.lidar.map_client import MapLink

KEPT_COMMANDS = 8
KEPT_ANNOUNCEMENTS = 64


@dataclass(frozen=True)
class Reply:
    """The answer to a remote call. Code 0 is success, and `data` is then JSON text or empty."""

    code: int
    data: str = ""


class Link(Protocol):
    """No call but `wait` ever blocks. `address` is this computer's, on the robot's network."""

    address: str

    def now(self) -> float:
        """Seconds on the clock that this robot lives by: monotonic, or simulated time under lockstep."""

    def read(self) -> LowState | None:
        """The newest valid state that has arrived since the last call, if any has."""

    def wait(self, timeout_s: float) -> None:
        """Return when there may be something new to read, or after `timeout_s` of wall time."""

    def prepare_to_send(self) -> None:
        """Let the robot discover us as a writer, so that a first command is not lost. Writes nothing."""

    def send(self, command: MotorCommand) -> None:
        """Write one `rt/lowcmd`. Only the safety gate calls this."""

    def foreign_commands(self) -> list[MotorCommand]:
        """What other writers have put on `rt/lowcmd` since the last call: the newest few, oldest first.

        A message that cannot be decoded still shows that somebody is writing, and comes back as all NaN.
        """

    def request(self, service: str, api_id: int, parameter: str = "{}") -> int:
        """Start a remote call, and return its id."""

    def reply(self, request_id: int) -> Reply | None:
        """The answer to a call, once it has come. The caller keeps the time-out."""

    def announce(self, text: str) -> None:
        """Tell the other links to this robot something, at best effort. The robot does not listen."""

    def announcements(self) -> list[str]:
        """What other links have announced since the last call: the newest few, oldest first."""

    def connect_map(self, mount: str | Path | None, shadow: bool) -> MapLink:
        """To this robot's mapper. `mount` is the calibration's file, for a link that runs the mapper."""

    def close(self) -> None: ...
