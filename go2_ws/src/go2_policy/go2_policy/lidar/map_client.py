"""The controller's end of the height map: it sends poses, and reads scans off the newest map."""

from __future__ import annotations

import math
from typing import Callable, Mapping, Protocol

import numpy as np

from go2_policy.bundle.verdict import Climbs
from go2_policy.errors import BundleError
from go2_policy.lidar.height_map import REACH_M, MapView
from go2_policy.lidar.lookout import Way, look_ahead
from go2_policy.lidar.poses import Pose
from go2_policy.pipeline.sources import SOURCES, Feed, Reading, Scene, SourceSpec, map_readers

LOOKOUT_PERIOD_S = 0.04

_OLD_WARNING_S = 1.0
_SILENT_S = 3.0


class MapLink(Protocol):
    """To a `Mapper`, wherever it runs. Neither call blocks."""

    def send(self, pose: Pose) -> None: ...

    def receive(self) -> MapView | None:
        """The newest since the last call."""


def check_reach(sources: Mapping[str, SourceSpec]) -> None:
    for name, points_m in map_readers(sources).items():
        if (reach_m := np.linalg.norm(points_m, axis=-1).max()) > REACH_M:
            raise BundleError(f"the {name} reaches {reach_m:.2f} m, but the lidar's map only {REACH_M:g} m")


def read_map(view: MapView | None, pose: Pose, name: str, spec: SourceSpec) -> np.ndarray:
    """Where the map knows nothing, the ground is taken to be level with the feet."""

    def ground_m(xy_m: np.ndarray) -> np.ndarray:
        heights_m = view.height_m(xy_m) if view else np.full(xy_m.shape[:-1], np.nan)
        known = np.isfinite(heights_m)
        return heights_m if known.all() else np.where(known, heights_m, pose.footholds_m()[:, 2].mean())

    return SOURCES[name].simulate(Scene(pose.position_m[None], pose.quat_wxyz[None], ground_m), spec)[0]


class MapClient:
    """It does nothing until it is started, which asking for a feed does too. Any thread may do either."""

    def __init__(self, connect: Callable[[], MapLink]) -> None:
        self._connect = connect
        self._link: MapLink | None = None
        self._pose: Pose | None = None
        self._began_s = self._heard_s = math.inf
        self._looked_s, self._level = -math.inf, False
        self.view: MapView | None = None

    @property
    def started(self) -> bool:
        return self._link is not None

    def start(self) -> None:
        self._link = self._link or self._connect()

    def update(self, pose: Pose, level: bool) -> None:
        """`level` is whether the feet find the ground so."""
        assert self._link
        self._pose, self._level, self._began_s = pose, level, min(self._began_s, pose.time_s)
        self._link.send(pose)
        if view := self._link.receive():
            self.view, self._heard_s = view, pose.time_s

    def look_ahead(
        self, twist: np.ndarray, climbs: Climbs | None, braking_m_s2: float, usual_gait: bool
    ) -> Way | None:
        """From the newest pose, unless it has only just looked."""
        if self._pose is None or 0 <= self._pose.time_s - self._looked_s < 0.9 * LOOKOUT_PERIOD_S:
            return None
        self._looked_s = self._pose.time_s
        return look_ahead(self.view, self._pose, twist, climbs, braking_m_s2, usual_gait)

    def warning(self) -> str:
        if self._pose is None:
            return ""
        now_s, view = self._pose.time_s, self.view
        if view and view.warning and now_s - self._heard_s < _OLD_WARNING_S:
            return view.warning
        silent = now_s - max(self._began_s, view.time_s if view else -math.inf) > _SILENT_S
        return "the lidar gives no usable clouds" if silent else ""

    def _doubt(self, now_s: float, max_age_s: float) -> str:
        if self.view is None or self.view.time_s == -math.inf:
            return "there is no height map: check that the lidar spins, and launch with lidar:=true"
        fresh = abs(now_s - self.view.time_s) <= max_age_s
        return self.view.doubt if fresh else f"the height map is over {max_age_s:g} s old: check the lidar"

    def feed(self, name: str, spec: SourceSpec) -> Feed:
        """An old map still shows the ground on which the robot must halt, so it is read, with a doubt.

        So is a wrong one, but not on level ground, where the feet know better.
        """
        check_reach({name: spec})
        self.start()
        read_at: Pose | None = None
        reading: Reading | None = None

        def read() -> Reading | None:
            nonlocal read_at, reading
            if (pose := self._pose) is not None and pose is not read_at:
                doubt = self._doubt(pose.time_s, spec.max_age_s)
                blind = bool(doubt) and self._level
                view = None if blind and self.view and self.view.doubt else self.view
                read_at, reading = pose, Reading(read_map(view, pose, name, spec), 0.0, doubt, blind)
            return reading

        return read
