"""One executable of a launch, and where it is installed."""

from __future__ import annotations

import json
import os
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from go2_policy.bringup.settings import SIM_NODE
from go2_policy.team.limits import under


@dataclass(frozen=True)
class Process:
    """One executable of a ROS package. The launch goes on without one that is not `essential`.

    Attributes:
        robot: Whose it is, where there are several.
    """

    package: str
    executable: str
    parameters: dict[str, Any] = field(default_factory=dict)
    options: tuple[str, ...] = ()
    essential: bool = True
    robot: str = ""

    @property
    def name(self) -> str:
        return under(self.robot, self.executable)

    def arguments(self) -> list[str]:
        """Parameters go as JSON, which is YAML that keeps a path such as `001` text."""
        pairs = [
            f"{name}:={json.dumps(value, ensure_ascii=False)}" for name, value in self.parameters.items()
        ]
        return [*self.options, "--ros-args", *(word for pair in pairs for word in ("-p", pair))]

    def ends_launch(self, status: int) -> bool:
        """Whether the rest stop too. A crashed controller leaves the guard damping the robot, and a crashed
        guard leaves the controller to lay it down, so neither crash stops the other."""
        return self.essential and (status in (0, 2) or self.executable == SIM_NODE)


def find_executable(package: str, executable: str) -> Path | None:
    """Where `ros2 run` would find it."""
    prefixes = filter(None, os.environ.get("AMENT_PREFIX_PATH", "").split(os.pathsep))
    paths = (Path(prefix, "lib", package, executable) for prefix in prefixes)
    return next((path for path in paths if os.access(path, os.X_OK)), None)
