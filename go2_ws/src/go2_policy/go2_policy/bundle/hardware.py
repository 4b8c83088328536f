"""The particular robot that a policy is trained for, and that a simulation stands in for."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any, Optional

from go2_policy.pipeline.actuator_net import ActuatorNetSpec
from go2_policy.robot.dynamics import Dynamics
from go2_policy.schema import Schema


class Hardware(Schema):
    """Without an `actuator_net`, the motors follow the PD law."""

    dynamics: Dynamics = Dynamics()
    actuator_net: Optional[ActuatorNetSpec] = None

    def with_files(self, dynamics: str | Path | None, actuator_net: str | Path | None) -> Hardware:
        """Each file that is given replaces its part. `none` stands for nominal dynamics, or PD motors."""
        parts = dict(self)
        for key, path, kind in (
            ("dynamics", dynamics, Dynamics),
            ("actuator_net", actuator_net, ActuatorNetSpec),
        ):
            if str(path) == "none":
                del parts[key]
            elif path:
                parts[key] = kind.read(os.path.expanduser(path))
        return Hardware(**parts)

    def known(self) -> dict[str, Any]:
        """The values that the dynamics give."""
        return self.dynamics.model_dump(mode="json", exclude_defaults=True, exclude_none=True)

    def describe(self) -> str:
        words = [
            f"{key} {value:g}" if isinstance(value, float) else key for key, value in self.known().items()
        ]
        return (", ".join(words) or "nominal dynamics") + " and an actuator net" * bool(self.actuator_net)
