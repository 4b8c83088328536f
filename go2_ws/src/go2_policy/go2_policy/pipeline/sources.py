"""Sensors beyond `rt/lowstate`. A bundle describes each one that its policy reads."""

from __future__ import annotations

import math
from dataclasses import dataclass
from typing import Callable, Dict, Mapping, NamedTuple, Optional, Tuple

import numpy as np
from pydantic import Field, PositiveInt, field_validator
from typing_extensions import Annotated

from go2_policy.arrays import Array, like, namespace
from go2_policy.errors import Go2Error
from go2_policy.pipeline.symmetry import Images, grid_images
from go2_policy.registry import Registry
from go2_policy.robot.rotations import rpy_from_quat
from go2_policy.schema import Floats, Schema

MAX_VALUES = 4096


class SourceSpec(Schema):
    """One sensor, as the policy was trained to read it.

    Attributes:
        shape: Of one reading.
        geometry: Numbers that say where it measures. A `height_scan` has `x_m` and `y_m`: its rows'
            distances ahead of the trunk, and its columns' to the left.
        max_age_s: An older reading is not given to the policy.
    """

    shape: Annotated[Tuple[PositiveInt, ...], Field(min_length=1)]
    geometry: Dict[str, Floats] = {}
    max_age_s: Annotated[float, Field(gt=0, le=10)] = 0.5

    @field_validator("shape")
    @classmethod
    def _small(cls, shape: tuple[int, ...]) -> tuple[int, ...]:
        if math.prod(shape) > MAX_VALUES:
            raise ValueError(f"a reading may have at most {MAX_VALUES} values")
        return shape


class Scene(NamedTuple):
    """What a simulator knows, a row for each robot; numpy or torch.

    Attributes:
        position_m: Of the trunk, in the world.
        ground_height: From world points (..., 2) to the ground's z there (...).
    """

    position_m: Array
    quat_wxyz: Array
    ground_height: Callable[[Array], Array]


class Reading(NamedTuple):
    """`values` have the source's shape, and were measured `age_s` ago.

    With a `doubt`, which says why, they are good enough to halt by but not to walk on. That is, unless
    they are `blind`: then they stand in for the sensor's, and will do for as long as the ground is level.
    """

    values: Array
    age_s: float
    doubt: str = ""
    blind: bool = False


Feed = Callable[[], Optional[Reading]]
"""Gives the newest reading, or None before the first. The control loop calls it, so it never waits."""


@dataclass(frozen=True)
class Source:
    """A kind of sensor.

    Attributes:
        simulate: Exact readings, (N, *shape).
        connect: Starts the real sensor. Without it, the policy runs only in simulation.
        check: Raises `Go2Error` for a shape or geometry that this sensor cannot have.
        mirror: The mirror images of the observation term of its name, where they depend on the geometry.
        map_points: Makes it a reader of the lidar's map, which `simulate` then gets as the ground, on the
            robot too. Gives where each value looks, (*shape, 2): ahead of the trunk and to its left, m.
    """

    simulate: Callable[[Scene, SourceSpec], Array]
    connect: Callable[[SourceSpec], Feed] | None = None
    check: Callable[[SourceSpec], None] = lambda spec: None
    mirror: Callable[[SourceSpec], Images] | None = None
    map_points: Callable[[SourceSpec], np.ndarray] | None = None


SOURCES: Registry[Source] = Registry("sensor source")


def map_readers(sources: Mapping[str, SourceSpec]) -> dict[str, np.ndarray]:
    """The `map_points` of those that have any."""
    return {name: points(spec) for name, spec in sources.items() if (points := SOURCES[name].map_points)}


def scan_grid(counts: tuple[int, int], spacing_m: float) -> SourceSpec:
    """A height scan on an even grid around the trunk."""
    x_m, y_m = (((np.arange(n) - (n - 1) / 2) * spacing_m).round(9).tolist() for n in counts)
    return SourceSpec(shape=counts, geometry={"x_m": x_m, "y_m": y_m})


def _check_scan(spec: SourceSpec) -> None:
    axes = spec.geometry
    if set(axes) != {"x_m", "y_m"} or spec.shape != (len(axes["x_m"]), len(axes["y_m"])):
        raise Go2Error("a height_scan's geometry is x_m and y_m, and its shape is their two lengths")


def _height_scan(scene: Scene, spec: SourceSpec) -> Array:
    """The trunk's height above each point of a grid that turns with the robot's heading, m."""
    position_m = scene.position_m[:, None, None]
    xp, yaw = namespace(position_m), rpy_from_quat(scene.quat_wxyz)[:, 2, None, None]
    x, y = like(spec.geometry["x_m"], position_m)[:, None], like(spec.geometry["y_m"], position_m)
    cos, sin = xp.cos(yaw), xp.sin(yaw)
    points_m = position_m[..., :2] + xp.stack([cos * x - sin * y, sin * x + cos * y], -1)
    return position_m[..., 2] - scene.ground_height(points_m)


def _scan_images(spec: SourceSpec) -> Images:
    return grid_images(spec.shape[0], spec.geometry["y_m"])


def _scan_points_m(spec: SourceSpec) -> np.ndarray:
    return np.dstack(np.meshgrid(spec.geometry["x_m"], spec.geometry["y_m"], indexing="ij"))


SOURCES.add("height_scan", Source(_height_scan, None, _check_scan, _scan_images, _scan_points_m))
