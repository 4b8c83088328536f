"""The L1 and the L2: their patterns and errors, cast by MuJoCo from where the robot is at each moment.

The L1's pattern and noise are from its manual, and the L2's from IIT's fit to a real recording
(iit-DLSLab/sensors2heightmap-isaaclab). The lidar's own IMU is not simulated.
"""

from __future__ import annotations

import math
from collections import deque
from typing import Annotated, NamedTuple

import mujoco
import numpy as np
from pydantic import Field

from go2_policy.lidar.cloud import Cloud
from go2_policy.lidar.mount import Kind, usual_mount
from go2_policy.robot.rotations import quat_from_rpy, quat_multiply, rotation_matrix
from go2_policy.schema import Schema

_FADES_M = (4.0, 7.0)  # Returns thin out from the first, and there are none beyond the second.
_BLACK = 0.05
_Small = Annotated[float, Field(ge=-0.3, le=0.3)]


class LidarSettings(Schema):
    """One robot's lidar.

    Attributes:
        xyz_error_m: How far it is from the usual mount, along the trunk's axes; likewise `rpy_error_rad`.
        range_offset_m: Every range reads this much too long.
        ripple_m: An L2's ranges are off by a sine of the range, of this size. Left out, the seed draws it.
        clock_s: What its own clock reads at the start.
        delay_ms: From a cloud's last point to its arrival.
        strays: The share of returns that come from a random range.
    """

    kind: Kind = "L2"
    xyz_error_m: tuple[_Small, _Small, _Small] = (0.0, 0.0, 0.0)
    rpy_error_rad: tuple[_Small, _Small, _Small] = (0.0, 0.0, 0.0)
    range_offset_m: _Small = 0.0
    ripple_m: Annotated[float, Field(ge=0, le=0.1)] | None = None
    clock_s: Annotated[float, Field(ge=0, le=2e9)] = 1.7e9
    clock_drift_ppm: Annotated[float, Field(ge=-1000, le=1000)] = 300.0
    delay_ms: Annotated[float, Field(ge=0, le=1000)] = 6.0
    strays: Annotated[float, Field(ge=0, le=0.2)] = 0.002


def returns(
    rng: np.random.Generator,
    model: mujoco.MjModel,
    ranges_m: np.ndarray,
    geoms: np.ndarray,
    fades_m: tuple[float, float],
    strays: float,
) -> tuple[np.ndarray, np.ndarray]:
    """The ranges with strays among them, and which beams come back. None does from a black surface."""
    colours = model.geom_rgba.copy()
    painted = model.geom_matid >= 0
    colours[painted] = model.mat_rgba[model.geom_matid[painted]]
    bright = colours[:, :3].max(1) > _BLACK
    kept = (geoms >= 0) & bright[geoms] & (ranges_m < rng.uniform(*fades_m, len(geoms)))
    stray = rng.random(len(geoms)) < strays
    return np.where(stray, rng.uniform(0.2, _FADES_M[0], len(geoms)), ranges_m), kept


class _Pattern(NamedTuple):
    """Arcs from one horizon to the other through the lidar's +z, while its head turns about that axis."""

    arcs_per_s: float
    arcs_per_cloud: int
    point_s: float
    head_rad_s: float
    along_rad: np.ndarray
    nearest_m: float


_U = np.linspace(-1, 1, 300)
_PATTERNS = {
    "L1": _Pattern(180.0, 12, 1 / 21_600, 11 * math.tau, np.radians(np.arange(120) * 1.5 + 0.75), 0.05),
    "L2": _Pattern(
        215.83, 14, 7.726e-6, math.radians(1573.1), np.radians(90 + 78.98 * _U + 10.92 * _U**3), 0.2
    ),
}


class Lidar:
    """Call `scan` every few milliseconds: each ray is cast from the robot's pose at the next call."""

    def __init__(self, settings: LidarSettings, seed: int, noisy: bool = True) -> None:
        self._settings, self._pattern, self._noisy = settings, _PATTERNS[settings.kind], noisy
        self._rng = rng = np.random.default_rng([seed, 1])
        usual, pattern = usual_mount(settings.kind), self._pattern
        self._origin_m = np.add(usual.xyz_m, settings.xyz_error_m)
        error = quat_from_rpy(np.array(settings.rpy_error_rad))
        self._to_trunk = rotation_matrix(quat_multiply(error, usual.quat_wxyz))
        size_m, length_m, self._ripple_phase = rng.uniform((0, 0.1, 0), (0.04, 0.5, math.tau))
        self._ripple_m = size_m if settings.ripple_m is None else settings.ripple_m
        self._ripple_rad_m = math.tau / length_m
        arcs_s = np.arange(pattern.arcs_per_cloud)[:, None] / pattern.arcs_per_s
        self._after_s = (arcs_s + np.arange(len(pattern.along_rad)) * pattern.point_s).ravel()
        along, head = np.tile(pattern.along_rad, pattern.arcs_per_cloud), pattern.head_rad_s * self._after_s
        self._first_rays = np.stack(
            [np.cos(along) * np.cos(head), np.cos(along) * np.sin(head), np.sin(along)], 1
        )
        self._period_s = pattern.arcs_per_cloud / pattern.arcs_per_s
        self._ranges_m, self._geoms = np.zeros(len(along)), np.zeros(len(along), np.int32)
        self._on_the_way: deque[tuple[float, Cloud]] = deque()
        self._begin(-math.inf)

    def _begin(self, start_s: float) -> None:
        self._start_s, self._cast = start_s, 0
        head_rad = self._pattern.head_rad_s * max(start_s, 0.0)
        self._rays = self._first_rays @ rotation_matrix(quat_from_rpy(np.array([0.0, 0.0, head_rad]))).T

    def scan(self, model: mujoco.MjModel, data: mujoco.MjData, trunk: int, now_s: float) -> list[Cloud]:
        """The clouds that arrive now."""
        if now_s - self._start_s > 2 * self._period_s:  # Nobody was listening.
            self._on_the_way.clear()
            self._begin(now_s)
        while (due := int(np.searchsorted(self._after_s, now_s - self._start_s, "right"))) > self._cast:
            rows, turn = slice(self._cast, due), data.xmat[trunk].reshape(3, 3)
            rays = (self._rays[rows] @ (turn @ self._to_trunk).T).ravel()
            mujoco.mj_multiRay(
                model, data, data.xpos[trunk] + turn @ self._origin_m, rays, None, True, trunk,
                self._geoms[rows], self._ranges_m[rows], None, due - self._cast, mujoco.mjMAXVAL,
            )  # fmt: skip
            self._cast = due
            if due == len(self._after_s):
                arrives_s = self._start_s + self._after_s[-1] + self._settings.delay_ms / 1000
                self._on_the_way.append((arrives_s, self._cloud(model)))
                self._begin(self._start_s + self._period_s)
        arrived = sum(arrives_s <= now_s for arrives_s, _ in self._on_the_way)
        return [self._on_the_way.popleft()[1] for _ in range(arrived)]

    def _cloud(self, model: mujoco.MjModel) -> Cloud:
        settings, true_m, rng = self._settings, self._ranges_m, self._rng
        ranges_m, kept = true_m, true_m >= self._pattern.nearest_m
        if self._noisy and settings.kind == "L1":
            ranges_m = np.round((true_m + rng.uniform(-0.02, 0.02, len(true_m))) / 0.008) * 0.008
        elif self._noisy:
            ranges_m = true_m + self._ripple_m * np.sin(self._ripple_rad_m * true_m + self._ripple_phase)
            ranges_m += (0.0045 * true_m).clip(0.001, 0.006) * rng.standard_normal(len(true_m))
            kept &= rng.random(len(true_m)) > 0.0034
        ranges_m, back = returns(rng, model, ranges_m, self._geoms, _FADES_M, settings.strays * self._noisy)
        kept &= back
        points_m = self._rays[kept] * (ranges_m[kept, None] + settings.range_offset_m)
        stamp_s = settings.clock_s + self._start_s * (1 + settings.clock_drift_ppm / 1e6)
        return Cloud(stamp_s, points_m, self._after_s[kept])
