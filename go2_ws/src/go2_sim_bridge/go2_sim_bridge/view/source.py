"""What the live view needs of a running robot."""

from __future__ import annotations

from pathlib import Path
from typing import Any, NamedTuple, Protocol

import numpy as np

from go2_policy.lidar.height_map import Cell
from go2_policy.operator.command_ranges import CommandRange
from go2_policy.operator.status_line import Driver, StatusLine
from go2_policy.status.modes import Answer

CLIP_UNDER_WAY = Answer(False, "another clip is under way: wait for it, or halt")
SEEN_PERIOD_S = 0.2


class Sample(NamedTuple):
    """The robot at one instant.

    Attributes:
        qpos: The trunk's position and quaternion, the joints, and perhaps what else moves in the scene.
        velocity: vx, vy and yaw rate, in the trunk's frame.
        commanded: The same, as the policy gets it.
        action: The policy's latest, and empty while none runs. Likewise `latent`.
        odometry: The x, y and yaw that the robot itself believes in.
        tumbling: It moves too much to get up.
    """

    time_s: float
    qpos: np.ndarray
    velocity: tuple[float, float, float]
    commanded: tuple[float, float, float]
    torque_nm: np.ndarray
    foot_contact: np.ndarray
    action: np.ndarray = np.zeros(0)
    latent: np.ndarray = np.zeros(0)
    odometry: tuple[float, float, float] | None = None
    tumbling: bool = False


class Report(NamedTuple):
    """The controller now, and the samples since the last report.

    Attributes:
        clip: The one that `RobotSource.perform` was asked for, while it is being read or played.
        performed: How that ended, in the one report after it did.
        faults: Those in force in the simulator.
        mates: The `qpos` of each other robot in the world.
        landmarks_m: Where on the floor their team is to go.
        seen_m: What the lidar has newly shown, as points in the world, by the name of its layer.
        coming: The next faults that are set for later.
    """

    line: StatusLine
    dials: dict[str, CommandRange]
    samples: list[Sample]
    clip: str = ""
    performed: Answer | None = None
    faults: tuple[str, ...] = ()
    mates: np.ndarray = np.zeros((0, 19))
    landmarks_m: tuple[tuple[float, float], ...] = ()
    seen_m: dict[str, np.ndarray] = {}
    coming: tuple[str, ...] = ()
    has_lidar: bool = False


def policy_label(policy: str) -> str:
    """Its folder's name, or for a run's `bundle`, the run's."""
    path = Path(policy)
    return (path.name == "bundle" and path.parent.name) or path.name


def doubtful_layers_m(cells: np.ndarray) -> dict[str, np.ndarray]:
    """From the rows of `MapView.points`."""
    return {kind.name.lower(): cells[cells[:, 3] == kind, :3] for kind in (Cell.TOO_HIGH, Cell.UNSEEN)}


class RobotSource(Driver, Protocol):
    def report(self) -> Report | None:
        """None once the robot's program has ended."""

    def inject(self, fault: dict[str, Any]) -> Answer: ...

    def perform(self, clip: str) -> Answer:
        """Ask for a clip, without waiting for it."""

    def cancel_clip(self) -> None: ...
