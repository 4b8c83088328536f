"""A prop as clip files describe it."""

from __future__ import annotations

from typing import Optional, Tuple

import numpy as np
from pydantic import Field
from typing_extensions import Annotated

from go2_policy.motion.clip import Prop, Support
from go2_policy.schema import Schema

Edge = Annotated[float, Field(gt=0, le=20)]


class SupportSpec(Schema):
    size_m: Tuple[Edge, Edge, Edge]
    position_m: Tuple[float, float, float]
    yaw_rad: float = 0.0


class PropSpec(Schema):
    size_m: Tuple[Edge, Edge, Edge]
    mass_kg: Annotated[float, Field(gt=0, le=1000)] = 1.0
    support: Optional[SupportSpec] = None

    @classmethod
    def of(cls, prop: Prop) -> PropSpec:
        under = prop.support
        support = under and {name: np.round(value, 4).tolist() for name, value in vars(under).items()}
        return cls.parse(
            {"size_m": prop.size_m.tolist(), "mass_kg": prop.mass_kg, "support": support}, "prop"
        )

    def along(self, position_m: np.ndarray, quat_wxyz: np.ndarray) -> Prop:
        under = self.support
        support = (
            Support(np.array(under.size_m), np.array(under.position_m), under.yaw_rad) if under else None
        )
        return Prop(np.array(self.size_m), self.mass_kg, position_m, quat_wxyz, support)
